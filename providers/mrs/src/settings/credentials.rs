//! Which of the three ways to sign in is used.

use serde_json::{Value as Json, json};
use tfplugin::Diagnostic;

use super::{Sources, missing};

pub enum Credentials {
    Token(String),
    Password(Login),
    Keys(Keys),
}

pub struct Login {
    /// The `user` of a sign-in request, without its password.
    pub user: Json,
    pub password: String,
}

pub struct Keys {
    pub access_key: String,
    pub secret_key: String,
    pub security_token: Option<String>,
}

impl Credentials {
    /// The block picks the way if it names one, so that a stray variable cannot change who we are.
    pub(super) fn resolve(sources: &Sources) -> Result<Self, Diagnostic> {
        const SELECTORS: [&str; 4] = ["token", "password", "access_key", "secret_key"];
        let written = SELECTORS.into_iter().find(|argument| sources.written(argument).is_some());
        let need = |argument, why| sources.get(argument).ok_or_else(|| missing(argument, why));
        match written.or(SELECTORS.into_iter().find(|argument| sources.get(argument).is_some())) {
            Some("token") => Ok(Self::Token(for_header("token", need("token", "")?)?)),
            Some("password") => {
                Ok(Self::Password(Login { user: user(sources)?, password: need("password", "")? }))
            }
            Some(_) => {
                // A security token belongs to one pair of keys, so keys in the block take none from outside.
                let security_token = match sources.written("access_key") {
                    Some(_) => sources.written("security_token"),
                    None => sources.get("security_token"),
                };
                Ok(Self::Keys(Keys {
                    access_key: for_header(
                        "access_key",
                        need("access_key", "A secret key needs its access key.")?,
                    )?,
                    secret_key: need("secret_key", "An access key needs its secret key.")?,
                    security_token: security_token
                        .map(|token| for_header("security_token", token))
                        .transpose()?,
                }))
            }
            None => Err(Diagnostic::error(
                "The provider has no credentials",
                "Set `access_key` and `secret_key` (HW_ACCESS_KEY and HW_SECRET_KEY, or their OS_ forms), or \
                 `token`, or `user_name`, `password` and `domain_name`.",
            )),
        }
    }

    /// What must never be shown.
    pub fn secrets(&self) -> Vec<&String> {
        match self {
            Self::Token(secret) | Self::Password(Login { password: secret, .. }) => vec![secret],
            Self::Keys(keys) => {
                [&keys.access_key, &keys.secret_key].into_iter().chain(&keys.security_token).collect()
            }
        }
    }
}

fn user(sources: &Sources) -> Result<Json, Diagnostic> {
    if let Some(id) = id_unless_name_is_written(sources, "user_id", "user_name") {
        return Ok(json!({"id": id}));
    }
    let name = sources.get("user_name").ok_or_else(|| missing("user_name", "A password needs its user."))?;
    let domain =
        match (id_unless_name_is_written(sources, "domain_id", "domain_name"), sources.get("domain_name")) {
            (Some(id), _) => json!({"id": id}),
            (None, Some(name)) => json!({"name": name}),
            (None, None) => {
                return Err(missing("domain_name", "A user name needs the account that it belongs to."));
            }
        };
    Ok(json!({"name": name, "domain": domain}))
}

fn id_unless_name_is_written(sources: &Sources, id: &str, name: &str) -> Option<String> {
    if sources.written(name).is_some() { sources.written(id) } else { sources.get(id) }
}

fn for_header(argument: &str, value: String) -> Result<String, Diagnostic> {
    if value.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(value);
    }
    let detail = "It has a space, a line break or a character outside ASCII inside it. Copy it again.";
    Err(crate::checks::invalid(argument, detail))
}
