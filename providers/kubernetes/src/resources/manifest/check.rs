//! What a plan says about a changed manifest, besides its diff.

use k8s::core::body::writable;
use k8s::core::immutable::Replacement;
use k8s::core::schema::KindSchema;
use k8s::core::{ObjectId, ObjectRef, drift};
use k8s::manager::{Create, Finding, Manager, Refusal, Types};
use k8s_terraform::connection::Connection;
use k8s_terraform::warnings;
use tfplugin::{Call, Diagnostic, Path, Severity, Value};

use super::edit::Edit;
use super::{arguments, record};
use crate::resources::shared::manifests::{at_manifest, id_of};
use crate::resources::shared::{default_labels, imported_secret};

/// Reports a new object's mistakes. `predecessor` is the object that is deleted first.
pub(super) async fn create(
    call: &Call,
    connection: &Connection,
    config: &Value,
    predecessor: Option<&ObjectId>,
) {
    let (id, body) =
        (id_of(&config["manifest"]), default_labels::added_to(config["manifest"].to_json(), config));
    connection.run.admission_changes.note(&body);
    let severity = if predecessor.is_some() { Severity::Error } else { Severity::Warning };
    let Some((manager, object)) = served(call, connection, &id, severity).await else { return };
    if body["data"].is_null() && body["stringData"].is_null() {
        imported_secret::refuse_empty_successor(connection, &manager, predecessor.unwrap_or(&id)).await;
    }
    let create =
        Create { object: &object, body: &body, types: Types::Loose, manager: arguments::manager(config) };
    report(call, &id, manager.dry_run_create(create, predecessor).await);
}

pub(super) async fn update(
    call: &Call,
    connection: &Connection,
    prior: &Value,
    config: &Value,
    edit: &Edit,
    replacements: &[Replacement],
) {
    if !replacements.is_empty() {
        warn_of_replacement(call, &edit.id, replacements);
        return create(call, connection, config, Some(&edit.id)).await;
    }
    if record::is_imported(prior) {
        warn_of_unconfigured(call, connection, edit).await;
    }
    if edit.needs_write() && !config["field_manager"].has_unknown() {
        connection.run.admission_changes.note(&edit.after);
        let (id, predecessors) = (edit.target(config), edit.predecessors());
        let Some((manager, object)) = served(call, connection, &id, Severity::Warning).await else { return };
        report(
            call,
            &id,
            manager.dry_run_update(edit.update(&object, arguments::writer(config, &predecessors))).await,
        );
    }
}

/// Where the object goes, if a dry run can be had and the cluster serves its kind. If it does not, that is reported
/// with at least this `severity`.
async fn served<'a>(
    call: &'a Call,
    connection: &'a Connection,
    id: &ObjectId,
    severity: Severity,
) -> Option<(Manager<'a>, ObjectRef)> {
    let manager =
        connection.dry_runner(call).filter(|_| !id.api_version.is_empty() && !id.kind.is_empty())?;
    let object = manager.locate_for_dry_run(id).await.ok()?;
    if object.is_none()
        && let Some(found) = warnings::not_served(&manager, id).await
    {
        let severity = if severity == Severity::Error { severity } else { found.severity };
        call.report(at_manifest(id, Diagnostic { severity, ..found }));
    }
    Some((manager, object?))
}

fn report(call: &Call, id: &ObjectId, refusal: Option<Refusal>) {
    let Some(refusal) = refusal else { return };
    let summary = format!("Invalid manifest for {id}");
    let error = match &refusal.finding {
        Finding::SchemaErrors(schema_errors) => {
            let lines = warnings::lines(schema_errors);
            Diagnostic::error(
                summary,
                format!(
                    "It does not fit the cluster's schema for {} in {}:\n\n{lines}",
                    id.kind, id.api_version
                ),
            )
        }
        Finding::Refused(error) => match error.status() {
            Some(status) => Diagnostic::error(summary, &status.message),
            None => warnings::with_conflict_advice(error, summary, arguments::FORCE),
        },
    };
    call.report(at_manifest(id, warnings::of_dry_run(&refusal, id, error)));
}

/// The CLI does not mark a field within a `dynamic` attribute as the cause of a replacement.
fn warn_of_replacement(call: &Call, id: &ObjectId, replacements: &[Replacement]) {
    let (causes, loss) = (replacements, warnings::data_loss(id.group_kind()));
    let summary = if loss.is_empty() {
        format!("{id} will be replaced")
    } else {
        format!("Replacing {id} can lose data")
    };
    let detail =
        format!("It is deleted and made again, because:\n\n{}{loss}", warnings::lines(causes).trim_end());
    call.report(Diagnostic::warning(summary, detail));
}

async fn warn_of_unconfigured(call: &Call, connection: &Connection, edit: &Edit) {
    let Some((manager, object)) = served(call, connection, &edit.id, Severity::Warning).await else { return };
    let schema =
        manager.schema(&object.kind).await.unwrap_or_else(|_| KindSchema::unpublished(edit.id.group_kind()));
    // What `before` has and `after` lacks was added since the import, and the plan removes it.
    let [lacking, staying] = [&edit.after, &edit.before]
        .map(|fields| drift::unconfigured(&writable(fields), &edit.live, schema.root(), &Path::default()));
    let paths: Vec<_> = lacking.iter().filter(|path| staying.contains(path)).collect();
    if !paths.is_empty() {
        call.report(Diagnostic::warning(
            format!("The imported {} has fields that its manifest lacks", edit.id),
            format!(
                "These are left as they are:\n\n{}\nTo manage them, add them to the manifest.",
                warnings::lines(paths)
            ),
        ));
    }
}
