use std::{fs, process::Command};

use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use google_auth::Settings;
use rustls::pki_types::{PrivatePkcs8KeyDer, pem::PemObject};
use serde_json::{Value, json};

use crate::server::{Server, granted};

fn external_account(server: &Server, source: Value) -> Value {
    json!({
        "type": "external_account",
        "audience": "//pool",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": server.url("sts"),
        "credential_source": source,
    })
}

#[tokio::test]
async fn a_key_signs_an_assertion() {
    let server = Server::start(granted).await;
    let arguments = ["genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048"];
    let pem = String::from_utf8(Command::new("openssl").args(arguments).output().unwrap().stdout).unwrap();
    let key = json!({
        "type": "service_account", "client_email": "ci@p.test", "private_key": pem, "token_uri": server.url("token"),
    });
    let token = server.tokens_from(&key, &[]).token().await.unwrap();
    assert_eq!(token.origin(), "the key of ci@p.test in `credentials`");

    let form = server.requests()[0].form();
    assert_eq!(form["grant_type"], "urn:ietf:params:oauth:grant-type:jwt-bearer");
    let (signed, signature) = form["assertion"].rsplit_once('.').unwrap();
    let der = PrivatePkcs8KeyDer::from_pem_slice(pem.as_bytes()).unwrap();
    UnparsedPublicKey::new(
        &RSA_PKCS1_2048_8192_SHA256,
        RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).unwrap().public_key(),
    )
    .verify(signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).unwrap())
    .unwrap();
    let claims = URL_SAFE_NO_PAD.decode(signed.split_once('.').unwrap().1).unwrap();
    let claims: Value = serde_json::from_slice(&claims).unwrap();
    assert_eq!(claims["iss"], "ci@p.test");
    assert_eq!(claims["aud"], "https://oauth2.googleapis.com/token");
    assert!(
        claims["scope"]
            .as_str()
            .unwrap()
            .ends_with("cloud-platform https://www.googleapis.com/auth/userinfo.email")
    );
    assert_eq!(claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap(), 3600);
}

