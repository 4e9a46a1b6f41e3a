//! Signature Version 4, for the token and for the EKS API. There is no I/O here.

use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    SignableBody, SignableRequest, SignatureLocation, SigningInstructions, SigningSettings,
};
use aws_sigv4::sign::v4::SigningParams;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use crate::client::login::Problem;
use crate::client::login::expiry::EKS_PREFIX;
use crate::core::reference::escape;

/// EKS ignores this, but it is part of what is signed.
const URL_LIFETIME: Duration = Duration::from_secs(60);

/// The domains of the partitions other than `aws` and `aws-us-gov`, by how their regions begin.
const DOMAINS: [(&str, &str); 6] = [
    ("cn-", "amazonaws.com.cn"),
    ("eusc-", "amazonaws.eu"),
    ("us-iso-", "c2s.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov"),
    ("us-isof-", "csp.hci.ic.gov"),
    ("eu-isoe-", "cloud.adc-e.uk"),
];

pub(super) fn host(service: &str, region: &str) -> String {
    let partition = DOMAINS.iter().find(|(prefix, _)| region.starts_with(prefix));
    format!("{service}.{region}.{}", partition.map_or("amazonaws.com", |(_, domain)| domain))
}

/// A token is a signed URL that asks STS who signed it, tied to one cluster by a header.
pub(super) fn token(
    credentials: &Credentials,
    region: &str,
    cluster: &str,
    now: SystemTime,
) -> Result<String, Problem> {
    let mut url = format!("https://{}/?Action=GetCallerIdentity&Version=2011-06-15", host("sts", region));
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(URL_LIFETIME);
    let request =
        SignableRequest::new("GET", &url, [("x-k8s-aws-id", cluster)].into_iter(), SignableBody::empty());
    let (_, mut parameters) =
        sign(request.map_err(Problem::lasting)?, credentials, ("sts", region), now, settings)?.into_parts();
    // The AWS CLI's order.
    parameters.sort_by_key(|(name, _)| {
        ["X-Amz-Security-Token", "X-Amz-Signature"].iter().position(|last| last == name)
    });
    url.extend(parameters.iter().map(|(name, value)| format!("&{name}={}", escape(value))));
    Ok(format!("{EKS_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(url)))
}

/// The headers that sign a GET of the EKS API.
pub(super) fn headers(
    credentials: &Credentials,
    region: &str,
    url: &str,
    now: SystemTime,
) -> Result<Vec<(String, String)>, Problem> {
    let request = SignableRequest::new("GET", url, std::iter::empty(), SignableBody::empty())
        .map_err(Problem::lasting)?;
    let signed = sign(request, credentials, ("eks", region), now, SigningSettings::default())?;
    Ok(signed.headers().map(|(name, value)| (name.into(), value.into())).collect())
}

fn sign(
    request: SignableRequest<'_>,
    credentials: &Credentials,
    (service, region): (&str, &str),
    now: SystemTime,
    settings: SigningSettings,
) -> Result<SigningInstructions, Problem> {
    let identity = credentials.clone().into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name(service)
        .time(now)
        .settings(settings);
    let parameters = parameters.build().map_err(Problem::lasting)?.into();
    Ok(aws_sigv4::http_request::sign(request, &parameters).map_err(Problem::lasting)?.into_parts().0)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use testbed::{Outcome, Python};

    use super::*;
    use crate::client::login::expiry;

    const KEY_ID: &str = "AKIDMADEUP";
    const SECRET: &str = "made/up+secret";

    fn token_of_the_aws_cli(region: &str, session_token: Option<&str>) -> String {
        let home = tempfile::tempdir().unwrap();
        let mut aws = Command::new(Python::with(&["awscli==1.46.3"]).program("aws"));
        aws.args(["eks", "get-token", "--cluster-name", "shop_1", "--region", region])
            .env_clear()
            .envs([("HOME", home.path()), ("USERPROFILE", home.path())])
            .envs([("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET)])
            .envs(session_token.map(|token| ("AWS_SESSION_TOKEN", token)))
            .env("AWS_EC2_METADATA_DISABLED", "true");
        Outcome::of(&mut aws).unwrap().assert_success().json()["status"]["token"].as_str().unwrap().into()
    }

    #[test]
    fn the_token_is_the_aws_clis_for_the_same_keys_and_time() {
        for (region, session_token) in
            [("us-east-1", None), ("eu-west-1", Some("a+b/c==")), ("cn-north-1", None)]
        {
            let theirs = token_of_the_aws_cli(region, session_token);
            let signed_at = expiry::of_token(&theirs).unwrap() - Duration::from_secs(15 * 60);
            let credentials = Credentials::new(KEY_ID, SECRET, session_token.map(Into::into), None, "test");
            assert_eq!(token(&credentials, region, "shop_1", signed_at).unwrap(), theirs, "{region}");
        }
    }
}
