//! The `wait_for` blocks of a set: conditions and fields to wait for, by object.

use k8s::applier::Key;
use k8s::core::readiness::Goal;
use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

use super::Selector;
use crate::wait;

/// What a resource's blocks ask for. Its methods answer those of a `Dialect` that have the same names.
#[derive(Default)]
pub struct WaitFor(Vec<Wait>);

struct Wait {
    objects: Vec<Selector>,
    goal: Goal,
    /// Whether the prior state lacks this block.
    is_new: bool,
}

impl WaitFor {
    /// The name of the blocks.
    pub const NAME: &str = "wait_for";

    /// Their schema.
    pub fn block() -> Nested {
        let objects = "The objects, each as `Kind`, `Kind/name` or `Kind/namespace/name`.";
        let block = Block::new(
            "What must be true of some objects before the apply goes on, besides their readiness.",
        )
        .attribute("objects", Attribute::required(Type::list(Type::String), objects));
        Nested::list(wait::with_arguments(block))
    }

    /// Reports what is wrong with the blocks of a configuration.
    pub fn validate(call: &Call, config: &Value) {
        for (index, block) in config[Self::NAME].items().iter().enumerate() {
            if let Err(diagnostic) = parse(block, index) {
                call.report(diagnostic);
            }
        }
    }

    /// From a configuration or a plan, and the state before it.
    pub fn of(resource: &Value, prior: &Value) -> Self {
        let wait = |(index, block): (usize, &Value)| {
            let (objects, goal) = parse(block, index).ok()?;
            Some(Wait { objects, goal, is_new: !prior[Self::NAME].items().contains(block) })
        };
        Self(resource[Self::NAME].items().iter().enumerate().filter_map(wait).collect())
    }

    /// The entries of every block's `objects`, so that a plan can tell of those that select nothing.
    pub fn selectors(resource: &Value) -> impl Iterator<Item = &str> {
        resource[Self::NAME].items().iter().flat_map(|block| block["objects"].strings())
    }

    /// All that the blocks ask of this object.
    pub fn goal(&self, key: &Key) -> Goal {
        self.selecting(key).fold(Goal::default(), |goal, wait| goal.and(wait.goal.clone()))
    }

    /// Whether a block for this object was added or edited.
    pub fn has_new_goal(&self, key: &Key) -> bool {
        self.selecting(key).any(|wait| wait.is_new)
    }

    fn selecting(&self, key: &Key) -> impl Iterator<Item = &Wait> {
        self.0.iter().filter(|wait| wait.objects.iter().any(|selector| selector.matches(key)))
    }
}

fn parse(block: &Value, index: usize) -> Result<(Vec<Selector>, Goal), Diagnostic> {
    let path = Path::new(WaitFor::NAME).index(index);
    let invalid = |detail: String| Diagnostic::error("Invalid `wait_for`", detail).at(path.clone());
    let selector = |text| {
        Selector::parse(text)
            .ok_or_else(|| invalid(format!("{text:?} is not `Kind`, `Kind/name` or `Kind/namespace/name`.")))
    };
    let objects: Vec<_> = block["objects"].strings().map(selector).collect::<Result<_, _>>()?;
    let goal = Goal {
        fields: wait::fields(&block["fields"], &path.attribute("fields"))?,
        conditions: wait::conditions(&block["condition"], &path)?,
        ..Goal::default()
    };
    if !block.has_unknown() && (objects.is_empty() || goal.is_empty()) {
        return Err(invalid("It needs some `objects`, and a `condition` or `fields`.".into()));
    }
    Ok((objects, goal))
}

#[cfg(test)]
mod tests {
    use k8s::core::ObjectId;
    use serde_json::{Value as Json, json};

    use super::*;

    fn resource(blocks: Json) -> Value {
        Value::from_json(&json!({"wait_for": blocks}))
    }

    #[test]
    fn an_object_gets_every_block_that_selects_it() {
        let all = json!({"objects": ["Lamp"], "condition": [{"type": "Lit"}]});
        let one = json!({"objects": ["Lamp/desk"], "fields": {"status.watts": "40"}});
        let waits = WaitFor::of(&resource(json!([all, one])), &resource(json!([all])));
        let asked = |kind: &str, name: &str| {
            let id = format!("apiVersion=a.test/v1,kind={kind},namespace=shop,name={name}");
            let key = Key::of(&ObjectId::parse(&id).unwrap());
            (waits.goal(&key).conditions.len(), waits.goal(&key).fields.len(), waits.has_new_goal(&key))
        };
        assert_eq!(
            [asked("Lamp", "desk"), asked("Lamp", "hall"), asked("Fan", "desk")],
            [(1, 1, true), (1, 0, false), (0, 0, false)]
        );
    }

    #[test]
    fn a_block_that_could_wait_for_nothing_is_refused() {
        let call = Call::default();
        let blocks = json!([
            {"objects": ["Lamp"]},
            {"objects": [], "fields": {"a": "*"}},
            {"objects": ["a b"], "fields": {"a": "*"}},
            {"objects": ["Lamp"], "fields": {"a": "("}},
            {"objects": ["Lamp"], "condition": [{"status": "True"}]},
        ]);
        WaitFor::validate(&call, &resource(blocks));
        assert_eq!(call.take_diagnostics().len(), 5);
    }
}
