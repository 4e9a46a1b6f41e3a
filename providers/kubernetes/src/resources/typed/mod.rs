//! Typed resources and data sources: one implementation, driven by the generated tables.
//!
//! The `shape` engine plans and converts. This module adds what Kubernetes objects have in common,
//! and a [`behaviour::Behaviour`] adds what a few kinds do besides, such as waiting.

mod automount;
mod behaviour;
mod bodies;
mod check;
mod conventions;
mod data_source;
mod drift_record;
mod explain;
mod formats;
mod generated_config;
mod hover;
mod identity;
mod list;
mod model;
mod plan;
mod refresh;
mod refusal;
mod resource;
mod stored;
mod tables;
#[cfg(test)]
mod tests;
mod user_types;
mod write;

use std::path::Path;

use k8s_terraform::connection::Connection;
use tfplugin::{Catalog, Diagnostic};

pub(crate) use self::explain::Explain;
pub(crate) use self::list::{importables, importables_of};
pub(crate) use self::stored::moved_object;
pub(crate) use self::user_types::{Types, load_error};
use self::{data_source::TypedSource, model::Typed, tables::Rows, user_types::rows};

/// Every generated type, and those that the user has added.
pub(crate) fn catalog() -> Catalog<Connection> {
    catalog_of(rows()).failing(load_error())
}

/// The resources and data sources in a file that `types add` has written.
pub fn catalog_of_types(file: &Path) -> Result<Catalog<Connection>, Diagnostic> {
    Ok(catalog_of(Box::leak(Box::new(user_types::load(file)?))))
}

fn catalog_of(rows: &'static Rows) -> Catalog<Connection> {
    let resources = rows
        .resources
        .iter()
        .fold(Catalog::default(), |all, (name, row)| all.resource(*name, Typed::new(name, row)));
    rows.data_sources
        .iter()
        .fold(resources, |all, (name, row)| all.data_source(*name, TypedSource::new(name, row)))
}
