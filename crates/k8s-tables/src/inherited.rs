//! The blocks of hashicorp/kubernetes, which a built-in type's must contain.

use std::collections::BTreeMap;

use shape::Field;

/// A block's attributes and block types, by name.
pub type Block = BTreeMap<String, Part>;

/// One attribute or block type.
pub struct Part {
    /// Its name, form, mode, marks and plain type.
    pub field: Field,
    /// What is inside it, unless it holds scalars.
    pub inner: Option<Block>,
}
