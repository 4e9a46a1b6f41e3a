use futures_util::future::join_all;
use google_auth::Settings;
use serde_json::json;

use crate::server::{Server, granted};

#[tokio::test]
async fn many_waiters_share_one_token_and_one_renewal() {
    let server = Server::start(granted).await;
    let tokens = server.tokens_from(&server.login("refresh"), &[]);
    let first: Vec<_> = join_all((0..8).map(|_| tokens.token())).await.into_iter().flatten().collect();
    let second = join_all(first.iter().map(|token| tokens.renew(token))).await;
    assert_eq!(first.iter().map(|token| token.secret()).collect::<Vec<_>>(), ["token-1"; 8]);
    assert!(second.iter().all(|token| token.as_ref().unwrap().secret() == "token-2"));
    assert_eq!(tokens.renew(&first[0]).await.unwrap().secret(), "token-2");
    assert_eq!(server.requests().len(), 2);
    assert!(!format!("{:?}", first[0]).contains("token-1"));
}

#[tokio::test]
async fn an_expired_token_is_replaced_unasked() {
    let server =
        Server::start(|n| (200, json!({"access_token": format!("token-{n}"), "expires_in": 0}))).await;
    let tokens = server.tokens_from(&server.login("refresh"), &[]);
    assert_eq!(tokens.token().await.unwrap().secret(), "token-1");
    assert_eq!(tokens.token().await.unwrap().secret(), "token-2");
}

#[tokio::test]
async fn many_waiters_share_one_failure_which_hides_what_was_sent() {
    let refusal = |_| (400, json!({"error": "invalid_grant", "error_description": "hunter2 was revoked."}));
    let server = Server::start(refusal).await;
    let tokens = server.tokens_from(&server.login("hunter2"), &[]);
    for outcome in join_all((0..8).map(|_| tokens.token())).await {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains("invalid_grant: (sensitive value) was revoked. Sign in again"), "{message}");
    }
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_blip_at_the_token_service_is_retried() {
    let server = Server::start(|n| if n < 3 { (503, json!("busy")) } else { granted(n) }).await;
    assert_eq!(server.tokens_from(&server.login("refresh"), &[]).token().await.unwrap().secret(), "token-3");
}

#[tokio::test]
async fn a_bare_token_says_that_it_cannot_be_renewed() {
    let server = Server::start(granted).await;
    let tokens = server.tokens(Settings { access_token: Some("bare\n".into()), ..Settings::default() }, &[]);
    let token = tokens.token().await.unwrap();
    assert_eq!(token.secret(), "bare");
    let message = tokens.renew(&token).await.unwrap_err().to_string();
    assert!(message.contains("`access_token`") && message.contains("cannot be renewed"), "{message}");
}
