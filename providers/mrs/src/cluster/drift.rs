//! Changes made outside Terraform to arguments that no call can change back.
//!
//! State keeps such an argument as it was configured, since a difference would plan a replacement. A refresh
//! saves the live value in private state instead. The plan warns of it, and takes an edit that matches it as
//! no change to the cluster.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Private, Value};

use super::groups::{Group, KINDS, LiveGroup, Role};
use super::record::Record;
use crate::arguments::is_empty;

const KEY: &str = "live";
const AUTOSCALED: &str = "autoscaled";

/// The arguments outside node blocks that the console can change. The flag says whether a change gets a warning.
/// Some get none, since MRS adds components and security groups of its own, and respells versions.
const ARGUMENTS: [(&str, bool); 8] = [
    ("version", false),
    ("component_list", false),
    ("security_group_ids", false),
    ("subnet_id", true),
    ("eip_id", true),
    ("public_ip", true),
    ("mrs_ecs_default_agency", true),
    ("enterprise_project_id", true),
];
const NODE_ARGUMENTS: [&str; 4] = ["flavor", "root_volume_size", "data_volume_size", "data_volume_count"];

pub fn save_live(record: &Record, private: &mut Private) {
    let described = record.describe();
    let mut live = Value::object(ARGUMENTS.map(|(name, _)| (name, &described[name])));
    for kind in &KINDS {
        let groups = LiveGroup::all(&record.cluster).filter(|group| group.kind.block == kind.block);
        live.set(kind.block, Value::list(groups.map(|group| group.describe())));
    }
    private.set(KEY, record.shows_drift().then(|| live.to_json()));
    private.set(AUTOSCALED, record.autoscaled.as_ref().filter(|groups| !groups.is_empty()));
}

/// The groups that had an enabled scaling policy at the last refresh.
pub fn autoscaled(private: &Private) -> BTreeSet<String> {
    private.get(AUTOSCALED).unwrap_or_default()
}

/// What the last refresh saw, in the shape of the resource. It is null if there was none.
pub fn live(private: &Private) -> Value {
    Value::from_json(&private.get::<Json>(KEY).unwrap_or_default())
}

/// Warns of each argument that the user has not edited, and that the cluster no longer matches.
pub fn warn(call: &Call, wanted: &Value, prior: &Value, live: &Value) {
    let mut differences = Vec::new();
    for (name, _) in ARGUMENTS.into_iter().filter(|(_, warns)| *warns) {
        let is_reported = !is_empty(&wanted[name]) && !live[name].is_null();
        if is_reported && wanted[name] == prior[name] && wanted[name] != live[name] {
            differences.push(format!("{name} is {}", live[name].to_json()));
        }
    }
    for group in Group::all(wanted).filter(|_| Group::all(live).next().is_some()) {
        if let Some(old) = Group::named(prior, group.name()) {
            differences.extend(group_differences(&group, &old, live));
        }
    }
    if !differences.is_empty() {
        let detail = format!(
            "In the cloud:\n\n  {}\n\nMRS cannot change this in place, and drift never replaces a cluster, so \
             nothing is planned for it. Writing the cloud's values into the configuration changes only state.",
            differences.join("\n  ")
        );
        call.report(Diagnostic::warning("The MRS cluster differs from its configuration", detail));
    }
}

fn group_differences(group: &Group, old: &Group, live: &Value) -> Vec<String> {
    let Some(live) = Group::named(live, group.name()) else {
        let is_missed = group.kind.role != Role::Task && group.size() > Some(0);
        return is_missed.then(|| format!("{} does not exist", group.path)).into_iter().collect();
    };
    let has_more_masters = group.kind.role == Role::Master && live.size() > group.size();
    let has_drifted = |name: &&str| {
        !live.value[*name].is_null() && !group.differs(name, old.value) && group.differs(name, live.value)
    };
    let names = NODE_ARGUMENTS.into_iter().filter(|_| live.size() > Some(0));
    (names.chain(has_more_masters.then_some("node_number")).filter(has_drifted))
        .map(|name| format!("{} is {}", group.path.attribute(name), live.value[name].to_json()))
        .collect()
}
