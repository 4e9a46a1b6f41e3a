//! Values that Google reads back in another spelling, or not at all.

use tfplugin::Value;

use super::token::is_attempt_of;
use crate::name::is_project_number;

/// Keeps each secret of a refreshed job as `stored` spells it, where Google has put the project's number for its id.
pub fn keep_secrets(refreshed: &mut Value, stored: &Value) {
    take_from(refreshed, stored, &|name, live, stored| name == "secret" && is_by_number(live, stored));
}

/// A configuration as an import of its job would read, given the state that the import gave.
pub fn as_imported(config: &Value, imported: &Value) -> Value {
    let mut config = config.clone();
    take_from(&mut config, imported, &|name, written, live| match name {
        "secret" => is_by_number(live, written),
        // The stage reads back as the lowest that the job needs.
        "launch_stage" => live.as_text().is_none_or(|stage| stage == "GA"),
        // Any other run clears a token.
        "run_execution_token" | "start_execution_token" => {
            live.as_text().is_none_or(|sent| is_attempt_of(written.as_str().unwrap_or_default(), sent))
        }
        // gcloud overwrites these.
        _ => matches!(name, "client" | "client_version"),
    });
    config
}

/// Copies into `value` each string of `model` that `should` picks, given its name and both values. List items
/// pair by name, else by position.
fn take_from(value: &mut Value, model: &Value, should: &dyn Fn(&str, &Value, &Value) -> bool) {
    match value {
        Value::List(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let name = item["name"].as_text();
                let namesake =
                    model.items().iter().find(|other| name.is_some() && other["name"].as_text() == name);
                take_from(item, namesake.unwrap_or(&model[index]), should);
            }
        }
        Value::Object(entries) => {
            for (name, inner) in entries
                .iter_mut()
                .filter(|(name, _)| !name.ends_with("labels") && !name.ends_with("annotations"))
            {
                let other = &model[name.as_str()];
                if inner.as_str().is_some() && should(name, inner, other) {
                    inner.clone_from(other);
                } else {
                    take_from(inner, other, should);
                }
            }
        }
        _ => {}
    }
}

/// Whether `live` is `projects/NUMBER/secrets/NAME`, and `written` the same with a project's id.
fn is_by_number(live: &Value, written: &Value) -> bool {
    fn parts(secret: &Value) -> Option<(bool, &str)> {
        let (project, name) = secret.as_str()?.strip_prefix("projects/")?.split_once('/')?;
        Some((is_project_number(project), name))
    }
    matches!((parts(live), parts(written)), (Some((true, one)), Some((false, other))) if one == other)
}
