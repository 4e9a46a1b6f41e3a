//! The program that Terraform and OpenTofu start.

use std::process::ExitCode;

fn main() -> ExitCode {
    tfplugin::main(terraform_provider_kubernetes::Kubernetes)
}
