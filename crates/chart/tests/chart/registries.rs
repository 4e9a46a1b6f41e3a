//! OCI registries: the real one, and a stand-in for the token services that it lacks.

use std::fs;

use aws_lc_rs::digest::SHA256;
use chart::{Access, Credentials, Fetcher, Reference, Tls};
use serde_json::json;
use testbed::Registry;

use crate::server::{Reply, Server};
use crate::support::{Scratch, assert_refused, fetch, reference, version};

#[tokio::test]
async fn a_chart_is_pulled_by_version_range_tag_or_digest() {
    let Some(registry) = Registry::public() else { return };
    let scratch = Scratch::new();
    let digests =
        ["1.0.0", "1.10.0+b7", "2.0.0-rc.1"].map(|version| registry.push(&scratch.package("web", version)));
    let (prefix, fetcher) = (format!("oci://{}/charts", registry.host()), scratch.fetcher());
    let pinned = format!("web@{}", digests[0]);
    for (chart, wanted, expected) in [
        ("web", "", "1.10.0+b7"),
        ("web", "1.10.0+b7", "1.10.0+b7"),
        ("web", "<1.5", "1.0.0"),
        ("web", ">0.0.0-0", "2.0.0-rc.1"),
        ("web:1.0.0", "", "1.0.0"),
        (&pinned, "", "1.0.0"),
        (&pinned, "1.0.0", "1.0.0"),
    ] {
        assert_eq!(version(&fetcher, &reference(&prefix, chart, wanted)).await, expected);
        assert_eq!(version(&fetcher, &reference("", &format!("{prefix}/{chart}"), wanted)).await, expected);
    }
    for (chart, wanted, words) in [
        ("web", "3.0.0", "404"),
        ("web", "^3", "the newest are 2.0.0-rc.1"),
        ("web:1.0.0", "2.0.0", "has the tag 1.0.0"),
        (&pinned, "2.0.0-rc.1", "was promised"),
    ] {
        assert_refused(fetch(&fetcher, &reference(&prefix, chart, wanted)).await, words);
    }

    let index = json!({"entries": {"web": [{"version": "1.0.0", "urls": [format!("{prefix}/web:1.0.0")]}]}});
    let repository = Server::start(move |_| Reply::ok(index.to_string()));
    assert_eq!(version(&fetcher, &reference(&repository.url, "web", "")).await, "1.0.0");
}

#[tokio::test]
async fn a_private_registry_needs_its_authority_and_a_login_from_anywhere() {
    let Some(registry) = Registry::private() else { return };
    let (scratch, host) = (Scratch::new(), registry.host());
    registry.push(&scratch.package("web", "1.0.0"));
    let untrusted = reference(&format!("oci://{host}/charts"), "web", "1.0.0");
    let with_password = |password: Option<&str>| {
        let credentials = password.and_then(|password| Credentials::new(Registry::USER, password));
        let tls = Tls { ca_file: Some(registry.ca_file()), ..Tls::default() };
        Reference { access: Access { credentials, tls, ..Access::default() }, ..untrusted.clone() }
    };
    assert_refused(fetch(&scratch.fetcher(), &untrusted).await, "certificate");
    version(&scratch.fetcher(), &with_password(Some(Registry::PASSWORD))).await;
    // The chart is on disk by now, but only the registry can say that it is the one meant.
    assert_refused(fetch(&scratch.fetcher(), &with_password(None)).await, "401");
    assert!(
        !assert_refused(fetch(&scratch.fetcher(), &with_password(Some("hunter2"))).await, "401")
            .contains("hunter2")
    );

    let mut settings = scratch.settings();
    settings.add_login(
        &format!("oci://{host}/charts"),
        Credentials::new(Registry::USER, Registry::PASSWORD).unwrap(),
    );
    version(&Fetcher::new(settings), &with_password(None)).await;

    let ca_file = registry.ca_file().display().to_string();
    scratch
        .helm(&[
            "registry",
            "login",
            &host,
            "-u",
            Registry::USER,
            "-p",
            Registry::PASSWORD,
            "--ca-file",
            &ca_file,
        ])
        .assert_success();
    version(&scratch.fetcher(), &with_password(None)).await;
}

