use serde_json::{Value as Json, json};
use tfplugin::Severity;

use super::super::record::Record;
use super::*;
use crate::api::clusters::Cluster;

fn nodes(count: i64) -> Json {
    json!({
        "flavor": "c6", "node_number": count, "root_volume_type": "SAS", "root_volume_size": 480,
        "data_volume_type": "SSD", "data_volume_size": 600, "data_volume_count": 1,
    })
}

fn custom(name: &str) -> Json {
    Value::from_json(&nodes(3)).with("group_name", name).to_json()
}

fn config() -> Json {
    let script =
        |name| json!({"name": name, "uri": "obs://a.sh", "nodes": ["hot"], "fail_action": "continue"});
    json!({
        "name": "etl", "version": "MRS 3.1.0", "component_list": ["Hadoop"], "eip_id": "eip-1",
        "manager_admin_pwd": "old", "mrs_ecs_default_agency": "ours",
        "enterprise_project_id": "0", "bootstrap_scripts": [script("a"), script("b")],
        "master_nodes": [nodes(3)], "analysis_core_nodes": [nodes(3)], "analysis_task_nodes": [nodes(3)],
        "streaming_task_nodes": [], "custom_nodes": [custom("hot"), custom("cold")],
    })
}

/// The service's record of the cluster that [`config`] makes.
fn cloud() -> Json {
    let group = |name| {
        json!({
            "groupName": name, "nodeNum": 3, "nodeSize": "c6.linux.bigdata", "rootVolumeType": "SAS",
            "rootVolumeSize": 480, "dataVolumeType": "SSD", "dataVolumeSize": 600, "dataVolumeCount": 1,
        })
    };
    let groups =
        ["master_node_default_group", "core_node_analysis_group", "task_node_analysis_group", "hot", "cold"];
    json!({
        "clusterId": "c", "clusterName": "etl", "clusterState": "running", "clusterVersion": "MRS 3.1.0",
        "eipId": "eip-1", "mrsEcsDefaultAgency": "ours", "enterpriseProjectId": "0", "billingType": "12",
        "componentList": [{"componentName": "Hadoop"}, {"componentName": "Tez"}], "nodeGroups": groups.map(group),
    })
}

/// Replaces what stands at each JSON pointer.
fn edited(mut json: Json, edits: &Json) -> Json {
    for (pointer, value) in edits.as_object().unwrap() {
        *json.pointer_mut(pointer).unwrap() = value.clone();
    }
    json
}

/// Creates the cluster, applies `drift` to the cloud and `edits` to the configuration, refreshes and plans.
/// Gives `none`, `update`, `error` or the causes of a replacement, and the text of the diagnostics.
fn outcome(drift: &Json, edits: &Json) -> (String, String) {
    let record = |json| Record {
        cluster: Cluster(json),
        region: "r".into(),
        hosts: Some(vec![]),
        tags: None,
        autoscaled: Some(Default::default()),
        gap: None,
    };
    let call = Call::default();
    let created = record(cloud()).fill(&plan(&call, None, Value::from_json(&config())).value);
    let drifted = record(edited(cloud(), drift));
    let mut state = State::from(drifted.refresh(&created));
    drift::save_live(&drifted, &mut state.private);

    let planned = plan(&call, Some(&state), Value::from_json(&edited(config(), edits)));
    let diagnostics = call.take_diagnostics();
    let causes: Vec<_> = planned.replace.iter().map(Path::to_string).collect();
    let action = match causes.as_slice() {
        _ if diagnostics.iter().any(|each| each.severity == Severity::Error) => "error".to_owned(),
        [] => if planned.value == state.value { "none" } else { "update" }.to_owned(),
        causes => causes.join(" "),
    };
    (action, diagnostics.iter().map(|each| format!("{}: {}", each.summary, each.detail)).collect())
}

#[track_caller]
fn assert_outcome(drift: &Json, edits: &Json, action: &str, words: &str) {
    let (planned, said) = outcome(drift, edits);
    assert_eq!(planned, action, "{drift} {edits}: {said}");
    assert!(said.contains(words) && said.is_empty() == words.is_empty(), "{drift} {edits}: {said}");
}

