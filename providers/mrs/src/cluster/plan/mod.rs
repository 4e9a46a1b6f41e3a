//! Plans a cluster, and tells the user what the plan's symbols do not.

#[cfg(test)]
mod tests;

use operation::Successor;
use tfplugin::{Call, Diagnostic, Path, Plan, Private, State, Value};

use super::groups::{Group, KINDS, Role};
use super::pending::Pending;
use super::record::DEFAULTED_BY_SERVICE;
use super::replacement::{Baseline, SETS};
use super::schema::{self, PREPAID, PROTECTED, is_protected, title};
use super::{components, drift, setup};
use crate::arguments::is_empty;
use crate::import;

const FEWEST_CORE_NODES: i64 = 3;

pub fn plan(call: &Call, prior: Option<&State>, config: Value) -> Plan {
    let mut value = with_defaults(config);
    let Some(state) = prior else {
        let mut private = Private::default();
        Successor::announce(&mut private, value.to_json());
        schema::resource().mark_computed_unknown(&mut value);
        return Plan {
            value: value.with("in_doubt", Value::Null),
            replace: Vec::new(),
            private: Some(private),
        };
    };
    let is_adopted = import::is_adopted(&state.private);
    let baseline = Baseline { prior: &state.value, live: drift::live(&state.private), is_adopted };
    let mut replace = baseline.replacements(&value);
    let mut planner = Planner { call, baseline, pending: Pending::of(state), value };

    // An update cannot taint, so a cluster that failed after an interrupted create is replaced here.
    let has_failed = planner.is_starting() && state.value["status"].as_str() == Some("failed");
    replace.extend(has_failed.then(|| Path::new("status")));
    if replace.is_empty() {
        planner.explain_update();
    } else {
        planner.explain_replacement(&replace, has_failed);
    }
    planner.plan_hosts();
    planner.plan_outputs();
    Plan { value: planner.without_respellings(), replace, private: None }
}

fn with_defaults(mut config: Value) -> Value {
    // Without its write-only values, it can be compared with the state.
    schema::resource().complete(&mut config);
    for (name, default) in
        [("type", Value::from("ANALYSIS")), ("safe_mode", true.into()), ("log_collection", true.into())]
    {
        if config[name].is_null() {
            config.set(name, default);
        }
    }
    setup::set_defaults(&mut config);
    config
}

struct Planner<'a> {
    call: &'a Call,
    baseline: Baseline<'a>,
    pending: Option<Pending>,
    value: Value,
}

