//! `verify`, on charts that Helm has signed with keys from GnuPG. `helm verify` is the oracle.

use std::fs;
use std::path::PathBuf;

use chart::{Keyring, Reference, VerifyError};
use testbed::{Outcome, Registry};

use crate::server::{Reply, Server};
use crate::support::{Scratch, assert_refused, fetch, reference, version};

const ARCHIVE: &str = "packed/web-1.0.0.tgz";
const PROVENANCE: &str = "packed/web-1.0.0.tgz.prov";

/// A scratch folder in which GnuPG keeps its keys in `pubring.gpg`, as it did before version 2.1.
struct Signing(Scratch);

impl Signing {
    /// With a key for `release`, whose public half is in `release.gpg`.
    fn new() -> Self {
        let signing = Self(Scratch::new());
        signing.0.0.write("gnupg/pubring.gpg", "");
        signing.add_key("release", "rsa2048", "sign");
        signing
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.0.dir().join(file)
    }

    fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap()
    }

    fn gpg(&self, arguments: &str) -> String {
        let mut gpg = self.0.0.command("gpg");
        gpg.args(["--homedir=gnupg", "--batch", "--yes", "--passphrase="]).args(arguments.split(' '));
        Outcome::of(&mut gpg).unwrap().assert_success().stdout
    }

    /// Exports the key to `NAME.gpg`, and gives its fingerprint.
    fn add_key(&self, name: &str, algorithm: &str, usage: &str) -> String {
        self.gpg(&format!("--quick-generate-key {name} {algorithm} {usage} never"));
        self.gpg(&format!("--output {name}.gpg --export {name}"));
        self.fingerprint(name)
    }

    fn fingerprint(&self, name: &str) -> String {
        let listing = self.gpg(&format!("--with-colons --list-keys {name}"));
        listing.lines().find_map(|line| line.strip_prefix("fpr:")).unwrap().trim_matches(':').into()
    }

    fn package(&self, key: &str, version: &str) -> PathBuf {
        self.gpg(&format!("--output secret.gpg --export-secret-keys {key}"));
        // A list's dashes are escaped in a clear signature, and the three dots end the metadata there.
        let metadata = "keywords: [a, é], description: \"one \\n...\\ntwo\"";
        self.0.0.write(
            "web/Chart.yaml",
            format!("{{apiVersion: v2, name: web, version: {version}, {metadata}}}"),
        );
        let sign = ["package", "web", "--destination=packed", "--sign", "--keyring=secret.gpg", "--key", key];
        self.0.helm(&sign).assert_success();
        self.path(&format!("packed/web-{version}.tgz"))
    }

    /// Has GnuPG sign the file `text`, since Helm signs only with a primary key.
    fn sign(&self, key: &str) {
        self.gpg(&format!("--output {PROVENANCE} --local-user {key} --clearsign text"));
    }

    fn with_keyring(&self, keyring: &str, reference: Reference) -> Reference {
        Reference { keyring: Some(self.path(keyring)), ..reference }
    }

    async fn verify(&self, archive: &str, keyring: &str) -> Result<(), String> {
        let local = reference("", &self.path(archive).display().to_string(), "");
        fetch(&self.0.fetcher(), &self.with_keyring(keyring, local)).await.map(drop)
    }

    /// Our verdict, which must be Helm's.
    async fn compare(&self, archive: &str, keyring: &str) -> Result<(), String> {
        let (ours, theirs) =
            (self.verify(archive, keyring).await, self.0.helm(&["verify", archive, "--keyring", keyring]));
        assert_eq!(ours.is_ok(), theirs.succeeded(), "{ours:?}\n{theirs}");
        ours
    }
}

impl Drop for Signing {
    fn drop(&mut self) {
        _ = self.0.0.command("gpgconf").args(["--homedir=gnupg", "--kill", "gpg-agent"]).output();
    }
}

#[tokio::test]
async fn only_the_archive_that_was_signed_passes() {
    let signing = Signing::new();
    signing.package("release", "1.0.0");
    signing.compare(ARCHIVE, "release.gpg").await.unwrap();
    assert_refused(signing.compare("web", "release.gpg").await, "this is a folder");

    let (archive, provenance) = (signing.read(ARCHIVE), signing.0.0.read(PROVENANCE));
    signing.0.0.write("web-2.0.0.tgz", &archive);
    assert_refused(signing.compare("web-2.0.0.tgz", "release.gpg").await, "no provenance file");
    signing.0.0.write("web-2.0.0.tgz.prov", &provenance);
    assert_refused(
        signing.compare("web-2.0.0.tgz", "release.gpg").await,
        "is for web-1.0.0.tgz, not for web-2",
    );

    for (text, words) in [
        (provenance.replace("version: 1.0.0", "version: 1.0.1"), "provenance file was changed"),
        (provenance[..provenance.find("-----BEGIN PGP SIGNATURE").unwrap()].into(), "is not what"),
        ("<html>".into(), "is not what"),
    ] {
        signing.0.0.write(PROVENANCE, text);
        assert_refused(signing.compare(ARCHIVE, "release.gpg").await, words);
    }
    signing.0.0.write(PROVENANCE, format!("\u{feff}{}", provenance.replace('\n', "\r\n")));
    signing.verify(ARCHIVE, "release.gpg").await.unwrap();

    signing.0.package("web", "1.0.0");
    signing.0.0.write(PROVENANCE, &provenance);
    assert_refused(signing.compare(ARCHIVE, "release.gpg").await, "was signed; it was changed");

    let (keys, mut rng) = (signing.read("release.gpg"), fastrand::Rng::with_seed(1));
    let verify =
        |provenance: &[u8], keys: &[u8]| chart::verify(&archive, None, provenance, &Keyring::parse(keys)?);
    let signed_text = provenance.find("apiVersion").unwrap()..provenance.find("sha256:").unwrap() + 71;
    for _ in 0..150 {
        let (mut damaged, at) = (provenance.clone().into_bytes(), rng.usize(..provenance.len()));
        damaged[at] ^= 1 << rng.u8(..8);
        assert!(verify(&damaged, &keys).is_err() || !signed_text.contains(&at), "byte {at}");
        let mut damaged = keys.clone();
        damaged[rng.usize(..keys.len())] = rng.u8(..);
        _ = verify(provenance.as_bytes(), &damaged);
    }
    assert_eq!(verify(provenance.as_bytes(), b""), Err(VerifyError::NoKeys));
}

