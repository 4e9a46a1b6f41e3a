//! The partial resources of hashicorp/kubernetes, with the real one as the oracle.

use serde_json::{Value, json};
use testbed::{Cli, Cluster, Workspace, on_both_clis};

use super::{make_objects, objects, without_managers};
use crate::support::{peer, provider, scenario, scenario_with};

const CONFIGURATION: &str = include_str!("inherited.tf");

fn ids(workspace: &Workspace, namespace: &str) -> String {
    let state = workspace.state();
    let instances =
        state["resources"].as_array().unwrap().iter().flat_map(|each| each["instances"].as_array().unwrap());
    instances
        .map(|instance| instance["attributes"]["id"].clone())
        .collect::<Value>()
        .to_string()
        .replace(namespace, "")
}

#[test]
fn both_providers_do_the_same_and_take_over_from_each_other() {
    on_both_clis(|cli| {
        let (mut first, theirs) = scenario_with(cli, &peer(), CONFIGURATION);
        let (mut second, ours) = scenario(cli, CONFIGURATION);
        for (workspace, namespace) in [(&first, &theirs), (&second, &ours)] {
            make_objects(namespace);
            workspace.apply();
        }
        assert_eq!(objects(&ours), objects(&theirs));
        assert_eq!(ids(&second, ours.name()), ids(&first, theirs.name()));

        // Each now edits and destroys what the other made.
        second.keep_for_later_releases("kubernetes", "partial");
        // The CLI may plan an update of state alone, since only we hide a Secret's entries.
        for plan in [first.switch_to(&provider()).plan(), second.switch_to(&peer()).plan()] {
            for (address, _) in plan.changes() {
                assert_eq!(address, "kubernetes_secret_v1_data.it");
                assert_eq!(plan.change(address)["before"], plan.change(address)["after"]);
            }
        }
        for workspace in [&first, &second] {
            workspace.edit("main.tf", "first", "second");
            workspace.edit("main.tf", r#", dropped = "1""#, "");
            workspace.edit("main.tf", "EMPTY", "RENAMED");
            workspace.apply();
        }
        assert_eq!(without_managers(objects(&theirs)), without_managers(objects(&ours)));
        assert_eq!(objects(&theirs)[0]["labels"], json!({"theirs": "1", "ours": "second", "empty": ""}));

        first.destroy();
        second.destroy();
        let left = without_managers(objects(&theirs));
        assert_eq!(left, without_managers(objects(&ours)));
        assert_eq!(
            [&left[0]["data"], &left[1]["data"]],
            [&json!({"theirs": "1"}), &json!({"theirs": "MQ=="})]
        );
    });
}

#[test]
fn drift_is_repaired_only_with_force_and_one_manager_can_be_shared() {
    let downward = r#"env {
    name = "POD"
    value_from {
      field_ref { field_path = "metadata.name" }
    }
  }
  env {
    name = "MEMORY"
    value_from {
      resource_field_ref {
        resource = "limits.memory"
        divisor  = "1024Ki"
      }
    }
  }
  env {
    name = "EMPTY""#;
    let (workspace, namespace) =
        scenario(Cli::Terraform, &CONFIGURATION.replace("env {\n    name = \"EMPTY\"", downward));
    make_objects(&namespace);
    workspace.apply();
    let generation = namespace.get("deployment/app")["metadata"]["generation"].take();
    let imported = r#"kubernetes_env.it["Deployment"]"#;
    let id = workspace.attributes(imported)["id"].take();
    workspace.run(&["state", "rm", imported]).assert_success();
    workspace.import(imported, id.as_str().unwrap());
    workspace.edit("main.tf", r#""labeller""#, "null");
    workspace.apply().assert_says("0 added, 2 changed");
    assert_eq!(namespace.get("deployment/app")["metadata"]["generation"], generation);
    let config_map = objects(&namespace).remove(0);
    assert!(config_map["managers"]["labeller"].is_null());
    assert_eq!([&config_map["labels"]["ours"], &config_map["data"]["ours"]], ["first", "first"]);

    namespace.patch(
        "configmap/app",
        &json!({"metadata": {"labels": {"ours": "edited", "more": "1"}}, "data": {"ours": "edited"}}),
    );
    namespace.patch("secret/app", &json!({"stringData": {"ours": "someone-elses-password"}}));
    let outcome = workspace.apply_fails();
    outcome.assert_says("3 to change").assert_says(r#".metadata.labels.ours is held by "kubectl-patch""#);
    outcome.assert_lacks("someone-elses-password");
    assert_eq!(namespace.get("configmap/app")["data"]["ours"], "first");

    namespace.run(&["delete", "secret/app", "configmap/app"]);
    workspace.apply_fails().assert_says("3 to add").assert_says("does not exist");
    workspace.destroy();
    assert!(!namespace.exists("secret/app"));
}

#[test]
fn taints_switch_both_ways() {
    let Some(cluster) = Cluster::with_pods() else { return };
    let node = cluster.kubectl().run(&["get", "nodes", "--output=jsonpath={.items[0].metadata.name}"]);
    // This effect keeps no other test's pods off the node.
    let taints = |value| json!([{"key": "a", "value": value, "effect": "PreferNoSchedule"}, {"key": "b", "value": "", "effect": "PreferNoSchedule"}]);
    let declare = |workspace: &Workspace, value| {
        let resource = json!({"metadata": {"name": node}, "taint": taints(value), "force": true});
        workspace.write(
            "taint.tf.json",
            json!({"resource": {"kubernetes_node_taint": {"it": resource}}}).to_string(),
        );
    };
    let live = || cluster.kubectl().get(&format!("node/{node}"))["spec"]["taints"].take();

    let (mut workspace, _namespace) = scenario_with(Cli::Terraform, &peer(), "");
    declare(&workspace, "1");
    workspace.apply();
    let id = workspace.attributes("kubernetes_node_taint.it")["id"].as_str().unwrap().replace("a=1", "a=2");
    workspace.switch_to(&provider()).assert_empty_plan();
    declare(&workspace, "2");
    workspace.apply();
    assert_eq!(live()[0]["value"], "2");
    assert_eq!(workspace.attributes("kubernetes_node_taint.it")["id"], id);
    workspace.switch_to(&peer()).assert_empty_plan();
    workspace.switch_to(&provider()).destroy();
    assert_eq!(live(), Value::Null);
}

#[test]
fn resources_share_a_nodes_taints_with_each_other_and_with_kubectl() {
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, "");
        let name = namespace.name();
        // It has no capacity, so it gets no other test's pods.
        namespace.apply(format!("{{apiVersion: v1, kind: Node, metadata: {{name: {name}}}}}"));
        namespace.run(&["taint", "node", name, "theirs=1:NoSchedule", "taken=1:NoExecute"]);
        let declare = |key: &str, force: bool| {
            let taint = |key| json!({"metadata": {"name": name}, "force": force, "taint": {"key": key, "value": "2", "effect": "NoExecute"}});
            let resources = json!({"one": taint("ours"), "other": taint(key)});
            workspace.write(
                "taint.tf.json",
                json!({"resource": {"kubernetes_node_taint": resources}}).to_string(),
            );
        };
        let live = || {
            let each = "--output=jsonpath={range .spec.taints[*]}{.key}={.value} {end}";
            let listed = namespace.run(&["get", "node", name, each]);
            let mut taints: Vec<_> =
                listed.split_whitespace().filter(|taint| !taint.starts_with("node.")).collect();
            taints.sort_unstable();
            taints.join(" ")
        };
        declare("taken", false);
        workspace.apply_fails().assert_says(".spec.taints[taken:NoExecute] is held by");
        declare("taken", true);
        workspace.apply();
        namespace.run(&["taint", "node", name, "later=1:NoSchedule"]);
        workspace.assert_empty_plan();
        assert_eq!(live(), "later=1 ours=2 taken=2 theirs=1");

        namespace.run(&["taint", "node", name, "ours-"]);
        declare("new", false);
        workspace.apply();
        assert_eq!(live(), "later=1 new=2 ours=2 taken=1 theirs=1");
        workspace.destroy();
        assert_eq!(live(), "later=1 taken=1 theirs=1");
        namespace.run(&["delete", "node", name]);
    });
}

