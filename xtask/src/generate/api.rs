//! The API's types, from OpenAPI definitions, JSON Schema and CRDs alike.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};
use shape::{Cardinality, ValueType};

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

pub struct Api {
    built_in: Map<String, Json>,
    /// The types of the CRDs seen so far, so that a later run needs no CRD files.
    pub custom: Map<String, Json>,
    /// By `group/Kind`. JSON Schema lacks these, so they are remembered from OpenAPI documents.
    pub scopes: BTreeMap<String, Scope>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Scope {
    pub plural: String,
    pub namespaced: bool,
}

#[derive(Clone)]
pub struct Kind {
    pub group: String,
    pub version: String,
    pub kind: String,
    /// The name of its definition.
    pub definition: String,
}

/// One field of an API type.
pub struct Property {
    pub json: String,
    /// A shape here is the name of a definition.
    pub value_type: ValueType,
    pub cardinality: Cardinality,
    pub required: bool,
    pub keys: Vec<String>,
    pub whole: bool,
    pub default: Option<Json>,
}

impl Kind {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }
}

impl Api {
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
        Ok(Self { built_in, custom, scopes })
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

    pub fn scope(&self, kind: &Kind) -> Result<&Scope> {
        self.scopes.get(&format!("{}/{}", kind.group, kind.kind)).with_context(|| {
            format!(
                "these definitions lack the plural and scope of {}; add them to tables/inputs/scopes.json",
                kind.kind
            )
        })
    }

    pub fn properties(&self, name: &str) -> Result<Vec<Property>> {
        let definition = self.definition(name)?;
        let property = |(json, schema): (&String, &Json)| {
            let (value_type, cardinality) =
                self.classify(schema).with_context(|| format!("cannot map {name}.{json}"))?;
            let keys = schema["x-kubernetes-list-map-keys"].as_array().into_iter().flatten();
            Ok(Property {
                json: json.clone(),
                required: definition["required"]
                    .as_array()
                    .is_some_and(|required| required.iter().any(|it| it == json)),
                keys: keys.filter_map(|key| key.as_str().map(str::to_owned)).collect(),
                whole: cardinality == Cardinality::Map && schema["x-kubernetes-map-type"] == "atomic",
                default: schema.get("default").cloned(),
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
            Some("object") if schema["additionalProperties"].is_object() => {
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
        if let Some(reference) = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str()) {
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
            _ if schema["x-kubernetes-int-or-string"] == true => ValueType::IntOrString,
            (Some("string"), Some("byte")) => ValueType::Base64,
            (Some("string"), _) => ValueType::String,
            (Some("boolean"), _) => ValueType::Bool,
            (Some("integer"), Some("int32")) => ValueType::Int32,
            (Some("integer"), _) => ValueType::Int64,
            (Some("number"), _) => ValueType::Float,
            (Some("object"), _) if schema.get("properties").is_none() => ValueType::Json,
            (None, _) if schema["x-kubernetes-preserve-unknown-fields"] == true => ValueType::Json,
            _ => bail!("its type is none that Terraform has"),
        })
    }
}

/// `PodSpec` for `io.k8s.api.core.v1.PodSpec`.
pub fn short_name(definition: &str) -> &str {
    definition.rsplit('.').next().unwrap_or(definition)
}

/// JSON Schema writes an optional string as `["string", "null"]`.
fn type_of(schema: &Json) -> Option<&str> {
    schema["type"].as_str().or(schema["type"][0].as_str())
}
