use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{differences, with_live_values};
use crate::manifest::openapi::KindSchema;

const BUILT_IN: &str = "io.k8s.api.core.v1.Thing";
const CUSTOM: &str = "com.example.v1.Thing";

/// The paths that differ, for a kind whose definition has this name.
fn drift(definition: &str, manifest: Json, live: Json) -> String {
    let quantity = "io.k8s.apimachinery.pkg.api.resource.Quantity";
    let keyed = json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port", "protocol"]});
    let properties = json!({
        "cpu": {"allOf": [{"$ref": format!("#/components/schemas/{quantity}")}]},
        "emptyDir": {"type": "object", "properties": {"medium": {"type": "string"}}},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
        "ports": keyed,
        "replicas": {"type": "integer"},
    });
    let thing = json!({"x-kubernetes-group-version-kind": [{"kind": "Thing"}], "properties": properties});
    let schema = KindSchema::find(Arc::new(json!({definition: thing, quantity: {}})), "Thing");
    let found = differences(&manifest, &live, schema.root(), &[vec!["computed".into()]]);
    let repaired = with_live_values(&manifest, &found);
    assert_eq!(differences(&repaired, &live, schema.root(), &[vec!["computed".into()]]), []);
    found.iter().map(|difference| difference.path.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn spelling_counts_only_where_it_changes_the_meaning() {
    let manifest = json!({"cpu": 0.5, "replicas": "3", "labels": {"cpu": "0.5", "name": "é"}, "free": "3", "computed": 1});
    let live = json!({"cpu": "500m", "replicas": 3, "labels": {"cpu": "500m", "name": "e\u{301}"}, "free": 3, "computed": 2});
    assert_eq!(drift(BUILT_IN, manifest, live), "free labels.cpu");
}

#[test]
fn an_absent_zero_is_drift_only_where_the_server_would_have_kept_it() {
    let dropped = || json!({"hostNetwork": false, "args": [], "labels": {}, "value": "", "unset": null});
    assert_eq!(drift(BUILT_IN, dropped(), json!({})), "");
    assert_eq!(drift(CUSTOM, dropped(), json!({})), "hostNetwork");
    let kept = json!({"allowPrivilegeEscalation": false, "emptyDir": {}, "labels": {"a": ""}, "replicas": 0});
    assert_eq!(drift(BUILT_IN, kept, json!({})), "allowPrivilegeEscalation emptyDir labels.a replicas");
}

#[test]
fn a_filled_zero_is_drift_unless_it_asked_the_cluster_to_choose() {
    let live = json!({"clusterIP": "10.0.0.1", "value": "x", "ingress": [{}]});
    assert_eq!(drift(BUILT_IN, json!({"clusterIP": "", "value": "", "ingress": []}), live), "ingress value");
}

#[test]
fn keyed_items_pair_by_key_and_an_atomic_list_is_one_value() {
    let manifest =
        json!({"ports": [{"port": 1}, null, {"port": 2, "name": "a"}, {"port": 3}], "args": ["a"]});
    let ports =
        json!([{"port": 9}, {"port": 2, "protocol": "TCP", "name": "b"}, {"port": 1, "protocol": "UDP"}]);
    assert_eq!(
        drift(BUILT_IN, manifest, json!({"ports": ports, "args": ["a", "b"]})),
        "args ports[0] ports[2].name ports[3]"
    );
}

#[test]
fn a_secrets_live_value_never_enters_the_state() {
    let manifest = json!({"apiVersion": "v1", "kind": "Secret", "data": {"a": "MQ=="}, "stringData": {"b": "1", "c": "2"}});
    let live = json!({"apiVersion": "v1", "kind": "Secret", "data": {"a": "Mg==", "b": "Mg==", "c": "Mg=="}});
    let state =
        with_live_values(&manifest, &differences(&manifest, &live, KindSchema::default().root(), &[]));
    assert_eq!(state["data"], json!({"a": super::CHANGED_SECRET}));
    assert_eq!(state["stringData"], json!({"b": super::CHANGED_SECRET, "c": "2"}));
}
