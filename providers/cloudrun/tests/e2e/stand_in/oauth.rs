//! Logins, impersonation and the tokens that they yield.

use serde_json::json;

use super::world::{Answer, Refusal, Request, World, refusal};

pub struct Grant {
    account: String,
    is_expired: bool,
}

impl World {
    /// A new access token.
    pub fn issue(&mut self, account: &str) -> String {
        let token = format!("secret-token-{}", self.next_serial());
        self.grants.insert(token.clone(), Grant { account: account.to_owned(), is_expired: false });
        token
    }

    pub fn expire_tokens(&mut self) {
        self.grants.values_mut().for_each(|grant| grant.is_expired = true);
    }

    /// A refresh token is `secret-login-` and the account's name.
    pub(super) fn refresh_login(&mut self, request: &Request) -> Answer {
        let account =
            request.query.get("refresh_token").and_then(|token| token.strip_prefix("secret-login-"));
        match account.filter(|_| request.query["grant_type"] == "refresh_token") {
            Some(account) => Ok(json!({"access_token": self.issue(account), "expires_in": 3600})),
            None => Err(Refusal(400, json!({"error": "invalid_grant", "error_description": "Bad Request"}))),
        }
    }

    pub(super) fn impersonate(&mut self, name: &str) -> Answer {
        let token = self.issue(name.rsplit('/').next().unwrap());
        let expiry = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1);
        Ok(json!({"accessToken": token, "expireTime": expiry.to_string()}))
    }

    pub(super) fn authenticate(&self, request: &Request) -> Result<String, Refusal> {
        let token = request
            .headers
            .get("authorization")
            .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        match token.and_then(|token| self.grants.get(token)) {
            Some(grant) if !grant.is_expired => Ok(grant.account.clone()),
            _ => {
                let mut refused =
                    refusal(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.");
                refused.1["error"]["details"] = json!([{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "ACCESS_TOKEN_EXPIRED"}]);
                Err(refused)
            }
        }
    }
}
