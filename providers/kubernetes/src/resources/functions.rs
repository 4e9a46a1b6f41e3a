//! `manifest_decode`, `manifest_decode_multi` and `manifest_encode`.

use serde_json::Value as Json;
use tfplugin::{Catalog, Function, FunctionError, Parameter, Signature, Type, Value};

pub fn catalog<C: Send + Sync>() -> Catalog<C> {
    Catalog::default()
        .function("manifest_decode", Decode)
        .function("manifest_decode_multi", DecodeMulti)
        .function("manifest_encode", Encode)
}

/// YAML with one object in it, to that object.
struct Decode;

/// YAML to a tuple of its objects, with the items of each `List` in its place.
struct DecodeMulti;

/// An object, or a list of them, to YAML.
struct Encode;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("invalid YAML: {0}")]
    Yaml(#[from] kubeyaml::Error),
    #[error("{0} is not a Kubernetes manifest: it is not a map")]
    NotAMap(String),
    #[error("{0} is not a Kubernetes manifest: missing field {1:?}")]
    Missing(String, &'static str),
    #[error("the YAML document is empty")]
    Empty,
    #[error("the YAML contains multiple resources ({0}); use manifest_decode_multi")]
    Several(usize),
}

impl From<Error> for FunctionError {
    fn from(error: Error) -> Self {
        Self { text: error.to_string(), argument: Some(0) }
    }
}

fn signature(summary: &'static str, ty: Type, description: &'static str, returns: Type) -> Signature {
    Signature { summary, parameters: vec![Parameter { name: "manifest", ty, description }], returns }
}

impl Function for Decode {
    fn signature(&self) -> Signature {
        signature(
            "Reads one Kubernetes object from YAML, as kubectl does.",
            Type::String,
            "The YAML.",
            Type::Dynamic,
        )
    }

    fn call(&self, arguments: &[Value]) -> Result<Value, FunctionError> {
        match documents(arguments)?.as_slice() {
            [] => Err(Error::Empty.into()),
            [(place, object)] => Ok(Value::from_json(checked(place, object)?)),
            several => Err(Error::Several(several.len()).into()),
        }
    }
}

impl Function for DecodeMulti {
    fn signature(&self) -> Signature {
        let summary = "Reads every Kubernetes object from YAML, as kubectl does, and flattens lists.";
        signature(summary, Type::String, "The YAML, with any number of documents.", Type::Dynamic)
    }

    fn call(&self, arguments: &[Value]) -> Result<Value, FunctionError> {
        let mut objects = Vec::new();
        for (place, document) in documents(arguments)? {
            flatten(&place, document, &mut |_, object| objects.push(Value::from_json(&object)))?;
        }
        Ok(Value::List(objects))
    }
}

impl Function for Encode {
    fn signature(&self) -> Signature {
        signature(
            "Writes Kubernetes objects as YAML.",
            Type::Dynamic,
            "An object, or a list of them.",
            Type::String,
        )
    }

    fn call(&self, arguments: &[Value]) -> Result<Value, FunctionError> {
        if arguments.iter().any(Value::has_unknown) {
            return Ok(Value::Unknown);
        }
        let text = match arguments.first().map(Value::to_json).unwrap_or_default() {
            Json::Array(objects) => (objects.iter().enumerate())
                .map(|(index, object)| {
                    Ok(format!("---\n{}", kubeyaml::write(checked(&format!("item {index}"), object)?)))
                })
                .collect::<Result<String, Error>>()?,
            object => kubeyaml::write(checked("the value", &object)?),
        };
        Ok(text.into())
    }
}

/// Each document with anything in it, and what to call it in an error.
fn documents(arguments: &[Value]) -> Result<Vec<(String, Json)>, Error> {
    let documents =
        kubeyaml::read(arguments.first().and_then(Value::as_str).unwrap_or_default())?.into_iter();
    let filled =
        documents.filter(|document| document.value.as_object().is_none_or(|fields| !fields.is_empty()));
    Ok(filled.map(|document| (document.position.to_string(), document.value)).collect())
}

/// For a list, the kind of its items, which is empty if they may be of any.
fn item_kind(object: &Json) -> Option<&str> {
    let has_items = object.get("items").is_some_and(|items| items.is_array() || items.is_null());
    object["kind"].as_str()?.strip_suffix("List").filter(|kind| has_items || kind.is_empty())
}

fn checked<'a>(place: &str, object: &'a Json) -> Result<&'a Json, Error> {
    let fields = object.as_object().ok_or_else(|| Error::NotAMap(place.into()))?;
    let is_needed = |name: &&str| *name != "metadata" || item_kind(object).is_none();
    match ["apiVersion", "kind", "metadata"]
        .into_iter()
        .filter(is_needed)
        .find(|name| !fields.contains_key(*name))
    {
        Some(name) => Err(Error::Missing(place.into(), name)),
        None => Ok(object),
    }
}

