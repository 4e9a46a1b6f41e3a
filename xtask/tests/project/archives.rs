//! The files of a release, used as a registry's user would use them.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    process::Command,
};

use serde_json::{Value, json};
use testbed::{Cli, Cluster, Workspace, dead_end, on_both_clis};

use testbed::StaticServer;

use crate::{PROVIDERS, binaries, children, name, site, succeed, xtask};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One test, since packing the providers takes longer than all that is done with them.
#[test]
fn a_release_is_summed_signed_served_installed_and_applied() {
    let (out, keys) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let with_keys = |program: &str| {
        let mut command = Command::new(program);
        command.env("GNUPGHOME", keys.path());
        command
    };
    succeed(with_keys("gpg").args([
        "--batch",
        "--passphrase=",
        "--quick-generate-key",
        "releases",
        "rsa2048",
        "sign",
    ]));
    pack_stubs_for_another_platform(out.path());
    let server = StaticServer::start(out.path().join("site"));
    let mut dist = xtask(&["dist", "--sign", "releases", "--in-place-of", "hashicorp/kubernetes"]);
    dist.args(["--in-place-of", "hashicorp/helm", "--base-url", &server.url(""), "--from"]);
    let packed =
        testbed::Outcome::of(dist.arg(binaries()).arg("--out").arg(out.path()).env("GNUPGHOME", keys.path()));
    succeed(with_keys("gpgconf").args(["--kill", "gpg-agent"]));
    packed.unwrap().assert_success();

    for provider in PROVIDERS {
        let (folder, prefix) =
            (out.path().join(provider), format!("terraform-provider-{provider}_{VERSION}_"));
        let sums = format!("{prefix}SHA256SUMS");
        let checked =
            succeed(Command::new("shasum").args(["-a", "256", "--check", &sums]).current_dir(&folder));
        checked.assert_says(".zip: OK").assert_says(&format!("{prefix}manifest.json: OK"));
        succeed(
            with_keys("gpg")
                .args(["--no-autostart", "--verify", &format!("{sums}.sig"), &sums])
                .current_dir(&folder),
        );
        let manifest: Value =
            serde_json::from_slice(&fs::read(folder.join(prefix + "manifest.json")).unwrap()).unwrap();
        assert_eq!(manifest["metadata"]["protocol_versions"], json!(["6.0"]));
    }
    let teams = StaticServer::start(site::written_by_the_program(out.path()));
    on_both_clis(|cli| {
        install_and_apply(cli, out.path());
        site::a_team_shares_a_lock_file_from_the_registry(cli, &server);
        site::the_mirror_stands_in_for_hashicorp(cli, &server, "kubernetes", "3.5");
        site::the_mirror_stands_in_for_hashicorp(cli, &teams, "helm", "3.3");
    });
}

/// Locking a platform reads its archive, and never runs it.
fn pack_stubs_for_another_platform(out: &Path) {
    let stubs = tempfile::tempdir().unwrap();
    for provider in PROVIDERS {
        fs::write(stubs.path().join(format!("terraform-provider-{provider}")), provider).unwrap();
    }
    succeed(
        xtask(&["dist", "--target", site::OTHER_TARGET, "--from"]).arg(stubs.path()).arg("--out").arg(out),
    );
}

fn install_and_apply(cli: Cli, release: &Path) {
    let (cluster, cloud) = (Cluster::shared(), cloud_with_one_answer());
    let namespace = cluster.namespace();
    let mut workspace = Workspace::bare(cli);
    workspace.env("HTTPS_PROXY", format!("http://{}", dead_end()));
    for provider in PROVIDERS {
        let mirror = workspace.home().join(".terraform.d/plugins/terraform.local/windlass").join(provider);
        fs::create_dir_all(&mirror).unwrap();
        for archive in children(&release.join(provider)).iter().filter(|file| name(file).ends_with(".zip")) {
            fs::copy(archive, mirror.join(name(archive))).unwrap();
        }
    }
    let required: Value = (PROVIDERS.into_iter())
        .map(|name| (name, json!({"source": format!("terraform.local/windlass/{name}"), "version": VERSION})))
        .collect();
    let configuration = json!({
        "terraform": {"required_providers": required},
        "provider": {
            "kubernetes": {"config_path": cluster.kubeconfig()},
            "cloudrun": {"project": "p", "region": "r", "access_token": "t", "cloud_run_v2_custom_endpoint": format!("{cloud}/v2/")},
            "mrs": {"region": "r", "project_id": "p", "token": "t", "endpoints": {"mrs": cloud, "iam": cloud, "vpc": cloud}},
        },
        "data": {"cloudrun_job": {"it": {"name": "report"}}, "mrs_cluster": {"it": {"id": "c-1"}}, "helm_template": {"it": {"name": "shop", "chart": "./chart"}}},
        "resource": {"kubernetes_config_map_v1": {"found": {
            "metadata": {"name": "found", "namespace": namespace.name()},
            "data": {"job": "${data.cloudrun_job.it.uid}", "cluster": "${data.mrs_cluster.it.name}", "notes": "${data.helm_template.it.notes}"},
        }}},
    });
    workspace.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    workspace.write("chart/templates/NOTES.txt", "{{ upper .Release.Name }}");
    workspace.write("main.tf.json", configuration.to_string());
    workspace.run(&["init"]).assert_success();
    workspace.apply();
    assert_eq!(
        namespace.get("configmap/found")["data"],
        json!({"job": "j-1", "cluster": "analysis", "notes": "SHOP"})
    );
    workspace.assert_empty_plan();
}

/// The URL of a server whose every answer reads both as a Cloud Run job and as an MRS cluster.
fn cloud_with_one_answer() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let cluster = json!({"clusterId": "c-1", "clusterName": "analysis", "clusterState": "running"});
    let body =
        json!({"name": "projects/p/locations/r/jobs/report", "uid": "j-1", "cluster": cluster}).to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
            _ = write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        }
    });
    url
}
