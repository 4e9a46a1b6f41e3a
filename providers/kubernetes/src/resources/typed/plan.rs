//! Planning a typed resource: the engine's plan, plus what Kubernetes objects have in common.

use k8s_terraform::outcome::UNFINISHED;
use k8s_terraform::warnings;
use shape::{Mapping, Planned, Record};
use tfplugin::{Block, Call, Diagnostic, Path, Plan, State, Value};

use super::bodies::{PlannedUpdate, json_steps};
use super::drift_record::DriftRecord;
use super::identity::{metadata, metadata_path};
use super::model::Typed;
use crate::resources::shared::{default_labels, handover};

/// What a plan is made from, besides the engine's result.
pub(super) struct Inputs<'a> {
    pub mapping: Mapping<'a>,
    pub prior: Option<&'a State>,
    pub config: &'a Value,
    /// The provider's.
    pub default_labels: &'a Value,
}

impl Typed {
    pub fn complete_plan(&self, call: &Call, inputs: &Inputs<'_>, planned: Planned) -> Plan {
        let Inputs { prior, config, .. } = *inputs;
        let mut private = prior.map(|prior| prior.private.clone()).unwrap_or_default();
        planned.record.store(&mut private);
        let replace =
            prior.map(|prior| self.replacements(&inputs.mapping, prior, &planned)).unwrap_or_default();
        let mut plan = Plan { value: planned.value, replace, private: None };
        self.plan_outputs(inputs, &mut plan.value);

        if let Some(State { value: prior, .. }) = prior {
            if has_same_timeouts(config, prior) {
                plan.value.set("timeouts", &prior["timeouts"]);
            }
            let changes_object = planned.changes_object
                || self.behaviour.rewrites(prior, &plan.value)
                || plan.value[default_labels::ATTRIBUTE] != prior[default_labels::ATTRIBUTE];
            for name in ["generation", "resource_version"].iter().filter(|_| changes_object) {
                let path = metadata_path(&plan.value).attribute(*name);
                plan.value.at_mut(&path).into_iter().for_each(|value| *value = Value::Unknown);
            }
            PlannedUpdate { prior_record: planned.prior_record, changes_object }.store(&mut private);
        } else {
            handover::mark_successor(&mut private, config);
        }
        plan.private = Some(private);
        self.behaviour.plan(call, prior, config, &mut plan);

        let loss = warnings::data_loss(self.row.group_kind());
        if let (Some(prior), Some(cause), false) = (prior, plan.replace.first(), loss.is_empty()) {
            let detail = format!(
                "Kubernetes cannot change `{cause}` in place, so the object is deleted and made again.{loss}"
            );
            call.report(
                Diagnostic::warning(format!("{} will be replaced", self.object(&prior.value)), detail)
                    .at(cause.clone()),
            );
        }
        plan
    }

    /// The attributes that the table has no row for.
    fn plan_outputs(
        &self,
        Inputs { prior, config, default_labels: defaults, .. }: &Inputs<'_>,
        value: &mut Value,
    ) {
        let own = self.behaviour.extend(Block::default());
        let outputs = own
            .attributes
            .iter()
            .filter(|(name, attribute)| attribute.is_computed() && config[name.as_str()].is_null());
        for name in outputs.map(|(name, _)| name.as_str()).chain(["id"]) {
            value.set(name, prior.map_or(Value::Unknown, |prior| prior.value[name].clone()));
        }
        if self.behaviour.is_stored() {
            let is_unknown = config["metadata"].is_unknown() || metadata(config).is_unknown();
            let own_labels = if is_unknown { &Value::Unknown } else { &metadata(config)["labels"] };
            value.set(default_labels::ATTRIBUTE, default_labels::planned(defaults, own_labels));
            value.set(UNFINISHED, Value::Null);
        }
    }

    /// The attributes whose change the server would refuse.
    fn replacements(
        &self,
        mapping: &Mapping<'_>,
        State { value: prior, private }: &State,
        planned: &Planned,
    ) -> Vec<Path> {
        if !planned.changes_object {
            return Vec::new();
        }
        let drift = DriftRecord::load(private);
        // A record with no marks counts what the server chose too.
        let mut live = mapping.encode_with_defaults(prior, &Record::default());
        [&drift.adjusted, &drift.withheld].into_iter().for_each(|values| values.apply_to(&mut live));
        let observed = drift.observed.unwrap_or_default();
        let before = mapping.encode_with_defaults(prior, &planned.prior_record);
        let after = mapping.encode_with_defaults(&planned.value, &planned.record);

        let mut paths = planned.replace.clone();
        for replacement in observed.replacements(self.row.group_kind(), &live, [&before, &after]) {
            let found =
                [&planned.value, prior].map(|value| mapping.locate(value, &json_steps(&replacement.path)));
            let changed = found.iter().filter_map(|path| nearest_change(path, prior, &planned.value));
            paths.extend(changed.max_by_key(|path| path.steps().len()));
        }
        paths.sort();
        paths.dedup();
        paths
    }
}

/// hashicorp/kubernetes stores an empty block where the configuration has none.
fn has_same_timeouts(config: &Value, prior: &Value) -> bool {
    !config["timeouts"].has_unknown()
        && config["timeouts"].string_entries().eq(prior["timeouts"].string_entries())
}

/// The CLI ignores a replacement whose attribute has not changed, so this climbs to one that has.
fn nearest_change(path: &Path, before: &Value, after: &Value) -> Option<Path> {
    let prefixes =
        (1..=path.steps().len()).rev().map(|length| path.steps()[..length].iter().cloned().collect::<Path>());
    prefixes.into_iter().find(|prefix| before.at(prefix) != after.at(prefix))
}
