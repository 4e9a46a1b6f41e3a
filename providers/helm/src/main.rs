//! The `helm` provider's binary.

fn main() -> std::process::ExitCode {
    tfplugin::main(terraform_provider_helm::Helm)
}

/// Templates make many small, short-lived values.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
