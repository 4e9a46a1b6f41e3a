//! The data sources about the whole cluster and the ephemeral resources, beside hashicorp/kubernetes.

use serde_json::{Value as Json, json};
use testbed::{Cli, Cluster, Workspace, on_both_clis};

use crate::gateway::{Fault, Gateway};
use crate::support::{peer, provider, scenario};

const DATA_SOURCES: &str = r#"
data "kubernetes_server_version" "it" {}
data "kubernetes_all_namespaces" "all" {}
data "kubernetes_nodes" "all" {}
data "kubernetes_nodes" "none" {
  metadata {
    labels = { "example.test/no" = "such", other = "" }
  }
}
output "found" {
  value = [
    data.kubernetes_server_version.it, data.kubernetes_all_namespaces.all,
    data.kubernetes_nodes.all.id, data.kubernetes_nodes.all.nodes,
    data.kubernetes_nodes.none.id, data.kubernetes_nodes.none.nodes,
  ]
}
"#;

/// Serves the lists as they are now, so that both providers see the same, with a bare and a rich node added.
fn frozen_cluster() -> Gateway {
    let read = |path| {
        serde_json::from_str::<Json>(&Cluster::shared().kubectl().run(&["get", "--raw", path])).unwrap()
    };
    let (namespaces, mut nodes) = (read("/api/v1/namespaces"), read("/api/v1/nodes"));
    let rich = json!({
        "metadata": {"name": "rich", "generation": 3, "annotations": {"note": "{\"a\": \"é\"}\n"}},
        "spec": {
            "podCIDR": "10.0.0.0/24",
            "podCIDRs": ["10.0.0.0/24", "fd00::/64"],
            "providerID": "cloud://a",
            "unschedulable": true,
            "taints": [{"key": "a", "effect": "NoSchedule"}, {"key": "b", "value": "c", "effect": "NoExecute"}],
        },
        "status": {"conditions": [{"type": "Ready", "status": "Unknown"}]},
    });
    nodes["items"].as_array_mut().unwrap().extend([json!({"metadata": {"name": "bare"}}), rich]);
    Gateway::start(move |request| match &request.target {
        target if target.contains("example.test") => Fault::None,
        target if target.starts_with("/api/v1/nodes") => Fault::json(nodes.clone()),
        target if target.starts_with("/api/v1/namespaces") => Fault::json(namespaces.clone()),
        _ => Fault::None,
    })
}

#[test]
fn the_data_sources_give_what_the_peers_give() {
    let gateway = frozen_cluster();
    let [theirs, ours] = [peer(), provider()].map(|provider| {
        let mut workspace = Workspace::new(Cli::BOTH[0], &provider);
        let kubeconfig = workspace.write("kubeconfig", gateway.kubeconfig(json!({"token": "any-token"})));
        workspace.env("KUBE_CONFIG_PATH", kubeconfig).env("TZ", "UTC").write("main.tf", DATA_SOURCES);
        workspace.apply();
        workspace.output("found")
    });
    assert_eq!(ours, theirs);
    assert!(ours[3].as_array().unwrap().len() >= 2 && ours[5] == json!([]));
}

const EPHEMERALS: &str = r#"
variable "host" {}
variable "authority" {}

ephemeral "kubernetes_token_request_v1" "robot" {
  metadata {
    name      = "robot"
    namespace = var.namespace
  }
  spec {
    expiration_seconds = 600
  }
  lifecycle {
    postcondition {
      condition     = timecmp(self.expiration_timestamp, timeadd(plantimestamp(), "30m")) < 0
      error_message = "The lifetime was not passed on."
    }
  }
}

ephemeral "kubernetes_certificate_signing_request_v1" "robot" {
  metadata {
    name = var.namespace
  }
  spec {
    request     = file("robot.csr")
    signer_name = "kubernetes.io/kube-apiserver-client"
    usages      = ["client auth"]
  }
}

provider "kubernetes" {
  alias                  = "by_token"
  config_path            = ""
  host                   = var.host
  cluster_ca_certificate = var.authority
  token                  = ephemeral.kubernetes_token_request_v1.robot.token
}

provider "kubernetes" {
  alias                  = "by_certificate"
  config_path            = ""
  host                   = var.host
  cluster_ca_certificate = var.authority
  client_certificate     = ephemeral.kubernetes_certificate_signing_request_v1.robot.certificate
  client_key             = file("robot.key")
}

data "kubernetes_resource" "by_token" {
  provider    = kubernetes.by_token
  api_version = "v1"
  kind        = "ServiceAccount"
  metadata {
    name      = "robot"
    namespace = var.namespace
  }
}

data "kubernetes_resource" "by_certificate" {
  provider    = kubernetes.by_certificate
  api_version = "v1"
  kind        = "ServiceAccount"
  metadata {
    name      = "robot"
    namespace = var.namespace
  }
}
"#;

#[test]
fn an_ephemeral_token_and_certificate_sign_in_and_leave_nothing_behind() {
    if !testbed::needs_clis(10, 11) {
        return;
    }
    let cluster = Cluster::shared();
    let key = rcgen::KeyPair::generate().unwrap();
    let mut subject = rcgen::CertificateParams::default();
    subject.distinguished_name.push(rcgen::DnType::CommonName, "robot");
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, EPHEMERALS);
        workspace.var("host", cluster.server()).var("authority", cluster.read("ca.crt"));
        workspace.write("robot.key", key.serialize_pem());
        workspace.write("robot.csr", subject.serialize_request(&key).unwrap().pem().unwrap());
        let account = format!("--serviceaccount={}:robot", namespace.name());
        namespace.run(&["create", "serviceaccount", "robot"]);
        namespace.run(&["create", "role", "robot", "--verb=get", "--resource=serviceaccounts"]);
        namespace.run(&["create", "rolebinding", "robot", "--role=robot", "--user=robot", &account]);

        workspace.apply();
        for name in ["by_token", "by_certificate"] {
            let found = workspace.attributes(&format!("data.kubernetes_resource.{name}"));
            assert_eq!(found["object"]["value"]["metadata"]["name"], "robot");
        }
        assert!(!namespace.exists(&format!("certificatesigningrequest/{}", namespace.name())));
        workspace.assert_empty_plan();
    });
}
