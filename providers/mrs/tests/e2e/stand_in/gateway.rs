//! The API gateway and IAM. The signature check shares no code with the provider's signer.

use aws_lc_rs::{digest, hmac};
use jiff::{SignedDuration, Timestamp, civil, tz::TimeZone};
use serde_json::json;

use super::{
    ACCESS_KEY, ACCOUNT, PASSWORD, PROJECT, REGION, Reply, Request, SECRET_KEY, SECURITY_TOKEN, USER,
};

#[derive(Default)]
pub struct Gateway {
    /// Takes only the signature that Open Telekom Cloud's own client makes.
    pub wants_scoped_signature: bool,
    /// Treats the keys as temporary ones.
    pub wants_security_token: bool,
    /// How many calls a token is good for.
    pub token_uses: Option<usize>,
    /// Each token given out, with its uses so far.
    pub tokens: Vec<(String, usize)>,
    pub bad_signatures: usize,
}

impl Gateway {
    /// Answers IAM's calls and unauthenticated ones, and lets the rest through.
    pub(super) fn intercept(&mut self, request: &Request) -> Option<Reply> {
        if request.method == "POST" && request.path == "/v3/auth/tokens" {
            return Some(self.sign_in(request));
        }
        if let Err(refusal) = self.authenticate(request) {
            return Some(refusal);
        }
        let body = match request.path.as_str() {
            "/v3/projects" if request.parameter("name") == Some(REGION) => {
                json!({"projects": [{"id": PROJECT}]})
            }
            "/v3/projects" => json!({"projects": []}),
            "/v3/auth/tokens" => {
                json!({"token": {"project": {"id": PROJECT, "name": REGION}, "user": {"name": USER}}})
            }
            "/v3/users/user-1" => json!({"user": {"name": USER}}),
            path if path == format!("/v3.0/OS-CREDENTIAL/credentials/{ACCESS_KEY}") => {
                json!({"credential": {"user_id": "user-1"}})
            }
            _ => return None,
        };
        Some(Reply::new(200, body))
    }

    pub fn issue_token(&mut self) -> String {
        let token = format!("stand-in-token-{}", self.tokens.len());
        self.tokens.push((token.clone(), 0));
        token
    }

    fn sign_in(&mut self, request: &Request) -> Reply {
        let auth = &request.json()["auth"];
        let user = json!({"name": USER, "password": PASSWORD, "domain": {"name": ACCOUNT}});
        let project = &auth["scope"]["project"];
        if auth["identity"] != json!({"methods": ["password"], "password": {"user": user}})
            || (project["id"] != PROJECT && project["name"] != REGION)
        {
            return Reply::new(
                401,
                json!({"error": {"code": 401, "message": "The username or password is wrong."}}),
            );
        }
        let expires_at = (Timestamp::now() + SignedDuration::from_hours(24)).to_string();
        let body =
            json!({"token": {"expires_at": expires_at, "project": {"id": PROJECT}, "user": {"name": USER}}});
        Reply { token: Some(self.issue_token()), ..Reply::new(201, body) }
    }

    fn authenticate(&mut self, request: &Request) -> Result<(), Reply> {
        if let Some(token) = request.headers.get("x-auth-token") {
            return match self.tokens.iter_mut().find(|(issued, _)| issued == token) {
                Some((_, uses)) if self.token_uses.is_none_or(|limit| *uses < limit) => {
                    *uses += 1;
                    Ok(())
                }
                _ => Err(Reply::error(401, "APIGW.0307", "The token must be updated.")),
            };
        }
        let security_token = request.headers.get("x-security-token").map(String::as_str);
        if security_token == self.wants_security_token.then_some(SECURITY_TOKEN)
            && self
                .expected_authorization(request)
                .is_some_and(|expected| expected == request.headers["authorization"])
        {
            return Ok(());
        }
        self.bad_signatures += 1;
        // The real gateway echoes the signed headers too.
        Err(Reply::error(401, "APIGW.0301", &format!("verify aksk signature fail, {security_token:?}")))
    }

    fn expected_authorization(&self, request: &Request) -> Option<String> {
        let names =
            request.headers.get("authorization")?.split("SignedHeaders=").nth(1)?.split(',').next()?;
        let date = request.headers.get("x-sdk-date")?;
        let signed_at =
            TimeZone::UTC.to_timestamp(civil::DateTime::strptime("%Y%m%dT%H%M%SZ", date).ok()?).ok()?;
        if !names.contains("x-sdk-date") || Timestamp::now().duration_since(signed_at).as_mins().abs() > 15 {
            return None;
        }

        let mut query = request.query.clone();
        query.sort();
        let query: Vec<_> = query.iter().map(|(key, value)| escape(key) + "=" + &escape(value)).collect();
        let path: String =
            request.path.trim_end_matches('/').split('/').map(|part| escape(part) + "/").collect();
        let mut canonical = format!("{}\n{path}\n{}\n", request.method, query.join("&"));
        for name in names.split(';') {
            canonical += &format!("{name}:{}\n", request.headers.get(name)?.trim());
        }
        canonical += &format!("\n{names}\n{}", hash(&request.body));

        let (mut key, mut identity) = (SECRET_KEY.as_bytes().to_vec(), format!("Access={ACCESS_KEY}"));
        let mut lines = vec!["SDK-HMAC-SHA256".to_owned(), date.clone(), hash(canonical.as_bytes())];
        if self.wants_scoped_signature {
            let day = &date[..8];
            lines.insert(2, format!("{day}///sdk_request"));
            identity = format!("Credential={ACCESS_KEY}/{}", lines[2]);
            key = mac(&mac(&mac(&mac(&[b"SDK", &key[..]].concat(), day), ""), ""), "sdk_request");
        }
        let signature = hex(&mac(&key, &lines.join("\n")));
        Some(format!("SDK-HMAC-SHA256 {identity}, SignedHeaders={names}, Signature={signature}"))
    }
}

fn escape(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
    text.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect()
}

fn hash(bytes: &[u8]) -> String {
    hex(digest::digest(&digest::SHA256, bytes).as_ref())
}

fn mac(key: &[u8], text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text.as_bytes()).as_ref().into()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |text, byte| format!("{text}{byte:02x}"))
}
