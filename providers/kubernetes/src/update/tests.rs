//! What is sent, and who holds what beforehand. The end-to-end tests show what the server makes of it.

use serde_json::{Value as Json, json};

use super::draft::{Draft, draft};
use super::{Change, Conflicts, Removal, Writer};
use crate::cluster::ApiKind;

/// Drafts a change to a `spec`. Each holder is a manager's name and its fields under `spec`.
fn change(live: Json, holders: &[(&str, Json)], before: Json, after: Json) -> Draft {
    change_with(Removal::Delete, live, holders, before, after)
}

fn change_with(removal: Removal, live: Json, holders: &[(&str, Json)], before: Json, after: Json) -> Draft {
    let entry = |(manager, fields): &(&str, Json)| {
        let operation = if *manager == "us" { "Apply" } else { "Update" };
        json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": fields}})
    };
    let entries: Json = holders.iter().map(entry).collect();
    let live = json!({"apiVersion": "v1", "kind": "Thing", "metadata": {"name": "a", "managedFields": entries}, "spec": live});
    let change = Change {
        object: &ApiKind::new("v1", "Thing", "things", false).object("", "a"),
        before: &json!({"spec": before}),
        after: &json!({"spec": after}),
        writer: Writer { manager: "us", predecessors: &["old"], conflicts: Conflicts::Refuse },
        removal,
    };
    draft(&live, &change)
}

fn held_by(draft: &Draft, manager: &str) -> Json {
    let entries = draft.managed_fields.as_ref().unwrap().as_array().unwrap();
    entries
        .iter()
        .find(|entry| entry["manager"] == manager)
        .map_or(Json::Null, |entry| entry["fieldsV1"]["f:spec"].clone())
}

#[test]
fn an_unchanged_field_that_another_took_is_left_out_and_ours_keep_their_live_value() {
    let draft = change(
        json!({"replicas": 7, "cpu": "2", "image": "mirror/a", "forgotten": 1, "size": 1}),
        &[
            ("us", json!({"f:image": {}, "f:forgotten": {}, "f:size": {}})),
            ("scaler", json!({"f:replicas": {}, "f:cpu": {}})),
        ],
        json!({"replicas": 1, "cpu": "0.5", "image": "a", "deleted": 1, "size": 1}),
        json!({"replicas": 1, "cpu": "500m", "image": "a", "deleted": 1, "size": 2}),
    );
    assert_eq!(draft.body["spec"], json!({"image": "mirror/a", "forgotten": 1, "size": 2}));
    assert_eq!(draft.managed_fields, None);
}

#[test]
fn a_predecessor_hands_over_only_what_is_configured() {
    let draft = change(
        json!({"a": 1, "b": 1, "replicas": 3}),
        &[("old", json!({"f:a": {}, "f:b": {}, "f:replicas": {}}))],
        json!({"a": 1, "b": 1}),
        json!({"a": 1}),
    );
    assert_eq!(draft.body["spec"], json!({"a": 1}));
    assert_eq!(held_by(&draft, "us"), json!({"f:a": {}, "f:b": {}}));
    assert_eq!(held_by(&draft, "old"), json!({"f:replicas": {}}));
}

#[test]
fn a_removed_block_goes_with_its_defaults_but_a_shared_map_keeps_the_keys_of_others() {
    let draft = change(
        json!({"probe": {"port": 1, "period": 10}, "labels": {"ours": "a", "theirs": "b"}}),
        &[(
            "kubectl",
            json!({"f:probe": {".": {}, "f:port": {}, "f:period": {}}, "f:labels": {".": {}, "f:ours": {}, "f:theirs": {}}}),
        )],
        json!({"probe": {"port": 1}, "labels": {"ours": "a"}}),
        json!({}),
    );
    assert_eq!(draft.body["spec"], json!({"labels": {}}));
    assert_eq!(held_by(&draft, "us"), json!({"f:probe": {}, "f:labels": {"f:ours": {}}}));
    assert_eq!(held_by(&draft, "kubectl"), json!({"f:labels": {".": {}, "f:theirs": {}}}));
}

#[test]
fn a_removed_field_stays_with_a_manager_that_may_not_be_overruled() {
    let draft = change(json!({"a": 2}), &[("operator", json!({"f:a": {}}))], json!({"a": 2}), json!({}));
    assert_eq!((draft.kept, draft.managed_fields), (vec![(".spec.a".into(), "operator".into())], None));
}

