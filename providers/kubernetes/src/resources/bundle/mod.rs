//! `kubernetes_bundle`: a vendor's YAML as one resource.

use tfplugin::Catalog;

use crate::connection::Connection;

pub fn catalog() -> Catalog<Connection> {
    Catalog::default()
}
