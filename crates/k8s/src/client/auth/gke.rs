//! Google Kubernetes Engine without gcloud.

use std::sync::{Mutex, PoisonError};

use google_auth::{Environment, Service, Settings, Token, Tokens};
use http::StatusCode;
use serde_json::Value as Json;

use super::{AuthError, Credential, Location, web};
use crate::core::reference::escape;

/// The `gke` block.
pub struct Gke {
    /// The cluster's URL in Google's API. `None` if `host` says where it is.
    description_url: Option<String>,
    endpoint: Option<GkeEndpoint>,
    billing_project: Option<String>,
    tokens: Tokens,
    last: Mutex<Option<Token>>,
}

/// Which of a control plane's addresses to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GkeEndpoint {
    /// The public IP address.
    Public,
    /// The IP address inside the cluster's network.
    Private,
    /// The `*.gke.goog` name.
    Dns,
}

impl Gke {
    /// `cluster` is its project, location and name.
    pub fn new(
        cluster: Option<[&str; 3]>,
        endpoint: Option<GkeEndpoint>,
        settings: Settings,
        environment: Environment,
    ) -> Self {
        let api = environment.endpoint(Service::Container, None);
        let url = |[project, location, name]: [_; 3]| {
            format!("{api}projects/{project}/locations/{location}/clusters/{name}")
        };
        let billing_project = environment.billing_project().or(cluster.map(|[project, ..]| project));
        Self {
            description_url: cluster.map(|parts| url(parts.map(escape))),
            endpoint,
            billing_project: billing_project.filter(|_| environment.user_project_override()).map(Into::into),
            tokens: Tokens::new(settings, environment),
            last: Mutex::default(),
        }
    }

    pub(super) async fn sign_in(&self, after_refusal: bool) -> Result<Credential, AuthError> {
        let token = self.token(after_refusal).await?;
        Ok(Credential::bearer(token.secret(), token.expiry().and_then(|time| time.try_into().ok())))
    }

    pub(super) fn describe(&self) -> String {
        self.last().map_or_else(
            || "a Google token".into(),
            |token| format!("the Google token from {}", token.origin()),
        )
    }

    pub(super) async fn locate(&self) -> Result<Location, AuthError> {
        let mut answer = self.ask_for_description(false).await?;
        if answer.status == StatusCode::UNAUTHORIZED {
            answer = self.ask_for_description(true).await?;
        }
        let advice = match answer.status {
            StatusCode::FORBIDDEN => {
                format!("The account behind {} needs container.clusters.get.", self.describe())
            }
            StatusCode::NOT_FOUND => {
                "Check `project`, `location` and `cluster`. A zonal cluster's location is its zone.".into()
            }
            _ => String::new(),
        };
        choose(&answer.accept(&advice)?, self.endpoint).map_err(AuthError::permanent)
    }

    async fn ask_for_description(&self, after_refusal: bool) -> Result<web::Answer, AuthError> {
        let token = self.token(after_refusal).await?;
        let url = self.description_url.as_deref().unwrap_or_default();
        let mut request = web::client(url, None)?.get(url).bearer_auth(token.secret());
        if let Some(project) = self.billing_project.as_deref().or(token.quota_project()) {
            request = request.header("x-goog-user-project", project);
        }
        web::send(request, &[token.secret()]).await
    }

    async fn token(&self, after_refusal: bool) -> Result<Token, AuthError> {
        let token = match self.last().filter(|_| after_refusal) {
            Some(refused) => self.tokens.renew(&refused).await,
            None => self.tokens.token().await,
        };
        let token = token
            .map_err(|error| AuthError { text: format!("{error}."), is_transient: error.is_transient() })?;
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(token.clone());
        Ok(token)
    }

    fn last(&self) -> Option<Token> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

fn choose(cluster: &Json, wanted: Option<GkeEndpoint>) -> Result<Location, &'static str> {
    let text = |value: &Json| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let endpoints = &cluster["controlPlaneEndpointsConfig"];
    let (ip, dns, legacy) =
        (&endpoints["ipEndpointsConfig"], &endpoints["dnsEndpointConfig"], &cluster["privateClusterConfig"]);
    let has_no_ip = ip["enabled"] == false;
    let only_dns_is_public = ip["enablePublicEndpoint"] == false && dns["allowExternalTraffic"] == true;

    let host = match wanted.or((has_no_ip || only_dns_is_public).then_some(GkeEndpoint::Dns)) {
        None => text(&cluster["endpoint"]).ok_or("it has no endpoint yet. Wait until it is running.")?,
        Some(GkeEndpoint::Dns) => {
            text(&dns["endpoint"]).ok_or("it has no DNS endpoint. Choose another `endpoint`.")?
        }
        Some(_) if has_no_ip => return Err("its IP endpoints are turned off. Set `endpoint = \"dns\"`."),
        Some(GkeEndpoint::Private) => text(&ip["privateEndpoint"])
            .or_else(|| text(&legacy["privateEndpoint"]))
            .ok_or("it has no private endpoint. Choose another `endpoint`.")?,
        Some(GkeEndpoint::Public) => text(&ip["publicEndpoint"])
            .or_else(|| text(&legacy["publicEndpoint"]))
            .or_else(|| text(&cluster["endpoint"]).filter(|_| ip.is_null() && legacy.is_null()))
            .ok_or("it has no public endpoint. Choose another `endpoint`.")?,
    };
    // Google's front end answers on the DNS name, with a public certificate that the cluster's authority did not sign.
    let is_dns = host.ends_with(".gke.goog") || dns["endpoint"] == host.as_str();
    Ok(Location { host, authority: text(&cluster["masterAuth"]["clusterCaCertificate"]).filter(|_| !is_dns) })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::GkeEndpoint::{Dns, Private, Public};
    use super::*;

    fn cluster(ip: Json) -> Json {
        json!({
            "endpoint": "203.0.113.1",
            "masterAuth": {"clusterCaCertificate": "Q0E="},
            "controlPlaneEndpointsConfig": {
                "ipEndpointsConfig": ip,
                "dnsEndpointConfig": {"endpoint": "a.gke.goog", "allowExternalTraffic": true},
            },
        })
    }

    fn chosen(cluster: &Json, wanted: Option<GkeEndpoint>) -> (String, bool) {
        let location = choose(cluster, wanted).unwrap();
        (location.host, location.authority.is_some())
    }

    #[test]
    fn an_ip_endpoint_has_the_clusters_authority_and_the_dns_one_has_not() {
        let cluster = cluster(json!({"publicEndpoint": "203.0.113.1", "privateEndpoint": "10.0.0.2"}));
        assert_eq!(chosen(&cluster, None), ("203.0.113.1".into(), true));
        assert_eq!(chosen(&cluster, Some(Public)), ("203.0.113.1".into(), true));
        assert_eq!(chosen(&cluster, Some(Private)), ("10.0.0.2".into(), true));
        assert_eq!(chosen(&cluster, Some(Dns)), ("a.gke.goog".into(), false));
    }

    #[test]
    fn a_cluster_without_a_public_address_is_reached_by_dns() {
        for ip in [json!({"enabled": false}), json!({"enablePublicEndpoint": false})] {
            assert_eq!(chosen(&cluster(ip.clone()), None), ("a.gke.goog".into(), false));
            assert!(choose(&cluster(ip), Some(Public)).is_err());
        }
        let named = json!({"endpoint": "b.gke.goog", "masterAuth": {"clusterCaCertificate": "Q0E="}});
        assert_eq!(chosen(&named, None), ("b.gke.goog".into(), false));
    }
}
