//! The kubeconfig's `oidc` auth-provider.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use http::StatusCode;
use serde_json::Value as Json;
use tokio::sync::Mutex;

use super::{AuthError, Credential, expiry, web};
use crate::client::kubeconfig::{Kubeconfig, User};
use crate::client::secret_source::SecretSource;
use crate::core::reference::escape;

/// A saved ID token with less life than this is not worth starting with.
const SHORTEST_LIFE: Duration = Duration::from_secs(10);

/// How long another process that has just spent the refresh token gets to save the new one.
const SAVING_TIME: Duration = Duration::from_millis(500);

const SIGN_IN_AGAIN: &str = "Sign in again, to put a new refresh-token in the kubeconfig.";

/// A user's OIDC settings, and the files that they came from.
pub(in crate::client) struct Oidc {
    pub user: String,
    files: Vec<PathBuf>,
    settings: HashMap<String, String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What the kubeconfig held when it was last read.
    saved: Tokens,
    /// The newest that we know of.
    latest: Tokens,
}

#[derive(Clone, Default, PartialEq)]
struct Tokens {
    id: Option<String>,
    refresh: Option<String>,
}

impl Oidc {
    pub fn new(user: &str, files: &[PathBuf], settings: &HashMap<String, String>) -> Self {
        Self { user: user.into(), files: files.into(), settings: settings.clone(), state: Mutex::default() }
    }

    pub(super) async fn sign_in(&self) -> Result<Credential, AuthError> {
        let mut state = self.state.lock().await;
        if let Some(credential) = self.reload_saved(&mut state) {
            return Ok(credential);
        }
        let Some(refresh_token) = state.latest.refresh.clone() else {
            // The server's 401 will say when this one expired.
            let id_token = state.latest.id.as_deref().map(|token| Credential::bearer(token, None));
            return id_token.ok_or_else(|| AuthError::permanent(format!("it has no token. {SIGN_IN_AGAIN}")));
        };
        let answer = match self.refresh(&refresh_token).await {
            Ok(answer) => answer,
            Err(problem) => {
                tokio::time::sleep(SAVING_TIME).await;
                return self.reload_saved(&mut state).ok_or(problem);
            }
        };
        let field = |name: &str| answer[name].as_str().filter(|token| !token.is_empty()).map(str::to_owned);
        state.latest =
            Tokens { id: field("id_token"), refresh: field("refresh_token").or(Some(refresh_token)) };
        // An issuer that rotates refresh tokens has just voided the one that kubectl and our next run would use.
        if state.latest.refresh != state.saved.refresh {
            match self.files.iter().try_for_each(|file| replace_in(file, &state.saved, &state.latest)) {
                Ok(()) => state.saved = self.saved(),
                Err(error) => log::warn!("cannot save the new OIDC refresh token in the kubeconfig: {error}"),
            }
        }
        let credential = state.latest.id.as_deref().map(|token| Credential::bearer(token, None));
        credential.ok_or_else(|| {
            AuthError::permanent("the issuer's answer has no id_token. Ask for the scope \"openid\".")
        })
    }

    /// Notes tokens that someone else has put in the kubeconfig, and gives the ID token if it is still good.
    fn reload_saved(&self, state: &mut State) -> Option<Credential> {
        let saved = self.saved();
        if saved == state.saved || saved == Tokens::default() {
            return None;
        }
        *state = State { latest: saved.clone(), saved };
        let token = state.latest.id.as_deref()?;
        let is_good = expiry::of_token(token).is_none_or(|time| time > SystemTime::now() + SHORTEST_LIFE);
        is_good.then(|| Credential::bearer(token, None))
    }

    fn saved(&self) -> Tokens {
        let user = Kubeconfig::read(&self.files).and_then(|files| files.find::<User>(&self.user));
        let mut settings = user.ok().flatten().and_then(|user| user.auth_provider).unwrap_or_default().config;
        Tokens { id: settings.remove("id-token"), refresh: settings.remove("refresh-token") }
    }

