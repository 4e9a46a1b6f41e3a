//! The `explain` command.

use tfplugin::Catalog;

use crate::connection::Connection;

pub fn catalog() -> Catalog<Connection> {
    Catalog::default()
}
