//! The argument that says when a finished Job runs again.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tfplugin::{Attribute, Call, Diagnostic, Type, Value};

const NEVER: &str = "never";
pub const WHEN_PODS_DELETED: &str = "when_pods_deleted";
const WHEN_DELETED: &str = "when_deleted";

/// What the last refresh found to be gone. Only the plan sees `rerun`, so only it can tell what that means.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gone {
    Job,
    Pods,
}

/// Whether a Job with this configuration runs again for what is gone.
pub fn runs_again(gone: Option<Gone>, config: &Value, has_failed: bool) -> bool {
    let rerun = &config["rerun"];
    match gone {
        Some(Gone::Job) => rerun.as_str() != Some(NEVER) || has_failed,
        Some(Gone::Pods) => rerun.as_str() == Some(WHEN_PODS_DELETED) || rerun.is_unknown(),
        None => false,
    }
}

pub fn attribute() -> Attribute {
    let description =
        "When a finished Job runs again: `when_deleted` (the default), `never` or `when_pods_deleted`.";
    Attribute::optional(Type::String, description)
}

pub fn validate(call: &Call, config: &Value) {
    if let Some(rerun) =
        config["rerun"].as_str().filter(|rerun| ![WHEN_DELETED, NEVER, WHEN_PODS_DELETED].contains(rerun))
    {
        let detail = format!(r#"It must be "when_deleted", "never" or "when_pods_deleted", not {rerun:?}."#);
        call.report(Diagnostic::error("Invalid rerun", detail).at("rerun"));
    }
}

/// The warning for a Job that runs again by default. `ttl` is how the configuration spells that field.
pub fn expired(job: impl Display, ttl: &str) -> Diagnostic {
    let detail = format!(
        "It is gone, most likely because of `{ttl}`, and by default a Job that is gone runs again. To run it only \
         once, set `rerun = \"never\"`. To go on like this without the warning, set `rerun = \"when_deleted\"`."
    );
    Diagnostic::warning(format!("{job} will run again"), detail)
}
