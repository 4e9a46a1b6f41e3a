//! The types that a user has added: their file, their rows, and the `types` command.

mod cluster;
mod command;
mod crds;
mod file;

use std::path::Path;
use std::sync::LazyLock;

use k8s::core::quirks;
use k8s_tables::custom::{CustomType, Tables};
use serde_json::json;
use shape::{Cardinality, Field, Shape, Type};
use tfplugin::Diagnostic;

pub(crate) use self::command::Types;
use super::tables::{Row, Rows, built_in_rows, shapes};

/// An added type hides a built-in one of its name, so that a release which gains the kind changes no configuration.
static ROWS: LazyLock<Result<Rows, Diagnostic>> = LazyLock::new(|| {
    let (mut rows, added) = (built_in_rows().clone(), load_default()?);
    rows.resources.extend(added.resources);
    rows.data_sources.extend(added.data_sources);
    Ok(rows)
});

/// The built-in types and the added ones, unless there is a [`load_error`].
pub(super) fn rows() -> &'static Rows {
    ROWS.as_ref().unwrap_or_else(|_| built_in_rows())
}

/// Why the added types cannot be used.
pub(crate) fn load_error() -> Option<Diagnostic> {
    ROWS.as_ref().err().cloned()
}

/// The rows of the types in the file that KUBE_TYPES names, or else in the working folder's, if it has one.
fn load_default() -> Result<Rows, Diagnostic> {
    let (path, is_named) = file::location();
    if is_named || path.exists() { load(&path) } else { Ok(Rows::default()) }
}

/// The rows of the types in a file. They last as long as the process, like the built-in ones.
pub(super) fn load(path: &Path) -> Result<Rows, Diagnostic> {
    let mut rows = Rows::default();
    for (name, mut ty) in file::read(path)?.types {
        if ty.built_in {
            ty.shapes.values_mut().flatten().for_each(omit_dropped_zero);
        }
        let tables = ty.take_tables(metadata(ty.namespaced)).map_err(|error| file::damaged(path, error))?;
        let (name, ty, tables): &'static (String, CustomType, Tables) =
            Box::leak(Box::new((name, ty, tables)));
        let row = |shape: &'static str| Row {
            api_version: &ty.api_version,
            kind: &ty.kind,
            plural: &ty.plural,
            namespaced: ty.namespaced,
            shape,
            description: &ty.description,
            own_shapes: Some(&tables.shapes),
            ..Row::default()
        };
        rows.resources.insert(name, row(&ty.kind));
        rows.data_sources.insert(name, row(&tables.data_source));
    }
    Ok(rows)
}

/// No OpenAPI document says which of Kubernetes' own fields lose a `false` or a 0.
fn omit_dropped_zero(field: &mut Field) {
    let zero = match (field.cardinality, field.value_type.scalar_type()) {
        (Cardinality::One, Type::Bool) => json!(false),
        (Cardinality::One, Type::Number) => json!(0),
        _ => return,
    };
    field.omit_zero = field.json.as_ref().is_some_and(|name| quirks::is_dropped(name, &zero));
}

/// The `metadata` block of a built-in type that has no exceptions of its own.
fn metadata(is_namespaced: bool) -> &'static Shape {
    let model =
        if is_namespaced { "kubernetes_backend_config_v1" } else { "kubernetes_cluster_trust_bundle_v1" };
    let root = built_in_rows().resources.get(model).map(|row| shapes().shape(row.shape));
    shapes().shape(root.and_then(|root| root.field("metadata")?.shape()).unwrap_or_default())
}
