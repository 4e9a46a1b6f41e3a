//! What a bundle waits for in custom resources, and what `wait_for` adds.

use serde_json::{Value as Json, json};
use testbed::{Namespace, on_both_clis};

use super::{bundle, config_map, configuration, lamp, lamp_definition};

const WAITS: &str = r#"
    skip_wait = ["Lamp/hall"]
    wait_for {
      objects = ["Lamp/hall"]
      condition { type = "Lit" }
    }
    timeouts {
      create = "1m"
      update = "4s"
    }
"#;

fn set_status(namespace: &Namespace, name: &str, status: Json) {
    let (object, patch) =
        (format!("lamps.{}.test/{name}", namespace.name()), json!({"status": status}).to_string());
    namespace.run(&["patch", &object, "--subresource=status", "--type=merge", "--patch", &patch]);
}

#[test]
fn a_bundle_waits_for_what_its_blocks_ask_also_in_objects_that_have_not_changed() {
    on_both_clis(|cli| {
        let documents = [lamp_definition(), lamp("desk"), lamp("hall"), config_map("look", "teal")];
        let (workspace, namespace) = bundle(cli, WAITS, &documents);
        workspace.expect_warning("first apply did not finish");
        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        let exists = |name| namespace.exists(&format!("lamps.{}.test/{name}", namespace.name()));
        apply.wait_until("the lamps exist", || {
            namespace.exists("configmap/look") && exists("desk") && exists("hall")
        });
        let condition = |kind, status| json!({"type": kind, "status": status, "reason": "Fuse"});
        set_status(
            &namespace,
            "desk",
            json!({"conditions": [condition("Ready", "True"), condition("Degraded", "True")]}),
        );
        apply.interrupt().assert_says("Stopped applying the bundle");
        workspace
            .apply_fails()
            .assert_says("its condition Degraded is True: Fuse")
            .assert_says("it has no condition Lit");

        set_status(&namespace, "desk", json!({"conditions": [condition("Ready", "True")]}));
        set_status(&namespace, "hall", json!({"conditions": [condition("Lit", "True")]}));
        workspace.edit("main.tf", "4s", "1m");
        workspace.apply();

        let more = r#"wait_for {
          objects = ["ConfigMap/look"]
          fields  = { "data.shade" = "*" }
        }"#;
        workspace.write("main.tf", configuration(&format!("{WAITS}{more}")));
        workspace.apply_fails().assert_says("data.shade is not set");
        namespace.run(&[
            "patch",
            "configmap/look",
            "--field-manager=operator",
            "--patch",
            r#"{"data": {"shade": "dark"}}"#,
        ]);
        workspace.edit("main.tf", "4s", "1m");
        workspace.apply();
        workspace.assert_empty_plan();
        namespace.run(&["delete", &format!("crd/lamps.{}.test", namespace.name()), "--wait=false"]);
    });
}
