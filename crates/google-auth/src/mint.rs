//! Turns a credential into an access token.

use aws_lc_rs::{rand::SystemRandom, signature::RSA_PKCS1_SHA256};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::Timestamp;
use reqwest::Client;
use serde_json::json;

use crate::credential::{Credential, GOOGLE_TOKEN_URL, Impersonation, ServiceAccount, User};
use crate::http::{link_local_client, send_for_json};
use crate::oauth::{AccessToken, DEFAULT_LIFETIME_SECONDS, SCOPES};
use crate::{DEFAULT_UNIVERSE_DOMAIN, Environment, Problem};

/// Google refuses an assertion from the future, so allow for a clock that is a little fast.
const CLOCK_SKEW_SECONDS: i64 = 10;

pub(crate) async fn mint(
    credential: &Credential,
    client: &Client,
    environment: &Environment,
) -> Result<AccessToken, Problem> {
    match credential {
        Credential::AccessToken(secret) => Ok(AccessToken { secret: secret.clone(), expiry: None }),
        Credential::ServiceAccount(account) if environment.universe_domain() != DEFAULT_UNIVERSE_DOMAIN => {
            self_signed(account)
        }
        Credential::ServiceAccount(account) => from_key(account, client).await,
        Credential::User(user) => from_login(user, client).await,
        Credential::Federated(federation) => federation.exchange(client, environment).await,
        Credential::Metadata { host } => from_metadata(host).await,
        Credential::Impersonated(impersonation) => {
            let source = Box::pin(mint(&impersonation.source, client, environment)).await?;
            impersonate(impersonation, &source.secret, client).await
        }
    }
}

async fn from_key(account: &ServiceAccount, client: &Client) -> Result<AccessToken, Problem> {
    let assertion = assertion(account, Timestamp::now().as_second(), ("aud", GOOGLE_TOKEN_URL))?;
    let form = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)];
    let answer = send_for_json(client.post(&account.token_url).form(&form), &[&assertion]).await;
    let advice =
        ". Check that the key and its account are still enabled, and that this machine's clock is right";
    AccessToken::from_oauth(&answer.map_err(|problem| problem.advise(&[400, 401], advice))?)
}

/// Other universes have no OAuth service. Their APIs take a JWT that the key signs: <https://google.aip.dev/auth/4111>.
fn self_signed(account: &ServiceAccount) -> Result<AccessToken, Problem> {
    let now = Timestamp::now().as_second();
    let expiry = Timestamp::from_second(now - CLOCK_SKEW_SECONDS + DEFAULT_LIFETIME_SECONDS).ok();
    Ok(AccessToken { secret: assertion(account, now, ("sub", &account.email))?, expiry })
}

fn assertion(account: &ServiceAccount, now: i64, (claim, value): (&str, &str)) -> Result<String, Problem> {
    let mut header = json!({"alg": "RS256", "typ": "JWT"});
    if let Some(key_id) = &account.key_id {
        header["kid"] = json!(key_id);
    }
    let issued = now - CLOCK_SKEW_SECONDS;
    let claims = json!({
        "iss": account.email,
        claim: value,
        "scope": SCOPES.join(" "),
        "iat": issued,
        "exp": issued + DEFAULT_LIFETIME_SECONDS,
    });
    let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; account.key.public_modulus_len()];
    account
        .key
        .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
        .map_err(|_| Problem::Malformed("`private_key` cannot sign".to_owned()))?;
    Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
}

async fn from_login(user: &User, client: &Client) -> Result<AccessToken, Problem> {
    let mut request = client.post(&user.token_url);
    let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", &user.refresh_token)];
    if user.is_workforce {
        request = request.basic_auth(&user.client_id, Some(&user.client_secret));
    } else {
        form.extend([("client_id", user.client_id.as_str()), ("client_secret", &user.client_secret)]);
    }
    let answer = send_for_json(request.form(&form), &[&user.refresh_token, &user.client_secret]).await;
    let advice = ". Sign in again with `gcloud auth application-default login`";
    AccessToken::from_oauth(&answer.map_err(|problem| problem.advise(&[400, 401], advice))?)
}

async fn from_metadata(host: &str) -> Result<AccessToken, Problem> {
    let request = link_local_client()?
        .get(format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token"))
        .query(&[("scopes", SCOPES.join(","))])
        .header("Metadata-Flavor", "Google");
    let advice = ". Attach a service account to this machine, or set `credentials`";
    AccessToken::from_oauth(
        &send_for_json(request, &[]).await.map_err(|problem| problem.advise(&[404], advice))?,
    )
}

async fn impersonate(target: &Impersonation, source: &str, client: &Client) -> Result<AccessToken, Problem> {
    let lifetime = target.lifetime_seconds.unwrap_or(DEFAULT_LIFETIME_SECONDS.unsigned_abs());
    let mut body = json!({"scope": SCOPES, "lifetime": format!("{lifetime}s")});
    if !target.delegates.is_empty() {
        let prefix = "projects/-/serviceAccounts/";
        let names =
            target.delegates.iter().map(|name| format!("{prefix}{}", name.trim_start_matches(prefix)));
        body["delegates"] = names.collect();
    }
    let mut request = client.post(&target.url).bearer_auth(source).json(&body);
    if let Some(project) = &target.quota_project {
        request = request.header("x-goog-user-project", project);
    }
    let answer = send_for_json(request, &[source]).await.map_err(|problem| match problem {
        Problem::Refused { status: 401, .. } if matches!(target.source, Credential::AccessToken(_)) => {
            Problem::NotRenewable
        }
        other => {
            other.advise(&[403], ". The caller needs roles/iam.serviceAccountTokenCreator on that account")
        }
    })?;
    AccessToken::from_impersonation(&answer)
}