impl Planner<'_> {
    fn explain_replacement(&self, causes: &[Path], has_failed: bool) {
        let prior = self.baseline.prior;
        let cause = |path: &Path| match self.value.at(path).has_unknown() {
            _ if *path == Path::new("status") => "  the cluster failed to start".to_owned(),
            true => format!("  {path}, which is not known until apply"),
            false => format!("  {path}"),
        };
        let causes = causes.iter().map(cause).collect::<Vec<_>>().join("\n");
        let reason = format!("This needs a new cluster:\n\n{causes}");
        let obstacle = match prior["charging_mode"].as_str() {
            _ if has_failed => None,
            _ if self.is_protected() => Some(PROTECTED),
            Some("prePaid") => Some(PREPAID),
            _ => None,
        };
        self.call.report(match obstacle {
            Some(obstacle) => Diagnostic::error(
                format!("Cannot replace {}", title(prior)),
                format!("{reason}\n\n{obstacle}"),
            ),
            None => Diagnostic::warning(
                format!("{} will be destroyed and created again", title(prior)),
                format!(
                    "{reason}\n\nEverything on its disks, HDFS included, will be lost. \
                     `deletion_protection = true` makes such a plan an error."
                ),
            ),
        });
    }

    fn explain_update(&self) {
        let Baseline { prior, live, is_adopted } = &self.baseline;
        drift::warn(self.call, &self.value, prior, live);
        Group::all(&self.value).for_each(|group| self.explain_group(&group));
        Group::all(prior).for_each(|old| self.explain_emptying(&old));
        self.explain_components();
        self.baseline.warn_of_recorded_only(self.call, &self.value);

        let name = "enterprise_project_id";
        // 0 is the default project, which not every cloud reports.
        let project = self.value[name].as_text().filter(|id| *id != "0" || !prior[name].is_null());
        if project.is_some() && self.baseline.is_edited(name, &self.value) {
            let detail = "The provider does not call the enterprise project service. Move the cluster in the \
                          console first. This edit then changes only state.";
            self.call
                .report(Diagnostic::error("Cannot move the cluster to another project", detail).at(name));
        }
        if prior["status"].as_str() == Some("failed") {
            let detail = "A change of status never replaces a cluster. To replace it, apply with `-replace`.";
            self.call.report(Diagnostic::warning(format!("{} has failed", title(prior)), detail));
        }
        let unverified: Vec<_> = (setup::BLOCKS.into_iter().chain(["mrs_ecs_default_agency"]))
            .filter(|name| *is_adopted && is_empty(&prior[*name]) && !is_empty(&self.value[*name]))
            .collect();
        if !unverified.is_empty() {
            let detail = format!(
                "MRS did not report `{}` for this adopted cluster. The configuration is taken to say how the \
                 cluster was made, and nothing is sent.",
                unverified.join("`, `")
            );
            self.call.report(Diagnostic::warning("Some arguments are only recorded in state", detail));
        }
    }

    fn explain_group(&self, group: &Group) {
        let Some(old) = Group::named(self.baseline.prior, group.name()) else { return };
        let is_too_few = |size| size < FEWEST_CORE_NODES && Some(size) < old.size();
        if group.kind.role == Role::Core && group.size().is_some_and(is_too_few) {
            let detail =
                format!("MRS does not scale a core group in to fewer than {FEWEST_CORE_NODES} nodes.");
            let path = group.path.attribute("node_number");
            self.call.report(Diagnostic::warning("The resize is likely to be refused", detail).at(path));
        }
        let live = Group::named(&self.baseline.live, group.name());
        if old.size().max(live.as_ref().and_then(Group::size)) > Some(0)
            && [Some(old), live].iter().flatten().all(|had| group.needs_new_nodes(had.value))
        {
            let detail = "MRS takes a new flavor or new data disks only for an empty group. All of this group's \
                          nodes are removed, with any work on them, before the new ones are added.";
            self.call.report(
                Diagnostic::warning("The task nodes will be replaced", detail).at(group.path.clone()),
            );
        }
    }

    /// Speaks of a group that has nodes, and that the configuration drops or sets to none.
    fn explain_emptying(&self, old: &Group) {
        let Baseline { prior, live, is_adopted } = &self.baseline;
        let (name, new) = (old.name(), Group::named(&self.value, old.name()));
        let size =
            if live.is_null() { old.size() } else { Group::named(live, name).and_then(|live| live.size()) };
        let is_emptied = match &new {
            Some(new) => new.size() == Some(0) && old.size() > Some(0),
            None => !self.value[old.kind.block].is_unknown(),
        };
        if !is_emptied || size <= Some(0) {
            return;
        }
        if *is_adopted && new.is_none() {
            let detail = "The adopted cluster has this group, and the configuration has no block for it. Its nodes \
                          stay, and only state changes. To manage the group, add its block.";
            self.call.report(Diagnostic::warning(format!("Node group {name} is left as it is"), detail));
        } else if old.may_hold_data() && self.is_protected() {
            let summary = format!("Cannot empty node group {name} of {}", title(prior));
            self.call.report(Diagnostic::error(summary, PROTECTED).at(old.kind.block));
        } else if old.may_hold_data() {
            let detail = "Everything on their disks will be lost. `deletion_protection = true` makes such a plan an error.";
            self.call
                .report(Diagnostic::warning(format!("All nodes of group {name} will be removed"), detail));
        }
    }

    /// The call that adds a component needs its roles, which are those that the same edit adds to the node blocks.
    fn explain_components(&self) {
        let (prior, added) = (self.baseline.prior, self.baseline.added_components(&self.value));
        let gaining: Vec<_> = Group::all(&self.value)
            .filter(|group| !components::added_roles(group, prior).is_empty())
            .collect();
        let has_no_record = |group: &Group| {
            Group::named(prior, group.name()).is_some_and(|old| old.value["assigned_roles"].is_null())
        };
        let problem = match added.len() {
            0 => return,
            1.. if self.baseline.is_adopted && gaining.iter().any(has_no_record) => {
                "MRS did not report this adopted cluster's roles. Apply without the new component first."
            }
            2.. if !gaining.is_empty() => {
                "Add one component in each apply, together with its `assigned_roles`."
            }
            _ if gaining.is_empty() || self.value["type"].as_str() != Some("CUSTOM") => {
                let detail = "By its documents, MRS adds components only to a CUSTOM cluster of version 3.1.2 or later, \
                              and needs their roles added to `assigned_roles`. If it refuses, the cluster stays as it is.";
                let summary = format!("MRS may refuse to add {}", added.join(", "));
                return self.call.report(Diagnostic::warning(summary, detail).at("component_list"));
            }
            _ => return,
        };
        let summary = format!("Cannot tell which roles belong to {}", added.join(", "));
        self.call.report(Diagnostic::error(summary, problem).at("component_list"));
    }

    /// An import has no protection in state, so the configuration's counts too.
    fn is_protected(&self) -> bool {
        is_protected(self.baseline.prior) || is_protected(&self.value)
    }

    /// A group keeps its addresses unless its nodes may change.
    fn plan_hosts(&mut self) {
        let wanted = self.value.clone();
        for group in Group::all(&wanted) {
            let steady = Group::named(self.baseline.prior, group.name()).filter(|old| {
                self.pending.is_none() && group.size() == old.size() && !group.needs_new_nodes(old.value)
            });
            if let Some(block) = self.value.at_mut(&group.path).filter(|block| !block.is_unknown()) {
                block.set("host_ips", steady.map_or(Value::Unknown, |old| old.value["host_ips"].clone()));
            }
        }
    }

    fn plan_outputs(&mut self) {
        let (prior, is_starting) = (self.baseline.prior, self.is_starting());
        let gains_components = !self.baseline.added_components(&self.value).is_empty();
        let value = &mut self.value;
        let is_resized = KINDS.iter().any(|kind| value[kind.block].has_unknown())
            || Group::all(prior).any(|old| Group::named(value, old.name()).is_none());
        for (name, _) in schema::resource().attributes.iter().filter(|(_, each)| each.is_computed()) {
            let will_change = match name.as_str() {
                "id" => prior["id"].is_null(),
                "region" => false,
                "status" | "total_node_number" | "update_time" => is_resized || gains_components,
                "components" => is_starting || gains_components,
                _ => is_starting,
            };
            if value[name.as_str()].is_null() {
                value.set(name, if will_change { Value::Unknown } else { prior[name.as_str()].clone() });
            }
        }
        value.set("in_doubt", Value::Null);
    }

    /// The prior state, if the plan differs from it only in spelling: that is no reason for an update.
    fn without_respellings(self) -> Value {
        let (prior, mut respelled) = (self.baseline.prior, self.value.clone());
        let respell = |block: &mut Value, name: &str, old: &Value| {
            let is_same = is_empty(&block[name]) || self.baseline.is_same(name, &block[name], &old[name]);
            if is_same && !block[name].is_null() && !old[name].is_null() {
                block.set(name, &old[name]);
            }
        };
        SETS.into_iter().chain(DEFAULTED_BY_SERVICE).for_each(|name| respell(&mut respelled, name, prior));
        setup::keep_masks(&mut respelled, prior);
        for old in Group::all(prior) {
            respelled
                .at_mut(&old.path)
                .into_iter()
                .for_each(|block| respell(block, "assigned_roles", old.value));
        }
        if respelled == *prior { respelled } else { self.value }
    }

    fn is_starting(&self) -> bool {
        self.pending.as_ref().is_some_and(Pending::is_creation)
    }
}
