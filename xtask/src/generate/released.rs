//! Whether a new table keeps all that a released one promised.

use shape::{Cardinality, Field, Mode, Table};

/// A table, and the name of a shape in it.
type Root<'a> = (&'a Table, &'a str);

/// Each way in which a configuration or state written for `old` would fail with `new`.
pub fn breaks(path: &str, old: Root<'_>, new: Root<'_>) -> Vec<String> {
    let (before, after) = (old.0.shape(old.1), new.0.shape(new.1));
    let mut found = Vec::new();
    for released in &before.fields {
        let path = format!("{path}.{}", released.name);
        let Some(field) = after.field(&released.name) else {
            found.push(format!("{path} is released, and would be dropped or renamed"));
            continue;
        };
        if outline(released) != outline(field) {
            found.push(format!("{path} is released, and would change its type"));
        } else if let (Some(inner_old), Some(inner_new)) = (released.shape(), field.shape()) {
            found.extend(breaks(&path, (old.0, inner_old), (new.0, inner_new)));
        }
    }
    let was_required =
        |field: &Field| before.field(&field.name).is_some_and(|released| released.mode == Mode::Required);
    let demanded = after.fields.iter().filter(|field| field.mode == Mode::Required && !was_required(field));
    found.extend(demanded.map(|field| format!("{path}.{} would be newly required", field.name)));
    found
}

/// All of a field that its Terraform type depends on, apart from the shape inside it.
fn outline(field: &Field) -> impl PartialEq {
    let is_shape = field.shape().is_some();
    let cardinality = if is_shape && matches!(field.cardinality, Cardinality::One | Cardinality::First) {
        Cardinality::List
    } else {
        field.cardinality
    };
    (is_shape, field.attribute, cardinality, field.value_type.scalar_type(), field.mode == Mode::Computed)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn found(old: Json, new: Json) -> Vec<String> {
        let table = |fields| serde_json::from_value(json!({"A": {"api": "A", "fields": fields}})).unwrap();
        breaks("a", (&table(old), "A"), (&table(new), "A"))
    }

    #[test]
    fn only_optional_additions_pass() {
        let x = json!({"name": "x", "value_type": "string"});
        assert_eq!(found(json!([x]), json!([x, {"name": "y"}])), [""; 0]);
        assert_eq!(
            found(json!([x]), json!([{"name": "y"}])),
            ["a.x is released, and would be dropped or renamed"]
        );
        assert_eq!(
            found(json!([x]), json!([{"name": "x", "value_type": "int32"}])),
            ["a.x is released, and would change its type"]
        );
        assert_eq!(
            found(json!([x]), json!([x, {"name": "y", "mode": "required"}])),
            ["a.y would be newly required"]
        );
    }
}
