//! Whether one provider's schema contains another's.

use std::collections::BTreeMap;

use serde_json::Value;

const SECTIONS: [&str; 5] = [
    "resource_schemas",
    "data_source_schemas",
    "ephemeral_resource_schemas",
    "list_resource_schemas",
    "action_schemas",
];

/// All that configurations and states depend on in a schema, by path.
#[derive(Debug)]
pub struct SchemaContract(BTreeMap<String, Term>);

impl SchemaContract {
    /// Reads one provider's part of `providers schema -json`.
    pub fn of(schema: &Value) -> Self {
        let mut terms = BTreeMap::new();
        let mut exactly = |path: String, form: String| terms.insert(path, Term { form, ..Term::default() });
        for (name, identity) in entries(&schema["resource_identity_schemas"]) {
            let parts = entries(&identity["attributes"])
                .map(|(name, part)| (name, &part["type"], part["required_for_import"] == true));
            exactly(
                format!("identity:{name}"),
                format!("{} {:?}", identity["version"], parts.collect::<Vec<_>>()),
            );
        }
        for (name, function) in entries(&schema["functions"]) {
            let parameters =
                function["parameters"].as_array().into_iter().flatten().map(|each| &each["type"]);
            exactly(
                format!("function:{name}"),
                format!("{:?} {}", parameters.collect::<Vec<_>>(), function["return_type"]),
            );
        }
        flatten("provider", &schema["provider"]["block"], &mut terms);
        for section in SECTIONS {
            for (name, ty) in entries(&schema[section]) {
                let version =
                    if section == "resource_schemas" { ty["version"].to_string() } else { String::new() };
                terms.insert(format!("{section}:{name}"), Term { form: version, ..Term::default() });
                flatten(&format!("{section}:{name}"), &ty["block"], &mut terms);
            }
        }
        Self(terms)
    }

    /// The number of terms in the contract.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The paths that `newer` drops, changes or newly requires.
    pub fn broken_by(&self, newer: &Self) -> Vec<String> {
        let is_kept = |path: &str, old: &Term| newer.0.get(path).is_some_and(|new| old.is_kept_by(new));
        let broken = self.0.iter().filter(|(path, old)| !is_kept(path, old));
        let is_in_an_old_block = |path: &str| {
            path.rsplit_once('.')
                .is_some_and(|(parent, _)| parent == "provider" || self.0.contains_key(parent))
        };
        let demanded = newer
            .0
            .iter()
            .filter(|(path, new)| new.required && !self.0.contains_key(*path) && is_in_an_old_block(path));
        broken.chain(demanded).map(|(path, _)| path.clone()).collect()
    }
}

/// What a configuration or a state depends on, for one attribute or block type.
#[derive(Debug, Default, PartialEq)]
struct Term {
    /// Its syntax and its type, apart from the attributes of objects.
    form: String,
    required: bool,
    settable: bool,
    computed: bool,
    hidden: bool,
    max_items: Option<i64>,
}

impl Term {
    fn is_kept_by(&self, new: &Self) -> bool {
        new.form == self.form
            && new.required <= self.required
            && new.settable >= self.settable
            && new.computed >= self.computed
            && new.hidden >= self.hidden
            && new.max_items.is_none_or(|max_items| self.max_items.is_some_and(|old| old <= max_items))
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn flatten(path: &str, block: &Value, terms: &mut BTreeMap<String, Term>) {
    for (name, attribute) in entries(&block["attributes"]) {
        let (path, is) = (format!("{path}.{name}"), |mark: &str| attribute[mark] == true);
        flatten(&path, &attribute["nested_type"], terms);
        // Nested attributes have the type of the objects that they imply.
        let form = match attribute["nested_type"]["nesting_mode"].as_str() {
            None => flatten_type(&path, &attribute["type"], terms),
            Some("single") => "object".into(),
            Some(collection) => format!("{collection}(object)"),
        };
        let (required, hidden) = (is("required"), is("sensitive") || is("write_only"));
        terms.insert(
            path,
            Term {
                form,
                required,
                settable: required || is("optional"),
                computed: is("computed"),
                hidden,
                max_items: None,
            },
        );
    }
    for (name, nested) in entries(&block["block_types"]) {
        let path = format!("{path}.{name}");
        flatten(&path, &nested["block"], terms);
        let (form, required) =
            (format!("block {}", nested["nesting_mode"]), nested["min_items"].as_i64() > Some(0));
        terms.insert(
            path,
            Term { form, required, max_items: nested["max_items"].as_i64(), ..Term::default() },
        );
    }
}

fn flatten_type(path: &str, ty: &Value, terms: &mut BTreeMap<String, Term>) -> String {
    match ty[0].as_str() {
        Some("object") => {
            for (name, inner) in entries(&ty[1]) {
                let path = format!("{path}.{name}");
                let form = flatten_type(&path, inner, terms);
                terms.insert(path, Term { form, ..Term::default() });
            }
            "object".into()
        }
        Some(collection) => format!("{collection}({})", flatten_type(path, &ty[1], terms)),
        None => ty.to_string(),
    }
}
