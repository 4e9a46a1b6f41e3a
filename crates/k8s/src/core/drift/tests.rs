use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::*;
use crate::core::GroupKind;
use crate::core::body::CHANGED_SECRET;
use crate::core::schema::KindSchema;
use crate::core::ssa::{Conflicts, Writer};

const BUILT_IN: &str = "";
const CUSTOM: &str = "example.com";

/// The paths that differ, for a kind in this group.
fn drift(group: &str, manifest: Json, live: Json) -> String {
    let quantity = "io.k8s.apimachinery.pkg.api.resource.Quantity";
    let keyed = json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port", "protocol"]});
    let properties = json!({
        "cpu": {"allOf": [{"$ref": format!("#/components/schemas/{quantity}")}]},
        "emptyDir": {"type": "object", "properties": {"medium": {"type": "string"}}},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
        "ports": keyed,
        "replicas": {"type": "integer"},
        "rules": {"type": "array", "items": {"properties": {"verbs": {"x-kubernetes-list-type": "set"}}}},
    });
    let thing = json!({"x-kubernetes-group-version-kind": [{"group": group, "kind": "Thing"}], "properties": properties});
    let schema = KindSchema::find(Arc::new(json!({"thing": thing, quantity: {}})), GroupKind(group, "Thing"));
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
    assert_eq!(state["data"], json!({"a": CHANGED_SECRET}));
    assert_eq!(state["stringData"], json!({"b": CHANGED_SECRET, "c": "2"}));
}

#[test]
fn a_renumbered_port_is_one_changed_item() {
    let ports = |ports: Json| json!({"ports": ports});
    let live = ports(json!([{"port": 9, "name": "b"}, {"port": 81, "name": "a"}]));
    assert_eq!(drift(BUILT_IN, ports(json!([{"port": 80, "name": "a"}])), live), "ports[0].port");
    assert_eq!(drift(BUILT_IN, ports(json!([{"port": 80}])), ports(json!([{"port": 81}]))), "ports[0].port");
}

const WRITER: Writer<'_> = Writer { manager: "Terraform", predecessors: &[], conflicts: Conflicts::Refuse };

/// A Deployment that we made, and to which a person, a mesh, an autoscaler and a patch have each added something.
fn deployment() -> (Json, Json) {
    let pod = |fields: Json| json!({"f:spec": {"f:template": {"f:spec": fields}}});
    let item =
        |name: &str, fields: Json| json!({"f:containers": {format!(r#"k:{{"name":"{name}"}}"#): fields}});
    let mut by_hand = pod(item(
        "main",
        json!({"f:securityContext": {".": {}, "f:privileged": {}}, "f:imagePullPolicy": {}}),
    ));
    by_hand["f:metadata"] = json!({"f:labels": {"f:note": {}}});
    by_hand["f:spec"]["f:template"]["f:metadata"] =
        json!({"f:annotations": {".": {}, "f:kubectl.kubernetes.io/restartedAt": {}}});
    let entries = json!([
        {"manager": "Terraform", "fieldsV1": pod(item("main", json!({".": {}, "f:name": {}, "f:image": {}})))},
        {"manager": "kubectl-edit", "fieldsV1": by_hand},
        {"manager": "mesh", "fieldsV1": pod(item("proxy", json!({".": {}, "f:name": {}})))},
        {"manager": "kubectl", "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}},
        {"manager": "windlass-patch", "fieldsV1": pod(json!({"f:hostname": {}}))},
    ]);
    let main = json!({"name": "main", "image": "app:1", "imagePullPolicy": "IfNotPresent", "securityContext": {"privileged": true}});
    let live = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"labels": {"note": "x"}, "managedFields": entries},
        "spec": {"replicas": 3, "template": {
            "metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}},
            "spec": {"hostname": "a", "containers": [{"name": "proxy"}, main]},
        }},
    });
    (json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "app:1"}]}}}}), live)
}

fn review(earlier: Option<&Observed>, (configured, live): &(Json, Json), policy: &Policy) -> Review {
    let schema = KindSchema::unpublished(GroupKind::of(live));
    let subject =
        Subject { configured, is_copy: false, live, schema: &schema, writer: WRITER, computed: &[] };
    Observed::review(earlier, subject, policy)
}

fn added(objects: &(Json, Json), policy: Policy) -> Vec<String> {
    let found = review(Some(&Observed::default()), objects, &policy).additions.found;
    found.iter().map(|addition| addition.live_path.to_string().replace("spec.template.spec.", "")).collect()
}

#[test]
fn the_mode_says_whose_additions_count() {
    let (objects, privileged) = (deployment(), "containers[1].securityContext.privileged");
    let mode = |mode| Policy { mode, ..Policy::default() };
    assert_eq!(added(&objects, mode(Mode::Configured)), [""; 0]);
    assert_eq!(added(&objects, mode(Mode::Manual)), [privileged]);
    assert_eq!(added(&objects, mode(Mode::All)), ["metadata.labels.note", "containers[0]", privileged]);
    let ignore_labels = vec![regex_lite::Regex::new("^no").unwrap()];
    assert_eq!(
        added(&objects, Policy { ignore_managers: vec!["mesh".into()], ignore_labels, ..mode(Mode::All) }),
        [privileged]
    );
}

#[test]
fn a_rule_in_a_policy_that_had_none_counts_whoever_added_it() {
    let entries = json!([{"manager": "operator", "fieldsV1": {"f:spec": {"f:ingress": {}}}}]);
    let live = json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"managedFields": entries},
        "spec": {"podSelector": {}, "ingress": [{}]},
    });
    let objects = (json!({"spec": {"podSelector": {}}}), live);
    assert_eq!(added(&objects, Policy { mode: Mode::Configured, ..Policy::default() }), ["spec.ingress"]);
}

