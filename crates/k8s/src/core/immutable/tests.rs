use base::UNKNOWN;
use serde_json::{Value as Json, json};

use super::{Existing, replacements};
use crate::core::GroupKind;
use crate::core::schema::KindSchema;

fn paths(group: &str, kind: &str, before: Json, after: Json) -> String {
    let schema = KindSchema::unpublished(GroupKind(group, kind));
    paths_in(Existing { schema: &schema, live: &Json::Null, least_storage: &Json::Null }, before, after)
}

fn paths_in(existing: Existing<'_>, before: Json, after: Json) -> String {
    let found = replacements(existing, &before, &after);
    found.iter().map(|replacement| replacement.path.to_string()).collect::<Vec<_>>().join(" ")
}

fn spec_paths(group: &str, kind: &str, before: Json, after: Json) -> String {
    paths(group, kind, json!({"spec": before}), json!({"spec": after}))
}

#[test]
fn a_claim_grows_in_place_and_does_not_shrink() {
    let resize = |size| {
        let spec = |size| json!({"resources": {"requests": {"storage": size}}});
        spec_paths("", "PersistentVolumeClaim", spec("1Gi"), spec(size))
    };
    assert_eq!([resize("2Gi"), resize("1024Mi"), resize(UNKNOWN)], ["", "", ""]);
    assert_eq!(resize("1G"), "spec.resources.requests.storage");
}

#[test]
fn a_pod_may_change_its_images_and_little_else() {
    let change = |after| {
        spec_paths(
            "",
            "Pod",
            json!({"containers": [{"name": "a", "image": "1"}], "activeDeadlineSeconds": 9}),
            after,
        )
    };
    let free = json!({"containers": [{"name": "a", "image": "2"}], "activeDeadlineSeconds": 8, "tolerations": [{"key": "k"}]});
    assert_eq!(change(free), "");
    let fixed =
        json!({"containers": [{"name": "a", "image": "1", "args": ["x"]}], "activeDeadlineSeconds": 10});
    assert_eq!(change(fixed), "spec.activeDeadlineSeconds spec.containers[0].args");
    assert_eq!(change(json!({"containers": [{}, {}], "activeDeadlineSeconds": 9})), "spec.containers");
}

#[test]
fn data_is_fixed_only_once_the_object_is_immutable() {
    let map = |immutable, value| json!({"immutable": immutable, "data": {"a": value}});
    assert_eq!(paths("", "ConfigMap", map(false, "1"), map(true, "2")), "");
    assert_eq!(paths("", "ConfigMap", map(true, "1"), map(false, "1000m")), "data immutable");
    assert_eq!(paths("", "ConfigMap", map(true, ""), json!({"immutable": true})), "data");
    let secret = |field: &str, value| json!({"apiVersion": "v1", "kind": "Secret", "immutable": true, field: {"a": value}});
    assert_eq!(paths("", "Secret", secret("data", "aGk="), secret("stringData", "hi")), "");
}

#[test]
fn a_service_keeps_its_address() {
    let change = |before, after| spec_paths("", "Service", before, after);
    let address = || json!({"clusterIP": "10.0.0.1"});
    assert_eq!(change(address(), json!({})), "");
    assert_eq!(change(address(), json!({"type": "ExternalName", "clusterIP": ""})), "");
    assert_eq!(change(address(), json!({"clusterIP": "None"})), "spec.clusterIP");
    assert_eq!(change(json!({}), json!({"clusterIP": "None"})), "spec.clusterIP");
    assert_eq!(change(json!({"clusterIP": "None"}), json!({})), "spec.clusterIP");
}

#[test]
fn spelling_and_defaults_replace_nothing() {
    let before = json!({"volumeClaimTemplates": [{"spec": {"resources": {"requests": {"storage": "1Gi"}}}}]});
    let claim =
        json!({"volumeMode": "Filesystem", "resources": {"requests": {"storage": "1024Mi"}, "limits": {}}});
    let after = json!({"podManagementPolicy": "OrderedReady", "volumeClaimTemplates": [{"apiVersion": "v1", "spec": claim}]});
    assert_eq!(spec_paths("apps", "StatefulSet", before, after), "");
}

#[test]
fn an_unknown_replaces_only_where_it_is_itself_fixed() {
    let change =
        |after| spec_paths("apps", "Deployment", json!({"selector": {"matchLabels": {"a": "1"}}}), after);
    assert_eq!(change(json!(UNKNOWN)), "");
    assert_eq!(change(json!({"selector": {"matchLabels": {"a": UNKNOWN}}})), "spec.selector");
}

#[test]
fn only_an_indexed_job_changes_its_completions() {
    let job = |mode, count| json!({"completionMode": mode, "completions": count, "parallelism": count});
    assert_eq!(spec_paths("batch", "Job", job("Indexed", 1), job("Indexed", 2)), "");
    assert_eq!(spec_paths("batch", "Job", job("NonIndexed", 1), job("NonIndexed", 2)), "spec.completions");
}

#[test]
fn any_kind_is_replaced_by_a_new_name_and_a_namesake_in_another_group_by_nothing_else() {
    let named = |name| json!({"metadata": {"name": name}, "spec": {"selector": name}});
    assert_eq!(paths("example.com", "Deployment", named("a"), named("b")), "metadata.name");
}

#[test]
fn an_empty_block_or_an_empty_selector_value_changes_a_jobs_template() {
    let change = |pod| {
        let job = |pod: Json| json!({"template": {"spec": pod}});
        spec_paths("batch", "Job", job(json!({})), job(pod))
    };
    assert_eq!(change(json!({"affinity": {}})), "spec.template");
    assert_eq!(change(json!({"nodeSelector": {"worker": ""}})), "spec.template");
    assert_eq!(change(json!({"securityContext": {}, "nodeSelector": {}})), "");
}

