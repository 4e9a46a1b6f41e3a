//! Hand-made server certificates, served by OpenSSL, before our client and the real kubectl.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::openssl::Openssl;
use super::{Client, assert_says, kubectl_get};

const P256: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256";
const P384: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-384";
const P521: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-521";
const NAMED: &str = "-addext subjectAltName=IP:127.0.0.1";

/// What our client says, and whether kubectl connects, if both trust `ROOT.crt`. With no root they are insecure.
async fn visit(
    openssl: &Openssl,
    server: &str,
    version: &str,
    root: Option<&str>,
) -> (Result<(), String>, bool) {
    openssl.write("version", r#"{"major": "1"}"#);
    let keys = format!("-cert {server}.crt -key {server}.key -cipher DEFAULT:@SECLEVEL=0");
    let mut command = openssl.command(&format!("s_server -accept 127.0.0.1:0 -WWW -{version} {keys}"));
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();

    let cluster = json!({
        "server": format!("https://{address}"),
        "certificate-authority": root.map(|root| format!("{root}.crt")),
        "insecure-skip-tls-verify": root.is_none(),
    });
    let kubeconfig = json!({
        "clusters": [{"name": "a", "cluster": cluster}],
        "users": [{"name": "a", "user": {"token": "any-token"}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "current-context": "a",
    });
    let path = openssl.write("kubeconfig", &kubeconfig.to_string());
    let client = Client::new(json!({"config_path": path}));
    let ours = client.cluster().version(&client.call, &client.deadline).await;
    let kubectl_connects = kubectl_get(&[path], "/version");
    let _ = process.kill().and_then(|()| process.wait());
    (
        ours.map(|version| assert_eq!(version["major"], "1")).map_err(|error| error.to_string()),
        kubectl_connects,
    )
}

/// Makes `NAME.crt` and `NAME.key`. Unless told otherwise, OpenSSL marks the certificate CA:TRUE.
fn make(openssl: &Openssl, name: &str, options: &str) {
    openssl.run(&format!("req -x509 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt {options}"));
}

#[tokio::test]
async fn certificates_that_kubectl_trusts_are_trusted() {
    let Some(openssl) = Openssl::find() else { return };
    let not_ca = "-addext basicConstraints=CA:FALSE";
    for (root_key, options) in [
        (P256, P256.to_owned()),
        (P256, format!("{P256} -sha512 {not_ca}")),
        (P384, format!("{P384} -sha512")),
        (P521, format!("{P521} {not_ca}")),
        (P256, format!("-newkey ed25519 -addext extendedKeyUsage=anyExtendedKeyUsage {not_ca}")),
    ] {
        make(&openssl, "root", &format!("{root_key} {NAMED}"));
        make(&openssl, "leaf", &format!("{options} {NAMED} -CA root.crt -CAkey root.key"));
        for (server, version) in [("leaf", "tls1_3"), ("leaf", "tls1_2"), ("root", "tls1_3 -groups P-384")] {
            // Under TLS 1.2, OpenSSL shows a P-521 key only to a client that can also exchange keys on that curve.
            if version == "tls1_2" && options.contains(P521) {
                continue;
            }
            let outcomes = visit(&openssl, server, version, Some("root")).await;
            assert_eq!(outcomes, (Ok(()), true), "{server} over {version}: {options}");
        }
    }
}

#[tokio::test]
async fn a_refusal_gives_its_true_cause_and_insecure_accepts_any_server() {
    let Some(openssl) = Openssl::find() else { return };
    make(&openssl, "root", P256);
    make(&openssl, "short-root", "-newkey rsa:1024");
    make(&openssl, "stranger", &format!("{P256} {NAMED}"));
    let signed = "-CA root.crt -CAkey root.key";
    make(&openssl, "misnamed", &format!("{P256} -addext subjectAltName=DNS:other.test {signed}"));
    make(&openssl, "sha1", &format!("{P256} {NAMED} -sha1 {signed}"));
    make(&openssl, "short", &format!("-newkey rsa:1024 {NAMED} {signed}"));
    make(&openssl, "under-short", &format!("{P256} {NAMED} -CA short-root.crt -CAkey short-root.key"));
    openssl.run(&format!("req -new -nodes {P256} -subj /CN=127.0.0.1 -keyout old.key -out old.csr"));
    openssl.run(&format!("x509 -req -in old.csr {signed} -set_serial 7 -out old.crt"));

    for (server, root, cause, kubectl_connects) in [
        ("stranger", "root", "not signed by a trusted authority", false),
        ("misnamed", "root", "not valid for name", false),
        ("sha1", "root", "SHA-1", false),
        ("old", "root", "with a subjectAltName", false),
        ("short", "root", "RSA key of 1024 bits", true),
        ("under-short", "short-root", "RSA key of 1024 bits", true),
    ] {
        let (ours, theirs) = visit(&openssl, server, "tls1_3", Some(root)).await;
        assert_says(ours.unwrap_err(), &[cause]);
        assert_eq!(theirs, kubectl_connects, "{server}");
        for version in ["tls1_2", "tls1_3"] {
            assert_eq!(
                visit(&openssl, server, version, None).await,
                (Ok(()), true),
                "{server} over {version}"
            );
        }
    }
}

#[tokio::test]
async fn a_server_that_demands_a_client_certificate_says_so_over_either_protocol() {
    let Some(openssl) = Openssl::find() else { return };
    make(&openssl, "root", &format!("{P256} {NAMED}"));
    for protocol in ["http/1.1", "h2"] {
        let (ours, _) =
            visit(&openssl, "root", &format!("tls1_3 -Verify 1 -alpn {protocol}"), Some("root")).await;
        assert_says(ours.unwrap_err(), &["a client certificate that is missing"]);
    }
}
