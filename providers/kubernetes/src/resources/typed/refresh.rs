//! Bringing a typed resource's state up to date with its object.
//!
//! Drift goes into state, so that the plan shows its repair: the live value of each configured field, and what
//! others have added.

use std::collections::BTreeSet;

use k8s::core::drift::{self, Addition, Adjustments, Observed, Policy, Review, Subject};
use k8s::core::field_path::{pointer_to, value_at};
use k8s::core::immutable::Replacement;
use k8s::core::schema::KindSchema;
use k8s::core::{ObjectRef, managers};
use k8s_terraform::connection::Connection;
use k8s_terraform::warnings;
use serde_json::Value as Json;
use shape::{Added, Mapping, Record};
use tfplugin::{Call, Path, State, Value};

use super::bodies::{WRITER, json_steps};
use super::conventions::KubernetesConventions;
use super::drift_record::DriftRecord;
use super::identity::metadata_path;
use super::model::Typed;
use crate::resources::shared::default_labels;

impl Typed {
    /// The state as `live` has it. `schema` is that of a custom resource, if it could be fetched.
    pub fn refresh(
        &self,
        call: &Call,
        connection: &Connection,
        (object, schema): (&ObjectRef, &KindSchema),
        state: State,
        live: &Json,
    ) -> State {
        let State { value: prior, mut private } = state;
        let (record, mut drift) = (Record::load(&private), DriftRecord::load(&private));
        let conventions = KubernetesConventions::new(self.row, Some(connection));
        let saved_rules = drift.observed.as_ref().map_or(&Json::Null, |observed| &observed.rules);
        let refresh = Refresh {
            typed: self,
            mapping: conventions.mapping(),
            schema: match schema.is_published() {
                true => schema.clone(),
                false => KindSchema::with_rules(object.kind.group_kind(), saved_rules),
            },
            prior: &prior,
            record: &record,
            live,
        };
        let mut review = refresh.review(drift.observed.as_ref(), connection.drift_policy());
        warnings::tolerated(call, object, &review.tolerated);
        let (mut value, new_record) =
            refresh.read(&mut review, &mut drift, |withheld| warnings::withheld(call, object, withheld));
        self.behaviour.tidy(&prior, &mut value);

        if record.is_importing() {
            drift.manual_keys = manual_keys(live);
            take_default_labels(&mut value, default_labels::found(connection.default_labels(), live));
        } else {
            value.set(default_labels::ATTRIBUTE, default_labels::refreshed(&prior, live));
        }
        drift.observed = Some(review.observed);
        drift.store(&mut private);
        new_record.store(&mut private);
        State { value, private }
    }
}

struct Refresh<'a> {
    typed: &'a Typed,
    mapping: Mapping<'a>,
    schema: KindSchema,
    prior: &'a Value,
    record: &'a Record,
    live: &'a Json,
}

impl Refresh<'_> {
    fn review(&self, earlier: Option<&Observed>, policy: &Policy) -> Review {
        let Self { typed, mapping, schema, prior, record, live } = self;
        // A default of ours that someone changes is an addition, like a default of the server's.
        let encoded = default_labels::added_to(mapping.encode_written(prior, record), prior);
        let subject = Subject {
            configured: if record.is_importing() { live } else { &encoded },
            is_copy: !record.is_written(),
            live,
            schema,
            writer: WRITER,
            computed: &typed.behaviour.hidden_fields(prior),
        };
        let mut review = Observed::review(earlier.filter(|_| !record.is_importing()), subject, policy);
        // What hashicorp/kubernetes would have shown as drift is drift straight after a switch too.
        let was_visible = |addition: &Addition| {
            record.is_foreign() && mapping.is_inherited(&json_steps(&addition.live_path))
        };
        let (visible, tolerated) = review.tolerated.into_iter().partition::<Vec<_>, _>(was_visible);
        review.additions.found.extend(visible);
        Review { tolerated, ..review }
    }

    /// Reads the object, less the drift that a plan must not act on.
    fn read(
        &self,
        review: &mut Review,
        drift: &mut DriftRecord,
        warn: impl Fn(&[Replacement]),
    ) -> (Value, Record) {
        let Self { mapping, schema, prior, record, live, .. } = self;
        let read = |live: &Json, review: &Review| mapping.refresh_taking(prior, record, live, &added(review));
        let (value, new_record) = read(live, review);
        drift.withheld = Adjustments::default();
        if record.is_importing() || (drift.adjusted.is_empty() && !drift::is_protected(schema)) {
            return (value, new_record);
        }

        // Only this refresh has told which of another provider's zeros the object really has.
        let configured =
            mapping.encode_with_defaults(prior, if record.is_foreign() { &new_record } else { record });
        let mut drifted = mapping.encode_with_defaults(&value, &new_record);
        if !record.is_written() && review.additions.found.is_empty() {
            keep_only_fields_of(&mut drifted, &configured);
        }
        let exemptions = drift::exemptions(&configured, &mut drifted.clone(), schema, &drift.adjusted);
        if exemptions.paths().next().is_none() {
            return (value, new_record);
        }
        if drift::is_worth_a_warning(live) {
            warn(&exemptions.withheld);
        }
        let withheld = exemptions
            .withheld
            .iter()
            .map(|found| (pointer_to(&found.path), value_at(&drifted, &found.path).clone()));
        drift.withheld = Adjustments(withheld.collect());

        let mut live = Json::clone(live);
        for path in exemptions.paths() {
            drift::reset(&mut live, &configured, path);
            review.additions.found.retain(|addition| !addition.path.steps().starts_with(path.steps()));
        }
        read(&live, review)
    }
}

fn added(review: &Review) -> Added {
    let mut added = Added::default();
    let paths = review.additions.found.iter().map(|addition| &addition.live_path);
    paths.chain(&review.additions.altered_items).for_each(|path| added.insert(&json_steps(path)));
    added
}

/// Until our first write, a value that the server has filled in since cannot be told from a configured one.
fn keep_only_fields_of(fields: &mut Json, model: &Json) {
    match fields {
        Json::Object(fields) => {
            fields.retain(|name, _| !model[name].is_null());
            fields.iter_mut().for_each(|(name, field)| keep_only_fields_of(field, &model[name]));
        }
        Json::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| keep_only_fields_of(item, &model[index]))
        }
        _ => {}
    }
}

fn manual_keys(live: &Json) -> BTreeSet<String> {
    let is_manual = |entry: &&Json| entry["manager"].as_str().is_some_and(managers::is_manual);
    let maps = managers::entries(live).iter().filter(is_manual).flat_map(|entry| {
        ["f:labels", "f:annotations"].map(|map| entry["fieldsV1"]["f:metadata"][map].as_object())
    });
    maps.flatten().flatten().filter_map(|(step, _)| Some(step.strip_prefix("f:")?.to_owned())).collect()
}

/// An imported object's labels that are the provider's defaults are not the resource's own.
fn take_default_labels(value: &mut Value, found: Value) {
    let path: Path = metadata_path(value).attribute("labels");
    if let Some(labels @ Value::Object(_)) = value.at_mut(&path) {
        let own = Value::object(labels.entries().iter().filter(|(key, _)| found[key.as_str()].is_null()));
        *labels = if own.entries().is_empty() && !found.is_null() { Value::Null } else { own };
    }
    value.set(default_labels::ATTRIBUTE, found);
}
