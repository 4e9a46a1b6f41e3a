//! Values that Google echoes in other words, or not at all.

use tfplugin::Value;

/// What an import cannot read back as it was written. Any run clears a token, and gcloud signs its edits.
const UNREADABLE: [&str; 4] = ["client", "client_version", "run_execution_token", "start_execution_token"];

/// Keeps each secret of a refreshed job as `held` spells it, where Google has put the project's number for its id.
pub fn keep_secrets(refreshed: &mut Value, held: &Value) {
    take_from(refreshed, held, &|name, live, held| name == "secret" && is_by_number(live, held));
}

/// A configuration as an import of its job would read, given the state that the import gave.
pub fn as_imported(config: &Value, imported: &Value) -> Value {
    let mut config = config.clone();
    take_from(&mut config, imported, &|name, written, live| match name {
        "secret" => is_by_number(live, written),
        // The stage reads back as the lowest that the job needs.
        "launch_stage" => live.as_text().is_none_or(|stage| stage == "GA"),
        _ => UNREADABLE.contains(&name),
    });
    config
}

/// Takes each attribute of `model` that `should` picks by its name and both values. Items pair by name, else by position.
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
        Some((project.chars().all(|c| c.is_ascii_digit()), name))
    }
    matches!((parts(live), parts(written)), (Some((true, one)), Some((false, other))) if one == other)
}
