//! `manifest_decode`, `manifest_decode_multi` and `manifest_encode`.

use std::collections::BTreeMap;

use kubeyaml::{Document, Node};
use serde_json::Value as Json;
use tfplugin::{Catalog, Function, FunctionError, Literal, Parameter, Signature, Tuple, Type, Value, nfc};

use k8s::core::yaml_objects::{self, NotAnObject, check, flatten};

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
enum Error {
    #[error("invalid YAML: {0}")]
    Yaml(#[from] kubeyaml::Error),
    #[error(transparent)]
    NotAnObject(#[from] NotAnObject),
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

    fn call(&self, arguments: &[Value]) -> Result<Literal, FunctionError> {
        Ok(decode(arguments)?)
    }
}

impl Function for DecodeMulti {
    fn signature(&self) -> Signature {
        let summary = "Reads every Kubernetes object from YAML, as kubectl does, and flattens lists.";
        signature(summary, Type::String, "The YAML, with any number of documents.", Type::Dynamic)
    }

    fn call(&self, arguments: &[Value]) -> Result<Literal, FunctionError> {
        Ok(decode_multi(arguments)?)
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

    fn call(&self, arguments: &[Value]) -> Result<Literal, FunctionError> {
        if arguments.iter().any(Value::has_unknown) {
            return Ok(Literal::of(&Value::Unknown));
        }
        let text = match arguments.first().map(Value::to_json).unwrap_or_default() {
            Json::Array(objects) => (objects.iter().enumerate())
                .map(|(index, object)| Ok(format!("---\n{}", encode(&format!("item {index}"), object)?)))
                .collect::<Result<String, Error>>()?,
            object => encode("the value", &object)?,
        };
        Ok(Literal::of(&text.into()))
    }
}

fn decode(arguments: &[Value]) -> Result<Literal, Error> {
    match documents(arguments)?.collect::<Result<Vec<_>, _>>()?.as_slice() {
        [] => Err(Error::Empty),
        [Document { position, value }] => {
            check(&position.to_string(), value)?;
            Ok(literal(value))
        }
        several => Err(Error::Several(several.len())),
    }
}

fn decode_multi(arguments: &[Value]) -> Result<Literal, Error> {
    let mut objects = Tuple::default();
    for document in documents(arguments)? {
        let Document { position, value } = document?;
        flatten(&position.to_string(), &value, &mut |_, object| {
            objects.push(literal(object));
            Ok::<_, Error>(())
        })?;
    }
    Ok(objects.into())
}

fn encode(place: &str, object: &Json) -> Result<String, Error> {
    check(place, &object.clone().into())?;
    Ok(kubeyaml::write(object))
}

/// Each document with anything in it.
fn documents(
    arguments: &[Value],
) -> Result<impl Iterator<Item = Result<Document<Node>, kubeyaml::Error>>, Error> {
    let documents = kubeyaml::documents(arguments.first().and_then(Value::as_str).unwrap_or_default())?;
    Ok(documents
        .filter(|document| !document.as_ref().is_ok_and(|found| yaml_objects::is_empty(&found.value))))
}

fn literal(node: &Node) -> Literal {
    match node {
        Node::List(items) => items.iter().map(literal).collect(),
        Node::Map(entries) => {
            // Two keys may be one to Terraform.
            let entries: BTreeMap<_, _> = entries.iter().map(|(key, item)| (nfc(key), item)).collect();
            Literal::object(entries.into_iter().map(|(key, item)| (key, literal(item))))
        }
        scalar => Literal::of(&Value::from_json(&scalar.to_json())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";

    fn call(function: &dyn Function, argument: impl Into<Value>) -> Result<Json, String> {
        function
            .call(&[argument.into()])
            .map(|result| result.into_value().unwrap().to_json())
            .map_err(|error| error.text)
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
        let map = Value::from_json(&call(&Decode, MAP).unwrap());
        let text = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
        assert_eq!(call(&Encode, &map), Ok(text.into()));
        assert_eq!(call(&Encode, Value::list([&map, &map])), Ok(format!("---\n{text}---\n{text}").into()));
        assert_eq!(Encode.call(&[map.with("data", Value::Unknown)]), Ok(Literal::of(&Value::Unknown)));
    }

    /// The peak belongs to the process, so the test runs itself again, alone, for each shape of text.
    #[test]
    #[cfg(target_os = "linux")]
    fn dense_yaml_takes_at_most_20_bytes_of_memory_per_byte() {
        let Ok(shape) = std::env::var("MEASURE_PEAK") else {
            for shape in ["documents", "list", "object"] {
                let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
                let output = alone.arg("dense_yaml").env("MEASURE_PEAK", shape).output().unwrap();
                assert!(output.status.success(), "{shape}: {}", String::from_utf8_lossy(&output.stdout));
            }
            return;
        };
        let peak = || -> usize {
            let status = std::fs::read_to_string("/proc/self/status").unwrap();
            let kib = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
            kib.parse::<usize>().unwrap() << 10
        };
        let object = |items| {
            format!(
                "{{apiVersion: v1, kind: A, metadata: {{}}, spec: [{}]}}",
                "{a: 1, b: [c]}, ".repeat(items)
            )
        };
        let text = match shape.as_str() {
            "documents" => format!("---\n{}\n", object(10)).repeat(10_000),
            "list" => format!(
                "apiVersion: v1\nkind: List\nitems:\n{}",
                format!("- {}\n", object(10)).repeat(10_000)
            ),
            _ => object(300_000),
        };
        let (length, before) = (text.len(), peak());
        DecodeMulti.call(&[text.into()]).unwrap();
        let per_byte = (peak() - before) as f64 / length as f64;
        println!("{per_byte:.1} bytes per byte");
        assert!(per_byte <= 20.0);
    }
}
