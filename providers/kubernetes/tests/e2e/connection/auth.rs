//! Credentials are renewed, and a refusal says which one it was.

use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use testbed::Cluster;

use super::openssl::Openssl;
use super::{Client, assert_says, jwt};
use crate::gateway::{Fault, Gateway, Request};

fn only(token: &str) -> impl FnMut(&Request) -> Fault + Send + use<> {
    let token = token.to_owned();
    move |request| if request.token() == token { Fault::None } else { Fault::status(401) }
}

/// An exec plugin that prints what it is told to, and counts its runs.
struct Plugin(TempDir);

impl Plugin {
    fn giving(status: Json) -> Self {
        let plugin = Self(TempDir::new().unwrap());
        plugin.give(status);
        plugin
    }

    fn give(&self, status: Json) {
        fs::write(
            self.0.path().join("reply"),
            json!({"kind": "ExecCredential", "status": status}).to_string(),
        )
        .unwrap();
    }

    fn block(&self) -> Json {
        json!([{"command": "sh", "args": ["-c", r#"echo >> "$0/runs"; cat "$0/reply""#, self.0.path()]}])
    }

    fn runs(&self) -> usize {
        fs::read(self.0.path().join("runs")).unwrap().len()
    }
}

fn saved(folder: &Path, kubeconfig: String) -> Client {
    fs::write(folder.join("config"), kubeconfig).unwrap();
    Client::new(json!({"config_path": folder.join("config")}))
}

#[tokio::test]
async fn after_a_401_a_plugin_runs_once_for_all_waiting_requests() {
    let (gateway, plugin) = (Gateway::start(only("first")), Plugin::giving(json!({"token": "first"})));
    let client = Client::with(json!({"host": gateway.url(), "exec": plugin.block()}));
    let ten_probes =
        async || join_all((0..10).map(|_| client.probe())).await.into_iter().for_each(Result::unwrap);
    ten_probes().await;
    assert_eq!(plugin.runs(), 1);

    plugin.give(json!({"token": "second"}));
    gateway.set_rule(only("second"));
    ten_probes().await;
    assert_eq!(plugin.runs(), 2);
}

#[tokio::test]
async fn a_plugin_and_a_token_file_are_renewed_before_they_expire() {
    let soon = Timestamp::now() + Duration::from_secs(2);
    let (gateway, folder) = (Gateway::start(|_| Fault::None), TempDir::new().unwrap());
    let plugin = Plugin::giving(json!({"token": "first", "expirationTimestamp": soon.to_string()}));
    fs::write(folder.path().join("token"), jwt("first", soon)).unwrap();
    let clients = [
        Client::with(json!({"host": gateway.url(), "exec": plugin.block()})),
        saved(folder.path(), gateway.kubeconfig(json!({"tokenFile": "token"}))),
    ];
    join_all(clients.iter().map(Client::probe)).await.into_iter().for_each(Result::unwrap);

    plugin.give(json!({"token": "second"}));
    fs::write(folder.path().join("token"), "\u{feff}second\r\n").unwrap();
    tokio::time::sleep(Duration::from_secs(3)).await;
    gateway.set_rule(only("second"));
    join_all(clients.iter().map(Client::probe)).await.into_iter().for_each(Result::unwrap);
    assert_eq!(gateway.requests().len(), 2);

    fs::write(folder.path().join("token"), "third").unwrap();
    gateway.set_rule(only("third"));
    clients[1].probe().await.unwrap();
}

#[tokio::test]
async fn a_plugins_new_certificate_is_used_on_new_connections() {
    let Some(openssl) = Openssl::find() else { return };
    let identity = |subject| {
        let key = openssl.run("ecparam -genkey -name prime256v1");
        json!({"clientCertificateData": openssl.issue(&key, subject), "clientKeyData": key})
    };
    let mut powerless = identity("/CN=nobody");
    powerless["expirationTimestamp"] = (Timestamp::now() + Duration::from_secs(2)).to_string().into();
    let plugin = Plugin::giving(powerless);
    let client = Client::with(json!({"exec": plugin.block()}));
    let forbidden = client.probe().await.unwrap_err();
    assert_says(forbidden, &[r#"User "nobody" cannot get resource "namespaces""#, r#"exec plugin "sh""#]);

    plugin.give(identity("/O=system:masters/CN=somebody"));
    tokio::time::sleep(Duration::from_secs(3)).await;
    client.probe().await.unwrap();
}

#[tokio::test]
async fn a_plugin_that_is_refused_or_hangs_is_not_run_for_every_resource() {
    let plugin = Plugin::giving(json!({"token": "unknown-token"}));
    let refused = Client::with(json!({"exec": plugin.block()}));
    for _ in 0..5 {
        assert_says(
            refused.probe().await.unwrap_err(),
            &[r#"refused the credential from the exec plugin "sh""#],
        );
    }
    assert_eq!(plugin.runs(), 2);

    let script = r#"echo >> "$0/runs"; echo "Open your browser" >&2; exec sleep 600"#;
    let exec = json!([{"command": "sh", "args": ["-c", script, plugin.0.path()]}]);
    let hanging = Client::with(json!({"exec": exec, "login_timeout": "2s"}));
    for _ in 0..5 {
        assert_says(hanging.probe().await.unwrap_err(), &["timed out after 2s", "Open your browser"]);
    }
    assert_eq!(plugin.runs(), 3);
}

#[tokio::test]
async fn a_refused_literal_token_says_when_it_expired_and_what_to_use() {
    let token = jwt("ann", "2024-05-06T07:08:09Z".parse().unwrap());
    let error = Client::with(json!({"token": token})).probe().await.unwrap_err();
    assert_says(
        &error,
        &["`token`", "expired at 2024-05-06T07:08:09Z", "cannot be renewed", "`gke`, `eks` or `exec`"],
    );
    assert!(!error.contains(&token));
}

#[tokio::test]
async fn a_gateways_403_names_the_verb_the_resource_and_the_credential() {
    let gateway = Gateway::start(|request| Fault::Answer(403, format!("No entry for {}", request.token())));
    let error = Client::through(&gateway).probe().await.unwrap_err();
    assert_says(
        error,
        &["No entry for (sensitive value)", r#"get resource "namespaces""#, "the provider's `token`"],
    );
}

/// An issuer whose refresh tokens work once each. ID token `n` comes with refresh token `n`.
fn rotating_issuer(id_token: fn(usize) -> String) -> Gateway {
    let (url, mut issued) = (Arc::new(OnceLock::<String>::new()), 0);
    let own_url = url.clone();
    let issuer = Gateway::start(move |request| {
        if request.target == "/.well-known/openid-configuration" {
            return Fault::json(json!({"token_endpoint": format!("{}/token", own_url.wait())}));
        }
        if !request.body.contains(&format!("refresh_token=refresh-{issued}&client_secret=hush")) {
            return Fault::Answer(
                400,
                json!({"error": "invalid_grant", "error_description": request.body}).to_string(),
            );
        }
        issued += 1;
        Fault::json(json!({"id_token": id_token(issued), "refresh_token": format!("refresh-{issued}")}))
    });
    url.get_or_init(|| issuer.url().into());
    issuer
}

#[tokio::test]
async fn oidc_is_refreshed_and_a_rotated_refresh_token_is_saved_for_the_next_run() {
    let id_token = |n: usize| {
        jwt(&n.to_string(), if n == 0 { Timestamp::UNIX_EPOCH } else { "2100-01-01T00:00Z".parse().unwrap() })
    };
    let (issuer, gateway, folder) =
        (rotating_issuer(id_token), Gateway::start(only(&id_token(1))), TempDir::new().unwrap());
    let config = json!({
        "idp-issuer-url": issuer.url(),
        "idp-certificate-authority": Cluster::shared().dir().join("ca.crt"),
        "client-id": "cli",
        "client-secret": "hush",
        "id-token": id_token(0),
        "refresh-token": "refresh-0",
    });
    let kubeconfig = format!(
        "# Mine.\n{}",
        gateway.kubeconfig(json!({"auth-provider": {"name": "oidc", "config": config}}))
    );
    let client = saved(folder.path(), kubeconfig.clone());
    client.probe().await.unwrap();
    assert_eq!(gateway.requests().len(), 1, "the expired token was sent");

    gateway.set_rule(only(&id_token(2)));
    client.probe().await.unwrap();
    gateway.set_rule(only(&id_token(3)));
    let path = folder.path().join("config");
    Client::new(json!({"config_path": path})).probe().await.unwrap();
    assert_says(fs::read_to_string(path).unwrap(), &["# Mine.\n", "refresh-3", &id_token(3)]);

    let error = saved(folder.path(), kubeconfig).probe().await.unwrap_err();
    assert_says(&error, &["OIDC token", "invalid_grant", "Sign in again"]);
    assert!(!error.contains("refresh-0") && !error.contains("hush"), "{error}");
}
