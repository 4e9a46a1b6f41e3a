//! A plan, as the user and as a program see it.

use anyhow::Context;
use serde_json::Value;

use crate::{OrFail, Outcome};

/// What `plan` found.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What it printed, warnings included.
    pub outcome: Outcome,
    /// The plan as `show -json` gives it.
    pub json: Value,
}

impl Plan {
    /// Each resource that would change, with `create`, `update`, `replace`, `delete` or `read`, by address.
    pub fn changes(&self) -> Vec<(&str, &str)> {
        let all =
            self.resources().filter_map(|each| Some((each["address"].as_str()?, action(&each["change"]))));
        let mut changes: Vec<_> = all.filter(|(_, action)| *action != "no-op").collect();
        changes.sort_unstable();
        changes
    }

    /// A resource's `before`, `after`, `after_unknown`, `replace_paths` and so on.
    #[track_caller]
    pub fn change(&self, address: &str) -> &Value {
        let resource = self.resources().find(|each| each["address"] == address);
        &resource.with_context(|| format!("{address} is not in the plan: {}", self.outcome)).or_fail()["change"]
    }

    /// Asserts that exactly these resources would change, in these ways. The order does not matter.
    #[track_caller]
    pub fn assert_changes(&self, expected: &[(&str, &str)]) -> &Self {
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        assert_eq!(self.changes(), expected, "{}", self.outcome);
        self
    }

    fn resources(&self) -> impl Iterator<Item = &Value> {
        self.json["resource_changes"].as_array().into_iter().flatten()
    }
}

fn action(change: &Value) -> &str {
    match change["actions"].as_array().map(Vec::as_slice) {
        Some([only]) => only.as_str().unwrap_or_default(),
        _ => "replace",
    }
}
