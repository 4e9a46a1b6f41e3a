//! State that we did not write: imported, or moved from Huawei Cloud's or Flexible Engine's provider.

use tfplugin::{Block, Diagnostic, Import, Moved, Private, State, Value};

use crate::arguments::is_empty;
use crate::checks;

const ADOPTED: &str = "adopted";

/// Whether the arguments in state were read back from the service, which loses some, and not yet
/// written by a configuration.
pub fn is_adopted(private: &Private) -> bool {
    private.get(ADOPTED).unwrap_or(false)
}

pub fn adopted(value: Value) -> State {
    let mut state = State::from(value);
    state.private.set(ADOPTED, true);
    state
}

/// Ends the adoption, once an update has put the configuration's own `arguments` into state.
pub fn end_adoption(state: &mut State, config: &Value, arguments: &[&str]) {
    if arguments.iter().all(|name| config[*name].is_null() || config[*name] == state.value[*name]) {
        state.private.set(ADOPTED, None::<bool>);
    }
}

/// The parts of an import id, which are the attributes `names` with an optional region before them.
pub fn imported(import: Import, names: &[&str]) -> Result<State, Diagnostic> {
    let id = if let Import::Id(id) = import { id } else { String::new() };
    let parts: Vec<&str> = id.trim().split('/').collect();
    let region = match parts.len().checked_sub(names.len()) {
        Some(extra @ (0 | 1)) if parts.iter().all(|part| checks::is_identifier(part)) => {
            parts[..extra].first()
        }
        _ => {
            let form = names.join("/").to_uppercase();
            return Err(Diagnostic::error(
                "Invalid import id",
                format!("{id:?} is not {form} or REGION/{form}."),
            ));
        }
    };
    let value = Value::object(names.iter().rev().copied().zip(parts.iter().rev().copied()));
    Ok(adopted(value.with("region", region.copied())))
}

/// The attributes of a resource of one of these types, with null where Go providers store an empty value.
pub fn moved(source: &Moved, type_names: &[&str], schema: &Block) -> Result<Value, Diagnostic> {
    if !type_names.contains(&source.type_name.as_str()) {
        return Err(source.refusal());
    }
    let mut value = Value::from_stored(&source.stored, &schema.implied_type())?;
    forget_empty(&mut value);
    Ok(value)
}

fn forget_empty(value: &mut Value) {
    match value {
        Value::List(items) if !items.is_empty() => items.iter_mut().for_each(forget_empty),
        // An empty string among strings is a map's value, such as a tag's, and is meant.
        Value::Object(entries) if entries.values().any(|entry| entry.as_str().is_none()) => {
            entries.values_mut().for_each(forget_empty);
        }
        _ if is_empty(value) => *value = Value::Null,
        _ => {}
    }
}
