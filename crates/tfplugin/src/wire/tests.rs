use fastrand::Rng;
use serde_json::json;

use super::{Literal, msgpack, stored};
use crate::{Number, Type, Value};

fn any_type(rng: &mut Rng, depth: u32) -> Type {
    let inner = |rng: &mut Rng| any_type(rng, depth + 1);
    match rng.u8(..if depth < 4 { 9 } else { 3 }) {
        0 => Type::Bool,
        1 => Type::Number,
        2 => Type::String,
        3 if depth == 0 => Type::Dynamic,
        3 | 4 => Type::list(inner(rng)),
        5 => Type::set(inner(rng)),
        6 => Type::map(inner(rng)),
        7 => Type::Tuple((0..rng.u8(..4)).map(|_| inner(rng)).collect()),
        _ => {
            Type::object((0..rng.u8(..4)).map(|index| (format!("a{index}"), inner(rng))).collect::<Vec<_>>())
        }
    }
}

fn any_text(rng: &mut Rng) -> String {
    (0..rng.usize(..40)).map(|_| rng.char(..)).collect()
}

fn any_number(rng: &mut Rng) -> Number {
    match rng.u8(..4) {
        0 => (rng.i64(..) >> rng.u8(..64)).into(),
        1 => rng.u64(..).into(),
        2 => Number::from_exact_float(rng.f64() * 1e3).unwrap(),
        _ => format!("{}.{}e{}", rng.i128(..), rng.u64(..), rng.i16(-2000..2000)).parse().unwrap(),
    }
}

fn any_value(rng: &mut Rng, ty: &Type) -> Value {
    match (rng.u8(..12), ty) {
        (0, _) => Value::Null,
        (1, _) => Value::Unknown,
        (_, Type::Bool) => rng.bool().into(),
        (_, Type::Number) => Value::Number(any_number(rng)),
        (_, Type::String) => any_text(rng).into(),
        (_, Type::Dynamic) => {
            let actual = any_type(rng, 1);
            Value::Dynamic(Box::new(actual.clone()), Box::new(any_value(rng, &actual)))
        }
        (_, Type::List(item) | Type::Set(item)) => {
            Value::list((0..rng.u8(..4)).map(|_| any_value(rng, item)))
        }
        (_, Type::Map(item)) => {
            Value::object((0..rng.u8(..4)).map(|_| (any_text(rng), any_value(rng, item))))
        }
        (_, Type::Tuple(items)) => Value::list(items.iter().map(|item| any_value(rng, item))),
        (_, Type::Object(items)) => {
            Value::object(items.iter().map(|(name, item)| (name, any_value(rng, item))))
        }
    }
}

#[test]
fn every_value_and_type_survives_the_wire() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let ty = any_type(&mut rng, 0);
        let value = any_value(&mut rng, &ty);
        assert_eq!(Type::from_json(&ty.to_json()).as_ref(), Some(&ty));
        assert_eq!(msgpack::decode(&msgpack::encode(&value, &ty).unwrap(), &ty), Ok(value));
    }
}

#[test]
fn a_literal_is_the_same_whether_it_is_built_whole_or_in_parts() {
    fn in_parts(value: &Value) -> Literal {
        match value {
            Value::List(items) => items.iter().map(in_parts).collect(),
            Value::Object(entries) => {
                Literal::object(entries.iter().map(|(name, item)| (name, in_parts(item))))
            }
            _ => Literal::of(value),
        }
    }
    let mut rng = Rng::with_seed(3);
    for _ in 0..1000 {
        let ty = any_type(&mut rng, 1);
        let value = any_value(&mut rng, &ty);
        assert_eq!(
            Ok(in_parts(&value).into_msgpack(&Type::Dynamic)),
            msgpack::encode(&value, &Type::Dynamic)
        );
    }
}

#[test]
fn cut_bytes_are_refused_and_damaged_ones_never_panic() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..3000 {
        let ty = any_type(&mut rng, 0);
        let mut bytes = msgpack::encode(&any_value(&mut rng, &ty), &ty).unwrap();
        let spot = rng.usize(..bytes.len());
        assert!(msgpack::decode(&bytes[..spot], &ty).is_err());
        bytes[spot] = rng.u8(..);
        _ = msgpack::decode(&bytes, &ty);
    }
}

#[test]
fn a_refined_unknown_is_an_unknown() {
    // Extension 12 holding {1: false, 2: "pre-"}: not null, with a known prefix.
    let refined = b"\x92\xc7\x09\x0c\x82\x01\xc2\x02\xa4pre-\xa1x";
    let decoded = msgpack::decode(refined, &Type::list(Type::String));
    assert_eq!(decoded, Ok(Value::List(vec![Value::Unknown, "x".into()])));
}

#[test]
fn decimals_that_no_float_holds_travel_as_text() {
    let encoded = |text: &str| msgpack::encode(&Value::Number(text.parse().unwrap()), &Type::Number).unwrap();
    assert_eq!(encoded("0.1"), b"\xa30.1");
    assert_eq!(encoded("1.5"), b"\xcb\x3f\xf8\0\0\0\0\0\0");
    assert_eq!(encoded("9223372036854775808"), b"\xb39223372036854775808");
}

#[test]
fn a_computed_float_equals_the_text_that_state_has_for_it() {
    let wire = [&[0xcb][..], &2f64.sqrt().to_be_bytes()].concat();
    assert_eq!(
        msgpack::decode(&wire, &Type::Number),
        Ok(Value::Number("1.4142135623730951".parse().unwrap()))
    );
}

#[test]
fn a_plain_value_in_a_dynamic_attribute_is_typed_as_a_literal() {
    let value = Value::from_json(&json!({"ports": [80, "web"], "unset": null}));
    let decoded = msgpack::decode(&msgpack::encode(&value, &Type::Dynamic).unwrap(), &Type::Dynamic).unwrap();
    let expected = json!(["object", {"ports": ["tuple", ["number", "string"]], "unset": "dynamic"}]);
    assert_eq!(Type::of(&decoded).to_json(), expected);
    assert_eq!(decoded.untyped(), &value);
}

#[test]
fn stored_state_of_another_schema_opens() {
    let ty = Type::object([("added", Type::Bool), ("count", Type::String), ("free", Type::Dynamic)]);
    let old = json!({"count": 3, "dropped": true, "free": {"type": ["list", "number"], "value": [0.1]}});
    let value = Value::from_stored(&old, &ty).unwrap();
    assert_eq!(value.to_json(), json!({"added": null, "count": "3", "free": [0.1]}));
}

#[test]
fn a_mismatch_names_the_path_and_not_the_value() {
    let ty = Type::object([("data", Type::map(Type::Number))]);
    let error = Value::from_stored(&json!({"data": {"pin": "hunter2"}}), &ty).unwrap_err();
    assert_eq!(error.to_string(), r#"expected a number at `data["pin"]`"#);
}

#[test]
fn endless_nesting_is_refused() {
    assert!(stored::parse(&vec![b'['; 1_000_000]).unwrap_err().to_string().contains("nesting"));
    assert!(stored::parse(format!("\"\\\"{}\"", "[".repeat(5000)).as_bytes()).is_ok());
}
