//! What `helm_template` does beyond the peer, or through the provider block.

use serde_json::json;
use testbed::{Cli, Outcome, Registry, Tool, Workspace, on_both_clis};

use crate::support::{case, provider, say, workspace, write_cases};

fn package(workspace: &Workspace) {
    Outcome::of(workspace.command(Tool::HELM.path()).args(["package", "chart"])).unwrap().assert_success();
}

#[test]
fn an_archive_renders_the_same_in_every_plan() {
    on_both_clis(|cli| {
        let workspace = workspace(cli, &provider());
        package(&workspace);
        write_cases(&workspace, &[json!({"chart": "./web-1.0.0.tgz", "include_crds": true})]);
        workspace.write(
            "user.tf",
            r#"resource "terraform_data" "user" { input = data.helm_template.case_0.manifest }"#,
        );
        workspace.apply();
        assert!(case(&workspace, 0)["manifests"]["templates/maps.yaml"].as_str().unwrap().contains("web-0"));
        workspace.assert_empty_plan();
        workspace.keep_for_later_releases("helm", "template");
    });
}

#[cfg(unix)]
#[test]
fn is_upgrade_postrender_and_subchart_notes_take_effect() {
    on_both_clis(|cli| {
        let mut workspace = workspace(cli, &provider());
        let arguments = json!({
            "values": say("{{ .Release.IsUpgrade }} {{ .Release.IsInstall }} {{ .Release.Namespace }}"),
            "is_upgrade": true,
            "render_subchart_notes": true,
            "postrender": {"binary_path": "sed", "args": ["s/kind: /kind: My/"]},
        });
        write_cases(&workspace, &[arguments]);
        workspace.env("HELM_NAMESPACE", "team").apply();
        let state = case(&workspace, 0);
        assert_eq!(state["notes"], "true false team\nFrom db.");
        assert!(state["manifests"]["templates/maps.yaml"].as_str().unwrap().contains("kind: MyConfigMap"));
        assert!(state["manifests"]["templates/hooks.yaml"].as_str().unwrap().contains("kind: Job"));
    });
}

#[test]
fn a_cluster_that_is_not_known_yet_does_not_delay_rendering() {
    on_both_clis(|cli| {
        let workspace = workspace(cli, &provider());
        write_cases(&workspace, &[json!({"values": say("rendered at plan")})]);
        let provider = json!({"kubernetes": {"host": "${terraform_data.cluster.id}", "exec": {"api_version": "v1", "command": "none"}}});
        let rest = json!({
            "resource": {"terraform_data": {"cluster": {}}},
            "provider": {"helm": provider},
            "output": {"notes": {"value": "${data.helm_template.case_0.notes}"}},
        });
        workspace.write("rest.tf.json", rest.to_string());
        workspace.plan().outcome.assert_says("rendered at plan");
    });
}

#[cfg(unix)]
#[test]
fn a_registry_takes_the_login_of_the_provider_block_or_of_a_credential_helper() {
    use std::os::unix::fs::PermissionsExt;

    let Some(registry) = Registry::private() else { return };
    let (mut workspace, host) = (workspace(Cli::Terraform, &provider()), registry.host());
    package(&workspace);
    registry.push(&workspace.dir().join("web-1.0.0.tgz"));
    let repository = format!("oci://{host}/charts");
    write_cases(
        &workspace,
        &[
            json!({"repository": repository, "chart": "web", "repository_ca_file": registry.ca_file(), "values": say("pulled")}),
        ],
    );
    workspace.plan_fails().assert_says("401 Unauthorized");

    let login =
        json!({"url": format!("oci://{host}"), "username": Registry::USER, "password": Registry::PASSWORD});
    workspace.write("provider.tf.json", json!({"provider": {"helm": {"registries": [login]}}}).to_string());
    workspace.apply();
    assert_eq!(case(&workspace, 0)["notes"], "pulled");
    workspace.remove("provider.tf.json");

    workspace.write(
        workspace.home().join(".docker/config.json"),
        json!({"credHelpers": {&host: "team"}}).to_string(),
    );
    workspace.plan_fails().assert_says("the credential helper docker-credential-team failed");
    let answer = json!({"Username": Registry::USER, "Secret": Registry::PASSWORD});
    let helper = workspace.write(
        "bin/docker-credential-team",
        format!("#!/bin/sh\n[ \"$1 $(cat)\" = 'get {host}' ] && echo '{answer}'\n"),
    );
    std::fs::set_permissions(&helper, PermissionsExt::from_mode(0o755)).unwrap();
    workspace
        .env("PATH", format!("{}:/usr/bin:/bin", helper.parent().unwrap().display()))
        .assert_empty_plan();
}
