//! What is sent, and who owns what beforehand. The end-to-end tests show what the server makes of it.

use serde_json::{Value as Json, json};

use super::{ApplyPatch, Conflicts, Edit, Removal, Writer, build_apply};

/// Builds the apply for a change to a `spec`. Each owner is a manager's name and its fields under `spec`.
fn change(live: Json, owners: &[(&str, Json)], before: Json, after: Json) -> ApplyPatch {
    change_with(Removal::Delete, live, owners, before, after)
}

fn change_with(
    removal: Removal,
    live: Json,
    owners: &[(&str, Json)],
    before: Json,
    after: Json,
) -> ApplyPatch {
    let entry = |(manager, fields): &(&str, Json)| {
        let operation = if *manager == "us" { "Apply" } else { "Update" };
        json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": fields}})
    };
    let entries: Json = owners.iter().map(entry).collect();
    let live = json!({"apiVersion": "v1", "kind": "Thing", "metadata": {"name": "a", "managedFields": entries}, "spec": live});
    let writer = Writer { manager: "us", predecessors: &["old"], conflicts: Conflicts::Refuse };
    build_apply(
        &live,
        &Edit { removal, ..Edit::new(&json!({"spec": before}), &json!({"spec": after}), writer) },
    )
}

fn owned_by(patch: &ApplyPatch, manager: &str) -> Json {
    let entries = patch.managed_fields.as_ref().unwrap().as_array().unwrap();
    entries
        .iter()
        .find(|entry| entry["manager"] == manager)
        .map_or(Json::Null, |entry| entry["fieldsV1"]["f:spec"].clone())
}

#[test]
fn an_unchanged_field_that_another_took_is_left_out_and_ours_keep_their_live_value() {
    let patch = change(
        json!({"replicas": 7, "limits": {"cpu": "2"}, "image": "mirror/a", "forgotten": 1, "size": 1}),
        &[
            ("us", json!({"f:image": {}, "f:forgotten": {}, "f:size": {}})),
            ("scaler", json!({"f:replicas": {}, "f:limits": {"f:cpu": {}}})),
        ],
        json!({"replicas": 1, "limits": {"cpu": "0.5"}, "image": "a", "deleted": 1, "size": 1}),
        json!({"replicas": 1, "limits": {"cpu": "500m"}, "image": "a", "deleted": 1, "size": 2}),
    );
    assert_eq!(patch.body["spec"], json!({"image": "mirror/a", "forgotten": 1, "limits": {}, "size": 2}));
    assert_eq!(patch.managed_fields, None);
}

#[test]
fn a_predecessor_hands_over_only_what_is_configured() {
    let patch = change(
        json!({"a": 1, "b": 1, "replicas": 3}),
        &[("old", json!({"f:a": {}, "f:b": {}, "f:replicas": {}}))],
        json!({"a": 1, "b": 1}),
        json!({"a": 1}),
    );
    assert_eq!(patch.body["spec"], json!({"a": 1}));
    assert_eq!(owned_by(&patch, "us"), json!({"f:a": {}, "f:b": {}}));
    assert_eq!(owned_by(&patch, "old"), json!({"f:replicas": {}}));
}

#[test]
fn a_removed_block_goes_with_its_defaults_but_a_shared_map_keeps_the_keys_of_others() {
    let patch = change(
        json!({"probe": {"port": 1, "period": 10}, "labels": {"ours": "a", "theirs": "b"}}),
        &[(
            "kubectl",
            json!({"f:probe": {".": {}, "f:port": {}, "f:period": {}}, "f:labels": {".": {}, "f:ours": {}, "f:theirs": {}}}),
        )],
        json!({"probe": {"port": 1}, "labels": {"ours": "a"}}),
        json!({}),
    );
    assert_eq!(patch.body["spec"], json!({"labels": {}}));
    assert_eq!(owned_by(&patch, "us"), json!({"f:probe": {}, "f:labels": {"f:ours": {}}}));
    assert_eq!(owned_by(&patch, "kubectl"), json!({"f:labels": {".": {}, "f:theirs": {}}}));
}

#[test]
fn a_removed_field_stays_with_a_manager_that_may_not_be_overruled() {
    let patch = change(json!({"a": 2}), &[("operator", json!({"f:a": {}}))], json!({"a": 2}), json!({}));
    assert_eq!((patch.kept, patch.managed_fields), (vec![(".spec.a".into(), "operator".into())], None));
}