/// Gives `take` the object, or each item if it is a list, and what to call it in an error.
pub(super) fn flatten(place: &str, mut object: Json, take: &mut impl FnMut(&str, Json)) -> Result<(), Error> {
    let Some(kind) = item_kind(checked(place, &object)?).map(str::to_owned) else {
        take(place, object);
        return Ok(());
    };
    let Json::Array(items) = object["items"].take() else { return Ok(()) };
    for (index, mut item) in items.into_iter().enumerate().filter(|(_, item)| !item.is_null()) {
        // The API leaves these out of the items of a list of one kind.
        if let Some(fields) = item.as_object_mut().filter(|_| !kind.is_empty()) {
            fields.entry("apiVersion").or_insert_with(|| object["apiVersion"].clone());
            fields.entry("kind").or_insert_with(|| kind.as_str().into());
        }
        flatten(&format!("{place}, items[{index}]"), item, take)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";

    fn call(function: &dyn Function, argument: impl Into<Value>) -> Result<Json, String> {
        function.call(&[argument.into()]).map(|value| value.to_json()).map_err(|error| error.text)
    }

    #[test]
    fn lists_are_flattened_and_empty_documents_skipped() {
        let text = format!(
            "{{}}\n---\napiVersion: v1\nkind: List\nitems:\n- {MAP}\n- {{apiVersion: v1, kind: ConfigMapList, items: \
             [{{metadata: {{name: a}}}}]}}\n---\n{{apiVersion: v1, kind: List}}\n---\n{MAP}"
        );
        let map = call(&Decode, MAP).unwrap();
        assert_eq!(call(&DecodeMulti, text), Ok(json!([map, map, map])));
        assert_eq!(call(&DecodeMulti, "# nothing"), Ok(json!([])));
    }

    #[test]
    fn errors_say_where() {
        let error = |function, text: String| call(function, text).unwrap_err();
        assert_eq!(
            error(
                &DecodeMulti,
                format!("{MAP}\n---\n\napiVersion: v1\nkind: List\nitems: [{{apiVersion: v1}}]")
            ),
            "document 2, line 4, items[0] is not a Kubernetes manifest: missing field \"kind\""
        );
        assert!(
            error(&DecodeMulti, format!("{MAP}\n---\na: b: c"))
                .starts_with("invalid YAML: document 2, line 3: ")
        );
        assert!(error(&Decode, format!("{MAP}\n---\n{MAP}")).ends_with("use manifest_decode_multi"));
        assert_eq!(error(&Decode, "---".into()), "the YAML document is empty");
    }

    #[test]
    fn a_list_is_encoded_as_documents_and_an_unknown_as_unknown() {
        let map = Decode.call(&[MAP.into()]).unwrap();
        let text = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
        assert_eq!(call(&Encode, &map), Ok(text.into()));
        assert_eq!(call(&Encode, Value::list([&map, &map])), Ok(format!("---\n{text}---\n{text}").into()));
        assert_eq!(Encode.call(&[map.with("data", Value::Unknown)]), Ok(Value::Unknown));
    }
}
