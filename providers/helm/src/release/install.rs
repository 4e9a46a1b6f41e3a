//! What the plan and the apply of a new resource both need.

use k8s::applier::{Progress, Record};
use k8s_terraform::outcome::with_import_block;
use tfplugin::{Diagnostic, Value};

use super::record::{Loaded, Status};
use super::schema;
use crate::schema::is_set;

/// Fails if a new resource may not write the release that has its name. One that never succeeded is anyone's to finish.
pub fn check_name_is_free(
    arguments: &Value,
    record: Option<&Record>,
    loaded: &Loaded,
) -> Result<(), Diagnostic> {
    let has_failed = loaded.newest().is_some_and(|(newest, _)| newest.status() == Status::Failed);
    if record.is_none_or(|record| !record.progress.is_created)
        || is_set(arguments, "upgrade_install")
        || (has_failed && is_set(arguments, "replace"))
    {
        return Ok(());
    }
    let (namespace, name) = schema::identity(arguments);
    let detail = format!(
        "The namespace {namespace:?} has a release {name:?}, which this resource did not make. \
         Choose another name, or set `upgrade_install = true`, or import it."
    );
    Err(with_import_block(
        Diagnostic::error("A release of this name already exists", detail),
        "helm_release",
        &schema::qualified_name(arguments),
    ))
}

/// The record of a release that has no revision.
pub fn new_record(arguments: &Value) -> Record {
    Record {
        progress: Progress { id: schema::qualified_name(arguments), ..Progress::default() },
        ..Record::default()
    }
}
