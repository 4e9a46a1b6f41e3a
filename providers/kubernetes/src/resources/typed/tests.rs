//! Properties that hold for every row of the tables.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value as Json;
use shape::{Cardinality, Field, Mode, Record, Shape, ValueType};
use tfplugin::{Resource, Value};

use super::{
    behaviour,
    conventions::KubernetesConventions,
    model::Typed,
    tables::{built_in_rows as rows, shapes},
};

/// Makes configurations, and notes which fields it has filled.
struct Filler {
    rng: Rng,
    /// Out of 100, how many optional fields get a value.
    density: u8,
    filled: BTreeSet<(String, String)>,
}

impl Filler {
    fn block(&mut self, name: &str) -> Value {
        let shape = shapes().shape(name);
        let mut block =
            Value::object(shape.fields.iter().map(|field| (&field.name, self.field(name, shape, field))));
        // Only one of the fields that a sibling chooses between can be sent.
        for field in
            shape.fields.iter().filter(|field| !block[field.name.as_str()].is_null()).collect::<Vec<_>>()
        {
            field.only_if.iter().for_each(|condition| block.set(&condition.0, condition.1.as_str()));
        }
        for field in &shape.fields {
            if field
                .only_if
                .as_ref()
                .is_some_and(|condition| block[condition.0.as_str()].as_str() != Some(&condition.1))
            {
                block.set(&field.name, Value::Null);
            }
        }
        block
    }

    fn field(&mut self, name: &str, shape: &Shape, field: &Field) -> Value {
        let is_sent = field.mode != Mode::Computed
            && (field.json.is_some() || field.shape().is_some_and(|name| name != "Unused"));
        let is_key = matches!(field.name.as_str(), "name" | "key") && !shape.api.ends_with("ObjectMeta");
        // A Secret's two maps share one in JSON, which only its behaviour can tell apart.
        let shares_its_map = field.name == "binary_data" && field.json.as_deref() == Some("data");
        if !is_sent
            || shares_its_map
            || field.mode != Mode::Required
                && !is_key
                && field.json.is_some()
                && self.rng.u8(..100) >= self.density
        {
            return if field.shape().is_some() && !field.attribute {
                Value::List(Vec::new())
            } else {
                Value::Null
            };
        }
        self.filled.insert((name.to_owned(), field.name.clone()));
        let count = if field.is_array() && self.density < 100 { self.rng.usize(1..3) } else { 1 };
        let mut items: Vec<_> = (0..count).map(|_| self.one(field)).collect();
        match field.cardinality {
            Cardinality::Map => Value::object([(format!("k{}", self.rng.u8(..)), items.remove(0))]),
            Cardinality::Object => items.remove(0),
            Cardinality::One if field.shape().is_none() => items.remove(0),
            _ => Value::List(items),
        }
    }

    fn one(&mut self, field: &Field) -> Value {
        let number = self.rng.i64(1..1_000_000_000);
        match &field.value_type {
            ValueType::Shape(name) => self.block(name),
            ValueType::Bool => (field.omit_zero || self.rng.bool()).into(),
            ValueType::Int32 | ValueType::Int64 | ValueType::QuotedInt64 => number.into(),
            ValueType::Float => Value::Number(format!("{number}.1").parse().unwrap()),
            ValueType::IntText => number.to_string().into(),
            ValueType::IntOrString => format!("{number}{}", if self.rng.bool() { "%" } else { "" }).into(),
            ValueType::Octal => format!("0{:o}", number % 512).into(),
            ValueType::Quantity => format!("{number}Mi").into(),
            ValueType::Bytes => format!("{number:012}").into(),
            ValueType::Json => format!(r#"{{"a":[{number},null]}}"#).into(),
            ValueType::Time => "2030-01-31T12:00:00Z".into(),
            ValueType::MicroTime => "2030-01-31T12:00:00.000001Z".into(),
            ValueType::Seconds => format!("{number}s").into(),
            ValueType::String | ValueType::Base64 => format!("é {number}").into(),
        }
    }
}

#[test]
fn every_field_of_every_type_round_trips() {
    let mut filler = Filler { rng: Rng::with_seed(7), density: 100, filled: BTreeSet::new() };
    for (name, row) in rows().resources.iter().filter(|(_, row)| !row.read_only) {
        let conventions = KubernetesConventions::new(row, None);
        let mapping = conventions.mapping();
        let block = conventions.block();
        for density in [100, 50, 50, 20] {
            filler.density = density;
            let config = filler.block(row.shape);
            let planned = mapping.plan(&config, None);
            let sent = mapping.encode(&planned.value, &planned.record, &Json::Null);
            assert!(!sent.to_string().contains(tfplugin::UNKNOWN), "{name} sends an unknown");

            let applied = mapping.state_after_apply(&planned.value, &planned.record, &sent);
            assert_eq!(applied.dropped, [], "{name}");
            let created = mapping.refresh(&applied.value, &applied.record, &sent);
            let imported = mapping.refresh(&Value::Null, &Record::importing(), &sent);
            for (how, (mut state, record)) in [("creating", created), ("importing", imported)] {
                behaviour::of(name, row).tidy(&Value::Null, &mut state);
                block.complete(&mut state);
                let again = mapping.plan(&config, Some((&state, &record)));
                assert_eq!(again.value.to_json(), state.to_json(), "{name} plans a change after {how}");
                assert_eq!(mapping.encode(&again.value, &again.record, &sent), sent, "{name} after {how}");
            }
        }
    }
    assert!(filler.filled.len() > 1500, "only {} fields were filled", filler.filled.len());
}

#[test]
fn every_shape_that_a_row_names_exists() {
    let roots = rows().resources.values().chain(rows().data_sources.values()).map(|row| row.shape);
    let inner = shapes().0.values().flat_map(|shape| &shape.fields).filter_map(Field::shape);
    let named: BTreeSet<_> = roots.chain(inner).collect();
    assert!(named.len() > 400);
    assert_eq!(named, shapes().0.keys().map(String::as_str).collect());
}

/// The CLI's work for each instance grows with the size of its type, even when nearly all is unset.
#[test]
fn a_deployment_stays_within_its_budget() {
    fn size(block: &tfplugin::Block) -> usize {
        block.attributes.len() + block.blocks.values().map(|nested| 1 + size(&nested.block)).sum::<usize>()
    }
    let name = "kubernetes_deployment_v1";
    let size = size(&Typed::new(name, &rows().resources[name]).schema().block);
    assert!((734..1000).contains(&size), "{size} attributes and blocks; hashicorp/kubernetes has 734");
}

#[test]
fn limits_stored_as_blocks_become_maps() {
    let name = "kubernetes_pod";
    let resources = |limits, requests| serde_json::json!({"spec": [{"container": [{"resources": [{"limits": limits, "requests": requests}]}]}]});
    let old = resources(serde_json::json!([{"cpu": "1", "memory": ""}]), serde_json::json!([]));
    let upgraded = Typed::new(name, &rows().resources[name]).upgrade(0, old).unwrap();
    assert_eq!(upgraded, resources(serde_json::json!({"cpu": "1"}), serde_json::json!({})));
}
