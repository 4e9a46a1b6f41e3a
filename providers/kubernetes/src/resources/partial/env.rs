//! `kubernetes_env`: some environment variables of one container.

use k8s::core::ObjectId;
use k8s::core::json::{at, put};
use serde_json::{Value as Json, json};
use tfplugin::{Attribute, Block, Call, Diagnostic, Mode, Nested, Path, Type, Value};

use super::address::{self, text};
use super::inherited::{Part, about_any_kind, default, refuse_blank, refuse_duplicates};
use k8s::core::json::quantity;

const KINDS: [&str; 7] =
    ["CronJob", "DaemonSet", "Deployment", "Pod", "ReplicaSet", "ReplicationController", "StatefulSet"];

/// A block of `value_from`. Each pair is a name in Terraform, then in the API.
struct Source {
    names: (&'static str, &'static str),
    fields: &'static [(&'static str, &'static str)],
    default: Option<(&'static str, &'static str)>,
}

const KEY_FIELDS: &[(&str, &str)] = &[("key", "key"), ("name", "name"), ("optional", "optional")];

const SOURCES: [Source; 4] = [
    Source { names: ("config_map_key_ref", "configMapKeyRef"), fields: KEY_FIELDS, default: None },
    Source { names: ("secret_key_ref", "secretKeyRef"), fields: KEY_FIELDS, default: None },
    Source {
        names: ("field_ref", "fieldRef"),
        fields: &[("api_version", "apiVersion"), ("field_path", "fieldPath")],
        default: Some(("api_version", "v1")),
    },
    Source {
        names: ("resource_field_ref", "resourceFieldRef"),
        fields: &[("container_name", "containerName"), ("divisor", "divisor"), ("resource", "resource")],
        default: Some(("divisor", "1")),
    },
];

pub(super) struct Env;

impl Env {
    /// The container's name, and the path of the list that it is in.
    fn container<'a>(&self, value: &'a Value) -> (&'a str, Vec<&'static str>) {
        let (name, list) = match value["init_container"].as_text() {
            Some(name) => (name, "initContainers"),
            None => (text(&value["container"]), "containers"),
        };
        let address = self.address(value);
        (
            name,
            [if address.kind == "Pod" { &[] } else { address::template(&address) }, &["spec", list]].concat(),
        )
    }

    fn live_container<'a>(&self, value: &Value, live: &'a Json) -> Option<&'a Json> {
        let (name, path) = self.container(value);
        at(live, &path).as_array()?.iter().find(|container| container["name"] == name)
    }
}

impl Part for Env {
    fn block(&self) -> Block {
        let value_from = SOURCES.iter().fold(Block::new("Where the value comes from."), |block, source| {
            let fields = source.fields.iter().fold(Block::default(), |block, (name, _)| {
                let ty = if *name == "optional" { Type::Bool } else { Type::String };
                block.attribute(
                    *name,
                    Attribute::new(ty, if *name == "resource" { Mode::Required } else { Mode::Optional }),
                )
            });
            block.block(source.names.0, Nested::at_most_one(fields))
        });
        let variable = Block::new("A variable.")
            .attribute("name", Attribute::required(Type::String, "Its name."))
            .attribute("value", Attribute::optional(Type::String, "Its value."))
            .block("value_from", Nested::at_most_one(value_from));
        about_any_kind("Some environment variables of a container in an existing workload.")
            .attribute("container", Attribute::optional(Type::String, "The container's name."))
            .attribute("init_container", Attribute::optional(Type::String, "The init container's name."))
            .block("env", Nested::list(variable).required())
    }

