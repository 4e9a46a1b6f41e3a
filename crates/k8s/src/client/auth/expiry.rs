//! Reads when a token expires, where it says so. Nothing here is verified or trusted.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::Timestamp;
use serde_json::Value as Json;

pub(super) const EKS_PREFIX: &str = "k8s-aws-v1.";

/// EKS takes a token for this long after it was signed, whatever the token says.
const EKS_LIFETIME: Duration = Duration::from_secs(15 * 60);

pub(super) fn of_token(token: &str) -> Option<SystemTime> {
    match token.strip_prefix(EKS_PREFIX) {
        Some(encoded) => of_signed_url(&String::from_utf8(decode(encoded)?).ok()?),
        None => of_jwt(token),
    }
}

fn of_jwt(token: &str) -> Option<SystemTime> {
    let claims: Json = serde_json::from_slice(&decode(token.split('.').nth(1)?)?).ok()?;
    Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()?.try_into().ok()
}

fn of_signed_url(url: &str) -> Option<SystemTime> {
    let signed = url.split(['?', '&']).find_map(|pair| pair.strip_prefix("X-Amz-Date="))?;
    SystemTime::try_from(signed.parse::<Timestamp>().ok()?).ok()?.checked_add(EKS_LIFETIME)
}

fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(time: Option<SystemTime>) -> Option<String> {
        time.map(|time| Timestamp::try_from(time).unwrap().to_string())
    }

    #[test]
    fn a_jwt_and_an_eks_token_say_when_they_expire() {
        let jwt = format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":1700000000}"#));
        assert_eq!(shown(of_token(&jwt)).unwrap(), "2023-11-14T22:13:20Z");
        let url = BASE64_URL_SAFE_NO_PAD.encode("https://sts.test/?Action=A&X-Amz-Date=20240102T030405Z&B=c");
        assert_eq!(shown(of_token(&format!("{EKS_PREFIX}{url}"))).unwrap(), "2024-01-02T03:19:05Z");
    }

    #[test]
    fn other_tokens_do_not() {
        let absurd = format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":1e300}"#));
        for token in ["", "ya29.opaque", "a.b.c", "k8s-aws-v1.!", &absurd] {
            assert_eq!(of_token(token), None, "{token}");
        }
    }
}