#[test]
fn a_manager_that_owns_only_the_defaults_of_a_block_does_not_keep_it() {
    let patch = change(
        json!({"probe": {"port": 1, "period": 10}}),
        &[
            ("us", json!({"f:probe": {"f:port": {}}})),
            ("helm", json!({"f:probe": {".": {}, "f:period": {}}})),
        ],
        json!({"probe": {"port": 1}}),
        json!({}),
    );
    assert_eq!(
        (owned_by(&patch, "us"), owned_by(&patch, "helm")),
        (json!({"f:probe": {".": {}, "f:port": {}}}), json!(null))
    );
}

#[test]
fn a_port_without_a_protocol_is_the_tcp_one() {
    let (tcp, udp) = (r#"k:{"port":53,"protocol":"TCP"}"#, r#"k:{"port":53,"protocol":"UDP"}"#);
    let patch = change(
        json!({"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}),
        &[("kubectl", json!({"f:ports": {tcp: {".": {}, "f:port": {}}, udp: {".": {}, "f:port": {}}}}))],
        json!({"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53}]}),
        json!({"ports": [{"port": 53, "protocol": "UDP"}]}),
    );
    assert_eq!(patch.body["spec"], json!({"ports": [{"port": 53, "protocol": "UDP"}]}));
    assert_eq!(owned_by(&patch, "us"), json!({"f:ports": {tcp: {}}}));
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
    let patch =
        change(spec.clone(), &[("old", json!({"f:env": {r#"k:{"name":"a"}"#: {}}}))], spec.clone(), spec);
    assert_eq!(patch.body["spec"], Json::Null);
}

#[test]
fn an_atomic_map_is_sent_whole_and_an_atomic_list_as_configured() {
    let patch = change(
        json!({"selector": {"a": "1", "b": "1", "added": "1"}, "args": ["x", "y"]}),
        &[("kubectl", json!({"f:selector": {}, "f:args": {}}))],
        json!({"selector": {"a": "1", "b": "1"}, "args": ["x", "y"]}),
        json!({"selector": {"a": "1", "c": "1"}, "args": ["y"]}),
    );
    assert_eq!(patch.body["spec"], json!({"selector": {"a": "1", "added": "1", "c": "1"}, "args": ["y"]}));
}

#[test]
fn a_default_that_the_new_choice_forbids_is_removed() {
    let patch = change(
        json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}}}),
        &[("us", json!({"f:other": {}}))],
        json!({}),
        json!({"strategy": {"type": "Recreate"}}),
    );
    assert_eq!(patch.body["spec"], json!({"strategy": {"type": "Recreate"}}));
    assert_eq!(owned_by(&patch, "us")["f:strategy"], json!({"f:rollingUpdate": {}}));
}

#[test]
fn a_released_port_goes_although_we_own_its_defaulted_key() {
    let held =
        json!({"f:ports": {r#"k:{"port":53,"protocol":"TCP"}"#: {".": {}, "f:port": {}, "f:protocol": {}}}});
    let live = json!({"ports": [{"port": 53, "protocol": "TCP"}]});
    let patch =
        change_with(Removal::Release, live, &[("us", held)], json!({"ports": [{"port": 53}]}), Json::Null);
    assert_eq!(patch.body["spec"], Json::Null);
}

#[test]
fn releasing_takes_nothing_from_others_and_keeps_our_other_fields() {
    let item = r#"k:{"name":"main"}"#;
    let patch = change_with(
        Removal::Release,
        json!({"containers": [{"name": "main", "image": "a", "tty": true, "stdin": true}]}),
        &[
            ("us", json!({"f:containers": {item: {".": {}, "f:name": {}, "f:tty": {}, "f:stdin": {}}}})),
            ("helm", json!({"f:containers": {item: {".": {}, "f:name": {}, "f:image": {}}}})),
        ],
        json!({"containers": [{"name": "main", "tty": true}]}),
        Json::Null,
    );
    assert_eq!(patch.body["spec"], json!({"containers": [{"name": "main", "stdin": true}]}));
    assert_eq!(patch.managed_fields, None);
}

#[test]
fn text_that_reads_as_the_same_number_is_still_an_edit() {
    let data = |version| json!({"data": {"version": version}});
    let patch =
        change(data("2.0"), &[("kubectl", json!({"f:data": {"f:version": {}}}))], data("1.10"), data("1.1"));
    assert_eq!(patch.body["spec"], data("1.1"));
}

#[test]
fn an_edited_list_with_duplicate_keys_is_written_whole_in_the_configured_order() {
    let env = |text: &str| -> Json {
        text.split(' ').map(|each| json!({"name": each[..1], "value": each[1..]})).collect()
    };
    let owned = json!({"f:env": {r#"k:{"name":"a"}"#: {}}});
    let list = |text| json!({"env": env(text)});
    let patch = change(list("a1 b1 a2 x1"), &[("old", owned)], list("a1 b1 a2"), list("c1 b2 a2"));
    assert_eq!(patch.whole_values, [(vec!["f:spec".into(), "f:env".into()], env("c1 b2 a2 x1"))]);
}

#[test]
fn an_edit_of_the_tolerations_keeps_those_of_others() {
    let list =
        |keys: &str| json!({"tolerations": keys.chars().map(|key| json!({"key": key})).collect::<Json>()});
    let sent = |after| {
        change(list("ax"), &[("queue", json!({"f:tolerations": {}}))], list("a"), after).body["spec"].take()
    };
    assert_eq!([sent(list("b")), sent(json!({}))], [list("bx"), list("x")]);
}

#[test]
fn a_default_that_followed_the_old_value_is_left_for_the_server_to_choose_again() {
    let owned = json!({"f:containers": {r#"k:{"name":"a"}"#: {".": {}, "f:name": {}, "f:image": {}}}});
    let pod = |image| json!({"containers": [{"name": "a", "image": image}]});
    let live = json!({"containers": [{"name": "a", "image": "app:1", "imagePullPolicy": "IfNotPresent"}]});
    let claims =
        |image| change(live.clone(), &[("us", owned.clone())], pod("app:1"), pod(image)).claims_removals;
    assert_eq!([claims("app:2"), claims("app:latest")], [false, true]);
}

#[test]
fn a_block_that_loses_its_last_field_is_written_whole_unless_others_have_fields_in_it() {
    let ours = ("us", json!({"f:dnsConfig": {"f:searches": {}}}));
    let [before, after] = [json!({"dnsConfig": {"searches": ["a"]}}), json!({"dnsConfig": {}})];
    let patch = change(before.clone(), std::slice::from_ref(&ours), before.clone(), after.clone());
    assert_eq!(patch.whole_values, [(vec!["f:spec".to_owned(), "f:dnsConfig".to_owned()], json!({}))]);

    let live = json!({"dnsConfig": {"searches": ["a"], "options": [{}]}});
    let patch = change(live, &[ours, ("operator", json!({"f:dnsConfig": {"f:options": {}}}))], before, after);
    assert!(patch.whole_values.is_empty());
}

#[test]
fn an_item_that_no_longer_writes_a_key_is_sent_without_it() {
    let listeners = |item: Json| json!({"listeners": [item]});
    let before = listeners(json!({"port": 1, "scheme": "b"}));
    let owned =
        json!({"f:listeners": {r#"k:{"port":1,"scheme":"b"}"#: {".": {}, "f:port": {}, "f:scheme": {}}}});
    let patch = change(before.clone(), &[("us", owned)], before, listeners(json!({"port": 1})));
    assert_eq!(patch.body["spec"], listeners(json!({"port": 1})));
}

#[test]
fn an_autoscalers_old_target_goes_when_it_moves_to_another_version() {
    let entry = json!({"manager": "us", "operation": "Apply", "fieldsV1": {"f:spec": {"f:targetCPUUtilizationPercentage": {}}}});
    let live = json!({"apiVersion": "autoscaling/v2", "metadata": {"managedFields": [entry]}, "spec": {"metrics": [{}]}});
    let before = json!({"apiVersion": "autoscaling/v1", "spec": {"targetCPUUtilizationPercentage": 1}});
    let after = json!({"apiVersion": "autoscaling/v2", "spec": {}});
    let writer = Writer { manager: "us", predecessors: &[], conflicts: Conflicts::Refuse };
    let patch = build_apply(&live, &Edit::new(&before, &after, writer));
    assert_eq!(patch.whole_values, [(vec!["f:spec".to_owned(), "f:metrics".to_owned()], Json::Null)]);
}

#[test]
fn a_toleration_whose_empty_value_the_server_left_out_is_still_ours() {
    let tolerations = |item: Json| json!({"tolerations": [item]});
    let (before, after) = (tolerations(json!({"key": "a", "value": ""})), tolerations(json!({"key": "b"})));
    let owners = [("us", json!({"f:tolerations": {}}))];
    assert_eq!(change(tolerations(json!({"key": "a"})), &owners, before, after.clone()).body["spec"], after);
}