#[test]
fn a_destroy_restores_what_was_taken_by_force() {
    let forced = CONFIGURATION
        .replace("name  = \"OURS\"", "name  = \"THEIRS\"")
        .replace("  container  ", "  force = true\n  container  ");
    let (workspace, namespace) = scenario(Cli::OpenTofu, &forced);
    make_objects(&namespace);
    let before = without_managers(objects(&namespace));
    workspace.apply();
    workspace.edit("main.tf", r#"taken = "new""#, r#"taken = "newer""#);
    workspace.apply();
    workspace.assert_empty_plan();
    workspace.destroy();
    assert_eq!(without_managers(objects(&namespace)), before);
}

const WITH_OWNER: &str = r#"
resource "kubernetes_config_map_v1" "app" {
  metadata {
    name      = "app"
    namespace = var.namespace
  }
}

resource "kubernetes_config_map_v1_data" "route" {
  metadata {
    name      = kubernetes_config_map_v1.app.metadata[0].name
    namespace = var.namespace
  }
  data = { route = "web" }
}

resource "kubernetes_patch" "size" {
  depends_on = [kubernetes_config_map_v1.app]
  manifest   = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "app", namespace = var.namespace }, data = { size = "9" } }
}
"#;

#[test]
fn fields_return_in_the_apply_that_makes_their_object_again() {
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, WITH_OWNER);
        workspace.apply();
        namespace.run(&["delete", "configmap/app"]);
        for more in [None, Some("-replace=kubernetes_config_map_v1.app")] {
            workspace.run(&[&["apply", "-auto-approve"], more.as_slice()].concat()).assert_success();
            assert_eq!(namespace.get("configmap/app")["data"], json!({"route": "web", "size": "9"}));
            workspace.assert_empty_plan();
        }
    });
}
