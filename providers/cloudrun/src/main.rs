//! `terraform-provider-cloudrun`: defines, schedules and runs Cloud Run jobs.

mod check;
mod execution;
mod google;
mod job;
mod name;
mod overrides;
mod provider;
mod schedule;

fn main() -> std::process::ExitCode {
    tfplugin::main(provider::CloudRun)
}
