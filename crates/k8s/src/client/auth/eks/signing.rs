//! Signature Version 4, for the token and for the EKS API. There is no I/O here.

use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    SignableBody, SignableRequest, SignatureLocation, SigningInstructions, SigningSettings,
};
use aws_sigv4::sign::v4::SigningParams;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::Value as Json;

use super::hosts::Hosts;
use crate::client::auth::expiry::EKS_PREFIX;
use crate::client::config_error::AuthError;
use crate::core::reference::escape;

/// EKS ignores this, but it is part of what is signed.
const URL_LIFETIME: Duration = Duration::from_secs(60);

/// A token is a signed URL that asks STS who signed it, tied to one cluster by a header.
pub(super) fn token(
    credentials: &Credentials,
    hosts: &Hosts,
    cluster: &str,
    now: SystemTime,
) -> Result<String, AuthError> {
    let mut url = format!("https://{}/?Action=GetCallerIdentity&Version=2011-06-15", hosts.of("sts"));
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(URL_LIFETIME);
    let request =
        SignableRequest::new("GET", &url, [("x-k8s-aws-id", cluster)].into_iter(), SignableBody::empty());
    let (_, mut parameters) =
        sign(request.map_err(AuthError::permanent)?, credentials, ("sts", &hosts.region), now, settings)?
            .into_parts();
    // The AWS CLI's order.
    parameters.sort_by_key(|(name, _)| {
        ["X-Amz-Security-Token", "X-Amz-Signature"].iter().position(|last| last == name)
    });
    url.extend(parameters.iter().map(|(name, value)| format!("&{name}={}", escape(value))));
    Ok(format!("{EKS_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(url)))
}

/// The id that a described cluster wants in its tokens in place of its name. As for `aws eks update-kubeconfig`,
/// that is a cluster on Outposts which has no `etcdInstanceType`.
pub(super) fn outpost_id(cluster: &Json) -> Option<&str> {
    let outpost = &cluster["outpostConfig"];
    cluster["id"].as_str().filter(|_| outpost.is_object() && outpost["etcdInstanceType"].is_null())
}

/// The headers that sign a GET of the EKS API.
pub(super) fn headers(
    credentials: &Credentials,
    region: &str,
    url: &str,
    now: SystemTime,
) -> Result<Vec<(String, String)>, AuthError> {
    let request = SignableRequest::new("GET", url, std::iter::empty(), SignableBody::empty())
        .map_err(AuthError::permanent)?;
    let signed = sign(request, credentials, ("eks", region), now, SigningSettings::default())?;
    Ok(signed.headers().map(|(name, value)| (name.into(), value.into())).collect())
}

fn sign(
    request: SignableRequest<'_>,
    credentials: &Credentials,
    (service, region): (&str, &str),
    now: SystemTime,
    settings: SigningSettings,
) -> Result<SigningInstructions, AuthError> {
    let identity = credentials.clone().into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name(service)
        .time(now)
        .settings(settings);
    let parameters = parameters.build().map_err(AuthError::permanent)?.into();
    Ok(aws_sigv4::http_request::sign(request, &parameters).map_err(AuthError::permanent)?.into_parts().0)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::process::Command;

    use serde_json::json;
    use testbed::{Outcome, Python};

    use super::*;
    use crate::client::auth::expiry;

    const KEY_ID: &str = "AKIDMADEUP";
    const SECRET: &str = "made/up+secret";

    fn aws(hosts: &Hosts, session_token: Option<&str>, arguments: &[&str]) -> Outcome {
        let home = tempfile::tempdir().unwrap();
        let mut aws = Command::new(Python::with(&["awscli==1.46.3"]).program("aws"));
        aws.args(["--region", &hosts.region, "eks"])
            .args(arguments)
            .env_clear()
            .envs([("HOME", home.path()), ("USERPROFILE", home.path())])
            .envs([("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET)])
            .envs(session_token.map(|token| ("AWS_SESSION_TOKEN", token)))
            .env("AWS_USE_FIPS_ENDPOINT", hosts.use_fips.to_string())
            .env("AWS_USE_DUALSTACK_ENDPOINT", hosts.use_dual_stack.to_string())
            .env("AWS_EC2_METADATA_DISABLED", "true");
        Outcome::of(&mut aws).unwrap().assert_success()
    }

    #[track_caller]
    fn assert_is_our_token(printed: &Outcome, hosts: &Hosts, session_token: Option<&str>, cluster: &str) {
        let theirs = printed.json()["status"]["token"].as_str().unwrap().to_owned();
        let signed_at = expiry::of_token(&theirs).unwrap() - Duration::from_secs(15 * 60);
        let credentials = Credentials::new(KEY_ID, SECRET, session_token.map(Into::into), None, "test");
        assert_eq!(token(&credentials, hosts, cluster, signed_at).unwrap(), theirs, "{}", hosts.region);
    }

    /// Answers one request on loopback with this JSON, and gives its URL.
    fn serve_once(answer: Json) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, body) = (listener.accept().unwrap().0, answer.to_string());
            BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        });
        url
    }

    #[test]
    fn the_token_is_that_of_the_kubeconfig_which_the_aws_cli_writes() {
        let hosts = Hosts { region: "us-west-2".into(), use_fips: false, use_dual_stack: false };
        let local = json!({"outpostArns": ["op-1"]});
        let with_etcd = json!({"outpostArns": ["op-1"], "etcdInstanceType": "m5.large"});
        for (outpost, expected) in [(Json::Null, "shop"), (local, "an-id"), (with_etcd, "shop")] {
            let cluster = json!({
                "name": "shop", "id": "an-id", "arn": "arn:aws:eks:us-west-2:1:cluster/shop", "status": "ACTIVE",
                "endpoint": "https://shop.test", "certificateAuthority": {"data": "Q0E="}, "outpostConfig": outpost,
            });
            assert_eq!(outpost_id(&cluster).unwrap_or("shop"), expected);

            let url = serve_once(json!({"cluster": cluster}));
            let update = ["update-kubeconfig", "--name", "shop", "--dry-run", "--endpoint-url", &url];
            let kubeconfig = aws(&hosts, None, &update).stdout;
            let arguments = kubeconfig.lines().filter_map(|line| line.trim().strip_prefix("- "));
            let get_token: Vec<_> = arguments.skip_while(|word| *word != "get-token").take(3).collect();
            assert_is_our_token(&aws(&hosts, None, &get_token), &hosts, None, expected);
        }
    }

    #[test]
    fn the_token_is_the_aws_clis_for_the_same_keys_and_time() {
        for (region, session_token, use_fips, use_dual_stack) in [
            ("us-east-1", None, true, false),
            ("eu-west-1", Some("a+b/c=="), false, false),
            ("us-west-2", None, false, true),
            ("cn-north-1", None, false, false),
        ] {
            let hosts = Hosts { region: region.into(), use_fips, use_dual_stack };
            let printed = aws(&hosts, session_token, &["get-token", "--cluster-name", "shop_1"]);
            assert_is_our_token(&printed, &hosts, session_token, "shop_1");
        }
    }
}
