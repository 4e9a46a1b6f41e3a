//! Installing in place of hashicorp/helm, where there may be releases that we cannot manage.

use std::fs;

use serde_json::json;
use testbed::{Cluster, Outcome, Workspace, on_both_clis};

use crate::support::{case, peer, provider, say, workspace, write_cases, write_chart};

const REQUIRED: &str = r#"{"terraform": {"required_providers": {"helm": {"source": "registry.terraform.io/hashicorp/helm", "version": "~> 3.1.0"}}}}"#;

fn install_in_place(workspace: &mut Workspace) -> Outcome {
    workspace.unset_env("TF_CLI_CONFIG_FILE").write(Workspace::REQUIRED_PROVIDERS, REQUIRED);
    let mut install = workspace.command(provider().binary());
    let said =
        Outcome::of(install.args(["install", "--in-place-of", "hashicorp/helm", "--project", "."])).unwrap();
    workspace.expect_warning("Incomplete lock file").run(&["init", "-upgrade"]).assert_success();
    said.assert_success()
}

#[test]
fn a_module_that_pins_hashicorp_renders_with_windlass() {
    on_both_clis(|cli| {
        let mut workspace = Workspace::bare(cli);
        write_chart(&mut workspace);
        write_cases(&workspace, &[json!({"values": say("{{ .Release.IsUpgrade }}"), "is_upgrade": true})]);
        install_in_place(&mut workspace).assert_says("Windlass has no helm_release yet");
        workspace.apply();
        assert_eq!(case(&workspace, 0)["notes"], "true");
    });
}

#[test]
fn a_release_survives_every_command_and_goes_back_to_the_peer() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = (workspace(cli, &peer()), Cluster::shared().namespace());
        let release = json!({"name": "shop", "chart": "./chart", "namespace": namespace.name(), "skip_crds": true, "disable_webhooks": true, "wait": false});
        let configuration = json!({"resource": {"helm_release": {"shop": release}}}).to_string();
        workspace
            .env("KUBE_CONFIG_PATH", Cluster::shared().kubeconfig())
            .write("main.tf.json", &configuration);
        workspace.apply();
        let before = workspace.instance("helm_release.shop");

        install_in_place(&mut workspace);
        for text in [&configuration, "{}"] {
            workspace.write("main.tf.json", text);
            for command in
                [&["apply"][..], &["apply", "-refresh-only"], &["apply", "-refresh=false"], &["destroy"]]
            {
                workspace
                    .run(&[command, &["-auto-approve"]].concat())
                    .assert_failure()
                    .assert_says("helm_release");
                assert_eq!(workspace.instance("helm_release.shop"), before, "{command:?}");
            }
        }
        assert!(namespace.exists("configmap/web-0"));

        fs::remove_file(workspace.dir().join(".terraform.lock.hcl")).unwrap();
        workspace.require(&peer()).write("main.tf.json", &configuration);
        workspace.assert_empty_plan();
    });
}