#[tokio::test]
async fn a_key_counts_if_it_is_in_the_keyring_may_sign_and_is_not_revoked() {
    let signing = Signing::new();
    let (release, team) = (signing.fingerprint("release"), signing.add_key("team", "nistp256", "cert"));
    signing.package("release", "1.0.0");
    assert_refused(
        signing.compare(ARCHIVE, "team.gpg").await,
        &format!("{}, which is not in", &release[24..]),
    );
    assert_refused(signing.compare(ARCHIVE, "absent.gpg").await, "cannot use the keyring");
    assert_refused(signing.compare(ARCHIVE, ARCHIVE).await, "gpg --export");
    signing.compare(ARCHIVE, "secret.gpg").await.unwrap();
    let armored = ["team", "release"].map(|name| signing.gpg(&format!("--armor --export {name}"))).concat();
    signing.0.0.write("keys.asc", format!("\u{feff}{}", armored.replace('\n', "\r\n")));
    signing.verify(ARCHIVE, "keys.asc").await.unwrap();

    let revocation = signing.0.0.read(format!("gnupg/openpgp-revocs.d/{release}.rev"));
    signing.0.0.write("revocation", revocation.replace(":-----", "-----"));
    signing.gpg("--import revocation");
    assert_refused(signing.compare(ARCHIVE, "gnupg/pubring.gpg").await, "has been revoked");

    signing.package("team", "1.0.0");
    assert_refused(signing.compare(ARCHIVE, "team.gpg").await, "not certified for signing");
    signing.gpg(&format!("--quick-add-key {team} rsa2048 sign never"));
    signing.0.0.write("text", signed_text(&signing.0.0.read(PROVENANCE)));
    signing.sign("team");
    signing.compare(ARCHIVE, "gnupg/pubring.gpg").await.unwrap();
    signing.0.0.write("commands", "key 1\nrevkey\ny\n0\n\ny\nsave\n");
    signing.gpg("--command-file commands --edit-key team");
    assert_refused(signing.compare(ARCHIVE, "gnupg/pubring.gpg").await, "has been revoked");

    // Helm 3.18 cannot read this kind of key, which is GnuPG's default since 2.3.
    signing.add_key("modern", "ed25519", "sign");
    signing.sign("modern");
    signing.verify(ARCHIVE, "modern.gpg").await.unwrap();
}

fn signed_text(provenance: &str) -> String {
    let text = provenance.split_once("\n\n").unwrap().1.split_once("-----BEGIN").unwrap().0;
    text.replace("\n- ", "\n")
}

#[tokio::test]
async fn a_repository_or_registry_must_have_the_signature_too() {
    let Some(registry) = Registry::public() else { return };
    let signing = Signing::new();
    signing.add_key("other", "nistp256", "sign");
    let digest = registry.push(&signing.package("release", "1.0.0+b7"));
    registry.push(&signing.0.package("web", "0.9.0"));
    signing.0.helm(&["repo", "index", "packed"]).assert_success();
    let folder = signing.path("packed");
    let server = Server::start(move |request| match request.path.strip_suffix("?token=t") {
        Some(path) => {
            fs::read(folder.join(path[1..].replace("%2B", "+"))).map_or(Reply::status(404), Reply::ok)
        }
        None => Reply::status(403),
    });
    let (http, oci) = (format!("{}?token=t", server.url), format!("oci://{}/charts", registry.host()));

    let fetcher = signing.0.fetcher();
    for wanted in [
        reference(&http, "web", ""),
        reference("", &format!("{}/web-1.0.0%2Bb7.tgz?token=t", server.url), ""),
        reference(&oci, "web", ""),
        reference(&oci, &format!("web@{digest}"), ""),
    ] {
        // Neither the run's memory nor the cache on disk may stand in for the check.
        version(&fetcher, &wanted).await;
        assert_eq!(version(&fetcher, &signing.with_keyring("release.gpg", wanted.clone())).await, "1.0.0+b7");
        assert_refused(
            fetch(&fetcher, &signing.with_keyring("other.gpg", wanted)).await,
            "not in the keyring",
        );
    }
    for repository in [&http, &oci] {
        let unsigned = signing.with_keyring("release.gpg", reference(repository, "web", "0.9.0"));
        assert_refused(fetch(&fetcher, &unsigned).await, "no provenance file");
    }
}
