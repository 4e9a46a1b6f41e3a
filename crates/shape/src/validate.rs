//! Checks on a configuration that need no server.

use tfplugin::{Diagnostic, Path, Value};

use crate::{Cardinality, Condition, Field, Mapping, Shape, meaning::is_zero, openapi};

impl Mapping<'_> {
    /// Everything that is wrong with the known parts of a configuration, each at its attribute.
    pub fn validate(&self, config: &Value) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        self.validate_block(self.root, config, &Path::default(), &mut found);
        found
    }

    fn validate_block(&self, shape: &Shape, block: &Value, at: &Path, found: &mut Vec<Diagnostic>) {
        for field in shape.fields.iter().filter(|_| !block.is_unknown()) {
            let value = &block[field.name.as_str()];
            if value.is_unknown() || field.is_unset(value) && !field.required_by_api {
                continue;
            }
            let path = at.attribute(&field.name);
            if field.is_unset(value) {
                let detail = format!("The API requires `{path}`.");
                found.push(Diagnostic::error(format!("Missing {}", field.name), detail).at(at.clone()));
            } else if let Some(inner) = self.shape_of(field) {
                self.validate_items(field, inner, value, &path, found);
            } else {
                found.extend(self.faults(field, value, &path));
                found.extend(ignored(field, shape, block, &path));
            }
        }
    }

    fn validate_items(
        &self,
        field: &Field,
        shape: &Shape,
        value: &Value,
        at: &Path,
        found: &mut Vec<Diagnostic>,
    ) {
        for (index, item) in field.items(value).iter().enumerate() {
            let path = if field.cardinality == Cardinality::Object { at.clone() } else { at.index(index) };
            if field.cardinality == Cardinality::First && index == 1 {
                let detail = format!("The API takes one `{}` here, so only the first is sent.", field.name);
                found.push(Diagnostic::warning("Block has no effect", detail).at(path.clone()));
            }
            self.validate_block(shape, item, &path, found);
        }
    }

    fn faults(&self, field: &Field, value: &Value, at: &Path) -> Vec<Diagnostic> {
        let scalars: Vec<(Path, &Value)> = match (field.cardinality, value) {
            (Cardinality::Set, Value::List(items)) => items.iter().map(|item| (at.clone(), item)).collect(),
            (_, Value::List(items)) => {
                items.iter().enumerate().map(|(index, item)| (at.index(index), item)).collect()
            }
            (_, Value::Object(entries)) => entries.iter().map(|(key, item)| (at.key(key), item)).collect(),
            _ => vec![(at.clone(), value)],
        };
        let reasons = |scalar: &Value| match (field.value_type.encode(scalar), &field.schema) {
            (Err(reason), _) => vec![reason],
            (Ok(json), Some(schema)) if !scalar.is_unknown() => openapi::faults(&json, schema),
            _ => Vec::new(),
        };
        let unreadable = (scalars.into_iter().filter(|(_, scalar)| !scalar.is_null()))
            .flat_map(|(path, scalar)| reasons(scalar).into_iter().map(move |reason| (path.clone(), reason)));
        let broken_rule = field.check.as_ref().and_then(|rule| self.conventions.check(rule, value).err());
        (unreadable.chain(broken_rule.map(|reason| (at.clone(), reason))))
            .map(|(path, reason)| Diagnostic::error(format!("Invalid {path}"), reason).at(path))
            .collect()
    }
}

/// A warning for a written value that [`Field::only_if`] keeps from being sent.
fn ignored(field: &Field, shape: &Shape, block: &Value, at: &Path) -> Option<Diagnostic> {
    let Condition(name, wanted) = field.only_if.as_ref()?;
    let value = &block[field.name.as_str()];
    (field.is_ruled_out(shape, block) && !is_zero(value) && *value != field.default_value()).then(|| {
        let detail = format!("`{}` is sent only when `{name}` is \"{wanted}\".", field.name);
        Diagnostic::warning("Argument has no effect", detail).at(at.clone())
    })
}
