//! Whole runs of the CLIs over a bad connection.

use std::fs;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use testbed::{Cli, Cluster, on_both_clis};

use super::probe;
use crate::gateway::{Fault, Gateway, Request, once};
use crate::support::scenario;

const SECRETS: &str = r#"
variable "password" {
  sensitive = true
  default   = "hunter2-old"
}
variable "key" {
  default = "password"
}

resource "kubernetes_manifest" "secret" {
  manifest = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "untyped", namespace = var.namespace }
    stringData = { (var.key) = var.password }
  }
}

resource "kubernetes_secret_v1" "secret" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  data = { (var.key) = "${var.password}-typed" }
}
"#;

const JOB: &str = r#"
resource "kubernetes_job_v1" "migrate" {
  metadata {
    generate_name = "migrate-"
    namespace     = var.namespace
  }
  spec {
    template {
      metadata {}
      spec {
        restart_policy = "Never"
        container {
          name    = "main"
          image   = var.image
          command = ["true"]
        }
      }
    }
  }
}
"#;

#[test]
fn passing_faults_stop_no_run_and_lasting_ones_lose_no_state() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, SECRETS);
        let mut turns = (0..).map(|turn| (turn % 3 == 0).then_some(turn / 3 % 6));
        let every_third = move |_: &Request| match turns.next().flatten() {
            Some(kind @ 0..5) => Fault::status([503, 429, 500, 502, 504][kind]),
            Some(_) => Fault::Reset,
            None => Fault::None,
        };
        let gateway = Gateway::start(every_third.clone());
        gateway.route(&mut workspace);
        workspace.apply();
        workspace.assert_empty_plan();
        let state = workspace.state()["resources"].take();

        gateway.set_rule(|_| Fault::Answer(404, "<html>No route</html>".into()));
        let refreshed = workspace.run(&["apply", "-refresh-only", "-auto-approve"]).assert_failure();
        refreshed.assert_says("did not come from the Kubernetes API");
        gateway.set_rule(|_| Fault::status(401));
        let destroyed = workspace.run(&["destroy", "-auto-approve"]).assert_failure();
        destroyed.assert_says(r#"refused the token of the kubeconfig's user "ann""#);
        assert_eq!(workspace.state()["resources"], state);

        gateway.set_rule(every_third);
        workspace.destroy();
        assert_eq!(namespace.run(&["get", "secrets", "--output=name"]), "");
    });
}

#[test]
fn a_job_runs_once_though_its_reply_is_lost_in_an_outage() {
    let Some(_) = Cluster::with_pods() else { return };
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, JOB);
        let gateway =
            Gateway::start(once(Request::is_write, Fault::LoseReplyAndGoDown(Duration::from_secs(2))));
        gateway.route(&mut workspace);
        workspace.apply();
        let sends_the_job = |request: &&Request| request.is_write() && request.body.contains("containers");
        assert_eq!(gateway.requests().iter().filter(sends_the_job).count(), 2);
        let uid = &workspace.attributes("kubernetes_job_v1.migrate")["metadata"][0]["uid"];
        assert_eq!(&namespace.run(&["get", "jobs", "--output=jsonpath={.items[*].metadata.uid}"]), uid);
        assert_eq!(
            namespace.run(&["get", "pods", "--output=jsonpath={.items[*].status.phase}"]),
            "Succeeded"
        );
        workspace.assert_empty_plan();
    });
}

const UNCONFIRMED: &str = r#"
resource "kubernetes_config_map_v1" "it" {
  metadata {
    generate_name = "lost-"
    namespace     = var.namespace
  }
}
"#;

#[test]
fn an_object_made_just_before_a_lasting_outage_is_in_state() {
    let (mut workspace, namespace) = scenario(Cli::BOTH[0], UNCONFIRMED);
    let gateway =
        Gateway::start(once(Request::is_write, Fault::LoseReplyAndGoDown(Duration::from_secs(600))));
    gateway.route(&mut workspace);
    let made = || namespace.run(&["get", "configmaps", "--output=name"]).contains("/lost-");
    let mut applying = workspace.spawn(&["apply", "-auto-approve"]);
    applying.wait_until("the object is made", made);
    applying.interrupt().assert_says("the object may exist");
    assert!(workspace.instance("kubernetes_config_map_v1.it").is_some());
    assert!(!workspace.is_tainted("kubernetes_config_map_v1.it"));

    workspace.env("KUBE_CONFIG_PATH", Cluster::shared().kubeconfig()).destroy();
    assert!(!made());
}

#[test]
fn no_secret_reaches_a_plan_an_error_or_a_log() {
    on_both_clis(|cli| {
        let (mut workspace, _namespace) = scenario(cli, SECRETS);
        let log = workspace.dir().join("trace.log");
        workspace.env("TF_LOG", "TRACE").env("TF_LOG_PATH", &log);
        let mut said = workspace.apply().text();
        said += &workspace.var("password", "hunter2-new").apply().text();
        said += &workspace.var("key", "not a key").apply_fails().assert_says("not a key").text();
        said += &fs::read_to_string(log).unwrap();
        assert!(said.contains("PATCH /api/v1/namespaces/"), "the provider's own log is missing");
        // Terraform itself logs every dynamic attribute that it reads from state.
        let lines =
            said.lines().filter(|line| !line.contains("UpgradeResourceState: ignoring dynamic block"));
        for secret in ["hunter2", &BASE64_STANDARD.encode("hunter"), &Cluster::shared().token()] {
            assert_eq!(lines.clone().find(|line| line.contains(secret)), None);
        }
    });
}

const KUBECONFIG: &str = "\
# Saved by someone.
apiVersion: v1
kind: Config
current-context: test
contexts:
- name: test
  context: {cluster: test, user: test}
users:
- name: test
  user:
    client-certificate: pki/admin.crt
    client-key: pki/admin.key
clusters:
- name: test
  cluster:
    certificate-authority: pki/ca.crt
    server: ";

#[test]
fn kubeconfigs_work_as_people_save_them() {
    let cluster = Cluster::shared();
    let text = format!("{KUBECONFIG}{}\n", cluster.server());
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (first, second) = text.split_at(text.find("clusters:").unwrap());
    let files: [(&str, Vec<u8>); 5] = [
        ("windows", windows.clone().into()),
        ("little", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("first", first.into()),
        ("second", format!("current-context: shadowed\n{second}").into()),
    ];
    let single = ["windows", "little", "big"]
        .map(|name| probe(name, &format!(r#"config_path = "~/my files/{name}""#)));
    let (mut workspace, _namespace) = scenario(Cli::BOTH[0], &(single.concat() + &probe("merged", "")));
    // Unlike the version, this is not open to anonymous users.
    workspace.edit("main.tf", "kubernetes_server_version", "kubernetes_all_namespaces");
    let folder = workspace.home().join("my files");
    for (name, bytes) in files {
        workspace.write(folder.join(name), bytes);
    }
    for name in ["ca.crt", "admin.crt", "admin.key"] {
        workspace.write(folder.join("pki").join(name), cluster.read(name).replace('\n', "\r\n"));
    }
    let paths = std::env::join_paths(["first", "absent", "second"].map(|name| folder.join(name))).unwrap();
    workspace.unset_env("KUBE_CONFIG_PATH").env("KUBE_CONFIG_PATHS", paths).apply();
    assert!(workspace.instance("data.kubernetes_all_namespaces.merged").is_some());

    workspace
        .env("KUBE_CTX", "tset")
        .plan_fails()
        .assert_says(r#"no context "tset"; its contexts are "test""#);
}
