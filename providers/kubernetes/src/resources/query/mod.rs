//! Bulk import: a list resource for each type, and the `query` subcommand that does the same without Terraform.

mod command;
mod hcl;
mod list;
mod manifest;
mod search;
mod survey;

use k8s_terraform::connection::Connection;
use tfplugin::Catalog;

use self::list::List;
use super::shared::listing::Importable;
use super::typed;

pub fn catalog() -> Catalog<Connection> {
    let all = typed::importables().chain([Box::new(manifest::Manifest) as Box<dyn Importable>]);
    all.fold(Catalog::default().subcommand("query", command::Query), |catalog, importable| {
        catalog.list(importable.type_name(), List(importable))
    })
}
