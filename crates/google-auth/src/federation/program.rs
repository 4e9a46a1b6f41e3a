//! A subject token printed by a program.

use std::process::Stdio;
use std::time::Duration;

use jiff::Timestamp;
use net::Redactor;
use serde_json::Value;
use tokio::process::Command;

use crate::credential::impersonated_account;
use crate::text::{self, optional, required};
use crate::{Environment, Problem};

const TOKEN_FIELDS: [&str; 2] = ["id_token", "saml_response"];

/// What the program is told about the token to print.
pub(super) struct Request<'a> {
    pub audience: &'a str,
    pub token_type: &'a str,
    pub impersonation_url: Option<&'a str>,
}

pub(super) async fn subject_token(
    executable: &Value,
    request: Request<'_>,
    environment: &Environment,
) -> Result<String, Problem> {
    let line = required(executable, "command")?;
    // Google's libraries split on spaces too: no shell is involved.
    let mut words = line.split_whitespace();
    let program = words.next().unwrap_or_default();
    let failed = |failure: String| Problem::Program { program: program.to_owned(), failure };
    if environment.get("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES") != Some("1") {
        return Err(failed("may run only if GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES is 1".to_owned()));
    }
    let output_file = optional(executable, "output_file");
    if let Some(file) = &output_file
        && let Ok(saved) = text::read(file.as_ref()).await
        && let Ok(token) = token_in(&saved)
    {
        return Ok(token);
    }

    let account = request.impersonation_url.map(impersonated_account);
    let mut command = Command::new(program);
    command
        .args(words)
        .env("GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE", request.audience)
        .env("GOOGLE_EXTERNAL_ACCOUNT_TOKEN_TYPE", request.token_type)
        .env("GOOGLE_EXTERNAL_ACCOUNT_INTERACTIVE", "0")
        .envs(account.map(|account| ("GOOGLE_EXTERNAL_ACCOUNT_IMPERSONATED_EMAIL", account)))
        .envs(output_file.map(|file| ("GOOGLE_EXTERNAL_ACCOUNT_OUTPUT_FILE", file)))
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let timeout = Duration::from_millis(executable["timeout_millis"].as_u64().unwrap_or(30_000));
    let output = tokio::time::timeout(timeout, command.output())
        .await
        .map_err(|_| failed(format!("did not finish within {timeout:?}")))?
        .map_err(|error| failed(format!("cannot be started: {error}")))?;
    let stdout = text::decode(&output.stdout);
    match token_in(&stdout) {
        Ok(token) if output.status.success() => Ok(token),
        outcome => {
            let answer: Value = serde_json::from_str(&stdout).unwrap_or_default();
            let secrets: Redactor = TOKEN_FIELDS.iter().filter_map(|field| answer[field].as_str()).collect();
            let reason =
                net::excerpt(&secrets.redact(outcome.as_ref().err().map_or("failed", String::as_str)));
            let stderr = net::quote_stderr(&secrets.redact(&text::decode(&output.stderr)));
            Err(failed(format!("{reason} ({}){stderr}", output.status)))
        }
    }
}

fn token_in(output: &str) -> Result<String, String> {
    let answer: Value = serde_json::from_str(output).map_err(|_| "printed no JSON")?;
    if answer["success"] != true {
        return Err(format!("failed: {}", answer["message"].as_str().unwrap_or("it gave no reason")));
    }
    if answer["expiration_time"].as_i64().is_some_and(|expiry| expiry <= Timestamp::now().as_second()) {
        return Err("printed an expired token".to_owned());
    }
    TOKEN_FIELDS
        .iter()
        .find_map(|field| optional(&answer, field))
        .ok_or_else(|| "printed neither `id_token` nor `saml_response`".to_owned())
}
