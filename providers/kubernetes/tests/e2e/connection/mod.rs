//! Signing in, and faults between the provider and the cluster.
//!
//! `runs` drives the CLIs. The other modules call the provider's client in this process, against the same
//! real API server, since a fault must hit one chosen request.

mod auth;
mod certificates;
mod chains;
mod clouds;
mod creates;
mod endpoints;
mod faults;
mod kubeconfigs;
mod openssl;
mod replies;
mod runs;
mod sockets;
mod yaml;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use k8s::client::{self, Error};
use k8s::core::{ApiKind, ObjectId, ObjectRef};
use k8s::manager::{self, Create, Types};
use k8s_terraform::connection::Connection;
use operation::Deadline;
use serde_json::{Value as Json, json};
use testbed::Cluster;
use tfplugin::{Call, Value};

use crate::gateway::Gateway;

const MANAGER: &str = "Terraform";

/// The provider's client, configured by a provider block and no environment.
struct Client {
    connection: Connection,
    call: Call,
    deadline: Deadline,
}

impl Client {
    fn new(block: Json) -> Self {
        let call = Call::default();
        let connection = Connection::new(&Value::from_json(&block), &HashMap::new()).unwrap();
        Self { connection, deadline: Deadline::new(&call, Duration::from_secs(90)), call }
    }

    /// Trusts the test cluster, and goes straight to it unless `block` has a `host`.
    fn with(mut block: Json) -> Self {
        let (cluster, fields) = (Cluster::shared(), block.as_object_mut().unwrap());
        fields.entry("host").or_insert(cluster.server().into());
        fields.entry("cluster_ca_certificate").or_insert(cluster.read("ca.crt").into());
        Self::new(block)
    }

    fn through(gateway: &Gateway) -> Self {
        Self::with(json!({"host": gateway.url(), "token": "any-token"}))
    }

    fn cluster(&self) -> &client::Cluster {
        self.connection.cluster().unwrap()
    }

    async fn get(&self, object: &ObjectRef) -> Result<Option<Json>, Error> {
        self.cluster().get(&self.call, &self.deadline, object).await
    }

    async fn create(&self, kind: &ApiKind, body: &Json) -> Result<Json, manager::Error> {
        let id = ObjectId::of(body);
        let create = Create {
            object: &kind.object(&id.namespace, &id.name),
            body,
            types: Types::Exact,
            manager: MANAGER,
        };
        self.connection.manager(&self.call, self.deadline.clone()).unwrap().create(create).await
    }

    /// Reads something that only a signed-in user may.
    async fn probe(&self) -> Result<(), String> {
        let found = self.get(&namespaces().object("", "default")).await.map_err(|error| error.to_string())?;
        assert!(found.is_some());
        Ok(())
    }
}

/// Whether the real kubectl, given only these kubeconfigs, can read the path.
fn kubectl_get(kubeconfigs: &[PathBuf], path: &str) -> bool {
    let mut kubectl = Command::new(testbed::Tool::KUBECTL.path());
    kubectl
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", kubeconfigs[0].parent().unwrap());
    kubectl.env("KUBECONFIG", std::env::join_paths(kubeconfigs).unwrap());
    // Where the files give no server, kubectl would try localhost:8080.
    kubectl.env("KUBERNETES_MASTER", testbed::dead_end().to_string());
    kubectl.args(["get", "--raw", path]).output().unwrap().status.success()
}

fn namespaces() -> ApiKind {
    ApiKind::new("v1", "Namespace", "namespaces", false)
}

fn config_maps() -> ApiKind {
    ApiKind::new("v1", "ConfigMap", "configmaps", true)
}

fn config_map(namespace: &str, name: &str, value: &str) -> Json {
    let metadata = json!({"namespace": namespace, "name": name});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"key": value}})
}

#[track_caller]
fn assert_says(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "expected {phrase:?} in: {text}");
    }
}

/// An unsigned JWT.
fn jwt(subject: &str, expires: jiff::Timestamp) -> String {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
    let claims = json!({"sub": subject, "exp": expires.as_second()});
    format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()))
}

/// A provider block of that name, and a data source that must sign in through it.
fn probe(alias: &str, arguments: &str) -> String {
    format!(
        r#"
provider "kubernetes" {{
  alias = "{alias}"
  {arguments}
}}
data "kubernetes_server_version" "{alias}" {{
  provider = kubernetes.{alias}
}}
"#
    )
}