#[test]
fn what_was_there_at_a_takeover_is_named_once_and_stays_but_what_comes_later_is_drift() {
    let (mut objects, policy) = (deployment(), Policy::default());
    let first = review(None, &objects, &policy);
    assert_eq!((first.tolerated.len(), first.additions.found.len()), (1, 0));

    objects.1["spec"]["template"]["spec"]["hostNetwork"] = true.into();
    objects.1["metadata"]["managedFields"][1]["fieldsV1"]["f:spec"]["f:template"]["f:spec"]["f:hostNetwork"] =
        json!({});
    let saved: Observed = serde_json::from_value(json!(first.observed)).unwrap();
    let second = review(Some(&saved), &objects, &policy);
    let shown = with_live_values(&objects.0, &second.additions.as_differences(&[]));
    assert_eq!(
        shown["spec"]["template"]["spec"],
        json!({"hostNetwork": true, "containers": [{"name": "main", "image": "app:1"}]})
    );
    assert!(second.tolerated.is_empty());
}

#[test]
fn what_admission_stored_is_not_drift_and_other_drift_never_runs_a_job_again() {
    let job = |cpu: &str, deadline: u8| {
        let container = json!({"name": "main", "resources": {"requests": {"cpu": cpu}}});
        json!({"spec": {"activeDeadlineSeconds": deadline, "template": {"spec": {"containers": [container]}}}})
    };
    let (adjustments, new) = Adjustments::default().after_write(&Json::Null, &job("10m", 1), &job("50m", 1));
    assert_eq!(new[0].to_string(), "spec.template.spec.containers[0].resources.requests.cpu");
    assert_eq!(
        adjustments.after_write(&job("10m", 1), &job("10m", 2), &job("50m", 2)),
        (adjustments.clone(), vec![])
    );

    for (cpu, withheld) in [("50m", 0), ("70m", 1)] {
        let mut drifted = job(cpu, 9);
        let found =
            exemptions(&job("10m", 1), &mut drifted, &KindSchema::unpublished(GroupKind::JOB), &adjustments);
        assert_eq!((drifted, found.withheld.len()), (job("10m", 9), withheld));
    }
}

#[test]
fn a_zero_asks_for_the_default_and_for_no_other_value() {
    let interface = |name| json!({"iscsi": {"iscsiInterface": name}});
    assert_eq!(drift(BUILT_IN, interface(""), interface("default")), "");
    let path = |path| json!({"httpGet": {"path": path}, "service": {"path": path}});
    assert_eq!(drift(BUILT_IN, path(""), path("/")), "service.path");
    assert_eq!(drift(BUILT_IN, path(""), path("/a")), "httpGet.path service.path");
}

#[test]
fn an_extra_item_of_a_set_within_an_atomic_list_is_a_change() {
    let rules = |verbs: Json| json!({"rules": [{"verbs": verbs}]});
    assert_eq!(drift(BUILT_IN, rules(json!(["get"])), rules(json!(["get", "list"]))), "rules[0].verbs");
}

/// What a person added to an object whose `spec` was configured empty.
fn added_by_hand(api_version: &str, kind: &str, mut live: Json, owners: &[(&str, Json)]) -> Additions {
    let entry =
        |(manager, fields): &(&str, Json)| json!({"manager": manager, "fieldsV1": {"f:spec": fields}});
    (live["apiVersion"], live["kind"]) = (api_version.into(), kind.into());
    live["metadata"]["managedFields"] = owners.iter().map(entry).collect();
    review(Some(&Observed::default()), &(json!({"spec": {}}), live), &Policy::default()).additions
}

#[test]
fn an_added_block_goes_with_its_fields_unless_another_manager_has_some() {
    let live = json!({"spec": {"dnsConfig": {"searches": ["a"], "options": [{}]}}});
    let by_hand = ("kubectl", json!({"f:dnsConfig": {".": {}, "f:searches": {}}}));
    let goes = |owners: &[_]| {
        added_by_hand("v1", "Pod", live.clone(), owners).fields.at(&["f:spec", "f:dnsConfig"]).is_member
    };
    assert!(goes(std::slice::from_ref(&by_hand)));
    assert!(!goes(&[by_hand, ("operator", json!({"f:dnsConfig": {"f:options": {}}}))]));
}

#[test]
fn an_added_empty_block_is_drift_unless_the_server_always_has_it() {
    let live = json!({"spec": {"selector": {}, "securityContext": {}}});
    let owners = [("kubectl", json!({"f:selector": {}, "f:securityContext": {}}))];
    let found = added_by_hand("batch/v1", "Job", live, &owners).found;
    assert_eq!(found.iter().map(|each| each.path.to_string()).collect::<Vec<_>>(), ["spec.selector"]);
}

#[test]
fn what_was_added_to_an_autoscaler_in_version_2_is_drift_in_version_1() {
    let live =
        json!({"metadata": {"annotations": {"autoscaling.alpha.kubernetes.io/behavior": "{}"}}, "spec": {}});
    let owners = [("kubectl", json!({"f:behavior": {}}))];
    assert_eq!(added_by_hand("autoscaling/v1", "HorizontalPodAutoscaler", live, &owners).found.len(), 1);
}

#[test]
fn a_rule_in_a_role_that_was_only_a_name_is_drift_though_it_has_no_manager() {
    let live = json!({"rules": [{"verbs": ["*"]}]});
    assert_eq!(added_by_hand("rbac.authorization.k8s.io/v1", "Role", live, &[]).found.len(), 1);
}
