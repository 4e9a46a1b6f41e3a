//! `start_execution_token` and `run_execution_token`.
//!
//! A write with a token starts the execution `JOB-TOKEN`, and fails if that exists already. So a token is sent
//! only until it is spent: a start token once its execution exists, and a run token once its execution has
//! succeeded. After a failure the run token is sent as `TOKEN-retry1`, and so on, which runs the job again.

use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};

use crate::google::Error;
use crate::json::text;
use crate::name::JobName;
use crate::run::{Runner, Status};

/// Each token's argument and its field in the API.
const START: (&str, &str) = ("start_execution_token", "startExecutionToken");
const RUN: (&str, &str) = ("run_execution_token", "runExecutionToken");
const RETRY: &str = "-retry";
/// The most characters that a job's name and its token may have together.
const MAX_LENGTH: usize = 62;

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    names: (&'static str, &'static str),
    value: String,
}

/// What a token's executions say of it.
pub enum Usage {
    Spent,
    /// This execution will decide.
    Running(String),
    /// The token to send: the configured one, or a retry of it.
    Unspent(Token),
}

impl Token {
    /// The tokens of a configuration or a state. State keeps a token that has left the configuration.
    pub fn all_in(job: &Value) -> impl Iterator<Item = Self> {
        [RUN, START]
            .into_iter()
            .filter_map(|names| Some(Self { names, value: job[names.0].as_text()?.to_owned() }))
    }

    /// The token as it is recorded in private data.
    pub fn key(&self) -> String {
        format!("{}={}", self.names.0, self.value)
    }

    pub fn needs_success(&self) -> bool {
        self.names == RUN
    }

    /// The full name of the execution that it starts.
    pub fn execution(&self, job: &JobName) -> String {
        job.execution(&format!("{}-{}", job.job, self.value))
    }

    /// Whether a live job's latest write had this token, or a retry of it.
    pub fn is_in(&self, live: &Json) -> bool {
        is_attempt_of(&self.value, text(&live[self.names.1]))
    }

    pub async fn look_up(&self, runner: &Runner<'_>) -> Result<Usage, Error> {
        let mut attempt = self.clone();
        let mut retries = 0;
        loop {
            let id = attempt.execution(runner.job);
            match runner.google.execution(runner.deadline, &id).await?.as_ref().map(Status::of) {
                None => return Ok(Usage::Unspent(attempt)),
                Some(status) if status == Status::Succeeded || !self.needs_success() => {
                    return Ok(Usage::Spent);
                }
                Some(status) if !status.has_ended() => return Ok(Usage::Running(id)),
                Some(_) => retries += 1,
            }
            attempt.value = format!("{}{RETRY}{retries}", self.value);
        }
    }

    pub fn is_too_long_for(&self, job: &str) -> bool {
        job.len() + self.value.len() > MAX_LENGTH
    }
}

/// Whether `sent` is `token`, or a retry of it.
pub fn is_attempt_of(token: &str, sent: &str) -> bool {
    sent.strip_prefix(token).is_some_and(|rest| rest.is_empty() || rest.starts_with(RETRY))
}

/// Makes `token` the only token of a job that is about to be sent.
pub fn set_in(job: &mut Json, token: Option<&Token>) {
    if let Some(fields) = job.as_object_mut() {
        fields.retain(|field, _| field != START.1 && field != RUN.1);
        fields.extend(token.map(|token| (token.names.1.to_owned(), token.value.as_str().into())));
    }
}

/// Takes out of a plan the tokens that the configuration has dropped.
pub fn drop_unconfigured(config: &Value, planned: &mut Value) {
    for (argument, _) in [START, RUN].into_iter().filter(|(argument, _)| config[*argument].is_null()) {
        planned.set(argument, Value::Null);
    }
}

pub fn validate(call: &Call, config: &Value) {
    for token in Token::all_in(config) {
        let problem = if !token.value.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            "It becomes part of an execution's name, so use only letters, digits and hyphens.".to_owned()
        } else if token.is_too_long_for(config["name"].as_str().unwrap_or_default()) {
            format!("The job's name and the token may have at most {MAX_LENGTH} characters together.")
        } else {
            continue;
        };
        call.report(Diagnostic::error("Invalid execution token", problem).at(token.names.0));
    }
}
