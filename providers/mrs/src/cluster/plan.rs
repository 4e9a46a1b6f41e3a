//! Which edits change a cluster in place, and which replace it.

use tfplugin::{Call, Diagnostic, Path, Plan, State, Value};

use super::groups::{Group, KINDS};
use super::record::SETTLED_BY_SERVICE;
use super::schema::{self, PASSWORDS};
use crate::origin::{self, is_empty};

const FIXED: [&str; 11] = [
    "name",
    "version",
    "type",
    "availability_zone",
    "vpc_id",
    "subnet_id",
    "component_list",
    "safe_mode",
    "log_collection",
    "node_key_pair",
    "template_id",
];

/// The arguments that an adopted cluster's state may hold more of than its configuration.
pub const SETS: [&str; 2] = ["component_list", "security_group_ids"];

const FEWEST_CORE_NODES: i64 = 3;

pub fn plan(call: &Call, prior: Option<&State>, config: Value) -> Plan {
    let mut value = config;
    // Without its write-only values, it can be compared with the state.
    schema::resource().complete(&mut value);
    for (name, default) in
        [("type", Value::from("ANALYSIS")), ("safe_mode", true.into()), ("log_collection", true.into())]
    {
        if value[name].is_null() {
            value.set(name, default);
        }
    }
    let Some(prior) = prior else {
        schema::resource().mark_computed_unknown(&mut value);
        return value.into();
    };

    let mut planner =
        Planner { prior: &prior.value, adopted: origin::is_adopted(&prior.private), plan: value.into() };
    planner.arguments();
    planner.groups(call);
    planner.outputs();
    planner.finish()
}

struct Planner<'a> {
    prior: &'a Value,
    adopted: bool,
    plan: Plan,
}

impl Planner<'_> {
    fn arguments(&mut self) {
        let (prior, value) = (self.prior, &self.plan.value);
        let written = SETTLED_BY_SERVICE.into_iter().filter(|name| !is_empty(&value[*name]));
        let changed = FIXED.into_iter().chain(written).filter(|name| !self.is_same(name, value, prior));
        let mut replace: Vec<_> = changed.map(Path::new).collect();

        // A password cannot be read back, so moving one into or out of state is no change to the cluster.
        for name in
            PASSWORDS.into_iter().flat_map(|(name, _)| [name.to_owned(), format!("{name}_wo_version")])
        {
            let (new, old) = (&value[name.as_str()], &prior[name.as_str()]);
            if !new.is_null() && !old.is_null() && new != old {
                replace.push(Path::new(name));
            }
        }
        self.plan.replace = replace;
    }

    /// Groups are paired by name, so reordering custom ones replaces nothing.
    fn groups(&mut self, call: &Call) {
        let (prior, wanted) = (self.prior, self.plan.value.clone());
        for kind in &KINDS {
            if wanted[kind.block].is_unknown()
                || wanted[kind.block].items().len() != prior[kind.block].items().len()
            {
                self.plan.replace.push(Path::new(kind.block));
            }
        }
        for group in Group::all(&wanted) {
            let Some(old) = Group::all(prior).find(|old| old.name() == group.name()) else {
                self.plan.replace.push(Path::new(group.kind.block));
                continue;
            };
            let mut fixed = vec!["flavor", "root_volume_type", "root_volume_size", "data_volume_count"];
            fixed.extend(
                group
                    .has_data_volumes()
                    .then_some(["data_volume_type", "data_volume_size"])
                    .into_iter()
                    .flatten(),
            );
            fixed.extend((wanted["type"].as_str() == Some("CUSTOM")).then_some("assigned_roles"));
            fixed.extend((!group.kind.is_resizable).then_some("node_number"));
            for name in fixed {
                if !self.is_same(name, group.value, old.value) {
                    // The CLI ignores a path whose value is unchanged, as it may be after a reordering.
                    let path = if old.path == group.path {
                        group.path.attribute(name)
                    } else {
                        group.kind.block.into()
                    };
                    self.plan.replace.push(path);
                }
            }

            if group.kind.host_type.ends_with("Core")
                && group.size().is_some_and(|size| size < FEWEST_CORE_NODES && Some(size) < old.size())
            {
                let detail =
                    format!("MRS does not scale a core group in to fewer than {FEWEST_CORE_NODES} nodes.");
                call.report(
                    Diagnostic::warning("The resize is likely to be refused", detail)
                        .at(group.path.attribute("node_number")),
                );
            }
            let is_steady = group.size() == old.size() && !self.is_starting();
            if let Some(block) = self.plan.value.at_mut(&group.path) {
                block.set("host_ips", if is_steady { old.value["host_ips"].clone() } else { Value::Unknown });
            }
        }
    }

    fn outputs(&mut self) {
        let (prior, is_starting) = (self.prior, self.is_starting());
        let value = &mut self.plan.value;
        let is_resized = Group::all(value).any(|group| group.value["host_ips"].is_unknown());
        for name in schema::resource()
            .attributes
            .iter()
            .filter(|(_, each)| each.is_computed())
            .map(|(name, _)| &**name)
        {
            let will_change = match name {
                "id" | "region" => false,
                "status" | "total_node_number" | "update_time" => is_resized,
                _ => is_starting,
            };
            if value[name].is_null() {
                value.set(name, if will_change { Value::Unknown } else { prior[name].clone() });
            }
        }
        // An update cannot taint, so a cluster that failed after an interrupted create is replaced here.
        if prior["status"].as_str() == Some("failed") {
            value.set("status", Value::Unknown);
            self.plan.replace.push(Path::new("status"));
        }
    }

    /// Spelling alone is no reason for an update.
    fn finish(mut self) -> Plan {
        let mut respelled = self.plan.value.clone();
        for name in SETS.into_iter().chain(SETTLED_BY_SERVICE) {
            let is_same = is_empty(&respelled[name]) || self.is_same(name, &respelled, self.prior);
            if is_same && !self.prior[name].is_null() {
                respelled.set(name, &self.prior[name]);
            }
        }
        if respelled == *self.prior {
            self.plan.value = respelled;
        }
        self.plan
    }

    fn is_starting(&self) -> bool {
        self.prior["status"].as_str() == Some("starting")
    }

    /// The service's account omits some arguments, and adds components and security groups of its own.
    fn is_same(&self, name: &str, new: &Value, old: &Value) -> bool {
        let (new, old) = (&new[name], &old[name]);
        let is_unreported = old.is_null() && !["eip_id", "public_ip", "node_key_pair"].contains(&name);
        let is_part = !new.items().is_empty() && new.items().iter().all(|item| old.items().contains(item));
        let is_reordered =
            SETS.contains(&name) && is_part && old.items().iter().all(|item| new.items().contains(item));
        new == old
            || is_reordered
            || (is_empty(new) && is_empty(old))
            || (self.adopted && (is_unreported || (is_part && SETS.contains(&name))))
    }
}
