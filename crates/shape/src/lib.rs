//! One engine that maps Terraform values to an API's JSON and back, and plans, driven by a
//! [`Table`]. It does no I/O. It knows no API's fields, though it knows Kubernetes' quantities and times, and the
//! order in which Terraform's SDK keeps a set.
//!
//! A resource's life goes through a [`Mapping`]:
//!
//! | Step | Method | Gives |
//! |---|---|---|
//! | plan | [`Mapping::plan`] | the planned value, and a [`Record`] of what the user wrote |
//! | apply | [`Mapping::encode`], then [`Mapping::state_after_apply`] | the request, then the new state |
//! | refresh, import | [`Mapping::refresh`] | the state, changed only where a configured field was |
//!
//! Attributes that the table has no row for pass through every step untouched, so a resource can
//! add its own. Plans may keep values that the configuration lacks, so a resource that uses this
//! must set `legacy_type_system`.

mod added;
mod encode;
mod locate;
mod meaning;
mod openapi;
mod pairing;
mod plan;
mod project;
mod record;
mod scalar;
mod schema;
mod table;
#[cfg(test)]
mod tests;
mod validate;

pub use added::Added;
pub use locate::{JsonStep, parse_json_path};
pub use meaning::is_zero;
pub use openapi::fill_defaults;
pub use plan::Planned;
pub use project::Applied;
pub use record::Record;
pub use schema::Blocks;
pub use table::{Cardinality, Condition, Field, Mode, Shape, Table, ValueType};
pub use tfplugin::Type;
use tfplugin::Value;

/// One type of a table, ready for use.
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    table: &'a Table,
    root: &'a Shape,
    conventions: &'a dyn Conventions,
}

impl<'a> Mapping<'a> {
    /// The type whose root is the shape named `root`.
    pub fn new(table: &'a Table, root: &str, conventions: &'a dyn Conventions) -> Self {
        Self { table, root: table.shape(root), conventions }
    }

    /// The shape at its root.
    pub fn root(&self) -> &'a Shape {
        self.root
    }

    /// The shape of a block field's items.
    fn shape_of(&self, field: &Field) -> Option<&'a Shape> {
        field.shape().map(|name| self.table.shape(name))
    }
}

/// What an API's conventions add to its table.
pub trait Conventions: Sync {
    /// Who usually adds this key to a map, or the list item whose first key this is.
    fn author(&self, _field: &Field, _key: &str) -> Author {
        Author::User
    }

    /// Holds a known, non-empty value to the rule that its field names in [`Field::check`]. The
    /// error is a sentence, and must not quote a sensitive value.
    fn check(&self, _rule: &str, _value: &Value) -> Result<(), String> {
        Ok(())
    }

    /// Whether the server would choose another value for an unset field, as a block goes from `prior` to `config`.
    fn is_chosen_again(&self, _field: &Field, _prior: &Value, _config: &Value) -> bool {
        false
    }

    /// Hover text for a field.
    fn describe(&self, _shape: &Shape, _field: &Field) -> &'static str {
        ""
    }
}

/// Who usually adds a map's key or a list's item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// An import takes it, and plans its removal unless it is configured.
    User,
    /// An import takes it, and leaves it alone unless it is configured.
    Tool,
    /// An import leaves it out.
    Server,
}
