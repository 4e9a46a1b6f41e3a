//! `terraform-provider-cloudrun`: defines, schedules and runs Cloud Run jobs.

mod check;
mod client;
mod execution;
mod google;
mod job;
mod json;
mod name;
mod overrides;
mod provider;
mod run;
mod schedule;
mod secrets;

fn main() -> std::process::ExitCode {
    tfplugin::main(provider::CloudRun)
}