#[test]
fn a_manager_that_holds_only_the_defaults_of_a_block_does_not_keep_it() {
    let draft = change(
        json!({"probe": {"port": 1, "period": 10}}),
        &[
            ("us", json!({"f:probe": {"f:port": {}}})),
            ("helm", json!({"f:probe": {".": {}, "f:period": {}}})),
        ],
        json!({"probe": {"port": 1}}),
        json!({}),
    );
    assert_eq!(
        (held_by(&draft, "us"), held_by(&draft, "helm")),
        (json!({"f:probe": {".": {}, "f:port": {}}}), json!(null))
    );
}

#[test]
fn a_port_without_a_protocol_is_the_tcp_one() {
    let (tcp, udp) = (r#"k:{"port":53,"protocol":"TCP"}"#, r#"k:{"port":53,"protocol":"UDP"}"#);
    let draft = change(
        json!({"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}),
        &[("kubectl", json!({"f:ports": {tcp: {".": {}, "f:port": {}}, udp: {".": {}, "f:port": {}}}}))],
        json!({"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53}]}),
        json!({"ports": [{"port": 53, "protocol": "UDP"}]}),
    );
    assert_eq!(draft.body["spec"], json!({"ports": [{"port": 53, "protocol": "UDP"}]}));
    assert_eq!(held_by(&draft, "us"), json!({"f:ports": {tcp: {}}}));
}

#[test]
fn the_live_order_stands_until_the_configured_one_changes() {
    let list =
        |names: &str| json!({"env": names.chars().map(|name| json!({"name": name})).collect::<Json>()});
    let held = json!({"f:env": {r#"k:{"name":"a"}"#: {".": {}, "f:name": {}}, r#"k:{"name":"b"}"#: {".": {}, "f:name": {}}}});
    let sent =
        |after| change(list("bxa"), &[("us", held.clone())], list("ab"), list(after)).body["spec"].clone();
    assert_eq!(sent("ab"), list("ba"));
    assert_eq!(sent("acb"), list("acb"));
}

#[test]
fn items_with_the_same_key_are_not_named_while_they_do_not_change() {
    let spec = json!({"env": [{"name": "a", "value": "1"}, {"name": "a", "value": "2"}]});
    let draft =
        change(spec.clone(), &[("old", json!({"f:env": {r#"k:{"name":"a"}"#: {}}}))], spec.clone(), spec);
    assert_eq!(draft.body["spec"], Json::Null);
}

#[test]
fn an_atomic_map_is_sent_whole_and_an_atomic_list_as_configured() {
    let draft = change(
        json!({"selector": {"a": "1", "b": "1", "added": "1"}, "args": ["x", "y"]}),
        &[("kubectl", json!({"f:selector": {}, "f:args": {}}))],
        json!({"selector": {"a": "1", "b": "1"}, "args": ["x", "y"]}),
        json!({"selector": {"a": "1", "c": "1"}, "args": ["y"]}),
    );
    assert_eq!(draft.body["spec"], json!({"selector": {"a": "1", "added": "1", "c": "1"}, "args": ["y"]}));
}

#[test]
fn a_default_that_the_new_choice_forbids_is_removed() {
    let draft = change(
        json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}}}),
        &[("us", json!({"f:other": {}}))],
        json!({}),
        json!({"strategy": {"type": "Recreate"}}),
    );
    assert_eq!(draft.body["spec"], json!({"strategy": {"type": "Recreate"}}));
    assert_eq!(held_by(&draft, "us")["f:strategy"], json!({"f:rollingUpdate": {}}));
}

#[test]
fn a_released_port_goes_although_we_hold_its_defaulted_key() {
    let held =
        json!({"f:ports": {r#"k:{"port":53,"protocol":"TCP"}"#: {".": {}, "f:port": {}, "f:protocol": {}}}});
    let live = json!({"ports": [{"port": 53, "protocol": "TCP"}]});
    let draft =
        change_with(Removal::Release, live, &[("us", held)], json!({"ports": [{"port": 53}]}), Json::Null);
    assert_eq!(draft.body["spec"], Json::Null);
}

#[test]
fn releasing_takes_nothing_from_others_and_keeps_our_other_fields() {
    let item = r#"k:{"name":"main"}"#;
    let draft = change_with(
        Removal::Release,
        json!({"containers": [{"name": "main", "image": "a", "tty": true, "stdin": true}]}),
        &[
            ("us", json!({"f:containers": {item: {".": {}, "f:name": {}, "f:tty": {}, "f:stdin": {}}}})),
            ("helm", json!({"f:containers": {item: {".": {}, "f:name": {}, "f:image": {}}}})),
        ],
        json!({"containers": [{"name": "main", "tty": true}]}),
        Json::Null,
    );
    assert_eq!(draft.body["spec"], json!({"containers": [{"name": "main", "stdin": true}]}));
    assert_eq!(draft.managed_fields, None);
}
