//! A resource's `timeouts` block.

use std::time::Duration;

use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

use crate::{Deadline, format_duration, parse_duration};

/// Something that can be given a timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants have Terraform's names")]
pub enum Operation {
    Create,
    Read,
    Update,
    Delete,
}

impl Operation {
    /// Its argument in the block.
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Read => "read",
            Self::Update => "update",
            Self::Delete => "delete",
        }
    }
}

/// The operations that a type's `timeouts` block has, each with its default.
#[derive(Clone, Copy, Debug)]
pub struct Timeouts<'a>(pub &'a [(Operation, Duration)]);

impl Timeouts<'_> {
    /// For an operation that the block does not have.
    const FALLBACK: Duration = Duration::from_secs(20 * 60);

    /// The block, to go under the name `timeouts`.
    pub fn block(self) -> Nested {
        Nested::single(self.0.iter().fold(Block::new("How long to wait."), |block, (operation, default)| {
            let description = format!(
                "A duration such as `90s` or `1h30m`. The default is `{}`.",
                format_duration(*default)
            );
            block.attribute(operation.name(), Attribute::optional(Type::String, description))
        }))
    }

    /// Reports each duration in a resource's configuration that cannot be read.
    pub fn validate(self, call: &Call, resource: &Value) {
        for (operation, _) in self.0 {
            let path = Self::path(resource, *operation);
            if let Some(Err(error)) = resource.at(&path).as_text().map(parse_duration) {
                call.report(Diagnostic::error("Invalid timeout", format!("{error}.")).at(path));
            }
        }
    }

    /// The deadline for an operation that starts now, from a resource's plan or state.
    pub fn deadline(self, call: &Call, resource: &Value, operation: Operation) -> Deadline {
        let written = Self::written(resource, operation);
        let default = self.0.iter().find(|(listed, _)| *listed == operation).map(|(_, default)| *default);
        Deadline::new(call, written.or(default).unwrap_or(Self::FALLBACK))
    }

    /// Whose limit a resumed wait has. It may take as long as the first wait, unless `update` is written.
    pub fn for_resumed_wait(resource: &Value) -> Operation {
        if Self::written(resource, Operation::Update).is_some() {
            Operation::Update
        } else {
            Operation::Create
        }
    }

    /// The limit that a resource's plan or state gives an operation, if it gives one.
    pub fn written(resource: &Value, operation: Operation) -> Option<Duration> {
        parse_duration(resource.at(&Self::path(resource, operation)).as_text()?).ok()
    }

    /// Some inherited schemas have the block as a list of one.
    fn path(resource: &Value, operation: Operation) -> Path {
        let block = Path::new("timeouts");
        if resource["timeouts"].items().is_empty() { block } else { block.index(0) }
            .attribute(operation.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUTS: Timeouts = Timeouts(&[(Operation::Create, Duration::from_secs(60))]);

    #[test]
    fn a_resumed_wait_has_the_limit_of_the_first_unless_update_is_written() {
        let with = |name: &str| Value::object([("timeouts", Value::object([(name, "4h")]))]);
        let limits = [Value::Null, with("create"), with("update")]
            .map(|resource| Timeouts::for_resumed_wait(&resource));
        assert_eq!(limits, [Operation::Create, Operation::Create, Operation::Update]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_written_timeout_beats_the_default_in_either_nesting() {
        let block = Value::object([("create", "5s")]);
        for (timeouts, seconds) in [(Value::Null, 60), (block.clone(), 5), (Value::list([block]), 5)] {
            let resource = Value::object([("timeouts", timeouts)]);
            assert_eq!(
                TIMEOUTS.deadline(&Call::default(), &resource, Operation::Create).remaining().as_secs(),
                seconds
            );
        }
    }

    #[test]
    fn a_bad_duration_is_reported_at_its_argument() {
        let call = Call::default();
        TIMEOUTS.validate(&call, &Value::object([("timeouts", Value::object([("create", "5")]))]));
        assert_eq!(call.take_diagnostics()[0].path.to_string(), "timeouts.create");
    }
}
