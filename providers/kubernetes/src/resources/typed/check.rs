//! What a plan says about a typed resource, besides its diff.

use k8s::core::json::has_unknown;
use k8s::core::schema::KindSchema;
use k8s::core::ssa::Edit;
use k8s::core::{GroupKind, ObjectId, drift};
use k8s::manager::{Create, Finding, Types, Update};
use k8s_terraform::warnings;
use serde_json::Value as Json;
use shape::{Mapping, Planned, Record};
use tfplugin::{Call, Diagnostic, Path, State, Step};

use super::bodies::{WRITER, json_steps};
use super::drift_record::DriftRecord;
use super::write::Write;

/// Blocks and arguments that hashicorp/kubernetes keeps in state, and in the object, once they have been written.
const KEPT_BY_HASHICORP: [&str; 6] = [
    "imagePullPolicy",
    "persistentVolumeClaimRetentionPolicy",
    "readinessGates",
    "resources",
    "strategy",
    "updateStrategy",
];

/// Reports a new object's kind if the cluster lacks it. The name of a type's kind is no typo.
pub(super) async fn served(Write { manager, object, .. }: &Write<'_>) {
    let id = ObjectId::from(object);
    if let Ok(None) = manager.locate_for_dry_run(&id).await
        && let Some(found) = warnings::not_served(manager, &id).await
    {
        manager.call.report(Diagnostic { severity: warnings::curable(manager), ..found });
    }
}

/// Reports what the server would refuse of a write, each at its attribute. `predecessor` is the object that is
/// deleted first.
pub(super) async fn dry_run(write: &Write<'_>, predecessor: Option<&ObjectId>) {
    let (Write { manager, object, .. }, bodies) = (write, write.bodies(&Json::Null));
    if predecessor.is_none() && has_unknown(&bodies.after) {
        return;
    }
    let refusal = if bodies.before.is_null() {
        manager
            .dry_run_create(
                Create { object, body: &bodies.after, types: Types::Exact, manager: WRITER.manager },
                predecessor,
            )
            .await
    } else {
        let observed = DriftRecord::load(&write.change.private).observed.unwrap_or_default();
        let edit = Edit { additions: &observed.added, ..Edit::new(&bodies.before, &bodies.after, WRITER) };
        manager.dry_run_update(Update { object, uid: write.uid(), edit, types: Types::Exact }).await
    };
    if let Some(refusal) = refusal
        && let Finding::Refused(error) = &refusal.finding
    {
        for diagnostic in write.refusals().all(error).await {
            manager.call.report(warnings::of_dry_run(&refusal, object, diagnostic));
        }
    }
}

/// Until our first write, state cannot say whether such a value was just taken out of the configuration.
pub(super) fn warn_of_unconfigured(
    call: &Call,
    mapping: &Mapping<'_>,
    kind: GroupKind<'_>,
    prior: &State,
    planned: &Planned,
) {
    let record = Record::load(&prior.private);
    // Admission gives a Pod resources of its own.
    if record.is_written() || record.is_foreign() || kind == GroupKind::POD {
        return;
    }
    let [ours, all] =
        [&planned.prior_record, &record].map(|record| mapping.encode(&prior.value, record, &Json::Null));
    let paths = drift::unconfigured(&ours, &all, KindSchema::unpublished(kind).root(), &Path::default());
    let is_kept =
        |step: &Step| matches!(step, Step::Attribute(name) if KEPT_BY_HASHICORP.contains(&name.as_str()));
    let kept = paths.iter().filter(|path| path.steps().iter().any(is_kept));
    let kept: Vec<_> = kept.map(|path| mapping.locate(&prior.value, &json_steps(path))).collect();
    if !kept.is_empty() {
        let detail = format!(
            "{} {:?} has these, from before this provider took it over:\n\n{}\nThey are left as they are. To remove \
             them, put them in the configuration, apply any edit, and take them out again.",
            kind.1,
            prior.value["id"].as_str().unwrap_or_default(),
            warnings::lines(&kept)
        );
        call.report(Diagnostic::warning("Values that the configuration lacks stay", detail));
    }
}
