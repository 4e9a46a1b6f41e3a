//! What Google's token services are asked for, and what they answer.

use jiff::Timestamp;
use serde_json::Value;

use crate::error::Problem;
use crate::text;

/// GKE needs `userinfo.email` to know a caller by email.
pub(crate) const SCOPES: [&str; 2] =
    ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"];
pub(crate) const DEFAULT_LIFETIME_SECONDS: i64 = 3600;

pub(crate) struct AccessToken {
    pub secret: String,
    pub expiry: Option<Timestamp>,
}

impl AccessToken {
    /// Reads the answer of an OAuth endpoint or of the metadata server.
    pub fn from_oauth(answer: &Value) -> Result<Self, Problem> {
        let seconds = answer["expires_in"].as_i64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
        let expiry = Timestamp::now().as_second().saturating_add(seconds.unwrap_or(DEFAULT_LIFETIME_SECONDS));
        Self::new(answer, "access_token", Timestamp::from_second(expiry).ok())
    }

    /// Reads the answer to `generateAccessToken`.
    pub fn from_impersonation(answer: &Value) -> Result<Self, Problem> {
        Self::new(answer, "accessToken", answer["expireTime"].as_str().and_then(|time| time.parse().ok()))
    }

    fn new(answer: &Value, field: &str, expiry: Option<Timestamp>) -> Result<Self, Problem> {
        let secret = text::optional(answer, field)
            .ok_or_else(|| Problem::Malformed(format!("the token service's answer has no `{field}`")))?;
        Ok(Self { secret, expiry })
    }
}
