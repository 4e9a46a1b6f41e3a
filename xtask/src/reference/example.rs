//! Each page's example and import id. examples/PROVIDER.yaml has the values that a schema cannot suggest.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value as Json, json};

use super::{
    entries, hcl,
    subject::{Sort, Subject},
};
use crate::root;

const NAME: &str = "web";
const NAMESPACE: &str = "shop";

pub struct Examples {
    provider: String,
    values: Json,
}

impl Examples {
    pub fn read(provider: &str) -> Result<Self> {
        let path = root().join(format!("xtask/src/reference/examples/{provider}.yaml"));
        let read = || -> Result<_> {
            Ok(kubeyaml::read_bytes(&fs::read(&path)?)?.pop().context("it is empty")?.value)
        };
        let values = read().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { provider: provider.to_owned(), values })
    }

    pub fn of_provider(&self, schema: &Json) -> String {
        hcl::block(&format!("provider \"{}\"", self.provider), schema, &self.values["provider"])
    }

    pub fn of_function(&self, name: &str) -> Option<String> {
        let arguments = self.values["function"][name].as_str()?;
        let value = format!("value = provider::{}::{name}({arguments})", self.provider);
        Some(format!("output \"{name}\" {}", hcl::braces(&value)))
    }

    /// A hand-written type has none until it is given values, since its schema does not hold all its rules.
    pub fn of(&self, subject: &Subject<'_>) -> Option<String> {
        let header = format!("{} \"{}\" \"example\"", subject.sort.names().keyword, subject.name);
        let config = |value: &Json| hcl::block("config", subject.block, value);
        let body = match subject.sort {
            Sort::List => {
                let has_namespace = subject.block["attributes"].get("namespace").is_some();
                let usual = if has_namespace { json!({"namespace": NAMESPACE}) } else { json!({}) };
                let value = self.values["list"].get(subject.name).unwrap_or(&usual);
                // Without values, a list that needs some has no example.
                if entries(&subject.block["attributes"])
                    .any(|(name, each)| each["required"] == true && value[name].is_null())
                {
                    return None;
                }
                let config = entries(value).next().map(|_| format!("\n\n{}", config(value)));
                format!("provider = {}{}", self.provider, config.unwrap_or_default())
            }
            Sort::Action => config(&self.value(subject)?),
            _ => return Some(hcl::block(&header, subject.block, &self.value(subject)?)),
        };
        Some(format!("{header} {}", hcl::braces(&body)))
    }

    fn value(&self, subject: &Subject<'_>) -> Option<Json> {
        let given = |name: &str| self.values[subject.sort.names().keyword].get(name).cloned();
        let given = given(subject.name).or_else(|| given(subject.successor()?));
        if subject.row["kind"].is_null() {
            return given;
        }
        let mut value = given.unwrap_or_else(|| json!({}));
        let mut metadata = json!({"name": NAME});
        if subject.row["namespaced"] == true {
            metadata["namespace"] = NAMESPACE.into();
        }
        value.as_object_mut()?.entry("metadata").or_insert(metadata);
        add_required(subject.block, &mut value);
        Some(value)
    }

    /// How to import a resource, if that is known.
    pub fn import(&self, subject: &Subject<'_>) -> Option<String> {
        let given = &self.values["import"][subject.name];
        let (form, id) = match given {
            _ if subject.sort != Sort::Resource => return None,
            Json::Bool(false) => return Some("It cannot be imported.\n".to_owned()),
            Json::Null => {
                subject.row["kind"].as_str()?;
                let metadata = self.value(subject)?["metadata"].take();
                match (metadata["namespace"].as_str(), metadata["name"].as_str()?) {
                    (Some(namespace), name) => ("NAMESPACE/NAME", format!("{namespace}/{name}")),
                    (None, name) => ("NAME", name.to_owned()),
                }
            }
            _ => (given["form"].as_str()?, given["id"].as_str()?.to_owned()),
        };
        Some(format!(
            "The id is `{form}`.\n\n```shell\nterraform import {}.example {id}\n```\n",
            subject.name
        ))
    }
}

/// Fills in each required block and argument that `value` lacks.
fn add_required(schema: &Json, value: &mut Json) {
    if let Json::Array(items) = value {
        return items.iter_mut().for_each(|item| add_required(schema, item));
    }
    let Json::Object(given) = value else { return };
    for (name, attribute) in
        entries(&schema["attributes"]).filter(|(_, attribute)| attribute["required"] == true)
    {
        given.entry(name).or_insert_with(|| placeholder(&attribute["type"]));
    }
    for (name, nested) in entries(&schema["block_types"]) {
        if nested["min_items"].as_i64() > Some(0) || given.contains_key(name) {
            add_required(&nested["block"], given.entry(name).or_insert_with(|| json!({})));
        }
    }
}

fn placeholder(ty: &Json) -> Json {
    match ty.as_str().or(ty[0].as_str()) {
        Some("string") => json!("example"),
        Some("number") => json!(1),
        Some("bool") => json!(true),
        Some("list" | "set") => json!([placeholder(&ty[1])]),
        _ => json!({}),
    }
}