#[test]
fn an_unknown_block_replaces_a_pod_but_never_a_volume() {
    let (pod, volume) = (json!({"containers": [{"name": "a"}]}), json!({"csi": {"driver": "a"}}));
    assert_eq!(spec_paths("", "Pod", pod, json!({"containers": UNKNOWN})), "spec.containers");
    assert_eq!(spec_paths("", "PersistentVolume", volume, json!({"csi": UNKNOWN})), "");
}

#[test]
fn a_failed_expansion_is_taken_back_in_place_and_only_a_claim_without_a_class_can_gain_one() {
    let schema = KindSchema::unpublished(GroupKind::CLAIM);
    let bound = Existing { schema: &schema, live: &Json::Null, least_storage: &json!("2Gi") };
    let claim = |size| json!({"spec": {"resources": {"requests": {"storage": size}}}});
    let resize = |size| paths_in(bound, claim("1000Gi"), claim(size));
    assert_eq!([resize("10Gi"), resize("2Gi"), resize("1Gi")], ["", "", "spec.resources.requests.storage"]);

    let class = |name: Json| json!({"spec": {"storageClassName": name}});
    assert_eq!(paths_in(bound, class(Json::Null), class("fast".into())), "");
    assert_eq!(paths_in(bound, class("".into()), class("fast".into())), "spec.storageClassName");
    let defaulted = Existing { live: &class("standard".into()), ..bound };
    assert_eq!(paths_in(defaulted, class(Json::Null), class("standard".into())), "");
    assert_eq!(paths_in(defaulted, class(Json::Null), class("fast".into())), "spec.storageClassName");
}

#[test]
fn a_value_that_the_object_has_already_replaces_nothing() {
    let set = |size| json!({"spec": {"volumeClaimTemplates": [{"spec": {"resources": {"requests": {"storage": size}}}}]}});
    let schema = KindSchema::unpublished(GroupKind("apps", "StatefulSet"));
    let recreated = Existing { schema: &schema, live: &set("3Gi"), least_storage: &Json::Null };
    assert_eq!(paths_in(recreated, set("1Gi"), set("3Gi")), "");
    assert_eq!(paths_in(recreated, set("1Gi"), set("2Gi")), "spec.volumeClaimTemplates");
}

#[test]
fn a_default_that_follows_the_image_may_be_left_out() {
    let job = |image, policy: Json| json!({"template": {"spec": {"containers": [{"image": image, "imagePullPolicy": policy}]}}});
    let leave_out =
        |image| spec_paths("batch", "Job", job(image, "IfNotPresent".into()), job(image, Json::Null));
    assert_eq!([leave_out("app:1"), leave_out("app")], ["", "spec.template"]);
}

#[test]
fn the_saved_rules_of_a_crd_know_its_defaults_and_its_keyed_lists() {
    let fixed = json!([{"rule": "oldSelf == self"}]);
    let storage = json!({"x-kubernetes-validations": fixed, "properties": {"size": {}, "class": {"default": "standard"}}});
    let disk = json!({"properties": {"name": {}, "zone": {"x-kubernetes-validations": fixed}}});
    let disks =
        json!({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], "items": disk});
    let definition = json!({
        "x-kubernetes-group-version-kind": [{"group": "example.com", "kind": "Db"}],
        "properties": {"storage": storage, "disks": disks, "free": {"default": 1}},
    });
    let kind = GroupKind("example.com", "Db");
    let before = json!({"storage": {"size": 1, "class": "standard"}, "disks": [{"name": "a", "zone": "x"}], "free": 2});
    let rules = KindSchema::find(json!({"db": definition}).into(), kind).immutability_rules(&before);
    assert!(rules["properties"]["free"].is_null());

    let schema = KindSchema::with_rules(kind, &rules);
    let edit = |after| {
        paths_in(
            Existing { schema: &schema, live: &Json::Null, least_storage: &Json::Null },
            before.clone(),
            after,
        )
    };
    assert_eq!(edit(json!({"storage": {"size": 1}, "disks": [{"name": "b", "zone": "y"}]})), "");
    assert_eq!(
        edit(json!({"storage": {"size": 2}, "disks": [{"name": "b"}, {"name": "a", "zone": "y"}]})),
        "disks[1].zone storage"
    );
}

#[test]
fn a_field_that_leaves_a_list_item_is_a_change_though_the_object_has_all_the_rest() {
    let job = |container: Json| json!({"spec": {"template": {"spec": {"containers": [container]}}}});
    let (before, after) = (job(json!({"name": "a", "args": ["x"]})), job(json!({"name": "a"})));
    let schema = KindSchema::unpublished(GroupKind::JOB);
    let existing = Existing { schema: &schema, live: &before, least_storage: &Json::Null };
    assert_eq!(paths_in(existing, before.clone(), after), "spec.template");
}

#[test]
fn an_indexed_job_is_resized_in_place_to_its_default_parallelism() {
    let job = |completions| json!({"completionMode": "Indexed", "completions": completions});
    assert_eq!(spec_paths("batch", "Job", job(2), job(1)), "");
    assert_eq!(spec_paths("batch", "Job", job(1), job(2)), "spec.completions");
}

#[test]
fn an_empty_block_is_a_change_unless_the_server_always_has_it() {
    let claim = |spec| spec_paths("", "PersistentVolumeClaim", json!({}), spec);
    assert_eq!(claim(json!({"selector": {}})), "spec.selector");
    let pod = |container| json!({"containers": [container]});
    assert_eq!(spec_paths("", "Pod", pod(json!({})), pod(json!({"resources": {"limits": {}}}))), "");
}
