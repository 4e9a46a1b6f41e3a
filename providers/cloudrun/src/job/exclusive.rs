//! Arguments of which Google takes only one. The discovery document does not mark them.

use shape::{Cardinality, Shape};
use tfplugin::{Call, Diagnostic, Path, Value};

use super::table::TABLE;

/// A shape of the table, and its fields that exclude each other.
const EXCLUSIVE: [(&str, &[&str]); 8] = [
    ("Job", &["start_execution_token", "run_execution_token"]),
    ("BinaryAuthorization", &["use_default", "policy"]),
    ("BuildConfiguration", &["buildpacks_build", "docker_build"]),
    ("EnvVar", &["value", "value_source"]),
    ("Probe", &["grpc", "http_get", "tcp_socket"]),
    ("SourceCode", &["cloud_storage_source", "inlined_source"]),
    ("Volume", &["cloud_sql_instance", "empty_dir", "gcs", "nfs", "secret"]),
    ("VpcAccess", &["connector", "network_interfaces"]),
];

pub fn validate(call: &Call, config: &Value) {
    check(call, "Job", config, &Path::default(), false);
}

/// The items of a set have no path, so inside one every error points at the set.
fn check(call: &Call, shape_name: &str, block: &Value, path: &Path, is_in_set: bool) {
    for (_, names) in EXCLUSIVE.iter().filter(|(shape, _)| *shape == shape_name) {
        if let [first, second, ..] =
            names.iter().filter(|name| is_sent(&block[**name])).collect::<Vec<_>>()[..]
        {
            let owner = block["name"].as_text().map(|name| format!(" for {name:?}")).unwrap_or_default();
            let detail =
                format!("Set `{first}` or `{second}`{owner}, not both. Cloud Run takes only one of them.");
            let path = if is_in_set { path.clone() } else { path.attribute(*second) };
            call.report(Diagnostic::error("Conflicting arguments", detail).at(path));
        }
    }
    let Shape { fields, .. } = TABLE.shape(shape_name);
    for (field, inner) in fields.iter().filter_map(|field| Some((field, field.shape()?))) {
        for (index, item) in block[field.name.as_str()].items().iter().enumerate() {
            let path = match field.cardinality {
                _ if is_in_set => path.clone(),
                Cardinality::Set => path.attribute(&field.name),
                _ => path.attribute(&field.name).index(index),
            };
            check(call, inner, item, &path, is_in_set || field.cardinality == Cardinality::Set);
        }
    }
}

/// Modules pass `""` and `false` for unset, and neither is sent. An unknown may yet turn out to be null.
fn is_sent(value: &Value) -> bool {
    value.as_text().is_some()
        || value.as_bool() == Some(true)
        || value.items().iter().any(|item| !item.is_unknown())
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tfplugin::UNKNOWN;

    use super::*;

    #[test]
    fn every_rule_names_fields_of_the_table() {
        for (shape, names) in EXCLUSIVE {
            assert!(names.iter().all(|name| TABLE.shape(shape).field(name).is_some()), "{shape}");
        }
    }

    #[test]
    fn only_values_that_would_be_sent_conflict() {
        for (value, source, errors) in [
            (json!("text"), json!([{}]), 1),
            (json!(""), json!([{}]), 0),
            (json!(UNKNOWN), json!([{}]), 0),
            (json!("text"), json!(UNKNOWN), 0),
            (json!("text"), json!([]), 0),
        ] {
            let call = Call::default();
            let container = json!({"env": [{"name": "A", "value": value, "value_source": source}]});
            validate(
                &call,
                &Value::from_json(&json!({"template": [{"template": [{"containers": [container]}]}]})),
            );
            assert_eq!(call.take_diagnostics().len(), errors, "{container}");
        }
    }
}
