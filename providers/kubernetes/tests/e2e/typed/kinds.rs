//! Every kind, through its whole life.

use std::collections::BTreeSet;

use serde_json::Value;
use testbed::{Cli, Cluster};

use super::{
    MINIMAL, NEW, RICH, catalogue,
    objects::{managed, objects},
    relabel,
};
use crate::support::provider;

#[test]
fn every_served_kind_is_created_updated_imported_and_destroyed() {
    if !testbed::needs_kubernetes(34) {
        return;
    }
    let (mut workspace, namespace) = catalogue(Cli::Terraform, &provider(), &[MINIMAL, RICH, NEW]);
    workspace.expect_warning("has not finished");
    workspace.env("TF_LOG_CORE", "WARN").env("TF_LOG_PATH", "core.log");
    workspace.apply();
    workspace.assert_empty_plan();
    workspace.keep_for_later_releases("kubernetes", "typed");
    let resources = managed(&workspace);
    assert_eq!(untested(resources.iter().map(|each| &each.row)), ["certificatesigningrequests"]);

    let created = objects(&workspace, &namespace);
    relabel(&workspace);
    workspace.apply().assert_says("0 added").assert_says("0 destroyed");
    for (address, object) in objects(&workspace, &namespace) {
        assert_eq!(object["metadata"]["uid"], created[&address]["metadata"]["uid"], "{address}");
        assert!(object["metadata"]["labels"]["spare"].is_null(), "{address}");
    }

    assert_eq!(departures_from_the_strict_rules(&workspace.read("core.log")), [""; 0]);

    // By id, into the configuration that made them. Only what Terraform alone knows may change.
    let state = workspace.state();
    workspace.remove("terraform.tfstate");
    let by_id =
        resources.iter().map(|each| format!("import {{\n to = {}\n id = {:?}\n}}\n", each.address, each.id));
    workspace.write("imports.tf", by_id.collect::<String>());
    let plan = workspace.plan();
    for (address, action) in plan.changes() {
        let change = plan.change(address);
        let is_credential = address.contains("token_request") || address.contains("signing_request");
        let fields = |side: &str| change[side].as_object().cloned().unwrap_or_default().into_iter();
        let mut changed =
            fields("after").filter(|(name, value)| change["before"][name] != *value).map(|(name, _)| name);
        let steers = |name: &String| {
            name.starts_with("wait_") || ["target_state", "timeouts"].contains(&name.as_str())
        };
        assert!(
            is_credential || action == "update" && changed.all(|name| steers(&name)),
            "{address}: {}",
            plan.outcome
        );
    }

    // By identity, into a configuration that Terraform writes.
    workspace.remove("main.tf");
    let identity = |address: &str| {
        let (ty, name) = address.split_once('.').unwrap();
        let resource =
            state["resources"].as_array().unwrap().iter().find(|it| it["type"] == ty && it["name"] == name);
        resource.unwrap()["instances"][0]["identity"].clone()
    };
    let has_identities = Cli::Terraform.is_at_least(12);
    let by_identity = resources.iter().map(|each| match identity(&each.address) {
        identity if has_identities && !identity.is_null() => {
            format!("import {{\n to = {}\n identity = {identity}\n}}\n", each.address)
        }
        _ => format!("import {{\n to = {}\n id = {:?}\n}}\n", each.address, each.id),
    });
    workspace.write("imports.tf", by_identity.collect::<String>());
    workspace
        .run(&["plan", "-generate-config-out=main.tf"])
        .assert_success()
        .assert_says("0 to add, 0 to change, 0 to destroy");
    workspace.apply().assert_says("0 added, 0 changed, 0 destroyed");

    workspace.remove("imports.tf");
    workspace.destroy();
    assert!(!namespace.exists("deployments") && !namespace.exists("leases"));
}

/// What the CLI let pass because of `legacy_type_system`, apart from defaults and zeros that were planned unasked.
fn departures_from_the_strict_rules(log: &str) -> Vec<&str> {
    const ALLOWED: [&str; 4] = [
        "for a non-computed attribute",
        "count in config (0)",
        "block count changed from 0",
        r#"config value cty.StringVal("")"#,
    ];
    let problems: Vec<_> = log.lines().map(str::trim).filter(|line| line.starts_with("- .")).collect();
    assert!(!problems.is_empty(), "the CLI has changed how it logs them");
    let is_a_default = |problem: &&str| ALLOWED.iter().any(|words| problem.contains(words));
    problems.into_iter().filter(|problem| !is_a_default(problem)).collect()
}

/// The plurals that the provider has, the cluster serves and none of `rows` is for.
fn untested<'a>(rows: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let types: Value = serde_json::from_str(include_str!("../../../tables/types.json")).unwrap();
    let tested: BTreeSet<_> = rows.map(|row| row["plural"].as_str().unwrap()).collect();
    let served = Cluster::shared().kubectl().try_run(&["api-resources", "--output=name"]).text();
    let is_served =
        |plural: &str| served.split_whitespace().any(|name| name.split('.').next() == Some(plural));
    let is_built_in = |row: &&Value| {
        !row["api_version"].as_str().is_some_and(|it| it.contains("google") || it.contains("gke"))
    };
    let ours = types["data_sources"]
        .as_object()
        .unwrap()
        .values()
        .filter(is_built_in)
        .map(|row| row["plural"].as_str().unwrap());
    ours.filter(|plural| is_served(plural) && !tested.contains(plural)).map(str::to_owned).collect()
}
