//! An entry of a manifest's `wait.fields`: a path in Terraform's syntax, and a pattern for the value there.

use regex_lite::Regex;
use serde_json::Value as Json;

use super::Readiness::{self, Failed, Ready, Waiting};
use super::is_stale;
use crate::core::GroupKind;
use crate::core::compare::decoded;
use crate::core::field_path::parse_path;

/// The counts in a workload's status that are `omitempty` in Go. For these, absence is how the server spells 0.
const COUNTS: [&str; 13] = [
    "active",
    "availableReplicas",
    "currentReplicas",
    "failed",
    "fullyLabeledReplicas",
    "numberAvailable",
    "numberUnavailable",
    "readyReplicas",
    "replicas",
    "succeeded",
    "unavailableReplicas",
    "updatedNumberScheduled",
    "updatedReplicas",
];

/// A field that has to match a pattern.
#[derive(Clone, Debug)]
pub struct Field {
    path: String,
    steps: Vec<String>,
    /// `None` takes any value.
    pattern: Option<Regex>,
}

/// Why a field cannot be waited for.
#[derive(Debug, thiserror::Error)]
pub enum FieldError {
    /// The path does not parse.
    #[error(
        "{0:?} is not a field's path. Write it as in Terraform, such as status.containerStatuses[0].ready or \
         metadata.annotations[\"example.com/name\"]."
    )]
    Path(String),
    /// The pattern does not parse.
    #[error("The value for {0:?} must be a regular expression, or \"*\" for any value.\n{1}")]
    Pattern(String, regex_lite::Error),
}

impl Field {
    /// `pattern` is `*`, or a regular expression that may match any part of the value.
    pub fn new(path: &str, pattern: &str) -> Result<Self, FieldError> {
        let steps = parse_path(path).ok_or_else(|| FieldError::Path(path.into()))?;
        let pattern = (pattern != "*").then(|| Regex::new(pattern)).transpose();
        let pattern = pattern.map_err(|error| FieldError::Pattern(path.into(), error))?;
        Ok(Self { path: path.into(), steps, pattern })
    }

    pub(super) fn judge(&self, object: &Json) -> Readiness {
        let path = &self.path;
        let in_status = self.steps.first().is_some_and(|first| first == "status");
        if in_status && is_stale(object, &object["status"]) {
            return Waiting("its status dates from before the latest change".into());
        }
        let value = self.steps.iter().try_fold(object, |value, step| match value {
            Json::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => value.get(step),
        });
        let (value, pattern) = match (value, &self.pattern) {
            (None | Some(Json::Null), Some(pattern)) if self.is_omitted_zero(object, pattern) => {
                return Ready;
            }
            (None | Some(Json::Null), _) => return Waiting(format!("{path} is not set")),
            (Some(_), None) => return Ready,
            (Some(Json::Array(_) | Json::Object(_)), Some(_)) => {
                return Failed(format!("{path} is a list or an object, which only \"*\" can match"));
            }
            (Some(Json::String(text)), Some(pattern)) => (text.clone(), pattern),
            (Some(scalar), Some(pattern)) => (scalar.to_string(), pattern),
        };
        // A Secret's data source gives the text, and its manifest the base64.
        let is_encoded = GroupKind::of(object) == GroupKind::SECRET
            && self.steps.first().is_some_and(|first| first == "data");
        let text = is_encoded.then(|| decoded(&value.as_str().into())).flatten();
        if pattern.is_match(&value)
            || text.is_some_and(|text| pattern.is_match(&String::from_utf8_lossy(&text)))
        {
            Ready
        } else if in_status {
            Waiting(format!("{path} is {value:?}, which does not match {:?}", pattern.as_str()))
        } else {
            // Outside the status, the value may be a secret.
            Waiting(format!("{path} does not match its pattern"))
        }
    }

    /// Whether the pattern asks for exactly 0 of a count that the server leaves out when it is 0.
    fn is_omitted_zero(&self, object: &Json, pattern: &Regex) -> bool {
        matches!(self.steps.as_slice(), [first, name] if first == "status" && COUNTS.contains(&name.as_str()))
            && GroupKind::of(object).is_built_in()
            && matches!(pattern.as_str(), "0" | "^0$")
            && ["observedGeneration", "startTime"].iter().any(|written| !object["status"][written].is_null())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_absent_field_matches_nothing_unless_it_is_a_workloads_count() {
        let is_zero = |api_version, name, status: &Json| {
            let object = json!({"apiVersion": api_version, "status": status});
            Field::new(&format!("status.{name}"), "^0$").unwrap().judge(&object) == Ready
        };
        let written = json!({"observedGeneration": 1});
        assert!(is_zero("apps/v1", "unavailableReplicas", &written));
        assert!(!is_zero("apps/v1", "unavailableReplicas", &json!({"replicas": 0})));
        assert!(!is_zero("apps/v1", "unavailableReplica", &written));
        assert!(!is_zero("example.com/v1", "failed", &written));
    }

    #[test]
    fn matches_values_of_every_type() {
        let object = json!({
            "data": {"token": "hunter2"},
            "status": {"phase": "Running", "replicas": 3, "containers": [{"ready": true}]},
        });
        let judge = |path, pattern| Field::new(path, pattern).unwrap().judge(&object);
        for (path, pattern) in [
            ("status.phase", "Run"),
            ("status.replicas", r"^\d+$"),
            ("status.containers[0].ready", "true"),
            ("status.containers", "*"),
        ] {
            assert_eq!(judge(path, pattern), Ready, "{path}");
        }
        assert_eq!(judge("status.podIP", "*"), Waiting("status.podIP is not set".into()));
        assert!(matches!(judge("status.containers[1].ready", "true"), Waiting(_)));
        assert!(matches!(judge("status.phase", "^Done$"), Waiting(reason) if reason.contains("Running")));
        assert!(matches!(judge("data.token", "^x"), Waiting(reason) if !reason.contains("hunter2")));
        assert!(matches!(judge("status.containers", "x"), Failed(_)));
        assert!(matches!(Field::new("a.", "*"), Err(FieldError::Path(_))));
        assert!(matches!(Field::new("a", "("), Err(FieldError::Pattern(..))));
    }
}
