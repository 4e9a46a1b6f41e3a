use fastrand::Rng;
use serde_json::{Value as Json, json};
use shape::{Cardinality, ValueType};

use super::*;

const NAME: &str = "kubernetes_lamp_v1";

fn object(properties: Json) -> Json {
    json!({"type": "object", "properties": properties})
}

fn crd(root: Json) -> Json {
    let versions = json!([{"name": "v1", "served": true, "schema": {"openAPIV3Schema": root}}]);
    let names = json!({"kind": "Lamp", "plural": "lamps"});
    let spec = json!({"group": "a.test", "names": names, "scope": "Namespaced", "versions": versions});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "spec": spec})
}

fn add(file: &mut TypesFile, root: Json) -> Option<CustomType> {
    file.insert(NAME, &Source::of_crd(&crd(root)).unwrap()[0]).unwrap()
}

fn root_names(file: &TypesFile) -> Json {
    let fields = file.types[NAME].shapes["Lamp"].iter();
    fields.map(|field| (field.json.clone().unwrap(), field.name.clone())).collect()
}

#[test]
fn names_that_collide_or_are_reserved_are_settled_and_stay() {
    let (text, mut file) = (json!({"type": "string"}), TypesFile::default());
    let list = json!({"type": "array", "items": object(json!({"a": text}))});
    let mut fields = json!({
        "rules": list, "mirror": text, "mirrors": list, "jwksUri": text, "jwks_uri": text,
        "count": text, "id": text, "dynamic": text, "3scale": text, "a.b/c": text, "$": text,
    });
    add(&mut file, object(fields.clone()));
    let mut expected = json!({
        "rules": "rule", "mirror": "mirror", "mirrors": "mirrors", "jwksUri": "jwks_uri", "jwks_uri": "jwks_uri_2",
        "count": "count_", "id": "id_", "dynamic": "dynamic_", "3scale": "_3scale", "a.b/c": "a_b_c", "$": "field",
    });
    assert_eq!(root_names(&file), expected);

    (fields["rule"], expected["rule"]) = (text, json!("rule_2"));
    for object in [&mut fields, &mut expected] {
        object.as_object_mut().unwrap().remove("mirror");
    }
    let earlier = add(&mut file, object(fields)).unwrap();
    assert_eq!(root_names(&file), expected);
    assert_eq!(changes(&earlier, &file.types[NAME]), ["- mirror", "+ rule_2 (string)"]);
}

#[test]
fn what_blocks_cannot_hold_is_json() {
    let (inner, mut file) = (object(json!({"a": {"type": "string"}})), TypesFile::default());
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": inner["properties"]});
    for (schema, expected) in [
        (json!({"type": "object", "additionalProperties": inner}), (ValueType::Json, Cardinality::One)),
        (
            json!({"type": "array", "items": {"type": "array", "items": inner}}),
            (ValueType::Json, Cardinality::One),
        ),
        (json!({"type": "array", "items": open}), (ValueType::Json, Cardinality::List)),
        (json!({"x-kubernetes-int-or-string": true}), (ValueType::IntOrString, Cardinality::One)),
        (json!({"type": "string", "format": "byte"}), (ValueType::Bytes, Cardinality::One)),
    ] {
        add(&mut file, object(json!({"it": schema})));
        let field = &file.types[NAME].shapes["Lamp"][0];
        assert_eq!((field.value_type.clone(), field.cardinality), expected, "{schema}");
    }
    add(&mut file, json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}));
    assert_eq!(root_names(&file), json!({"spec": "spec", "status": "status"}));
}

/// Mostly what no server would take as a schema.
fn any_schema(rng: &mut Rng, depth: usize) -> Json {
    let leaves = json!([null, true, 1, "object", "array", "string", "Lamp", [], {}, ["a"]]);
    let keywords =
        ["type", "$ref", "default", "required", "enum", "description", "items", "additionalProperties"];
    let mut schema = json!({});
    for keyword in rng.choose_multiple(keywords, 2) {
        let is_nested = depth > 0 && rng.bool();
        schema[keyword] =
            if is_nested { any_schema(rng, depth - 1) } else { leaves[rng.usize(..10)].clone() };
    }
    for name in
        rng.choose_multiple(["a", "A", "as", "", "_", "é", "a.a", "status", "wait", "metadata"], depth)
    {
        schema["properties"][name] = if rng.u8(..8) == 0 { 1.into() } else { any_schema(rng, depth - 1) };
    }
    schema
}

#[test]
fn any_schema_gives_a_file_that_reads_back_and_a_second_run_changes_nothing() {
    for seed in 0..300 {
        let (root, mut file) = (any_schema(&mut Rng::with_seed(seed), 3), TypesFile::default());
        add(&mut file, root.clone());
        let text = file.to_text().unwrap();
        assert_eq!(TypesFile::parse(&text).unwrap(), file, "{root}");
        add(&mut file, root.clone());
        assert_eq!(file.to_text().unwrap(), text, "{root}");
    }
}

#[test]
fn damage_is_named() {
    let mut file = TypesFile::default();
    add(
        &mut file,
        object(json!({"spec": object(json!({"a": {"type": "string"}, "b": {"type": "string"}}))})),
    );
    for (from, to, words) in [
        ("\"format\": 1", "\"format\": 2, \"more\": 1", "needs a newer provider"),
        ("  \"Lamp\": [", "<<<<<<< HEAD", "line 3"),
        ("\"Lamp.spec\": [", "\"Other\": [", "the shape Lamp.spec is missing"),
        ("\"value_type\":\"string\"", "\"value_type\":{\"shape\":\"Lamp\"}", "inside itself"),
        ("\"name\":\"b\"", "\"name\":\"a\"", "is there twice"),
        ("\"name\":\"spec\"", "\"name\":\"count\"", "\"count\" of Lamp is invalid"),
        ("\"lamps\"", "\"../secrets\"", "plural is invalid"),
    ] {
        let error = TypesFile::parse(&file.to_text().unwrap().replace(from, to)).unwrap_err();
        assert!(format!("{error:#}").contains(words), "{error:#}");
    }
}
