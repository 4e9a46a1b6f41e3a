//! The values of variables that only Google has told of: those of an import, and those that someone else set.
//!
//! No configuration marks such a value as sensitive, so a plan would print it. State has a mask in its place, and
//! private data has the value. The rest of the resource works on real values.

use std::collections::BTreeMap;

use net::MASK;
use tfplugin::{Diagnostic, Private, State, Value};

const KEY: &str = "windlass_hidden";

/// The attributes that hold variables, as blocks with a `name` and a `value`, or as a map.
pub const VARIABLES: [&str; 2] = ["env", "environment_variables"];

/// Values by their variable's place in a job, such as `/template/0/template/0/containers/=app/env/TOKEN`.
#[derive(Debug, Default, PartialEq)]
pub struct Hidden(BTreeMap<String, String>);

impl Hidden {
    pub fn load(private: &Private) -> Self {
        Self(private.get(KEY).unwrap_or_default())
    }

    /// Every value that `job` has.
    pub fn all_in(job: &Value) -> Self {
        let mut values = BTreeMap::new();
        visit(&mut job.clone(), "", &mut |place, value| drop(values.insert(place, value.clone())));
        Self(values)
    }

    /// Leaves out the values that `job` shows already.
    pub fn except_shown_in(mut self, job: &Value) -> Self {
        let shown = Self::all_in(job);
        self.0.retain(|place, value| shown.0.get(place) != Some(value));
        self
    }

    /// Masks these values in `job`, and gives those that it had.
    pub fn mask(&self, job: &mut Value) -> Self {
        let mut masked = BTreeMap::new();
        visit(job, "", &mut |place, value| {
            if self.0.get(&place) == Some(value) {
                masked.insert(place, std::mem::replace(value, MASK.to_owned()));
            }
        });
        Self(masked)
    }

    /// Masks these values in a state that has real ones, and keeps them in its private data.
    pub fn save(&self, state: &mut State) {
        let masked = self.mask(&mut state.value).0;
        state.private.set(KEY, Some(masked).filter(|masked| !masked.is_empty()));
    }

    /// Puts these values in place of their masks.
    pub fn unmask(&self, job: &mut Value) {
        visit(job, "", &mut |place, value| {
            if let Some(real) = self.0.get(&place).filter(|_| value == MASK) {
                value.clone_from(real);
            }
        });
    }

    /// Refuses a mask that stands for no value, as in generated configuration that is used for a new job.
    pub fn check(&self, planned: &Value) -> Result<(), Diagnostic> {
        let values = Self::all_in(planned).0;
        let lost = values.iter().find(|(place, value)| *value == MASK && !self.0.contains_key(*place));
        let Some((place, _)) = lost else { return Ok(()) };
        let name = place.rsplit('/').next().unwrap_or_default();
        let detail =
            format!("{MASK:?} only stands for a value that the job has already. Write the real value.");
        Err(Diagnostic::error(format!("The value of the variable {name} is not known"), detail))
    }
}

/// Calls `each` with the place and the value of every variable whose value is known and not empty.
fn visit(value: &mut Value, place: &str, each: &mut impl FnMut(String, &mut String)) {
    let holds_variables = place.rsplit('/').next().is_some_and(|name| VARIABLES.contains(&name));
    let parts: Vec<_> = match value {
        Value::Object(entries) => entries.iter_mut().map(|(name, part)| (name.clone(), part)).collect(),
        Value::List(items) => (items.iter_mut().enumerate())
            .map(|(index, item)| (item["name"].as_text().map_or(index.to_string(), str::to_owned), item))
            .collect(),
        _ => return,
    };
    for (name, part) in parts {
        if !holds_variables {
            // A container may be named `env`, so the names of items are marked.
            let mark = if part["name"].as_text() == Some(&name) { "=" } else { "" };
            visit(part, &format!("{place}/{mark}{name}"), each);
            continue;
        }
        let text = if let Value::Object(block) = part { block.get_mut("value") } else { Some(part) };
        if let Some(Value::String(text)) = text
            && !text.is_empty()
        {
            each(format!("{place}/{name}"), text);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn job(containers: [(&str, &str); 2]) -> Value {
        let containers = containers.map(|(name, value)| {
            json!({"name": name, "image": "i", "env": [{"name": "A", "value": value}, {"name": "EMPTY", "value": ""}]})
        });
        Value::from_json(
            &json!({"containers": containers, "build": [{"environment_variables": {"B": "built"}}]}),
        )
    }

    #[test]
    fn a_value_follows_its_container_and_a_mask_without_one_is_refused() {
        let mut state = State::from(job([("app", "first"), ("env", "second")]));
        Hidden::all_in(&state.value).save(&mut state);
        let shown = state.value.to_json().to_string();
        assert!(["first", "second", "built"].iter().all(|value| !shown.contains(value)), "{shown}");
        assert_eq!(shown.matches(MASK).count(), 3);

        let (hidden, mut swapped) = (Hidden::load(&state.private), job([("env", MASK), ("app", MASK)]));
        assert!(hidden.check(&swapped).is_ok());
        hidden.unmask(&mut swapped);
        assert_eq!(swapped, job([("env", "second"), ("app", "first")]));
        assert!(hidden.check(&job([("app", MASK), ("new", MASK)])).is_err());
    }
}
