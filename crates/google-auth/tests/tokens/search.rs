use std::fs;

use google_auth::Settings;

use crate::server::{Server, granted};

#[tokio::test]
async fn each_source_beats_those_after_it() {
    let server = Server::start(granted).await;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("application_default_credentials.json");
    let login = server.login("refresh").to_string();
    fs::write(&file, &login).unwrap();
    let variables = [
        ("GOOGLE_OAUTH_ACCESS_TOKEN", "bare"),
        ("GOOGLE_CREDENTIALS", &login),
        ("GOOGLE_CLOUD_KEYFILE_JSON", file.to_str().unwrap()),
        ("GCLOUD_KEYFILE_JSON", &login),
        ("GOOGLE_APPLICATION_CREDENTIALS", file.to_str().unwrap()),
        ("CLOUDSDK_CONFIG", folder.path().to_str().unwrap()),
    ];
    let configured = server.tokens_from(&login, &variables).token().await.unwrap();
    assert_eq!(configured.origin(), "the user login in `credentials`");

    let places = variables[..5].iter().map(|(name, _)| *name).chain([file.to_str().unwrap(), &server.host]);
    for (skipped, place) in places.enumerate() {
        let token = server.tokens(Settings::default(), &variables[skipped..]).token().await.unwrap();
        assert!(token.origin().ends_with(place), "{} is not from {place}", token.origin());
    }
    let metadata = server.requests().pop().unwrap();
    assert!(metadata.target.starts_with("/computeMetadata/v1/instance/service-accounts/default/token"));
    assert_eq!(metadata.headers["metadata-flavor"], "Google");
}

#[tokio::test]
async fn a_file_is_read_however_it_was_saved() {
    let server = Server::start(granted).await;
    let home = tempfile::tempdir().unwrap();
    let text = format!("\u{feff}{:#}\n", server.login("refresh")).replace('\n', "\r\n");
    let encodings: [Vec<u8>; 3] = [
        text.clone().into_bytes(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in encodings {
        fs::write(home.path().join("key"), bytes).unwrap();
        server.tokens_from(&"~/key", &[("HOME", home.path().to_str().unwrap())]).token().await.unwrap();
    }
    server.tokens_from(&text, &[]).token().await.unwrap();
    assert!(server.requests().iter().all(|request| request.form()["refresh_token"] == "refresh"));
}

#[tokio::test]
async fn a_bad_credential_is_named_and_never_quoted() {
    let server = Server::start(granted).await;
    for (credentials, expected) in [
        ("aHVudGVyMg/hunter2", "neither JSON nor the path of a file"),
        (r#"{"type": "service_account", "private_key": "hunter2"#, "not valid JSON"),
        (
            r#"{"type": "service_account", "client_email": "a", "private_key": "hunter2"}"#,
            "not a PEM RSA key",
        ),
        (r#"{"type": "authorized_user", "client_secret": "hunter2"}"#, "`client_id` is missing"),
        ("no/such/key.json", "cannot read no/such/key.json"),
    ] {
        let message = server.tokens_from(&credentials, &[]).token().await.unwrap_err().to_string();
        assert!(message.contains("`credentials`") && message.contains(expected), "{message}");
        assert!(!message.contains("hunter2"), "{message}");
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn having_no_credential_says_how_to_get_one() {
    let server = Server::start(granted).await;
    let hangs_up = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = hangs_up.local_addr().unwrap().to_string();
    tokio::spawn(async move { while hangs_up.accept().await.is_ok() {} });
    for variable in [("NO_GCE_CHECK", "true"), ("GCE_METADATA_HOST", &host)] {
        let error = server.tokens(Settings::default(), &[variable]).token().await.unwrap_err();
        assert!(error.to_string().contains("gcloud auth application-default login"), "{error}");
        assert!(!error.is_transient());
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn the_quota_project_is_the_variables_or_the_files_and_never_an_impersonated_accounts() {
    let server = Server::start(granted).await;
    let mut login = server.login("refresh");
    login["quota_project_id"] = "from-file".into();
    let token = async |variables| server.tokens_from(&login, variables).token().await;
    assert_eq!(token(&[]).await.unwrap().quota_project(), Some("from-file"));
    assert_eq!(token(&[("GOOGLE_CLOUD_QUOTA_PROJECT", "set")]).await.unwrap().quota_project(), Some("set"));

    let impersonated = token(&[("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "a@p.test")]).await.unwrap();
    assert_eq!(impersonated.quota_project(), None);
    assert_eq!(server.requests().pop().unwrap().headers["x-goog-user-project"], "from-file");

    let error = token(&[("GOOGLE_CLOUD_QUOTA_PROJECT", "My\nProject")]).await.unwrap_err();
    assert!(error.to_string().contains("GOOGLE_CLOUD_QUOTA_PROJECT is not a project's id"), "{error}");
}
