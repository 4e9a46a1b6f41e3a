//! What a Job's state holds where the cluster cannot tell, or tells too much.

use tfplugin::{Path, Value};

/// With no Job left to read, what the plan left open stays as it was.
pub(super) fn fill_unknowns(planned: &mut Value, prior: &Value) {
    match planned {
        Value::Unknown => *planned = prior.clone(),
        Value::List(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| fill_unknowns(item, &prior[index]))
        }
        Value::Object(entries) => {
            entries.iter_mut().for_each(|(key, item)| fill_unknowns(item, &prior[key.as_str()]))
        }
        _ => {}
    }
}

/// OpenTofu generates a configuration from all of an imported state. The selector that Kubernetes wrote names this
/// one Job's uid, so no successor could be made with it. The next refresh reads it as the server's.
pub(super) fn forget_generated_selector(imported: &mut Value) {
    if let Some(spec) = imported.at_mut(&Path::new("spec").index(0))
        && spec["manual_selector"].as_bool() != Some(true)
    {
        spec.set("selector", Value::List(Vec::new()));
    }
}
