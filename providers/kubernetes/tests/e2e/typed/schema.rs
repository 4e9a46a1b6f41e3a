//! Our schema contains that of hashicorp/kubernetes.

use std::collections::BTreeMap;

use serde_json::Value;
use testbed::{Cli, Provider, Workspace};

use crate::support::{peer, provider};

/// What a configuration or a state depends on, for one attribute or block type.
#[derive(Debug, Default, PartialEq)]
struct Promise {
    /// Its syntax and its type, apart from the attributes of objects.
    form: String,
    required: bool,
    settable: bool,
    computed: bool,
    hidden: bool,
    most: Option<i64>,
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn flatten(path: &str, block: &Value, promises: &mut BTreeMap<String, Promise>) {
    for (name, attribute) in entries(&block["attributes"]) {
        let (path, is) = (format!("{path}.{name}"), |mark: &str| attribute[mark] == true);
        flatten(&path, &attribute["nested_type"], promises);
        let form = format!(
            "{} {}",
            flatten_type(&path, &attribute["type"], promises),
            attribute["nested_type"]["nesting_mode"]
        );
        let (required, hidden) = (is("required"), is("sensitive") || is("write_only"));
        promises.insert(
            path,
            Promise {
                form,
                required,
                settable: required || is("optional"),
                computed: is("computed"),
                hidden,
                most: None,
            },
        );
    }
    for (name, nested) in entries(&block["block_types"]) {
        let path = format!("{path}.{name}");
        flatten(&path, &nested["block"], promises);
        let (form, required) =
            (format!("block {}", nested["nesting_mode"]), nested["min_items"].as_i64() > Some(0));
        promises.insert(
            path,
            Promise { form, required, most: nested["max_items"].as_i64(), ..Promise::default() },
        );
    }
}

fn flatten_type(path: &str, ty: &Value, promises: &mut BTreeMap<String, Promise>) -> String {
    match ty[0].as_str() {
        Some("object") => {
            for (name, inner) in entries(&ty[1]) {
                let path = format!("{path}.{name}");
                let form = flatten_type(&path, inner, promises);
                promises.insert(path, Promise { form, ..Promise::default() });
            }
            "object".into()
        }
        Some(collection) => format!("{collection}({})", flatten_type(path, &ty[1], promises)),
        None => ty.to_string(),
    }
}

fn schema_of(provider: &Provider) -> (Value, BTreeMap<String, Promise>) {
    let dump = Workspace::new(Cli::Terraform, provider)
        .run(&["providers", "schema", "-json"])
        .assert_success()
        .json();
    let schema = entries(&dump["provider_schemas"]).next().unwrap().1.clone();
    let mut promises = BTreeMap::new();
    flatten("provider", &schema["provider"]["block"], &mut promises);
    for section in ["resource_schemas", "data_source_schemas", "ephemeral_resource_schemas"] {
        for (name, ty) in entries(&schema[section]) {
            let version =
                if section == "resource_schemas" { ty["version"].to_string() } else { String::new() };
            promises.insert(format!("{section}:{name}"), Promise { form: version, ..Promise::default() });
            flatten(&format!("{section}:{name}"), &ty["block"], &mut promises);
        }
    }
    (schema, promises)
}

#[test]
fn ours_contains_theirs_with_nothing_newly_required() {
    let ((their_schema, theirs), (our_schema, ours)) = (schema_of(&peer()), schema_of(&provider()));
    assert!(theirs.len() > 10_000);
    let keeps = |theirs: &Promise, ours: &Promise| {
        ours.form == theirs.form
            && ours.required <= theirs.required
            && ours.settable >= theirs.settable
            && ours.computed >= theirs.computed
            && ours.hidden >= theirs.hidden
            && ours.most.is_none_or(|most| theirs.most.is_some_and(|theirs| theirs <= most))
    };
    let broken =
        theirs.iter().filter(|(path, promise)| !ours.get(*path).is_some_and(|ours| keeps(promise, ours)));
    let is_in_theirs =
        |path: &str| path.rsplit_once('.').is_some_and(|(parent, _)| theirs.contains_key(parent));
    let demanded = ours
        .iter()
        .filter(|(path, promise)| promise.required && !theirs.contains_key(*path) && is_in_theirs(path));
    assert_eq!(broken.chain(demanded).map(|(path, _)| path).collect::<Vec<_>>(), [""; 0]);

    for (name, identity) in entries(&their_schema["resource_identity_schemas"]) {
        assert_eq!(&our_schema["resource_identity_schemas"][name], identity, "{name}");
    }
    for (name, function) in entries(&their_schema["functions"]) {
        let ours = &our_schema["functions"][name];
        assert_eq!(
            (&ours["return_type"], &ours["parameters"][0]["type"]),
            (&function["return_type"], &function["parameters"][0]["type"])
        );
    }
}
