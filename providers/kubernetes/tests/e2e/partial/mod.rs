//! Resources that hold some fields of someone else's object.

mod inherited;
mod patch;

use serde_json::{Value, json};
use testbed::{IMAGE, Namespace};

/// Makes the objects that are patched: a ConfigMap, a Secret, a Deployment and a CronJob, all named `app`.
fn make_objects(namespace: &Namespace) {
    let container = |name| json!({"name": name, "image": IMAGE, "env": [{"name": "THEIRS", "value": "1"}]});
    let pod =
        json!({"containers": [container("main"), container("side")], "initContainers": [container("init")]});
    let mut job_pod = pod.clone();
    job_pod["restartPolicy"] = json!("Never");
    let labels = json!({"app": "app"});
    let deployment = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let cron_job = json!({"schedule": "0 0 1 1 *", "suspend": true, "jobTemplate": {"spec": {"template": {"spec": job_pod}}}});
    let metadata = json!({"name": "app", "labels": {"theirs": "1"}});
    let items = json!([
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"theirs": "1", "taken": "old"}},
        // No manager holds the entry that this becomes.
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"theirs": "1"}},
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": deployment},
        {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": cron_job},
    ]);
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    namespace.run_with_input(&["apply", "--server-side", "--filename=-"], &list.to_string());
}

/// Those objects' content, and the fields that each manager holds in them.
fn objects(namespace: &Namespace) -> Vec<Value> {
    let arguments =
        ["get", "configmap,secret,deployment,cronjob", "app", "--output=json", "--show-managed-fields"];
    let list: Value = serde_json::from_str(&namespace.run(&arguments)).unwrap();
    let describe = |object: &Value| {
        let metadata = &object["metadata"];
        let entries = metadata["managedFields"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["subresource"].is_null());
        let managers: Value =
            entries.map(|entry| (entry["manager"].as_str().unwrap(), entry["fieldsV1"].clone())).collect();
        json!({
            "labels": metadata["labels"], "note": metadata["annotations"]["note"],
            "data": object["data"], "spec": object["spec"], "managers": managers,
        })
    };
    list["items"].as_array().unwrap().iter().map(describe).collect()
}

fn without_managers(mut objects: Vec<Value>) -> Vec<Value> {
    objects.iter_mut().for_each(|object| object["managers"] = Value::Null);
    objects
}
