//! A subject token from AWS: a signed GetCallerIdentity request, which Google sends on our behalf.

use std::collections::BTreeMap;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, Url};
use serde_json::{Value, json};

use crate::http::{link_local_client, send};
use crate::text::{self, optional, required};
use crate::{Environment, Problem};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) async fn subject_token(
    source: &Value,
    audience: &str,
    environment: &Environment,
) -> Result<String, Problem> {
    let region = match environment.first(&["AWS_REGION", "AWS_DEFAULT_REGION"]) {
        Some(region) => region.to_owned(),
        None => {
            let zone = Instance::open(source).await?.get(&required(source, "region_url")?).await?;
            zone.trim_end_matches(|c: char| c.is_ascii_lowercase()).to_owned()
        }
    };
    let keys = match environment.get("AWS_ACCESS_KEY_ID").zip(environment.get("AWS_SECRET_ACCESS_KEY")) {
        Some((id, secret)) => keys(id, secret, environment.get("AWS_SESSION_TOKEN").map(str::to_owned)),
        None => Instance::open(source).await?.role_keys(&required(source, "url")?).await?,
    };
    let address = required(source, "regional_cred_verification_url")?.replace("{region}", &region);
    let url = Url::parse(&address).map_err(|error| {
        Problem::Malformed(format!("`regional_cred_verification_url` is invalid: {error}"))
    })?;
    let headers = signed_headers(&url, audience, &region, keys, SystemTime::now())
        .map_err(|error| Problem::Malformed(format!("cannot sign the request to AWS: {error}")))?;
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

    async fn role_keys(&self, url: &str) -> Result<Credentials, Problem> {
        let role = self.get(url).await?;
        let answer = self.get(&format!("{}/{role}", url.trim_end_matches('/'))).await?;
        let answer = text::json(&answer, "the instance role's credential")?;
        Ok(keys(
            &required(&answer, "AccessKeyId")?,
            &required(&answer, "SecretAccessKey")?,
            optional(&answer, "Token"),
        ))
    }
}

fn keys(id: &str, secret: &str, session_token: Option<String>) -> Credentials {
    Credentials::new(id, secret, session_token, None, "external account")
}

/// The headers of an empty POST to AWS's token service, with their signature.
fn signed_headers(
    url: &Url,
    audience: &str,
    region: &str,
    keys: Credentials,
    now: SystemTime,
) -> Result<BTreeMap<String, String>, Box<dyn std::error::Error>> {
    let headers = [("host", url.authority()), ("x-goog-cloud-target-resource", audience)];
    let request = SignableRequest::new("POST", url.as_str(), headers.into_iter(), SignableBody::empty())?;
    let identity = keys.into();
    let parameters = SigningParams::builder().identity(&identity).region(region).name("sts").time(now);
    let parameters = parameters.settings(SigningSettings::default()).build()?;
    let (signature, _) = sign(request, &parameters.into())?.into_parts();
    // Google's libraries write this one name with a capital.
    let spell = |name: &str| if name == "authorization" { "Authorization" } else { name }.to_owned();
    Ok(headers
        .into_iter()
        .chain(signature.headers())
        .map(|(name, value)| (spell(name), value.to_owned()))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_cannot_be_in_a_header_is_an_error() {
        let url = "https://sts.amazonaws.com".parse().unwrap();
        let sign = |audience, session: &str| {
            signed_headers(&url, audience, "r", keys("id", "secret", Some(session.into())), SystemTime::now())
        };
        assert!(sign("//pool", "session").is_ok());
        assert!(sign("//po\0ol", "session").is_err() && sign("//pool", "ses\nsion").is_err());
    }

    #[test]
    fn the_signature_equals_botocores() {
        let url = "https://sts.eu-west-1.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15";
        let keys = keys("made-up-id", "made-up", Some("session".into()));
        let now = "2026-01-02T03:04:05Z".parse::<jiff::Timestamp>().unwrap().try_into().unwrap();
        let headers = signed_headers(&url.parse().unwrap(), "//pool", "eu-west-1", keys, now).unwrap();
        assert_eq!(
            headers["Authorization"],
            "AWS4-HMAC-SHA256 Credential=made-up-id/20260102/eu-west-1/sts/aws4_request, \
             SignedHeaders=host;x-amz-date;x-amz-security-token;x-goog-cloud-target-resource, \
             Signature=b9d55f5621a290cbdbaa78eaa448cab9c8700f6e376b89d16f5074164e8cc496"
        );
    }
}
