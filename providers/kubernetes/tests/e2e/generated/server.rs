//! Plain requests to the API server, which share no code with the provider.

use std::time::Duration;

use k8s::core::json::items;
use reqwest::{Certificate, Client, Identity, Method};
use serde_json::Value as Json;
use testbed::Cluster;

pub struct Server {
    client: Client,
    url: String,
}

/// The object, or the `Status` of a refusal.
pub type Reply = Result<Json, Json>;

impl Server {
    /// Signs in with the certificate, whose requests stay out of the audit log.
    pub fn new(cluster: &Cluster) -> Self {
        let authority = Certificate::from_pem(cluster.read("ca.crt").as_bytes()).unwrap();
        let identity =
            Identity::from_pem((cluster.read("admin.crt") + &cluster.read("admin.key")).as_bytes());
        let client = Client::builder().no_proxy().tls_certs_only([authority]).identity(identity.unwrap());
        Self { client: client.build().unwrap(), url: cluster.server() }
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Json>) -> Reply {
        let request = self.client.request(method, format!("{}{path}", self.url));
        let reply = if let Some(body) = body { request.json(body) } else { request }.send().await.unwrap();
        let is_success = reply.status().is_success();
        let body = reply.json().await.unwrap_or_default();
        if is_success { Ok(body) } else { Err(body) }
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send(Method::GET, path, None).await
    }

    pub async fn create(&self, collection: &str, object: &Json) -> Reply {
        self.send(Method::POST, collection, Some(object)).await
    }

    pub async fn dry_run_create(&self, collection: &str, object: &Json) -> Reply {
        self.create(&format!("{collection}?dryRun=All&fieldValidation=Strict"), object).await
    }

    /// Writes the whole object under the field manager of `kubectl edit`, whatever controllers have written since.
    pub async fn edit(&self, path: &str, mut object: Json, dry_run: bool) -> Reply {
        let url = format!("{path}?fieldManager=kubectl-edit{}", if dry_run { "&dryRun=All" } else { "" });
        for _ in 0..20 {
            match self.send(Method::PUT, &url, Some(&object)).await {
                Err(status) if status["code"] == 409 => {
                    let live = self.get(path).await?;
                    object["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
                }
                reply => return reply,
            }
        }
        self.send(Method::PUT, &url, Some(&object)).await
    }

    /// Does not wait, and minds no object that is gone.
    pub async fn delete(&self, path: &str) {
        let url = format!("{path}?propagationPolicy=Background&gracePeriodSeconds=0");
        let _ = self.send(Method::DELETE, &url, None).await;
    }

    /// Gets what a controller has yet to make.
    pub async fn await_path(&self, path: &str) -> Json {
        for _ in 0..600 {
            match self.get(path).await {
                Ok(found) => return found,
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
        panic!("the server has no {path}")
    }

    pub fn root(api_version: &str) -> String {
        format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
    }

    /// What discovery says of a kind, if it is served.
    pub async fn resource(&self, api_version: &str, kind: &str) -> Option<Json> {
        let list = self.get(&Self::root(api_version)).await.ok()?;
        let is_it = |each: &&Json| each["kind"] == kind && !each["name"].to_string().contains('/');
        items(&list["resources"]).iter().find(is_it).cloned()
    }

    pub async fn definitions(&self, api_version: &str) -> Json {
        self.await_path(&format!("/openapi/v3{}", Self::root(api_version))).await["components"]["schemas"]
            .take()
    }
}