#[tokio::test]
async fn impersonation_chains_from_the_file_to_the_setting() {
    let server = Server::start(granted).await;
    let file = json!({
        "type": "impersonated_service_account",
        "source_credentials": server.login("refresh"),
        "service_account_impersonation_url": server.url("v1/projects/-/serviceAccounts/a@p.test:generateAccessToken"),
    });
    let settings = Settings {
        credentials: Some(file.to_string()),
        delegates: vec!["b@p.test".into()],
        ..Settings::default()
    };
    let token =
        server.tokens(settings, &[("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "c@p.test")]).token().await.unwrap();
    assert_eq!(token.secret(), "token-3");
    assert_eq!(
        token.origin(),
        "the user login in `credentials`, impersonating a@p.test, impersonating c@p.test"
    );
    let last = server.requests().pop().unwrap();
    assert_eq!(last.target, "/v1/projects/-/serviceAccounts/c@p.test:generateAccessToken");
    assert_eq!(last.headers["authorization"], "Bearer token-2");
    let body: Value = serde_json::from_str(&last.body).unwrap();
    assert_eq!(body["delegates"], json!(["projects/-/serviceAccounts/b@p.test"]));
}

#[tokio::test]
async fn a_subject_token_file_is_read_again_for_each_renewal() {
    let server = Server::start(granted).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let tokens = server.tokens_from(&external_account(&server, json!({"file": file.path()})), &[]);
    fs::write(&file, "first\r\n").unwrap();
    let token = tokens.token().await.unwrap();
    fs::write(&file, "second").unwrap();
    tokens.renew(&token).await.unwrap();
    let sent: Vec<_> =
        server.requests().iter().map(|request| request.form()["subject_token"].clone()).collect();
    assert_eq!(sent, ["first", "second"]);
}

#[tokio::test]
async fn a_subject_token_comes_from_a_url_with_headers() {
    let server = Server::start(granted).await;
    let source = json!({
        "url": server.url("oidc"),
        "headers": {"Authorization": "Bearer runner"},
        "format": {"type": "json", "subject_token_field_name": "accessToken"},
    });
    server.tokens_from(&external_account(&server, source), &[]).token().await.unwrap();
    let requests = server.requests();
    assert_eq!(requests[0].headers["authorization"], "Bearer runner");
    assert_eq!(requests[1].form()["subject_token"], "token-1");
    assert_eq!(requests[1].form()["grant_type"], "urn:ietf:params:oauth:grant-type:token-exchange");
}

#[cfg(unix)]
#[tokio::test]
async fn a_program_runs_only_when_allowed_and_is_timed_out() {
    let server = Server::start(granted).await;
    let allowed = [("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES", "1")];
    let prints = json!({"executable": {"command": r#"echo {"success":true,"id_token":"printed"}"#}});
    let prints = external_account(&server, prints);
    let error = server.tokens_from(&prints, &[]).token().await.unwrap_err();
    assert!(error.to_string().contains("ALLOW_EXECUTABLES"), "{error}");
    server.tokens_from(&prints, &allowed).token().await.unwrap();
    assert_eq!(server.requests()[0].form()["subject_token"], "printed");

    let echoes_its_variable = tempfile::NamedTempFile::new().unwrap();
    let script = r#"echo "{\"success\":true,\"id_token\":\"$GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE\"}""#;
    fs::write(&echoes_its_variable, script).unwrap();
    let command = format!("sh {}", echoes_its_variable.path().display());
    let account = external_account(&server, json!({"executable": {"command": command}}));
    server.tokens_from(&account, &allowed).token().await.unwrap();
    assert_eq!(server.requests()[1].form()["subject_token"], "//pool");

    let hangs =
        external_account(&server, json!({"executable": {"command": "sleep 60", "timeout_millis": 50}}));
    let error = server.tokens_from(&hangs, &allowed).token().await.unwrap_err();
    assert!(error.to_string().contains("sleep did not finish within 50ms"), "{error}");
}

#[cfg(unix)]
#[tokio::test]
async fn the_message_of_a_program_that_failed_is_quoted_without_its_token() {
    let server = Server::start(granted).await;
    let command = r#"echo {"success":false,"message":"refused:hunter2","id_token":"hunter2"}"#;
    let account = external_account(&server, json!({"executable": {"command": command}}));
    let tokens = server.tokens_from(&account, &[("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES", "1")]);
    let error = tokens.token().await.unwrap_err().to_string();
    assert!(error.contains("refused:") && !error.contains("hunter2"), "{error}");
}

#[tokio::test]
async fn aws_keys_become_a_signed_request() {
    let server = Server::start(granted).await;
    let source = json!({"environment_id": "aws1", "regional_cred_verification_url": server.url("{region}")});
    let variables =
        [("AWS_REGION", "eu-west-1"), ("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "hunter2")];
    server.tokens_from(&external_account(&server, source), &variables).token().await.unwrap();
    let form = server.requests()[0].form();
    let request = percent_encoding::percent_decode_str(&form["subject_token"]).decode_utf8().unwrap();
    assert!(!request.contains("hunter2"));
    let request: Value = serde_json::from_str(&request).unwrap();
    assert_eq!(request["url"], server.url("eu-west-1"));
    assert!(request["headers"][0]["value"].as_str().unwrap().starts_with("AWS4-HMAC-SHA256 Credential=id/"));
}

#[tokio::test]
async fn a_key_of_another_universe_signs_its_own_token_and_is_refused_elsewhere() {
    let server = Server::start(granted).await;
    let arguments = ["genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048"];
    let pem = String::from_utf8(Command::new("openssl").args(arguments).output().unwrap().stdout).unwrap();
    let key = json!({
        "type": "service_account", "client_email": "ci@p.test", "private_key": pem, "token_uri": server.url("token"),
        "universe_domain": "sovereign.test",
    });
    let sovereign = [("GOOGLE_CLOUD_UNIVERSE_DOMAIN", "sovereign.test")];
    let token = server.tokens_from(&key, &sovereign).token().await.unwrap();
    let claims = URL_SAFE_NO_PAD.decode(token.secret().split('.').nth(1).unwrap()).unwrap();
    let claims: Value = serde_json::from_slice(&claims).unwrap();
    assert_eq!(json!([claims["iss"], claims["sub"], claims["aud"]]), json!(["ci@p.test", "ci@p.test", null]));
    assert_eq!(token.expiry().unwrap().as_second(), claims["exp"]);

    for (file, variables) in [(&key, &[][..]), (&server.login("refresh"), &sovereign)] {
        let error = server.tokens_from(file, variables).token().await.unwrap_err();
        assert!(error.to_string().contains("belongs to the universe"), "{error}");
    }
    assert!(server.requests().is_empty());
}
