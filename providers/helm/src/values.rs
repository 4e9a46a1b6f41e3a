//! `values`, `set` and the other arguments that give values, in the order in which they merge.

use base64::prelude::{BASE64_STANDARD, Engine};
use chart::{SetType, Values, ValuesError};
use net::Redactor;
use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

use crate::schema::{nested, text, texts};

/// The arguments, in the order in which they merge.
pub const ALL: &[&str] = &["values", "set", "set_list", "set_sensitive", "values_wo", "set_wo"];
/// The arguments that a resource keeps in state.
pub const STORED: &[&str] = &["values", "set", "set_list", "set_sensitive"];
const SECRET: [&str; 3] = ["set_sensitive", "values_wo", "set_wo"];
const NAME: &str = "A path such as `image.tag` or `ports[0].name`.";
const VALUE: &str = "A comma starts another assignment, unless a backslash comes before it.";
const TYPE: &str = "`auto` (the default), `string` or `literal`.";

/// hashicorp/helm's data source has its `set` in no order.
pub fn add_template_arguments(block: Block) -> Block {
    let set_wo = secret("Like `set_sensitive`, which it overrides. A data source keeps it in state.");
    add_arguments(block, Nested::set).attribute("set_wo", nested(Nested::list(set_wo)))
}

pub fn add_release_arguments(block: Block) -> Block {
    let mut set_wo = secret("Like `set`, but kept out of plans and state. It overrides all other values.");
    set_wo
        .attributes
        .values_mut()
        .for_each(|attribute| (attribute.write_only, attribute.sensitive) = (true, false));
    add_arguments(block, Nested::list)
        .attribute(
            "values_wo",
            texts("Like `values`, but kept out of plans and state. It overrides `set_sensitive`.")
                .write_only(),
        )
        .attribute("set_wo", nested(Nested::list(set_wo)).write_only())
}

fn add_arguments(block: Block, collection: fn(Block) -> Nested) -> Block {
    let set = named("Single values, which override `values`.")
        .attribute("value", text(VALUE))
        .attribute("type", Attribute::optional_computed(Type::String, TYPE));
    let set_list = Block::new("Lists, which override `set`.").attribute("name", text(NAME)).attribute(
        "value",
        Attribute::required(Type::list(Type::String), "The items, which are read as in `set`."),
    );
    block
        .attribute("values", texts("The texts of values files. Later ones win."))
        .attribute("set", nested(collection(set)))
        .attribute("set_list", nested(Nested::list(set_list)))
        .attribute(
            "set_sensitive",
            nested(collection(secret(
                "Like `set`, but hidden in plans and errors. It overrides `set_list`.",
            ))),
        )
}

fn named(description: &'static str) -> Block {
    Block::new(description).attribute("name", Attribute::required(Type::String, NAME))
}

fn secret(description: &'static str) -> Block {
    named(description)
        .attribute("value", Attribute::required(Type::String, VALUE).sensitive())
        .attribute("type", text(TYPE))
}

pub fn validate(call: &Call, config: &Value) {
    for &argument in ALL {
        if config[argument].items().iter().any(|item| set_type(item).is_none()) {
            call.report(point_at(
                argument,
                Diagnostic::error(format!("Invalid type in {argument}"), format!("It must be {TYPE}")),
            ));
        }
    }
}

fn set_type(item: &Value) -> Option<SetType> {
    match item["type"].as_text() {
        None | Some("auto") => Some(SetType::Auto),
        Some("string") => Some(SetType::String),
        Some("literal") => Some(SetType::Literal),
        Some(_) => None,
    }
}

/// The CLI prints the source of the argument that a diagnostic points at.
fn point_at(argument: &str, diagnostic: Diagnostic) -> Diagnostic {
    if SECRET.contains(&argument) { diagnostic } else { diagnostic.at(argument) }
}

/// Each item of these arguments, with the argument's name and the item's position.
fn items<'a>(
    config: &'a Value,
    arguments: &'a [&'static str],
) -> impl Iterator<Item = (&'static str, usize, &'a Value)> {
    let of = |argument: &'static str| {
        config[argument].items().iter().enumerate().map(move |(index, item)| (argument, index, item))
    };
    arguments.iter().copied().flat_map(of)
}

pub fn sources(config: &Value, arguments: &[&'static str]) -> Vec<Values> {
    let source = |(argument, _, item): (_, _, &Value)| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match argument {
            "values" | "values_wo" => Values::Yaml(text(item)),
            "set_list" => Values::set_list(&text(&item["name"]), item["value"].strings()),
            _ => {
                let set_type = set_type(item).unwrap_or(SetType::Auto);
                Values::Set { name: text(&item["name"]), value: text(&item["value"]), set_type }
            }
        }
    };
    items(config, arguments).map(source).collect()
}

/// Words an error in one of the [`sources`].
pub fn diagnose(config: &Value, arguments: &[&'static str], error: &ValuesError) -> Diagnostic {
    match items(config, arguments).nth(error.index) {
        Some(("values", index, _)) => {
            Diagnostic::error(format!("Invalid values[{index}]"), format!("{error}."))
                .at(Path::new("values").index(index))
        }
        Some(("values_wo", index, _)) => {
            Diagnostic::error(format!("Invalid values_wo[{index}]"), format!("{error}."))
        }
        Some((argument, _, item)) => {
            let detail =
                format!("In the entry named {:?}, {error}.", item["name"].as_str().unwrap_or_default());
            point_at(argument, Diagnostic::error(format!("Invalid {argument}"), detail))
        }
        None => Diagnostic::bug(error),
    }
}

/// Masks the secret values, since a template's error may quote what it was given.
pub fn redactor(config: &Value) -> Redactor {
    let mut redactor = Redactor::default();
    for (_, _, item) in items(config, &["set_sensitive", "set_wo"]) {
        let written = item["value"].as_str().unwrap_or_default();
        let set = Values::Set {
            name: "a".into(),
            value: written.into(),
            set_type: set_type(item).unwrap_or(SetType::Auto),
        };
        redactor.add(written);
        add_texts(&mut redactor, &chart::merge_values(&[set]).unwrap_or_default());
    }
    redactor
}

fn add_texts(redactor: &mut Redactor, parsed: &serde_json::Value) {
    match parsed {
        serde_json::Value::String(text) => {
            [text, &BASE64_STANDARD.encode(text)].into_iter().for_each(|form| redactor.add(form))
        }
        serde_json::Value::Array(items) => items.iter().for_each(|item| add_texts(redactor, item)),
        serde_json::Value::Object(entries) => entries.values().for_each(|item| add_texts(redactor, item)),
        _ => {}
    }
}
