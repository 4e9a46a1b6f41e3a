//! Amazon EKS without the AWS CLI.

mod connector;
mod hosts;
mod signing;

use std::error::Error as StdError;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_runtime_api::client::result::ConnectorError;
use http::StatusCode;

use self::hosts::Hosts;
use super::{AuthError, Credential, Location, expiry, web};
use crate::client::secret_source::SecretSource;
use crate::core::reference::escape;

/// What `aws eks get-token --role-arn` calls its session. Clusters may have it in their user names.
const SESSION_NAME: &str = "EKSGetTokenAuth";

/// The `eks` block.
#[derive(Default)]
pub struct Eks {
    /// The cluster's name.
    pub cluster: String,
    /// The id of a local cluster on Outposts, which its tokens are signed for. Finding the cluster fills it in.
    pub cluster_id: OnceLock<String>,
    /// Beats the environment's region and the profile's.
    pub region: Option<String>,
    /// A profile, which beats keys in the environment.
    pub profile: Option<String>,
    /// A role to assume.
    pub role_arn: Option<String>,
    /// The external id that the role asks for.
    pub external_id: Option<String>,
    /// Replaces the address of the EKS API.
    pub api: Option<String>,
    /// The roots to trust for calls to AWS. It beats the profile's `ca_bundle`.
    pub ca_bundle: Option<PathBuf>,
}

/// What a signed call to AWS needs.
struct Signer {
    credentials: Credentials,
    hosts: Hosts,
    authority: Option<SecretSource>,
}

impl Eks {
    pub(super) async fn sign_in(&self) -> Result<Credential, AuthError> {
        let Signer { credentials, hosts, .. } = self.signer().await?;
        let cluster = self.cluster_id.get().unwrap_or(&self.cluster);
        let token = signing::token(&credentials, &hosts, cluster, SystemTime::now())?;
        let expires = expiry::of_token(&token).into_iter().chain(credentials.expiry()).min();
        Ok(Credential::bearer(&token, expires))
    }

    pub(super) fn describe(&self) -> String {
        match (&self.role_arn, &self.profile) {
            (Some(role), _) => format!("the EKS token for the role {role}"),
            (None, Some(profile)) => format!("the EKS token for the AWS profile {profile:?}"),
            (None, None) => "the EKS token for the default AWS credentials".into(),
        }
    }

    pub(super) async fn locate(&self) -> Result<Location, AuthError> {
        let Signer { credentials, hosts, authority } = self.signer().await?;
        let api = self.api.clone().unwrap_or_else(|| format!("https://{}", hosts.of("eks")));
        let url = format!("{}/clusters/{}", api.trim_end_matches('/'), escape(&self.cluster));
        let headers = signing::headers(&credentials, &hosts.region, &url, SystemTime::now())?;
        let request = web::client(&url, authority.as_ref())?.get(&url);
        let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let answer = web::send(request, &[credentials.session_token().unwrap_or_default()]).await?;
        let advice = match answer.status {
            StatusCode::FORBIDDEN => "Check that the credentials are current, and may eks:DescribeCluster.",
            StatusCode::NOT_FOUND => "Check `cluster` and `region`.",
            _ => "",
        };
        let cluster = &answer.accept(advice)?["cluster"];
        if let Some(id) = signing::outpost_id(cluster) {
            self.cluster_id.get_or_init(|| id.to_owned());
        }
        let host = cluster["endpoint"].as_str();
        Ok(Location {
            host: host
                .ok_or_else(|| AuthError::permanent("it has no endpoint yet. Wait until it is active."))?
                .into(),
            authority: cluster["certificateAuthority"]["data"].as_str().map(Into::into),
        })
    }

    /// Searches afresh each time, so that a rotated key or a new SSO login is picked up.
    async fn signer(&self) -> Result<Signer, AuthError> {
        let authority = self.authority().await;
        let config = self.config(authority.clone()).await;
        let region = config.region().map(ToString::to_string);
        let region =
            region.ok_or_else(|| AuthError::permanent("there is no region. Set `region` or AWS_REGION."))?;
        // The region becomes part of a host name.
        if !region.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-') {
            return Err(AuthError::permanent(format!("{region:?} is not a region like \"eu-west-1\".")));
        }
        let provider = match &self.role_arn {
            None => config.credentials_provider(),
            Some(role) => {
                let mut assumed =
                    AssumeRoleProvider::builder(role).session_name(SESSION_NAME).configure(&config);
                if let Some(id) = &self.external_id {
                    assumed = assumed.external_id(id);
                }
                Some(SharedCredentialsProvider::new(assumed.build().await))
            }
        };
        let provider = provider.ok_or_else(|| AuthError::permanent("there are no AWS credentials."))?;
        let credentials = provider.provide_credentials().await.map_err(|error| explain(&error))?;
        let [use_fips, use_dual_stack] =
            [config.use_fips(), config.use_dual_stack()].map(|set| set == Some(true));
        Ok(Signer { credentials, hosts: Hosts { region, use_fips, use_dual_stack }, authority })
    }

    /// The AWS CLI honours a CA bundle, and the Rust SDK does not.
    async fn authority(&self) -> Option<SecretSource> {
        let path = match &self.ca_bundle {
            Some(path) => path.clone(),
            None => {
                let (files, variables, locations) = Default::default();
                let profile = self.profile.clone().map(Into::into);
                let profiles =
                    aws_config::profile::load(&files, &variables, &locations, profile).await.ok()?;
                profiles.get("ca_bundle")?.into()
            }
        };
        Some(SecretSource::file("the AWS CA bundle", path))
    }

    async fn config(&self, authority: Option<SecretSource>) -> SdkConfig {
        let client = connector::client(authority);
        let mut loader = aws_config::defaults(BehaviorVersion::latest()).http_client(client.clone());
        if let Some(region) = &self.region {
            loader = loader.region(Region::new(region.clone()));
        }
        let Some(profile) = &self.profile else { return loader.load().await };
        // As with the CLI's --profile, a named profile beats keys in the environment.
        let config = loader.profile_name(profile).load().await;
        let settings = ProviderConfig::without_region()
            .with_behavior_version(config.behavior_version())
            .with_http_client(client)
            .with_use_fips(config.use_fips())
            .with_use_dual_stack(config.use_dual_stack())
            .with_region(config.region().cloned());
        let provider =
            ProfileFileCredentialsProvider::builder().configure(&settings).profile_name(profile).build();
        config.into_builder().credentials_provider(SharedCredentialsProvider::new(provider)).build()
    }
}

/// The SDK's own message is a general one, and the reason is among its causes.
fn explain(error: &CredentialsError) -> AuthError {
    let causes = net::causes(error);
    let mut reasons: Vec<_> = causes.clone().map(|cause| cause.to_string().trim().to_owned()).collect();
    reasons.dedup();
    if let (CredentialsError::CredentialsNotLoaded(_), Some(general)) = (error, reasons.first_mut()) {
        *general = "there are no AWS credentials. Set `profile`, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The search ended with".into();
    }
    let is_outage =
        causes.clone().any(<dyn StdError>::is::<ConnectorError>) && net::tls_error(error).is_none();
    AuthError {
        text: format!("{}.", net::excerpt(reasons.join(": ").trim_end_matches('.'))),
        is_transient: is_outage || matches!(error, CredentialsError::ProviderTimedOut(_)),
    }
}
