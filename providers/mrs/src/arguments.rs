//! What every resource here does with its arguments.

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
