//! Random edits, applied through a faulty network and cut short. One clean apply must then put everything right, and
//! each hook must have run once.
//!
//! `WINDLASS_CHAOS_ROUNDS` and `WINDLASS_CHAOS_SEED` choose another run. The seed fixes the edits, but not the timing.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use testbed::gateway::{Fault, Gateway, Request};
use testbed::{Cli, Cluster, eventually, setting};

use super::{ADDRESS, SETTINGS, Shop, job};

#[test]
fn one_clean_apply_finishes_any_disturbed_one() {
    let Some(_) = Cluster::with_pods() else { return };
    let seed = setting("WINDLASS_CHAOS_SEED", 1);
    let hook = job("migrate", "pre-install,post-upgrade", "true {{ randAlpha 9 }}");
    let hook = hook.replace("annotations: {", "annotations: {helm.sh/hook-delete-policy: hook-succeeded, ");
    let named = "{apiVersion: v1, kind: Secret, metadata: {name: {{ .Values.colour }} }, stringData: {fresh: x{{ randAlpha 9 }} }}";
    let cli = if seed % 2 == 1 { Cli::Terraform } else { Cli::OpenTofu };
    let (mut shop, mut rng) = (
        Shop::new(cli, &[("a.yaml", SETTINGS), ("b.yaml", named), ("hook.yaml", &hook)]),
        Rng::with_seed(seed),
    );
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut shop);
    // A disturbed apply may warn of anything.
    shop.expect_warning("");

    for round in 1..=setting("WINDLASS_CHAOS_ROUNDS", 3) {
        println!("seed {seed}, round {round}");
        let colour = format!("shade{round}");
        disturbed_apply(shop.paint(&colour, "max_history = 2"), &gateway, &mut rng);
        gateway.set_rule(|_| Fault::None);
        // A CLI that is killed between the end of an install and the saving of its state has to be told of the release.
        if shop.instance(ADDRESS).is_none()
            && shop
                .namespace
                .run(&["get", "secrets", "--selector=status=deployed", "--output=name"])
                .contains("shop")
        {
            shop.import(ADDRESS, &format!("{}/shop", shop.namespace.name()));
        }
        shop.apply();

        assert_eq!(shop.settings(), json!({"colour": colour, &colour: "chosen"}));
        assert_eq!(
            shop.namespace.run(&["get", "secrets", "--selector=!owner", "--output=name"]).trim(),
            format!("secret/{colour}")
        );
        let runs = shop.namespace.run(&[
            "get",
            "events",
            "--field-selector=reason=SuccessfulCreate",
            "--output=jsonpath={..involvedObject.uid}",
        ]);
        assert_eq!(runs.split_whitespace().collect::<BTreeSet<_>>().len() as u64, round);
        assert_eq!(shop.metadata()["revision"], round);
        assert_eq!(shop.history(), ["superseded", "deployed"][usize::from(round == 1)..]);
        shop.assert_empty_plan();
    }
    disturbed(&shop, "destroy", &gateway, &mut rng);
    gateway.set_rule(|_| Fault::None);
    shop.destroy();
    assert_eq!(shop.namespace.run(&["get", "secrets,jobs", "--output=name"]).trim(), "");
    assert!(!shop.namespace.exists("configmap/settings"));
}

fn disturbed_apply(shop: &Shop, gateway: &Gateway, rng: &mut Rng) {
    if rng.bool() {
        shop.namespace.try_run(&[
            "patch",
            "configmap/settings",
            "--patch",
            r#"{"data": {"added": "by hand"}}"#,
        ]);
    }
    disturbed(shop, "apply", gateway, rng);
}

fn disturbed(shop: &Shop, command: &str, gateway: &Gateway, rng: &mut Rng) {
    let mut network = rng.fork();
    gateway.set_rule(move |request| Fault::random(request, &mut network));
    let (mut running, writes) = (shop.spawn(&[command, "-auto-approve"]), rng.usize(1..14));
    let has_written = || gateway.requests().into_iter().filter(Request::is_write).count() >= writes;
    eventually("the CLI gets on", || running.has_ended() || has_written());
    match rng.u8(..3) {
        0 => drop(running.terminate()),
        1 => drop(running.finish()),
        _ => drop(running),
    }
}
