//! A subject token from AWS: a signed GetCallerIdentity request, which Google sends on our behalf.

use std::collections::BTreeMap;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, Url};
use ring::{digest, hmac};
use serde_json::{Value, json};

use crate::http::{link_local_client, send};
use crate::text::{self, optional, required};
use crate::{Environment, Problem};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

struct Keys {
    id: String,
    secret: String,
    session: Option<String>,
}

pub(super) async fn subject_token(
    source: &Value,
    audience: &str,
    environment: &Environment,
) -> Result<String, Problem> {
    let region = match environment.first(&["AWS_REGION", "AWS_DEFAULT_REGION"]) {
        Some(region) => region.to_owned(),
        None => {
            let zone = Instance::open(source).await?.get(&required(source, "region_url")?).await?;
            zone.trim().trim_end_matches(|c: char| c.is_ascii_lowercase()).to_owned()
        }
    };
    let keys = match environment.get("AWS_ACCESS_KEY_ID").zip(environment.get("AWS_SECRET_ACCESS_KEY")) {
        Some((id, secret)) => Keys {
            id: id.to_owned(),
            secret: secret.to_owned(),
            session: environment.get("AWS_SESSION_TOKEN").map(str::to_owned),
        },
        None => Instance::open(source).await?.role_keys(&required(source, "url")?).await?,
    };
    let address = required(source, "regional_cred_verification_url")?.replace("{region}", &region);
    let url = Url::parse(&address).map_err(|error| {
        Problem::Malformed(format!("`regional_cred_verification_url` is invalid: {error}"))
    })?;
    let headers = signed_headers(&url, audience, &region, &keys, Timestamp::now());
    let headers: Vec<_> = headers.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
    let request = json!({"url": address, "method": "POST", "headers": headers});
    Ok(utf8_percent_encode(&request.to_string(), RESERVED).to_string())
}

/// EC2's metadata service, at the addresses that the credential file gives.
struct Instance {
    client: Client,
    session: Option<String>,
}

impl Instance {
    async fn open(source: &Value) -> Result<Self, Problem> {
        let client = link_local_client()?;
        let session = match optional(source, "imdsv2_session_token_url") {
            Some(url) => {
                Some(send(client.put(url).header("X-aws-ec2-metadata-token-ttl-seconds", "300"), &[]).await?)
            }
            None => None,
        };
        Ok(Self { client, session })
    }

    async fn get(&self, url: &str) -> Result<String, Problem> {
        match &self.session {
            Some(session) => {
                send(self.client.get(url).header("X-aws-ec2-metadata-token", session), &[session]).await
            }
            None => send(self.client.get(url), &[]).await,
        }
    }

    async fn role_keys(&self, url: &str) -> Result<Keys, Problem> {
        let role = self.get(url).await?;
        let keys = self.get(&format!("{}/{}", url.trim_end_matches('/'), role.trim())).await?;
        let keys = text::json(&keys, "the instance role's credential")?;
        Ok(Keys {
            id: required(&keys, "AccessKeyId")?,
            secret: required(&keys, "SecretAccessKey")?,
            session: optional(&keys, "Token"),
        })
    }
}

/// Signature Version 4 for an empty POST.
fn signed_headers(
    url: &Url,
    audience: &str,
    region: &str,
    keys: &Keys,
    now: Timestamp,
) -> BTreeMap<&'static str, String> {
    let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
    let scope = format!("{}/{region}/sts/aws4_request", now.strftime("%Y%m%d"));
    let mut headers = BTreeMap::from([
        ("host", url.authority().to_owned()),
        ("x-amz-date", time.clone()),
        ("x-goog-cloud-target-resource", audience.to_owned()),
    ]);
    headers.extend(keys.session.clone().map(|session| ("x-amz-security-token", session)));

    let names = headers.keys().copied().collect::<Vec<_>>().join(";");
    let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let mut query: Vec<_> = url.query().unwrap_or_default().split('&').collect();
    query.sort_unstable();
    let request = format!("POST\n{}\n{}\n{lines}\n{names}\n{}", url.path(), query.join("&"), sha256(""));
    let to_sign = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", sha256(&request));
    let signature = scope
        .split('/')
        .chain([to_sign.as_str()])
        .fold(format!("AWS4{}", keys.secret).into_bytes(), |key, part| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
        });
    let authorization = format!(
        "AWS4-HMAC-SHA256 Credential={}/{scope}, SignedHeaders={names}, Signature={}",
        keys.id,
        hex(&signature)
    );
    headers.insert("Authorization", authorization);
    headers
}

fn sha256(text: &str) -> String {
    hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_equals_botocores() {
        let url = "https://sts.eu-west-1.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15";
        let keys =
            Keys { id: "made-up-id".into(), secret: "made-up".into(), session: Some("session".into()) };
        let now = "2026-01-02T03:04:05Z".parse().unwrap();
        let headers = signed_headers(&url.parse().unwrap(), "//pool", "eu-west-1", &keys, now);
        assert_eq!(
            headers["Authorization"],
            "AWS4-HMAC-SHA256 Credential=made-up-id/20260102/eu-west-1/sts/aws4_request, \
             SignedHeaders=host;x-amz-date;x-amz-security-token;x-goog-cloud-target-resource, \
             Signature=b9d55f5621a290cbdbaa78eaa448cab9c8700f6e376b89d16f5074164e8cc496"
        );
    }
}
