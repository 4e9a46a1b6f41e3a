//! Resources that own some fields of an object that something else made, and never the object itself.
//!
//! A refresh writes the live value of each configured field into state, so a plan compares the state with the
//! configuration and no more.

mod address;
mod env;
mod inherited;
mod maps;
mod owned;
mod patch;
mod taint;

use k8s_terraform::connection::Connection;
use tfplugin::Catalog;

use self::inherited::Inherited;
use self::maps::Entries;

/// `kubernetes_patch`, and hashicorp/kubernetes' resources for particular fields.
pub fn catalog() -> Catalog<Connection> {
    Catalog::default()
        .resource("kubernetes_patch", patch::Patch)
        .resource("kubernetes_labels", Inherited(Entries::Labels))
        .resource("kubernetes_annotations", Inherited(Entries::Annotations))
        .resource("kubernetes_config_map_v1_data", Inherited(Entries::ConfigMapData))
        .resource("kubernetes_secret_v1_data", Inherited(Entries::SecretData))
        .resource("kubernetes_env", Inherited(env::Env))
        .resource("kubernetes_node_taint", taint::NodeTaint)
}