    fn validate(&self, call: &Call, config: &Value) {
        let containers = ["container", "init_container"];
        containers.into_iter().for_each(|name| refuse_blank(call, config, name));
        if containers.iter().all(|name| config[*name].is_null())
            || containers.iter().all(|name| config[*name].as_str().is_some())
        {
            let detail = "Set exactly one of `container` and `init_container`.";
            call.report(Diagnostic::error("Invalid combination of arguments", detail).at("container"));
        }
        if config["kind"].as_str().is_some() && !KINDS.contains(&self.address(config).kind.as_str()) {
            call.report(
                Diagnostic::error("Invalid kind", format!("It must be one of {}.", KINDS.join(", ")))
                    .at("kind"),
            );
        }
        refuse_duplicates(call, config, "env", &["name"]);
        for index in 0..config["env"].items().len() {
            let path = source_path(index, "resource_field_ref").attribute("divisor");
            if config.at(&path).as_text().is_some_and(|divisor| quantity(&divisor.into()).is_none()) {
                call.report(
                    Diagnostic::error("Invalid divisor", "It must be a quantity, such as 1m or 1Mi.")
                        .at(path),
                );
            }
        }
    }

    fn fill_defaults(&self, value: &mut Value) {
        for index in 0..value["env"].items().len() {
            for source in &SOURCES {
                if let Some((block, (name, text))) =
                    value.at_mut(&source_path(index, source.names.0)).zip(source.default)
                {
                    default(block, name, text);
                }
            }
        }
    }

    /// The kind may be written in any case.
    fn address(&self, value: &Value) -> ObjectId {
        let written = address::of(value);
        let kind = KINDS.into_iter().find(|kind| kind.eq_ignore_ascii_case(&written.kind));
        ObjectId { kind: kind.map_or(written.kind.clone(), str::to_owned), ..written }
    }

    fn id(&self, value: &Value) -> String {
        address::of(value).import_id()
    }

    fn fields(&self, value: &Value) -> Json {
        let (name, path) = self.container(value);
        let variables: Vec<_> = value["env"].items().iter().map(encode).collect();
        let mut fields = json!({});
        if !variables.is_empty() {
            put(&mut fields, &path, json!([{"name": name, "env": variables}]));
        }
        fields
    }

    fn check(&self, value: &Value, live: &Json) -> Result<(), Diagnostic> {
        if self.live_container(value, live).is_some() {
            return Ok(());
        }
        let (name, path) = self.container(value);
        let names: Vec<_> = at(live, &path)
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|each| each["name"].as_str())
            .collect();
        let argument =
            if value["init_container"].as_text().is_some() { "init_container" } else { "container" };
        let detail = format!("{} has {names:?}, but no {name:?}.", path.join("."));
        Err(Diagnostic::error("No such container", detail).at(argument))
    }

    fn refreshed(&self, value: &Value, live: &Json) -> Option<Value> {
        let variables = self.live_container(value, live).and_then(|container| container["env"].as_array());
        // Of two variables with one name, the container gets the later.
        let now = |known: &Value| {
            variables?.iter().rfind(|variable| variable["name"] == text(&known["name"])).map(decode)
        };
        Some(value.clone().with("env", Value::list(value["env"].items().iter().filter_map(now))))
    }

    fn is_importable(&self) -> bool {
        true
    }
}

fn source_path(variable: usize, source: &str) -> Path {
    Path::new("env").index(variable).attribute("value_from").index(0).attribute(source).index(0)
}

/// `value` is sent even when empty, so that a reference can replace someone else's plain value.
fn encode(variable: &Value) -> Json {
    let mut json = json!({"name": text(&variable["name"]), "value": text(&variable["value"])});
    for Source { names: (block, api_name), fields, .. } in SOURCES {
        for (name, field) in fields {
            let value = &variable["value_from"][0][block][0][*name];
            if !value.is_null() && value.as_str() != Some("") {
                put(&mut json, &["valueFrom", api_name, field], value.to_json());
            }
        }
    }
    json
}

fn decode(variable: &Json) -> Value {
    let sources = SOURCES.iter().filter_map(|Source { names: (block, api_name), fields, .. }| {
        let source = variable["valueFrom"].get(api_name)?;
        Some((
            *block,
            Value::list([Value::object(
                fields.iter().map(|(name, field)| (*name, Value::from_json(&source[field]))),
            )]),
        ))
    });
    let value_from = Some(Value::object(sources)).filter(|sources| !sources.entries().is_empty());
    Value::object(["name", "value"].map(|name| (name, Value::from_json(&variable[name]))))
        .with("value_from", Value::list(value_from))
}
