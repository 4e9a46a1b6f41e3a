//! Typed resources and data sources.

mod defaults;
mod edits;
mod kinds;
mod mistakes;
mod objects;
mod schema;
mod secrets;
mod switching;
mod user_types;

use testbed::{Cli, Namespace, Provider, Workspace};

use crate::support::scenario_with;

const MINIMAL: &str = include_str!("configurations/minimal.tf");
const RICH: &str = include_str!("configurations/rich.tf");
const NEW: &str = include_str!("configurations/new.tf");

/// A workspace for the configurations above. Setting `var.labels` edits every object in them.
fn catalogue(cli: Cli, provider: &Provider, configurations: &[&str]) -> (Workspace, Namespace) {
    let (workspace, namespace) = scenario_with(cli, provider, &configurations.concat());
    // The catalogue has deprecated types and fields, and a CRD.
    workspace
        .expect_warning("Deprecated")
        .expect_warning("Warning from Kubernetes")
        .expect_warning("deletes its objects");
    workspace.write("labels.tf", r#"variable "labels" { default = { spare = "yes" } }"#);
    let mut subject = rcgen::CertificateParams::default();
    subject.distinguished_name.push(rcgen::DnType::CommonName, "reader");
    let request = subject.serialize_request(&rcgen::KeyPair::generate().unwrap()).unwrap();
    workspace.write("request.pem", request.pem().unwrap());
    (workspace, namespace)
}

/// Replaces the label that every object of a catalogue has.
fn relabel(workspace: &Workspace) {
    workspace.edit("labels.tf", r#"spare = "yes""#, r#"edited = "yes""#);
}
