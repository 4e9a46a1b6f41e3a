//! Planning a typed resource: the engine's plan, plus what Kubernetes objects have in common.

use runs::Operation;
use serde::{Deserialize, Serialize};
use shape::{JsonStep, Mapping, Planned, Record};
use tfplugin::{Block, Call, Diagnostic, Path, Plan, PlanRequest, Private, State, Step, Value};

use super::{conventions::Habits, identity::metadata_path, resource::Typed};
use crate::{immutable, provider::Connection};

/// What the plan of an update tells its apply, which is not given the configuration as planned.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Handover {
    pub prior_record: Record,
    pub changes_object: bool,
}

impl Handover {
    const KEY: &str = "windlass_update";

    /// Removes it from private data, where it must not outlive the apply.
    pub fn take(private: &mut Private) -> Self {
        let handover = private.get(Self::KEY);
        private.set(Self::KEY, None::<Self>);
        handover.unwrap_or_default()
    }
}

impl Typed {
    pub async fn make_plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        let PlanRequest { prior, config, .. } = request;
        let habits = Habits::new(self.row, Some(connection));
        let mapping = habits.mapping();
        let plan_from =
            |record: &Record| mapping.plan(&config, prior.as_ref().map(|prior| (&prior.value, record)));
        let record = prior.as_ref().map(|prior| Record::load(&prior.private)).unwrap_or_default();
        let mut planned = plan_from(&record);

        // With `-refresh=false` straight after a switch, we have yet to learn which of the state's
        // zeros the object really has. That changes only the record, never the planned values.
        if let (Some(prior), Some(cluster)) = (&prior, connection.known_cluster())
            && record.is_foreign()
            && planned.changes_object
            && self.behaviour.is_stored()
            && let Some(live) = cluster
                .get(call, &self.deadline(call, &prior.value, Operation::Read), &self.object(&prior.value))
                .await?
        {
            let marked = plan_from(&mapping.refresh(&prior.value, &record, &live).1);
            planned = Planned { record: marked.record, prior_record: marked.prior_record, ..planned };
        }

        if self.row.read_only && planned.changes_object {
            let detail = self.row.way_forward(self.name).unwrap_or_default();
            return Err(Diagnostic::error(
                format!("{} cannot write to today's Kubernetes", self.name),
                detail,
            ));
        }
        Ok(self.complete(call, &mapping, prior.as_ref(), &config, planned))
    }

    fn complete(
        &self,
        call: &Call,
        mapping: &Mapping<'_>,
        prior: Option<&State>,
        config: &Value,
        planned: Planned,
    ) -> Plan {
        let mut private = prior.map(|prior| prior.private.clone()).unwrap_or_default();
        planned.record.store(&mut private);
        let replace =
            prior.map(|prior| self.replacements(mapping, &prior.value, &planned)).unwrap_or_default();
        let mut plan = Plan { value: planned.value, replace, private: None };

        let own = self.behaviour.extend(Block::default());
        let outputs = own
            .attributes
            .iter()
            .filter(|(name, attribute)| attribute.is_computed() && config[name.as_str()].is_null());
        for name in outputs.map(|(name, _)| name.as_str()).chain(["id"]) {
            plan.value.set(name, prior.map_or(Value::Unknown, |prior| prior.value[name].clone()));
        }

        if let Some(prior) = prior {
            let limits = |value: &Value| {
                value["timeouts"]
                    .string_entries()
                    .map(|(name, limit)| format!("{name}{limit}"))
                    .collect::<Vec<_>>()
            };
            if limits(config) == limits(&prior.value) && !config["timeouts"].has_unknown() {
                plan.value.set("timeouts", &prior.value["timeouts"]);
            }
            let changes_object = planned.changes_object || self.behaviour.rewrites(&prior.value, &plan.value);
            for name in ["generation", "resource_version"].iter().filter(|_| changes_object) {
                let path = metadata_path(&plan.value).attribute(*name);
                plan.value.at_mut(&path).into_iter().for_each(|value| *value = Value::Unknown);
            }
            private.set(Handover::KEY, Handover { prior_record: planned.prior_record, changes_object });
        }
        plan.private = Some(private);
        self.behaviour.plan(call, prior, config, &mut plan);

        if let (Some(prior), Some(cause)) = (prior, plan.replace.first())
            && let Some(loss) = immutable::data_loss(self.row.group(), self.row.kind)
        {
            let detail = format!(
                "Kubernetes cannot change `{cause}` in place, so the object is deleted and made again. {loss}"
            );
            call.report(
                Diagnostic::warning(format!("{} will be replaced", self.object(&prior.value)), detail)
                    .at(cause.clone()),
            );
        }
        plan
    }

    /// The attributes whose change the server would refuse.
    fn replacements(&self, mapping: &Mapping<'_>, prior: &Value, planned: &Planned) -> Vec<Path> {
        if !planned.changes_object {
            return Vec::new();
        }
        let (before, after) =
            (mapping.picture(prior, &planned.prior_record), mapping.picture(&planned.value, &planned.record));
        let mut paths = planned.replace.clone();
        for replacement in immutable::replacements(self.row.group(), self.row.kind, &before, &after) {
            let steps: Vec<_> = (replacement.path.steps().iter())
                .map(|step| match step {
                    Step::Attribute(key) | Step::Key(key) => JsonStep::Key(key.clone()),
                    Step::Index(index) => JsonStep::Index(*index),
                })
                .collect();
            let found = [&planned.value, prior].map(|value| mapping.locate(value, &steps));
            let changed = found.iter().filter_map(|path| nearest_change(path, prior, &planned.value));
            paths.extend(changed.max_by_key(|path| path.steps().len()));
        }
        paths.sort();
        paths.dedup();
        paths
    }
}

/// The CLI ignores a replacement whose attribute has not changed, so this climbs to one that has.
fn nearest_change(path: &Path, before: &Value, after: &Value) -> Option<Path> {
    let prefixes =
        (1..=path.steps().len()).rev().map(|length| path.steps()[..length].iter().cloned().collect::<Path>());
    prefixes.into_iter().find(|prefix| before.at(prefix) != after.at(prefix))
}
