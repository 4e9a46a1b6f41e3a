//! The arguments with which every set picks out objects and fields.

use k8s::applier::Key;
use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Call, Diagnostic, Type, Value};

use super::{Field, Selector};

const OBJECTS: [(&str, &str); 3] = [
    ("keep", "Objects that are never deleted, each as `Kind` or `Kind/name`."),
    (
        "allow_data_loss",
        "Objects that may be pruned or recreated although they hold data, each as `Kind` or `Kind/name`.",
    ),
    ("skip_wait", "Objects that are not waited for, each as `Kind` or `Kind/name`."),
];
const FIELDS: [(&str, &str); 2] = [
    ("sensitive_fields", "Paths of fields to mask, as a Secret's values are."),
    ("computed_fields", "Paths of configured fields that others may change."),
];

/// What they say in a configuration, a plan or a state.
#[derive(Clone, Default)]
pub struct Selections {
    keep: Vec<Selector>,
    allow_data_loss: Vec<Selector>,
    skip_wait: Vec<Selector>,
    computed: Vec<Field>,
}

impl Selections {
    /// A resource's block with these arguments.
    pub fn add_arguments(block: Block) -> Block {
        OBJECTS.into_iter().chain(FIELDS).fold(block, |block, (name, description)| {
            block.attribute(name, Attribute::optional(Type::list(Type::String), description))
        })
    }

    /// Reports each entry that cannot be read.
    pub fn validate(call: &Call, config: &Value) {
        let invalid = |argument: &str, detail: String| {
            call.report(Diagnostic::error(format!("Invalid `{argument}`"), detail).at(argument));
        };
        for (argument, _) in OBJECTS {
            for text in config[argument].strings().filter(|text| Selector::parse(text).is_none()) {
                invalid(argument, format!("{text:?} is not `Kind`, `Kind/name` or `Kind/namespace/name`."));
            }
        }
        for (argument, _) in FIELDS {
            for text in config[argument].strings().filter(|text| Field::parse(text).is_none()) {
                invalid(
                    argument,
                    format!("{text:?} is not a path such as `spec.token` or `ConfigMap/app data[\"a.b\"]`."),
                );
            }
        }
    }

    /// Leaves out what is unknown.
    pub fn of(resource: &Value) -> Self {
        let selectors = |name: &str| resource[name].strings().filter_map(Selector::parse).collect();
        Self {
            keep: selectors("keep"),
            allow_data_loss: selectors("allow_data_loss"),
            skip_wait: selectors("skip_wait"),
            computed: resource["computed_fields"].strings().filter_map(Field::parse).collect(),
        }
    }

    /// Whether `keep` lists the object.
    pub fn keeps(&self, key: &Key) -> bool {
        lists(&self.keep, key)
    }

    /// Whether `allow_data_loss` does.
    pub fn allows_data_loss(&self, key: &Key) -> bool {
        lists(&self.allow_data_loss, key)
    }

    /// Whether `skip_wait` does.
    pub fn skips_wait(&self, key: &Key) -> bool {
        lists(&self.skip_wait, key)
    }

    /// The places in an object that `computed_fields` lists.
    pub fn computed_fields(&self, key: &Key, configured: &Json) -> Vec<Vec<String>> {
        self.computed.iter().flat_map(|field| field.paths(key, configured)).collect()
    }
}

fn lists(selectors: &[Selector], key: &Key) -> bool {
    selectors.iter().any(|selector| selector.matches(key))
}
