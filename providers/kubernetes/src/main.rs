//! The program that Terraform and OpenTofu start.

use std::process::ExitCode;

fn main() -> ExitCode {
    tfplugin::main(terraform_provider_kubernetes::Kubernetes)
}

/// Values are trees of small allocations, on which the system's allocator spends a sixth of our time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