/// Each change in the cloud, what an unchanged configuration plans and says, and the edit that matches it.
fn drifts() -> Vec<(Json, &'static str, &'static str, Json)> {
    let masters = "/master_nodes/0/node_number";
    vec![
        (json!({"/clusterName": "x"}), "update", "", json!({"/name": "x"})),
        (json!({"/nodeGroups/3/nodeNum": 7}), "update", "", json!({"/custom_nodes/0/node_number": 7})),
        (json!({"/nodeGroups/2/nodeNum": 0}), "update", "", json!({"/analysis_task_nodes": []})),
        (
            json!({"/nodeGroups/0/nodeNum": 5}),
            "none",
            "master_nodes[0].node_number is 5",
            json!({masters: 5}),
        ),
        (
            json!({"/nodeGroups/0/nodeSize": "c7"}),
            "none",
            "flavor is \"c7\"",
            json!({"/master_nodes/0/flavor": "c7"}),
        ),
        (
            json!({"/nodeGroups/1/dataVolumeSize": 900}),
            "none",
            "data_volume_size is 900",
            json!({"/analysis_core_nodes/0/data_volume_size": 900}),
        ),
        (
            json!({"/nodeGroups/4/groupName": "new"}),
            "none",
            "custom_nodes[1] does not exist",
            json!({"/custom_nodes/1/group_name": "new"}),
        ),
        (json!({"/eipId": "eip-2"}), "none", "eip_id is \"eip-2\"", json!({"/eip_id": "eip-2"})),
        (json!({"/mrsEcsDefaultAgency": "x"}), "none", "agency is", json!({"/mrs_ecs_default_agency": "x"})),
        (
            json!({"/enterpriseProjectId": "x"}),
            "none",
            "project_id is",
            json!({"/enterprise_project_id": "x"}),
        ),
        (json!({"/clusterVersion": "MRS 3.2.0"}), "none", "", json!({"/version": "MRS 3.2.0"})),
        (
            json!({"/componentList/1/componentName": "Hue"}),
            "none",
            "",
            json!({"/component_list": ["Hadoop", "Hue"]}),
        ),
    ]
}

#[test]
fn drift_is_undone_in_place_or_warned_of() {
    assert_outcome(&json!({}), &json!({}), "none", "");
    assert_outcome(&json!({"/clusterState": "failed"}), &json!({}), "none", "has failed");
    assert_outcome(&json!({"/nodeGroups": []}), &json!({}), "none", "");
    for (drift, action, words, _) in drifts() {
        assert_outcome(&drift, &json!({}), action, words);
    }
}

#[test]
fn no_mix_of_drift_and_of_edits_that_match_it_replaces_a_cluster() {
    let mut rng = fastrand::Rng::with_seed(17);
    for _ in 0..300 {
        let (mut drift, mut edits) = (serde_json::Map::new(), serde_json::Map::new());
        for (change, .., edit) in drifts() {
            let choice = rng.u8(..3);
            drift.extend(change.as_object().unwrap().clone().into_iter().filter(|_| choice > 0));
            edits.extend(edit.as_object().unwrap().clone().into_iter().filter(|_| choice > 1));
        }
        let (drift, edits) = (Json::from(drift), Json::from(edits));
        let (action, said) = outcome(&drift, &edits);
        assert!(["none", "update"].contains(&action.as_str()), "{drift} {edits}: {said}");
    }
}

#[test]
fn only_what_no_call_can_change_replaces_a_cluster_and_each_cause_is_named() {
    let unknown = tfplugin::UNKNOWN;
    for edits in [
        json!({"/name": "x"}),
        json!({"/master_nodes/0/node_number": 5}),
        json!({"/master_nodes/0/node_number": unknown}),
        json!({"/analysis_task_nodes/0/node_number": 0}),
        json!({"/analysis_task_nodes": unknown}),
        json!({"/streaming_task_nodes": [nodes(2)]}),
        json!({"/custom_nodes": [custom("cold"), custom("hot")]}),
        json!({"/bootstrap_scripts/0/name": "b", "/bootstrap_scripts/1/name": "a"}),
        json!({"/manager_admin_pwd": null}),
    ] {
        assert_outcome(&json!({}), &edits, "update", "");
    }
    assert_outcome(
        &json!({}),
        &json!({"/analysis_task_nodes/0/flavor": "c7"}),
        "update",
        "task nodes will be replaced",
    );
    for (edits, words) in [
        (json!({"/custom_nodes": [custom("cold")]}), "All nodes of group hot will be removed"),
        (json!({"/manager_admin_pwd": "new"}), "changes only state"),
        (json!({"/component_list": ["Hadoop", "Hue"]}), "may refuse to add Hue"),
    ] {
        assert_outcome(&json!({}), &edits, "update", words);
    }
    assert_outcome(&json!({}), &json!({"/enterprise_project_id": "x"}), "error", "in the console");
    assert_outcome(&json!({"/billingType": "11"}), &json!({"/version": "x"}), "error", "prepaid");

    for (edits, cause) in [
        (json!({"/version": "x"}), "version"),
        (json!({"/component_list": ["Tez"]}), "component_list"),
        (json!({"/component_list": unknown}), "component_list"),
        (json!({"/mrs_ecs_default_agency": "x"}), "mrs_ecs_default_agency"),
        (json!({"/bootstrap_scripts/1/uri": "x"}), "bootstrap_scripts"),
        (json!({"/master_nodes/0/node_number": 2}), "master_nodes[0].node_number"),
        (json!({"/analysis_core_nodes": []}), "analysis_core_nodes"),
        (json!({"/analysis_core_nodes/0/flavor": "c7"}), "analysis_core_nodes[0].flavor"),
        (json!({"/analysis_task_nodes/0/root_volume_size": 9}), "analysis_task_nodes[0].root_volume_size"),
        (json!({"/custom_nodes/1/group_name": "new"}), "custom_nodes"),
    ] {
        assert_outcome(
            &json!({}),
            &edits,
            cause,
            &format!("created again: This needs a new cluster:\n\n  {cause}"),
        );
    }
}
