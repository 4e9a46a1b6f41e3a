//! Applies that fail or are stopped, and what the next one does.

use serde_json::json;
use testbed::{Cli, Cluster, Running, Tool};

use super::{ADDRESS, SETTINGS, Shop, deployment, job, marker};

/// A Deployment whose pod starts once there is a ConfigMap with the name of the colour.
fn gated() -> String {
    deployment(1, "envFrom: [{configMapRef: {name: {{ .Values.colour }}}}]")
}

impl Shop {
    fn apply_until_gated(&self, colour: &str) -> Running {
        let mut apply = self.spawn(&["apply", "-auto-approve"]);
        let deployment = || self.namespace.try_run(&["get", "deployment/web", "--output=jsonpath={.spec}"]);
        apply.wait_until("the Deployment is written", || deployment().says(colour));
        apply
    }

    fn open_gate(&self, colour: &str) {
        self.namespace.run(&["create", "configmap", colour]);
    }
}

#[test]
fn a_failed_install_says_why_and_goes_on_without_repeating_a_hook() {
    let Some(_) = Cluster::with_pods() else { return };
    let check =
        job("check", "post-install", "echo no {{ .Values.colour }} for $0; test {{ .Values.colour }} = teal")
            .replace("']\n", "', {{ .Values.password }}]\n");
    let shop = Shop::new(
        Cli::OpenTofu,
        &[("a.yaml", SETTINGS), ("seed.yaml", &job("seed", "pre-install", "true")), ("check.yaml", &check)],
    );
    let secret = r#"set_sensitive = [{ name = "password", value = "otter-lantern" }]"#;
    shop.paint("amber", secret)
        .apply_fails()
        .assert_says("no amber for (sensitive value)")
        .assert_says("shop/templates/check.yaml");
    assert_eq!(shop.history(), ["failed"]);
    let before = [shop.uid("job/seed"), shop.uid("configmap/settings")];

    shop.paint("teal", secret).apply().assert_says("objects stay");
    assert_eq!([shop.uid("job/seed"), shop.uid("configmap/settings")], before);
    assert_eq!(shop.history(), ["failed", "deployed"]);
    shop.assert_empty_plan();
}

#[test]
fn after_a_kill_or_an_interruption_the_same_revision_goes_on_and_a_live_run_is_left_alone() {
    let Some(_) = Cluster::with_pods() else { return };
    let hook = marker("pre-install,pre-upgrade") + "data: {fresh: x{{ randAlpha 9 }}}";
    let shop = Shop::new(Cli::Terraform, &[("web.yaml", &gated()), ("hook.yaml", &hook)]);
    let first = shop.paint("teal", "").apply_until_gated("teal");
    let hook = shop.uid("configmap/marker");
    let rival = shop.run(&["apply", "-auto-approve", "-state=../rival.tfstate"]);
    rival.assert_failure().assert_says("Another run is writing the release");
    drop(first);
    shop.open_gate("teal");
    shop.apply();
    assert_eq!((shop.uid("configmap/marker"), shop.history()), (hook, vec!["deployed".into()]));

    shop.paint("amber", "atomic = true").apply_until_gated("amber").interrupt().assert_says("interrupted");
    let hook = shop.uid("configmap/marker");
    shop.open_gate("amber");
    shop.apply().assert_lacks("Run hooks");
    assert_eq!(
        (shop.uid("configmap/marker"), shop.history()),
        (hook, vec!["superseded".into(), "deployed".into()])
    );
    shop.assert_empty_plan();
}

#[test]
fn a_revision_that_a_killed_helm_left_pending_blocks_nothing() {
    let Some(_) = Cluster::with_pods() else { return };
    let shop = Shop::new(Cli::OpenTofu, &[("a.yaml", SETTINGS), ("web.yaml", &gated())]);
    shop.open_gate("teal");
    shop.paint("teal", "").apply();
    let mut helm = shop.command(Tool::HELM.path());
    let mut helm = helm
        .args([
            "upgrade",
            "shop",
            "chart",
            "--wait",
            "--set=colour=amber",
            "--namespace",
            shop.namespace.name(),
        ])
        .spawn()
        .unwrap();
    testbed::eventually("Helm has written", || {
        shop.namespace.get("deployment/web")["metadata"]["generation"] == 2
    });
    helm.kill().and_then(|()| helm.wait()).unwrap();

    shop.apply().assert_says("Helm has not finished");
    assert_eq!(shop.settings(), json!({"colour": "teal", "teal": "chosen"}));
    assert_eq!(shop.history(), ["superseded", "failed", "deployed"]);
}

#[test]
fn atomic_undoes_a_failure_and_still_says_why() {
    let Some(_) = Cluster::with_pods() else { return };
    let check = job(
        "check",
        "post-install,post-upgrade",
        "echo no {{ .Values.colour }}; test {{ .Values.colour }} = teal",
    );
    let added = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.colour }} }}";
    let shop = Shop::new(
        Cli::Terraform,
        &[
            ("a.yaml", SETTINGS),
            ("b.yaml", added),
            ("check.yaml", &check),
            ("hook.yaml", &marker("post-rollback")),
        ],
    );
    shop.paint("amber", "atomic = true").apply_fails().assert_says("no amber").assert_says("was uninstalled");
    assert!(shop.instance(ADDRESS).is_none() && !shop.namespace.exists("configmap/settings"));

    shop.paint("teal", "atomic = true").apply();
    shop.paint("mauve", "atomic = true")
        .apply_fails()
        .assert_says("no mauve")
        .assert_says("rolled back to revision 1");
    assert_eq!(shop.settings(), json!({"colour": "teal", "teal": "chosen"}));
    assert_eq!(shop.history(), ["superseded", "failed", "deployed"]);
    assert!(shop.namespace.exists("configmap/marker") && !shop.namespace.exists("configmap/mauve"));
    shop.plan().assert_changes(&[(ADDRESS, "update")]);
    shop.paint("teal", "atomic = true").assert_empty_plan();

    shop.paint("mauve", "cleanup_on_fail = true").apply_fails();
    assert!(shop.settings()["colour"] == "mauve" && !shop.namespace.exists("configmap/mauve"));
}

#[test]
fn a_wait_ends_at_timeout_with_its_cause_and_a_destroy_removes_a_failed_install() {
    let Some(_) = Cluster::with_pods() else { return };
    let shop = Shop::new(Cli::OpenTofu, &[("web.yaml", &gated())]);
    shop.paint("teal", "timeout = 8")
        .apply_fails()
        .assert_says("Timed out waiting for Deployment")
        .assert_says("0 of 1 replicas");
    shop.destroy();
    assert_eq!(shop.namespace.run(&["get", "deployments,secrets", "--output=name"]).trim(), "");
}

#[test]
fn an_upgrade_that_finished_without_its_state_is_not_repeated() {
    let shop = Shop::new(Cli::Terraform, &[("a.yaml", SETTINGS), ("hook.yaml", &marker("pre-upgrade"))]);
    shop.paint("teal", "").apply();
    let state = shop.read("terraform.tfstate");
    shop.paint("amber", "").apply();
    let hook = shop.uid("configmap/marker");
    shop.write("terraform.tfstate", state);
    shop.apply();
    assert_eq!((shop.uid("configmap/marker"), shop.history().len()), (hook, 2));
    shop.assert_empty_plan();
}
