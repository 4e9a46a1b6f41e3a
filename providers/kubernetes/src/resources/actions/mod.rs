//! Actions, for Terraform 1.14 on.

mod restart;
mod run_cron_job;

use std::time::Duration;

use k8s::core::readiness::WaitEnd;
use k8s::manager::{Manager, WaitFailure};
use k8s_terraform::connection::Connection;
use k8s_terraform::wait_report;
use operation::{Deadline, format_duration, parse_duration};
use tfplugin::{Attribute, Block, Call, Catalog, Diagnostic, Nested, OnProgress, Type, Value};

const USUAL_TIMEOUT: Duration = Duration::from_secs(20 * 60);

pub fn catalog() -> Catalog<Connection> {
    Catalog::default()
        .action("kubernetes_restart", restart::Restart)
        .action("kubernetes_run_cron_job", run_cron_job::RunCronJob)
}

/// The arguments that every action has.
fn block(description: &'static str) -> Block {
    let limit = format!("A duration such as `90s`. The default is `{}`.", format_duration(USUAL_TIMEOUT));
    let timeouts =
        Block::new("How long to wait.").attribute("invoke", Attribute::optional(Type::String, limit));
    Block::new(description)
        .attribute("namespace", Attribute::optional(Type::String, "Its namespace, if not `default`."))
        .block("timeouts", Nested::single(timeouts))
}

fn namespace(config: &Value) -> &str {
    config["namespace"].as_text().unwrap_or("default")
}

fn timeout(config: &Value) -> Result<Option<Duration>, Diagnostic> {
    let written = config["timeouts"]["invoke"].as_text().map(parse_duration).transpose();
    written.map_err(|error| Diagnostic::error("Invalid timeout", format!("{error}.")).at("timeouts"))
}

fn manager<'a>(
    call: &'a Call,
    connection: &'a Connection,
    config: &Value,
    progress: &'a OnProgress<'a>,
) -> Result<Manager<'a>, Diagnostic> {
    let timeout = timeout(config)?;
    let manager = connection.manager(call, Deadline::new(call, timeout.unwrap_or(USUAL_TIMEOUT)))?;
    Ok(Manager { on_progress: Some(progress), has_timeout: timeout.is_some(), ..manager })
}

/// An action has no state, so no later apply resumes its wait.
fn failed_wait(failure: WaitFailure, work: &str) -> Diagnostic {
    let report = match failure.end {
        WaitEnd::Failed | WaitEnd::Vanished | WaitEnd::Overwritten => failure.report,
        _ => wait_report(failure)
            .advice(format!("The {work} goes on. Invoking the action again starts another.")),
    };
    report.into()
}