fn digest(bytes: &[u8]) -> String {
    aws_lc_rs::digest::digest(&SHA256, bytes)
        .as_ref()
        .iter()
        .fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

/// A registry that wants a token from `tokens`, has two pages of tags, and sends its blob to `storage`.
fn token_registry(tokens: &Server, storage: &Server, archive: &[u8]) -> Server {
    let challenge = format!(r#"Bearer realm="{}/token",service="a, b""#, tokens.url);
    let layer = json!({"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digest(archive)});
    let storage = storage.url.clone();
    Server::start(move |request| match request.path.trim_start_matches("/v2/web/") {
        _ if request.authorization != "Bearer t0ken" => {
            Reply::status(401).with("WWW-Authenticate", &challenge)
        }
        "tags/list" => Reply::ok(r#"{"tags": ["0.9.0", "latest"]}"#)
            .with("Link", r#"</v2/web/tags/list?last=x>; rel="next""#),
        "tags/list?last=x" => Reply::ok(r#"{"tags": ["1.0.0"]}"#),
        "manifests/1.0.0" => Reply::ok(json!({"layers": [layer]}).to_string()),
        "manifests/2.0.0" => Reply::ok(r#"{"manifests": []}"#),
        _ => Reply::redirect(&format!("{storage}/blob")),
    })
}

#[tokio::test]
async fn a_token_is_bought_with_the_stored_login_and_stays_with_the_registry() {
    let scratch = Scratch::new();
    let archive = fs::read(scratch.package("web", "1.0.0")).unwrap();
    let (tokens, blob) = (Server::start(|_| Reply::ok(r#"{"token": "t0ken"}"#)), archive.clone());
    let storage = Server::start(move |_| Reply::ok(blob.clone()));
    let registry = token_registry(&tokens, &storage, &archive);
    let (prefix, config) = (registry.url.replace("http", "oci"), scratch.settings().docker_config.unwrap());
    let query = "service=a%2C+b&scope=repository%3Aweb%3Apull";
    for (stored, authorization, sent) in [
        (json!({"auths": {&registry.url: {"auth": "YW5uOmh1bnRlcjI="}}}), "Basic YW5uOmh1bnRlcjI=", query),
        (json!({"auths": {&registry.url: {"identitytoken": "r3fresh"}}}), "", "refresh_token=r3fresh"),
        (json!({"auths": {"other.test": {"auth": "YW5uOmh1bnRlcjI="}}}), "", query),
        (json!({"credsStore": "not-installed"}), "", query),
    ] {
        scratch.0.write(&config, stored.to_string());
        assert_eq!(version(&scratch.fetcher(), &reference(&prefix, "web", "")).await, "1.0.0");
        let [request] = &tokens.take()[..] else { panic!("one token should do") };
        assert_eq!(request.authorization, authorization);
        assert!(request.path.contains(sent) || request.body.contains(sent), "{request:?}");
    }
    assert_eq!(storage.take_authorizations(), [""]);
    assert_refused(fetch(&scratch.fetcher(), &reference(&prefix, "web", "2.0.0")).await, "not a Helm chart");
}

#[tokio::test]
async fn storage_can_neither_swap_the_chart_nor_ask_for_the_login() {
    let scratch = Scratch::new();
    let tokens = Server::start(|_| Reply::ok(r#"{"access_token": "t0ken"}"#));
    let storage = Server::start(|request| match request.repeats {
        0 => Reply::ok("another archive"),
        _ => Reply::status(401)
            .with("WWW-Authenticate", &format!(r#"Bearer realm="http://{}/token""#, request.host)),
    });
    let registry = token_registry(&tokens, &storage, b"an archive");
    let mut wanted = reference(&registry.url.replace("http", "oci"), "web", "1.0.0");
    wanted.access.credentials = Credentials::new("ann", "hunter2");
    assert_refused(fetch(&scratch.fetcher(), &wanted).await, "was promised");
    assert_refused(fetch(&scratch.fetcher(), &wanted).await, "401");
    assert_eq!(storage.take_authorizations(), [""; 2]);
}
