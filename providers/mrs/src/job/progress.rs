//! Following a job to its end, or bringing it to one.

use jiff::Timestamp;
use operation::{Deadline, Ending, Outcome, Report, WaitLog};
use tfplugin::Value;

use crate::api::jobs::{Job, Jobs, Version};
use crate::api::json::Lenient;
use crate::api::{self, Error, Meaning, SETTLING_TIME};

/// Copies a job's progress into its value.
pub fn record(value: &mut Value, job: &Job) {
    // v1.1 counts seconds in some replies and milliseconds in others.
    const EARLIEST_IN_MILLISECONDS: i64 = 100_000_000_000;
    let time = |names: &[&str]| {
        let count = names.iter().find_map(|name| job.record.number(name)).filter(|count| *count > 0)?;
        let seconds = if count < EARLIEST_IN_MILLISECONDS { count } else { count / 1000 };
        Some(Timestamp::from_second(seconds).ok()?.strftime("%Y-%m-%d %H:%M:%S").to_string())
    };
    value.set("api_version", job.version.name());
    value.set("status", job.state());
    value.set("result", job.result());
    value.set("app_id", job.record.text(if job.version == Version::V2 { "app_id" } else { "job_id" }));
    value.set("tracking_url", job.record.text("tracking_url"));
    value.set("submit_time", time(&["submitted_time", "create_at", "created_at"]));
    value.set("start_time", time(&["started_time", "start_time"]));
    value.set("finish_time", time(&["finished_time", "end_time"]));
}

/// The outcome that a value's `result` shows, if it shows one.
pub fn outcome(value: &Value) -> Option<Outcome> {
    match value["result"].as_str()? {
        "SUCCEEDED" => Some(Outcome::Succeeded),
        "FAILED" | "KILLED" => Some(Outcome::Failed),
        _ => None,
    }
}

pub fn has_ended(value: &Value) -> bool {
    matches!(value["status"].as_str(), Some("FINISHED" | "FAILED" | "KILLED"))
}

/// How a job is doing, as the end of a sentence about it.
fn in_words(job: &Job) -> String {
    match job.state().as_str() {
        "RUNNING" => match job.record.field("job_progress").as_f64() {
            Some(percent) => format!("is running, {percent:.0}% done"),
            None => "is running".to_owned(),
        },
        _ if job.has_ended() => format!("has ended with the result {}", job.result()),
        state => format!("has not started yet ({state})"),
    }
}

/// Waits for the job, keeping `value` current. A job that `is_new` may not be readable at once.
pub async fn wait(jobs: &Jobs<'_>, run: &str, value: &mut Value, is_new: bool) -> Ending {
    let id = &value["id"].as_str().unwrap_or_default().to_owned();
    let mut log = WaitLog::default();
    let jobs = Jobs { api: jobs.api.retrying_until_deadline(), ..jobs.clone() };
    let mut appearing = is_new.then(|| Deadline::grace(SETTLING_TIME));
    let mut concluding = None;
    let mut pauses = api::polling();
    let error = loop {
        let mut last = None;
        match jobs.get(id).await {
            Ok(Some(job)) => {
                appearing = None;
                record(value, &job);
                log.report(&format!("{run} {}", in_words(&job)));
                // The result may trail the state.
                let is_settled = job.has_ended()
                    && concluding.get_or_insert(Deadline::grace(SETTLING_TIME)).check().is_err();
                match outcome(value) {
                    Some(Outcome::Succeeded) => return Ending::Succeeded,
                    None if !is_settled => {}
                    _ => return Ending::Failed(failure(run, value)),
                }
            }
            Ok(None) if appearing.as_ref().is_some_and(|appearing| appearing.check().is_ok()) => {}
            Ok(None) => return Ending::Vanished,
            // Giving up would taint a job that may be going well, and run it again.
            Err(error) if error.means(Meaning::Busy) || error.is_inconclusive() => last = Some(error),
            Err(error) => break error,
        }
        if let Err(error) = jobs.api.pause(&mut pauses, last).await {
            break error;
        }
    };
    if jobs.api.is_interrupted() {
        return Ending::Interrupted;
    }
    Ending::Abandoned(with_evidence(error.report(format!("Gave up waiting for {run}")), value))
}

fn failure(run: &str, value: &Value) -> Report {
    let (status, result) =
        (value["status"].as_str().unwrap_or_default(), value["result"].as_str().unwrap_or_default());
    let reason = format!("It ended in state {status} with the result {result}. Only SUCCEEDED is success.");
    with_evidence(Report::new(format!("{run} failed"), reason), value).advice(
        "The API gives no exit code and no log. The log is in the MRS console, on the cluster's Jobs tab.",
    )
}

fn with_evidence(report: Report, value: &Value) -> Report {
    let names =
        ["id", "cluster_id", "api_version", "status", "app_id", "tracking_url", "start_time", "finish_time"];
    report
        .section("Job:", names.iter().filter_map(|name| Some(format!("{name}: {}", value[*name].as_str()?))))
}

/// Kills the job if it runs, waits until it has ended, and deletes its record.
pub async fn remove(jobs: &Jobs<'_>, id: &str, run: &str) -> Result<(), Error> {
    let mut log = WaitLog::default();
    let mut is_killed = false;
    let mut last = None;
    let mut pauses = api::polling();
    loop {
        let job = match jobs.get(id).await {
            Ok(Some(job)) => job,
            Ok(None) => return Ok(()),
            Err(error) if error.means(Meaning::Busy) => {
                jobs.api.pause(&mut pauses, Some(error)).await?;
                continue;
            }
            Err(Error::Stopped { stop, last: None }) => return Err(Error::Stopped { stop, last }),
            Err(error) => return Err(error),
        };
        log.report(&format!("{run} is to be deleted, and {}", in_words(&job)));
        if job.has_ended() {
            match jobs.delete(id).await {
                Err(error) if error.means(Meaning::Busy) => last = Some(Box::new(error)),
                Err(error) if !matches!(jobs.get(id).await, Ok(None)) => return Err(error),
                _ => return Ok(()),
            }
        } else if !is_killed {
            match jobs.kill(id).await {
                Ok(()) => (is_killed, last) = (true, None),
                Err(error) if error.means(Meaning::NoSuchRoute) => {
                    (is_killed, last) = (true, Some(Box::new(Error::CannotKill)))
                }
                // Some jobs cannot be killed, and some not yet. Either kind may still end in time.
                Err(Error::Refused(refusal)) if !matches!(refusal.status, 401 | 403) => {
                    last = Some(Box::new(Error::Refused(refusal)));
                }
                Err(error) => return Err(error),
            }
        }
        if let Err(stop) = jobs.api.deadline.sleep(pauses.pause()).await {
            return Err(Error::Stopped { stop, last });
        }
    }
}
