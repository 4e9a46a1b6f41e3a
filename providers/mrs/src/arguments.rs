//! What every resource here does with its arguments.

use tfplugin::Value;

/// Defines `Resource::schema` and `Resource::validate` for a block of arguments, and adds `timeouts` to both.
macro_rules! arguments {
    ($block:path, $validate:path, $timeouts:path) => {
        fn schema(&self) -> tfplugin::Schema {
            $block().block("timeouts", $timeouts.block()).into()
        }

        fn validate(&self, call: &tfplugin::Call, config: &tfplugin::Value) {
            $validate(call, config);
            $timeouts.validate(call, config);
        }
    };
}

pub(crate) use arguments;

/// Null, `""`, `[]` or `{}`, which all mean unset.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        other => other.is_null(),
    }
}
