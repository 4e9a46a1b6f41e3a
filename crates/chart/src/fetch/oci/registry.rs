//! Requests to one repository of a registry, signed in as its challenges ask.

use std::collections::HashMap;
use std::net::IpAddr;

use reqwest::header::{LINK, WWW_AUTHENTICATE};
use reqwest::{Response, StatusCode, Url};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::logins::{self, Login};
use super::{MAX_JSON_BYTES, Name, host_of};
use crate::fetch::http::{self, Http};
use crate::{Access, FetchError, Settings};

pub struct Registry<'a> {
    client: Http,
    host: String,
    repository: &'a str,
    /// `/v2/REPOSITORY/`
    base: Url,
    settings: &'a Settings,
    access: &'a Access,
    authorization: Mutex<Option<String>>,
}

pub struct Reply {
    pub body: Vec<u8>,
    pub next_page: Option<Url>,
}

impl<'a> Registry<'a> {
    /// As in Docker, only a registry on this machine may do without TLS.
    pub async fn connect(
        client: Http,
        name: &Name<'a>,
        settings: &'a Settings,
        access: &'a Access,
    ) -> Result<Self, FetchError> {
        let (host, repository) = (host_of(name.host), name.repository);
        let base_with = |scheme| http::parse_url(&format!("{scheme}://{host}/v2/{repository}/"));
        let secure = base_with("https")?;
        let base =
            if is_loopback(&secure) && client.is_plain(&secure).await { base_with("http")? } else { secure };
        Ok(Self { client, host, repository, base, settings, access, authorization: Mutex::default() })
    }

    pub fn url(&self, path: &str) -> Result<Url, FetchError> {
        self.base.join(path).map_err(|error| FetchError::Url(error.to_string()))
    }

    pub async fn get(&self, url: &Url, accept: &str, limit: usize) -> Result<Reply, FetchError> {
        http::retry(|| self.attempt(url, accept, limit)).await
    }

    async fn attempt(&self, url: &Url, accept: &str, limit: usize) -> Result<Reply, FetchError> {
        let mut authorization = self.authorization.lock().await;
        let response = self.client.get(url, accept, authorization.as_deref()).await?;
        // A host that the registry redirected to must not be able to ask for the credentials.
        if response.status() != StatusCode::UNAUTHORIZED || response.url().origin() != self.base.origin() {
            return self.read(response, limit).await;
        }
        let login = logins::find(&self.host, self.settings, self.access).await;
        let signed_in = async {
            *authorization = self.answer(&response, login.as_ref().ok().and_then(Option::as_ref)).await?;
            self.read(self.client.get(url, accept, authorization.as_deref()).await?, limit).await
        };
        // A broken credential helper matters only if the chart is not public.
        match (signed_in.await, login) {
            (Err(refusal), Err(cause)) if refusal.has_status(&[401, 403]) => Err(cause),
            (reply, _) => reply,
        }
    }

    async fn read(&self, response: Response, limit: usize) -> Result<Reply, FetchError> {
        let link = response.headers().get(LINK).and_then(|link| link.to_str().ok());
        let target = link
            .and_then(|link| link.split(',').find(|link| link.contains("next"))?.split(['<', '>']).nth(1));
        let next_page = target.and_then(|target| response.url().join(target).ok());
        if next_page.as_ref().is_some_and(|next| next.origin() != self.base.origin()) {
            return Err(http::reply(response.url(), "has its next page on another host"));
        }
        Ok(Reply { body: http::read(response, limit).await?, next_page })
    }

    /// The `Authorization` header that meets the challenge in a refusal.
    async fn answer(&self, refusal: &Response, login: Option<&Login>) -> Result<Option<String>, FetchError> {
        let Some(bearer) = bearer_challenge(refusal) else { return Ok(login.and_then(Login::basic)) };
        let realm = bearer.get("realm").and_then(|realm| Url::parse(realm).ok());
        let realm = realm.filter(|realm| realm.scheme() == "https" || realm.scheme() == self.base.scheme());
        let realm =
            realm.ok_or_else(|| http::reply(refusal.url(), "names no HTTPS service to sign in at"))?;
        let token = self.token(realm, bearer.get("service").map_or("", String::as_str), login).await?;
        Ok(Some(format!("Bearer {token}")))
    }

    async fn token(
        &self,
        mut realm: Url,
        service: &str,
        login: Option<&Login>,
    ) -> Result<String, FetchError> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }
        let scope = format!("repository:{}:pull", self.repository);
        let wanted = [("service", service), ("scope", &scope)];
        let response = if let Some(Login::RefreshToken(token)) = login {
            let grant =
                [("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "windlass")];
            self.client.post_form(&realm, &[&wanted[..], &grant].concat()).await?
        } else {
            realm.query_pairs_mut().extend_pairs(wanted);
            self.client.get(&realm, "application/json", login.and_then(Login::basic).as_deref()).await?
        };
        let grant = serde_json::from_slice::<Grant>(&http::read(response, MAX_JSON_BYTES).await?).ok();
        let token = grant.and_then(|grant| {
            [grant.access_token, grant.token].into_iter().flatten().find(|token| !token.is_empty())
        });
        token.ok_or_else(|| http::reply(&realm, "gave no token"))
    }
}

/// The parameters of a challenge for a token, by their names in lower case.
fn bearer_challenge(refusal: &Response) -> Option<HashMap<String, String>> {
    let headers = refusal.headers().get_all(WWW_AUTHENTICATE).iter();
    let mut challenges =
        headers.filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok()).flatten();
    let bearer = challenges.find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
    Some(bearer.params.iter().map(|(name, value)| (name.to_lowercase(), value.to_unescaped())).collect())
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
