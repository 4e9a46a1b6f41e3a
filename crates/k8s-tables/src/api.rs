//! The API's types, from OpenAPI definitions, JSON Schema and CRDs alike.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};
use shape::{Cardinality, ValueType, fill_defaults};

/// How many blocks deep a user's type goes. What is deeper is JSON.
pub(crate) const MAX_DEPTH: usize = 32;
/// Part of the pattern that controller-gen gives a quantity, which a CRD has no other way to declare.
const QUANTITY_SUFFIXES: &str = "[KMGTPE]i";
const GVK: &str = "x-kubernetes-group-version-kind";
const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
/// The parts of a CRD's schema that are facts, and not someone's sentences.
const FACTS: [&str; 9] = [
    "type",
    "format",
    "required",
    "default",
    "x-kubernetes-int-or-string",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
    "x-kubernetes-preserve-unknown-fields",
];

/// The definitions that types are made from.
#[derive(Default)]
pub struct Api {
    built_in: Map<String, Json>,
    /// The types of the CRDs seen so far, so that a later run needs no CRD files.
    pub custom: Map<String, Json>,
    /// By `group/Kind`. JSON Schema lacks these, so they are remembered from OpenAPI documents.
    pub scopes: BTreeMap<String, Scope>,
    /// Whether it is a user's, who has no exceptions to settle what cannot be mapped. That is JSON.
    is_lenient: bool,
    /// Whether its fields are stored as they are sent, as those of a CRD are.
    is_verbatim: bool,
}

/// Where a kind's objects are.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scope {
    /// The kind in a URL.
    pub plural: String,
    /// Whether they are in namespaces.
    pub namespaced: bool,
}

/// A kind in one version.
#[derive(Clone)]
pub struct Kind {
    /// Empty for the core group.
    pub group: String,
    /// Such as `v1`.
    pub version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// The name of its definition.
    pub definition: String,
}

/// One field of an API type.
pub(crate) struct Property<'a> {
    pub json: String,
    pub schema: &'a Json,
    /// A shape here is the name of a definition.
    pub value_type: ValueType,
    pub cardinality: Cardinality,
    pub required: bool,
    pub keys: Vec<String>,
    pub whole: bool,
    pub default: Option<Json>,
}

impl Kind {
    /// The group and the version, as an object gives them.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }
}

impl Api {
    /// From an OpenAPI v2 document or JSON Schema, and what earlier runs have remembered.
    pub fn new(
        mut document: Json,
        custom: Map<String, Json>,
        mut scopes: BTreeMap<String, Scope>,
    ) -> Result<Self> {
        for (path, operations) in document["paths"].as_object().into_iter().flatten() {
            let (kind, plural) = (&operations["post"][GVK], path.rsplit('/').next().unwrap_or_default());
            if let (Some(group), Some(kind)) = (kind["group"].as_str(), kind["kind"].as_str()) {
                let scope = Scope { plural: plural.to_owned(), namespaced: path.contains("{namespace}") };
                scopes.insert(format!("{group}/{kind}"), scope);
            }
        }
        let definitions =
            ["definitions", "$defs"].iter().find_map(|key| document.get_mut(key).map(Json::take));
        let Some(Json::Object(built_in)) = definitions else {
            bail!("it has neither `definitions` nor `$defs`")
        };
        Ok(Self { built_in, custom, scopes, ..Self::default() })
    }

    /// A user's kind, whose definition is named `kind`. Its `metadata` is left to the provider.
    pub(crate) fn of_one_kind(kind: &str, schema: &Json, definitions: &Json, is_verbatim: bool) -> Self {
        let built_in = definitions.as_object().filter(|_| !is_verbatim).cloned().unwrap_or_default();
        let mut api = Self { built_in, is_lenient: true, is_verbatim, ..Self::default() };
        let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
        properties.remove("metadata");
        for name in ["spec", "status"].into_iter().filter(|_| is_open(schema)) {
            properties.entry(name).or_insert(json!({}));
        }
        // An output can leave out what its schema does not name.
        if let Some(Json::Object(status)) = properties.get_mut("status") {
            status.remove("x-kubernetes-preserve-unknown-fields");
        }
        api.define(kind, properties, &schema["required"], 0);
        api
    }

