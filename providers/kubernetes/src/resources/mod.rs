//! The provider's types. Each only translates between Terraform's values and objects, and leaves the rest to
//! [`k8s::manager`].

mod actions;
mod bundle;
mod cluster_info;
mod cron_job_run;
mod ephemeral;
mod functions;
mod manifest;
mod partial;
mod query;
mod shared;
mod typed;

pub use self::typed::catalog_of_types;

use k8s_terraform::connection::Connection;
use tfplugin::Catalog;

pub(crate) fn catalog() -> Catalog<Connection> {
    Catalog::default()
        .and(actions::catalog())
        .and(bundle::catalog())
        .and(cluster_info::catalog())
        .and(cron_job_run::catalog())
        .and(ephemeral::catalog())
        .and(functions::catalog())
        .and(manifest::catalog())
        .and(partial::catalog())
        .and(query::catalog())
        .and(typed::catalog())
        .subcommand("types", typed::Types { catalog })
        .subcommand("explain", typed::Explain { catalog })
}