    async fn refresh(&self, refresh_token: &str) -> Result<Json, AuthError> {
        let setting = |name: &str| self.settings.get(name).map(String::as_str);
        let required = |name| {
            setting(name).ok_or_else(|| AuthError::permanent(format!("it has no {name} to renew it with.")))
        };
        let (issuer, client_id) = (required("idp-issuer-url")?.trim_end_matches('/'), required("client-id")?);
        let authority = SecretSource::of_kubeconfig(
            "idp-certificate-authority",
            setting("idp-certificate-authority-data"),
            setting("idp-certificate-authority"),
        );
        let client = web::client(issuer, authority.as_ref())?;
        let discovery =
            web::send(client.get(format!("{issuer}/.well-known/openid-configuration")), &[]).await?;
        let discovery = discovery.accept("Check idp-issuer-url.")?;
        let endpoint = discovery["token_endpoint"].as_str();
        let endpoint =
            endpoint.ok_or_else(|| AuthError::permanent(format!("{issuer} names no token endpoint.")))?;
        let client = web::client(endpoint, authority.as_ref())?;

        let client_secret = setting("client-secret");
        let sent = [refresh_token, client_secret.unwrap_or_default()];
        let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", refresh_token)];
        // Issuers differ in where they want the client's secret, and few say.
        if let Some(secret) = client_secret {
            let request =
                client.post(endpoint).basic_auth(escape(client_id), Some(escape(secret))).form(&form);
            let answer = web::send(request, &sent).await?;
            if !matches!(answer.status, StatusCode::BAD_REQUEST | StatusCode::UNAUTHORIZED) {
                return answer.accept("");
            }
            form.push(("client_secret", secret));
        }
        form.push(("client_id", client_id));
        web::send(client.post(endpoint).form(&form), &sent).await?.accept(SIGN_IN_AGAIN)
    }
}

/// Swaps the tokens in a file that holds them, and saves the rest of its text as it is, in UTF-8.
fn replace_in(file: &Path, old: &Tokens, new: &Tokens) -> io::Result<()> {
    let Ok(bytes) = fs::read(file) else { return Ok(()) };
    let Ok(text) = kubeyaml::text(&bytes) else { return Ok(()) };
    let mut edited = text.to_string();
    for pair in [(&old.id, &new.id), (&old.refresh, &new.refresh)] {
        if let (Some(old), Some(new)) = pair {
            edited = replace_value(&edited, old, new);
        }
    }
    if edited == text {
        return Ok(());
    }
    let file = fs::canonicalize(file)?;
    let mut replacement = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
    io::Write::write_all(&mut replacement, edited.as_bytes())?;
    replacement.as_file().set_permissions(fs::metadata(&file)?.permissions())?;
    replacement.persist(&file).map(drop).map_err(Into::into)
}

/// Replaces `old` only where it is the whole value of a key that ends in `-token`. The new value is quoted.
fn replace_value(text: &str, old: &str, new: &str) -> String {
    let pattern = format!(r#"(-token["']?\s*:\s*)["']?{}["']?([\s,}}]|$)"#, regex_lite::escape(old));
    let quoted = Json::from(new).to_string();
    let replace = |found: &regex_lite::Captures<'_>| format!("{}{quoted}{}", &found[1], &found[2]);
    regex_lite::Regex::new(&pattern)
        .map_or_else(|_| text.into(), |pattern| pattern.replace_all(text, replace).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_token_values_are_replaced() {
        let text =
            "# old\r\nname: old\r\nrefresh-token: old\r\nb: {\"refresh-token\":\"old\", id-token: older}";
        let edited =
            "# old\r\nname: old\r\nrefresh-token: \"$1\"\r\nb: {\"refresh-token\":\"$1\", id-token: older}";
        assert_eq!(replace_value(text, "old", "$1"), edited);
    }
}