    fn define(&mut self, name: &str, mut properties: Map<String, Json>, required: &Json, depth: usize) {
        for (key, schema) in &mut properties {
            let is_plain = key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            let step = if is_plain { format!(".{key}") } else { format!("[{key:?}]") };
            if let Some(mut default) = schema.get("default").cloned() {
                fill_defaults(&mut default, schema);
                schema["default"] = default;
            }
            let is_list = type_of(schema) == Some("array") && !is_open(schema);
            let object = if is_list { schema.get_mut("items") } else { Some(schema) };
            if let Some(object) = object.filter(|object| is_struct(object) && depth < MAX_DEPTH) {
                let (name, inner) = (format!("{name}{step}"), object["properties"].take());
                let Json::Object(inner) = inner else { continue };
                self.define(&name, inner, &object["required"], depth + 1);
                object["$ref"] = name.into();
            }
        }
        self.custom.insert(name.to_owned(), json!({"properties": properties, "required": required}));
    }

    /// Adds the version that a CRD stores.
    pub fn add_crd(&mut self, crd: &Json) -> Result<()> {
        let spec = &crd["spec"];
        let text =
            |json: &Json| json.as_str().map(str::to_owned).context("it is not a v1 CustomResourceDefinition");
        let stored =
            spec["versions"].as_array().into_iter().flatten().find(|version| version["storage"] == true);
        let stored = stored.context("it is not a v1 CustomResourceDefinition with a storage version")?;
        let (group, version, kind) =
            (text(&spec["group"])?, text(&stored["name"])?, text(&spec["names"]["kind"])?);

        let name = format!("{group}.{version}.{kind}");
        self.custom.retain(|known, _| !known.starts_with(&format!("{name}_")));
        self.flatten(&name, &stored["schema"]["openAPIV3Schema"]);
        let root = self.custom.get_mut(&name).context("its schema has no properties")?;
        root["properties"]["metadata"] = json!({"$ref": OBJECT_META});
        root[GVK] = json!([{"group": group, "version": version, "kind": kind}]);
        let scope =
            Scope { plural: text(&spec["names"]["plural"])?, namespaced: spec["scope"] == "Namespaced" };
        self.scopes.insert(format!("{group}/{kind}"), scope);
        Ok(())
    }

    /// Gives each nested object a definition of its own, and returns what refers to `schema`.
    fn flatten(&mut self, name: &str, schema: &Json) -> Json {
        let mut facts: Json =
            FACTS.iter().filter_map(|fact| Some((*fact, schema.get(fact)?.clone()))).collect();
        for part in ["items", "additionalProperties"].into_iter().filter(|part| schema[part].is_object()) {
            facts[part] = self.flatten(name, &schema[part]);
        }
        let Some(properties) = schema["properties"].as_object() else { return facts };
        let managed = properties.iter().filter(|(key, _)| *key != "status" || name.contains('_'));
        facts["properties"] =
            managed.map(|(key, inner)| (key, self.flatten(&format!("{name}_{key}"), inner))).collect();
        self.custom.insert(name.to_owned(), facts);
        json!({"$ref": name})
    }

