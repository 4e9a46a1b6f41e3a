//! What a plan shows of a bundle, and what it hides.

use serde_json::json;
use testbed::{Cli, needs_clis, on_both_clis};

use super::{ADDRESS, bundle, config_map, configuration, empty_job, helm_hook, workload, write};
use crate::support::scenario;

#[test]
fn the_summary_says_what_happens_and_a_shared_label_appears_once() {
    on_both_clis(|cli| {
        let release = |version: &str, extra: &str| {
            let maps = (0..8).map(|index| config_map(&format!("map-{index}"), "teal"));
            let others = [
                workload("Deployment", "web", "replicas: 0,", &format!("args: [{extra}]")),
                config_map("sealed", extra).replace(" data:", " immutable: true, data:"),
                config_map(extra, "grey"),
                helm_hook(&empty_job("migrate"), "pre-upgrade"),
            ];
            let label = format!("metadata: {{labels: {{chart: {version}}}, ");
            maps.chain(others).map(|document| document.replacen("metadata: {", &label, 1)).collect::<Vec<_>>()
        };
        let (workspace, namespace) = bundle(cli, "", &release("shop-1.4", "old"));
        workspace.apply();
        write(&workspace, &namespace, &release("shop-1.5", "new"));
        let applied = workspace.expect_warning("will be recreated").apply();
        for line in [
            "Add (1): ConfigMap/new",
            "Change (9)",
            "Make again (1): ConfigMap/sealed",
            "Prune (1): ConfigMap/old",
            "Restart (1): Deployment/web",
            "Run hooks (1): Job/migrate",
        ] {
            applied.assert_says(line);
        }
        applied.assert_says(r#"In 11 objects: ~ metadata.labels["chart"] = "shop-1.4" -> "shop-1.5""#);
        assert_eq!(applied.text().matches("shop-1.4").count(), 1, "{applied}");
        assert!(workspace.attributes(ADDRESS)["summary"].is_null());
        workspace.run(&["plan", "-refresh-only"]).assert_says("No changes");
    });
}

#[test]
fn every_edit_is_written_and_drift_shows_whatever_is_masked() {
    let web = |variables: &str| workload("Deployment", "web", "replicas: 0,", &format!("env: [{variables}]"));
    let word = |spelling| config_map("word", spelling);
    let first = "{name: A, value: otter-1}, {name: B, value: otter-2}, {name: C, value: otter-3}";
    let arguments = r#"sensitive_fields = ["spec.template.spec.containers.env"]"#;
    let (workspace, namespace) = bundle(Cli::Terraform, arguments, &[web(first), word(r#""cafe\u0301""#)]);
    workspace.apply();
    let variables =
        || namespace.get("deployment/web")["spec"]["template"]["spec"]["containers"][0]["env"].take();
    let wanted = json!([{"name": "A", "value": "otter-2"}, {"name": "B", "value": "otter-2"}]);
    write(
        &workspace,
        &namespace,
        &[web("{name: A, value: otter-2}, {name: B, value: otter-2}"), word(r#""caf\u00e9""#)],
    );
    workspace.apply().assert_lacks("otter");
    assert_eq!(
        (variables(), &namespace.get("configmap/word")["data"]["colour"]),
        (wanted.clone(), &json!("caf\u{e9}"))
    );

    namespace.run(&["set", "env", "deployment/web", "B=otter-1"]);
    workspace.apply().assert_says("changed outside Terraform").assert_lacks("otter");
    assert_eq!(variables(), wanted);
    assert!(!workspace.read("terraform.tfstate").contains("otter"));
    workspace.assert_empty_plan();
}

#[test]
fn text_that_is_passed_in_is_hidden_and_write_only_text_is_read_by_its_revision() {
    if !needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let with = |arguments: &str, colour: &str| {
            let source = arguments.replace("TEXT", &format!("[{:?}]", config_map("look", colour)));
            configuration("").replace("path = \"${path.module}/shop.yaml\"", &source)
        };
        let (workspace, namespace) = scenario(cli, &with("yaml = TEXT\nshow_values = true", "otter-1"));
        let colour = || namespace.get("configmap/look")["data"]["colour"].take();
        workspace.run(&["plan"]).assert_says("otter-1");
        workspace.write("main.tf", with("yaml = TEXT", "otter-1"));
        workspace.apply().assert_lacks("otter").assert_says("ConfigMap/look");

        workspace.write("main.tf", with("yaml_wo = TEXT\nyaml_wo_revision = 1", "otter-2"));
        workspace.apply().assert_lacks("otter").assert_says("revision 2");
        assert!(colour() == "otter-2" && !workspace.read("terraform.tfstate").contains("otter"));
        workspace.edit("main.tf", "otter-2", "otter-3");
        workspace.assert_empty_plan();
        namespace.run(&["delete", "configmap/look"]);
        workspace.apply();
        assert_eq!(colour(), "otter-2");
        workspace.edit("main.tf", "revision = 1", "revision = 2");
        workspace.apply();
        assert_eq!(colour(), "otter-3");
    });
}

#[test]
fn an_adoption_names_each_value_that_it_overwrites_and_no_other() {
    let secret = |word| {
        format!("{{apiVersion: v1, kind: Secret, metadata: {{name: key}}, stringData: {{word: {word}}}}}")
    };
    let (workspace, namespace) = bundle(
        Cli::OpenTofu,
        "adopt = true",
        &[config_map("look", "teal, host: local, size: large"), secret("otter-1")],
    );
    namespace.apply(format!(
        "---\n{}\n---\n{}",
        config_map("look", "amber, host: remote, size: large"),
        secret("otter-2")
    ));
    let planned = workspace.run(&["plan"]).assert_success();
    planned.assert_says(r#"data.colour: "amber" -> "teal""#).assert_says(r#"data.host: "remote" -> "local""#);
    planned.assert_says("data.word").assert_lacks("data.size").assert_lacks("otter").assert_lacks("b3R0ZXI");
}
