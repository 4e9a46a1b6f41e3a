//! Google's rewriting of a Cloud SQL volume.
//!
//! Google sets the mount's path to `/cloudsql`, adds the mount if it is missing, and lists the volume last.
//! None of that changes what the job does, so each comparison first undoes it.

use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Path, Value};

use crate::json::{items, same_container};

const MOUNT_PATH: &str = "/cloudsql";

/// The same fields have one spelling in the API and another in Terraform.
struct Keys {
    instance: &'static str,
    mounts: &'static str,
    path: &'static str,
}

const API: Keys = Keys { instance: "cloudSqlInstance", mounts: "volumeMounts", path: "mountPath" };
const TERRAFORM: Keys = Keys { instance: "cloud_sql_instance", mounts: "volume_mounts", path: "mount_path" };

/// Which side of a comparison Google has rewritten. A mount that only this side has was added by Google.
#[derive(Clone, Copy, PartialEq)]
enum Rewritten {
    Task,
    Model,
}

pub fn task_path() -> Path {
    Path::new("template").index(0).attribute("template").index(0)
}

/// A live job, with its Cloud SQL volume and mounts as the job that was `sent` has them.
pub fn as_sent(live: &Json, sent: &Json) -> Json {
    let mut live = live.clone();
    if let Some(task) = live.pointer_mut("/template/template") {
        align(task, &sent["template"]["template"], &API, Rewritten::Task);
    }
    live
}

/// A configuration, with its Cloud SQL volume and mounts as an import has read them.
pub fn as_imported(mut config: Value, imported: &Value) -> Value {
    if let Some(task) = config.at_mut(&task_path()).filter(|task| !task.has_unknown()) {
        let mut aligned = task.to_json();
        align(&mut aligned, &imported.at(&task_path()).to_json(), &TERRAFORM, Rewritten::Model);
        *task = Value::from_json(&aligned);
    }
    config
}

/// The job's program would look for its socket in a folder that does not exist.
pub fn warn_of_other_paths(call: &Call, config: &Value) {
    let task = config.at(&task_path()).to_json();
    let Some(volume) = volume_name(&task, &TERRAFORM) else { return };
    for (index, container) in items(&task["containers"]).iter().enumerate() {
        let Some(mount) = position(&container[TERRAFORM.mounts], &volume) else { continue };
        let path = task_path().attribute("containers").index(index).attribute(TERRAFORM.mounts).index(mount);
        let path = path.attribute(TERRAFORM.path);
        if let Some(written) = config.at(&path).as_text().filter(|it| it.trim_end_matches('/') != MOUNT_PATH)
        {
            let detail = format!("Cloud Run ignores {written:?}. The sockets will be in {MOUNT_PATH}.");
            call.report(
                Diagnostic::warning(format!("Cloud SQL is always mounted at {MOUNT_PATH}"), detail).at(path),
            );
        }
    }
}

/// Makes `task` equal `model` wherever they differ only by Google's rewriting.
fn align(task: &mut Json, model: &Json, keys: &Keys, rewritten: Rewritten) {
    let Some(volume) = volume_name(task, keys).filter(|name| volume_name(model, keys).as_ref() == Some(name))
    else {
        return;
    };
    if let (Some(index), Some(item)) =
        (position(&model["volumes"], &volume), remove(&mut task["volumes"], &volume))
    {
        insert(&mut task["volumes"], index, item);
    }
    let containers = task.get_mut("containers").and_then(Json::as_array_mut).into_iter().flatten();
    for (index, container) in containers.enumerate().filter(|(_, container)| container.is_object()) {
        let model_mounts = &same_container(container, index, &model["containers"])[keys.mounts];
        let mounts = &mut container[keys.mounts];
        match (position(mounts, &volume), position(model_mounts, &volume)) {
            (Some(_), Some(index)) => {
                let mut mount = remove(mounts, &volume).unwrap_or_default();
                mount[keys.path] = model_mounts[index][keys.path].clone();
                insert(mounts, index, mount);
            }
            (Some(_), None) if rewritten == Rewritten::Task => drop(remove(mounts, &volume)),
            (None, Some(index)) if rewritten == Rewritten::Model => {
                insert(mounts, index, model_mounts[index].clone())
            }
            _ => {}
        }
    }
}

/// A job has at most one Cloud SQL volume. Terraform has it as a list of one block.
fn volume_name(task: &Json, keys: &Keys) -> Option<String> {
    let is_cloud_sql =
        |volume: &&Json| volume[keys.instance].is_object() || volume[keys.instance][0].is_object();
    Some(items(&task["volumes"]).iter().find(is_cloud_sql)?["name"].as_str()?.to_owned())
}

fn position(list: &Json, name: &str) -> Option<usize> {
    items(list).iter().position(|item| item["name"] == name)
}

fn remove(list: &mut Json, name: &str) -> Option<Json> {
    let index = position(list, name)?;
    Some(list.as_array_mut()?.remove(index))
}

fn insert(list: &mut Json, index: usize, item: Json) {
    let mut all = items(list).to_vec();
    all.insert(index.min(all.len()), item);
    *list = all.into();
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A job with these volumes, and one container with these mounts.
    fn job(volumes: &[&str], mounts: &[(&str, &str)]) -> Json {
        let volume =
            |name: &&str| json!({"name": name, if *name == "sql" { API.instance } else { "gcs" }: {}});
        let mounts: Json =
            mounts.iter().map(|(name, path)| json!({"name": name, "mountPath": path})).collect();
        let volumes: Json = volumes.iter().map(volume).collect();
        json!({"template": {"template": {"volumes": volumes, "containers": [{"volumeMounts": mounts}]}}})
    }

    #[test]
    fn googles_rewriting_is_undone_wherever_the_volume_and_its_mount_stand() {
        let live = job(&["a", "b", "sql"], &[("a", "/a"), ("b", "/b"), ("sql", MOUNT_PATH)]);
        for volume_index in 0..=2 {
            for mount_index in [None, Some(0), Some(1), Some(2)] {
                let (mut volumes, mut mounts) = (vec!["a", "b"], vec![("a", "/a"), ("b", "/b")]);
                volumes.insert(volume_index, "sql");
                mount_index.into_iter().for_each(|index| mounts.insert(index, ("sql", "/db")));
                let sent = job(&volumes, &mounts);
                assert_eq!(as_sent(&live, &sent), sent);
            }
        }
    }

    #[test]
    fn other_differences_remain() {
        let sent = job(&["a", "sql"], &[("a", "/a"), ("sql", MOUNT_PATH)]);
        for live in [
            job(&["a", "sql"], &[("a", "/moved"), ("sql", MOUNT_PATH)]),
            job(&["a", "sql"], &[("a", "/a")]),
            job(&["a"], &[("a", "/a")]),
        ] {
            assert_eq!(as_sent(&live, &sent), live);
            assert_eq!(as_sent(&sent, &job(&["a"], &[("a", "/a")])), sent);
        }
    }
}