    /// Every kind, in every version.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.built_in.iter().chain(&self.custom).filter_map(|(name, definition)| {
            let part = |key: &str| definition[GVK][0][key].as_str().map(str::to_owned);
            Some(Kind {
                group: part("group")?,
                version: part("version")?,
                kind: part("kind")?,
                definition: name.clone(),
            })
        })
    }

    /// Whether the kind is a CRD's, or is stored and generally available.
    pub fn is_offered(&self, kind: &Kind) -> bool {
        let is_stable = kind.version.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
        self.custom.contains_key(&kind.definition)
            || is_stable && self.built_in.contains_key(&format!("{}List", kind.definition))
    }

    /// The plural and scope of a kind.
    pub fn scope(&self, kind: &Kind) -> Result<&Scope> {
        self.scopes.get(&format!("{}/{}", kind.group, kind.kind)).with_context(|| {
            format!(
                "these definitions lack the plural and scope of {}; add them to tables/inputs/scopes.json",
                kind.kind
            )
        })
    }

    pub(crate) fn properties<'a>(&'a self, name: &str) -> Result<Vec<Property<'a>>> {
        let definition = self.definition(name)?;
        let property = |(json, schema): (&String, &'a Json)| {
            let (value_type, cardinality) =
                self.classify(schema).with_context(|| format!("cannot map {name}.{json}"))?;
            let keys = schema["x-kubernetes-list-map-keys"].as_array().into_iter().flatten();
            Ok(Property {
                json: json.clone(),
                schema,
                required: definition["required"]
                    .as_array()
                    .is_some_and(|required| required.iter().any(|it| it == json)),
                keys: keys.filter_map(|key| key.as_str().map(str::to_owned)).collect(),
                whole: cardinality == Cardinality::Map && schema["x-kubernetes-map-type"] == "atomic",
                default: schema.get("default").filter(|default| !default.is_null()).cloned(),
                value_type,
                cardinality,
            })
        };
        definition["properties"].as_object().into_iter().flatten().map(property).collect()
    }

    fn definition(&self, name: &str) -> Result<&Json> {
        self.built_in
            .get(name)
            .or_else(|| self.custom.get(name))
            .with_context(|| format!("{name} is not defined"))
    }

    fn classify(&self, schema: &Json) -> Result<(ValueType, Cardinality)> {
        let (inner, cardinality) = match type_of(schema) {
            Some("array") => (&schema["items"], Cardinality::List),
            Some("object") if schema["additionalProperties"].is_object() && !has_properties(schema) => {
                (&schema["additionalProperties"], Cardinality::Map)
            }
            _ => return Ok((self.single(schema)?, Cardinality::One)),
        };
        // Terraform's collections cannot hold what is free-form, and its blocks have no maps.
        Ok(match (self.classify(inner)?, cardinality) {
            ((ValueType::Shape(_) | ValueType::Json, _), Cardinality::Map)
            | ((_, Cardinality::List | Cardinality::Map), _) => (ValueType::Json, Cardinality::One),
            ((value_type, _), cardinality) => (value_type, cardinality),
        })
    }

    fn single(&self, schema: &Json) -> Result<ValueType> {
        let reference = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str());
        if let Some(name) = reference.filter(|name| self.is_lenient && self.custom.contains_key(*name)) {
            return Ok(ValueType::Shape(name.to_owned()));
        }
        if let Some(reference) = reference.filter(|_| !self.is_verbatim) {
            let name = reference.rsplit('/').next().unwrap_or(reference);
            let definition = self.definition(name)?;
            return Ok(match short_name(name) {
                "Quantity" => ValueType::Quantity,
                "IntOrString" => ValueType::IntOrString,
                "Time" => ValueType::Time,
                "MicroTime" => ValueType::MicroTime,
                "JSON" | "JSONSchemaProps" | "RawExtension" | "FieldsV1" => ValueType::Json,
                _ if definition["x-kubernetes-preserve-unknown-fields"] == true => ValueType::Json,
                _ if type_of(definition) == Some("object") => ValueType::Shape(name.to_owned()),
                _ => self.single(definition)?,
            });
        }
        Ok(match (type_of(schema), schema["format"].as_str()) {
            _ if schema["x-kubernetes-int-or-string"] == true => {
                let is_quantity = schema["pattern"].as_str().is_some_and(|it| it.contains(QUANTITY_SUFFIXES));
                if is_quantity { ValueType::Quantity } else { ValueType::IntOrString }
            }
            // Nothing says that the bytes are text.
            (Some("string"), Some("byte")) if self.is_lenient => ValueType::Bytes,
            (Some("string"), Some("byte")) => ValueType::Base64,
            (Some("string"), _) => ValueType::String,
            (Some("boolean"), _) => ValueType::Bool,
            (Some("integer"), Some("int32")) => ValueType::Int32,
            (Some("integer"), _) => ValueType::Int64,
            (Some("number"), _) => ValueType::Float,
            (Some("object"), _) if schema.get("properties").is_none() => ValueType::Json,
            (None, _) if schema["x-kubernetes-preserve-unknown-fields"] == true => ValueType::Json,
            _ if self.is_lenient => ValueType::Json,
            _ => bail!("its type is none that Terraform has"),
        })
    }
}

/// `PodSpec` for `io.k8s.api.core.v1.PodSpec`.
pub(crate) fn short_name(definition: &str) -> &str {
    definition.rsplit('.').next().unwrap_or(definition)
}

/// Whether an object may have fields that its schema does not name.
pub(crate) fn is_open(schema: &Json) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true
        || schema["x-kubernetes-embedded-resource"] == true
        || schema["additionalProperties"] == true
        || schema["additionalProperties"].is_object()
}

fn has_properties(schema: &Json) -> bool {
    schema["properties"].as_object().is_some_and(|properties| !properties.is_empty())
}

fn is_struct(schema: &Json) -> bool {
    has_properties(schema) && !is_open(schema) && matches!(type_of(schema), None | Some("object"))
}

/// JSON Schema writes an optional string as `["string", "null"]`.
fn type_of(schema: &Json) -> Option<&str> {
    schema["type"].as_str().or(schema["type"][0].as_str())
}
