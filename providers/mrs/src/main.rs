//! The `mrs` provider's binary.

fn main() -> std::process::ExitCode {
    tfplugin::main(terraform_provider_mrs::Mrs)
}
