//! `automount_service_account_token`, which is `true` unless written, as in hashicorp/kubernetes.
//!
//! In a pod that `true` overrules an account's `false`, and mounts a token that its owner has withheld. Never sending
//! it would give every workload a restart on the way back to hashicorp/kubernetes. So it is left out only there.

use k8s::core::{ApiKind, ObjectRef};
use k8s::manager::Manager;
use tfplugin::{Change, Path, Value};

const AUTOMOUNT: &str = "automount_service_account_token";

/// The blocks that lead to a pod's spec. With none, it is a default account that is being taken over.
const PLACES: [&[&str]; 5] = [
    &[],
    &["spec"],
    &["template", "spec"],
    &["spec", "template", "spec"],
    &["spec", "job_template", "spec", "template", "spec"],
];

/// Takes the default out of the plan of a new object, if its service account says not to mount the token.
pub(super) async fn follow_account(manager: &Manager<'_>, object: &ObjectRef, change: &mut Change) {
    let paths =
        PLACES.map(|names| names.iter().fold(Path::default(), |path, name| path.attribute(*name).index(0)));
    let is_defaulted = |path: &&Path| {
        change.planned.at(path)[AUTOMOUNT].as_bool() == Some(true)
            && change.config.at(path)[AUTOMOUNT].is_null()
    };
    let Some(path) = paths.iter().find(is_defaulted) else { return };
    let name = match path.steps() {
        [] if object.name != "default" => return,
        _ => change.planned.at(path)["service_account_name"].as_text().unwrap_or("default"),
    };
    let account = ApiKind::service_accounts().object(object.namespace.as_deref().unwrap_or_default(), name);
    if let Ok(Some(live)) = manager.get(&account).await
        && live["automountServiceAccountToken"] == false
        && let Some(block) = change.planned.at_mut(path)
    {
        block.set(AUTOMOUNT, Value::Null);
    }
}
