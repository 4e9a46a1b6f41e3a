//! A release as the applier sees it: Helm's marks, and what Helm waits for.

use std::collections::BTreeSet;
use std::time::Duration;

use k8s::applier::{Conventions, Dialect, Key, Object, Owner, Set, UnknownFields};
use k8s::core::json::{items, text};
use k8s::core::ordering::{Event, asks_helm_to_keep_it};
use k8s::core::readiness::Goal;
use k8s::core::{GroupKind, ObjectId, managers};
use k8s_terraform::sets::{Selections, WaitFor};
use serde_json::{Value as Json, json};
use tfplugin::Value;

use super::schema;
use crate::schema::is_set;

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const NAME: &str = "meta.helm.sh/release-name";
const NAMESPACE: &str = "meta.helm.sh/release-namespace";

/// The label and the annotations by which Helm knows a release's objects.
pub fn marks(namespace: &str, name: &str) -> Json {
    json!({"metadata": {"labels": {MANAGED_BY: "Helm"}, "annotations": {NAME: name, NAMESPACE: namespace}}})
}

/// Whether an object has all the [`marks`] of this release.
pub fn has_marks(object: &Json, namespace: &str, name: &str) -> bool {
    let metadata = &object["metadata"];
    metadata["labels"][MANAGED_BY] == "Helm"
        && metadata["annotations"][NAME] == name
        && metadata["annotations"][NAMESPACE] == namespace
}

/// Whether an object, or its view, has Helm's annotation for a hook.
pub fn is_hook(object: &Json) -> bool {
    object["metadata"]["annotations"]["helm.sh/hook"].is_string()
}

/// What a configuration, a plan or a state asks for.
pub struct ReleaseDialect {
    namespace: String,
    name: String,
    selections: Selections,
    wait_for: WaitFor,
    takes_ownership: bool,
    waits: bool,
    waits_for_jobs: bool,
    conventions: Conventions,
    /// The objects of the deployed revision, which Helm writes even if they have lost their marks.
    deployed: BTreeSet<Key>,
    /// Objects that Helm takes to be ready at once.
    unawaited: BTreeSet<Key>,
    /// Objects that stay, whatever the arguments say.
    pub kept: BTreeSet<Key>,
}

impl ReleaseDialect {
    pub fn of(resource: &Value) -> Self {
        let (namespace, name) = schema::identity(resource);
        let waits = is_set(resource, "wait") || is_set(resource, "atomic");
        let is_lenient = is_set(resource, "disable_openapi_validation");
        Self {
            namespace: namespace.into(),
            name: name.into(),
            selections: Selections::of(resource),
            wait_for: WaitFor::of(resource, resource),
            takes_ownership: is_set(resource, "take_ownership"),
            waits,
            waits_for_jobs: is_set(resource, "wait_for_jobs"),
            conventions: Conventions {
                leaves_hooks: true,
                recreates_pods: false,
                skips_deletion_waits: !waits,
                wait_limit: Some(schema::timeout(resource)).filter(|limit| *limit != Duration::ZERO),
                unknown_fields: if is_lenient { UnknownFields::Drop } else { UnknownFields::RefuseNew },
            },
            deployed: BTreeSet::new(),
            unawaited: BTreeSet::new(),
            kept: BTreeSet::new(),
        }
    }

    /// The same for writing `set` over the objects of the `deployed` revision.
    pub fn with(mut self, deployed: Option<&Set>, set: Option<&Set>) -> Self {
        self.deployed = deployed.into_iter().flat_map(|set| set.objects.keys().cloned()).collect();
        let objects = set.into_iter().flat_map(|set| set.objects.values());
        self.unawaited =
            objects.filter(|object| is_ready_at_once(object)).map(|object| object.key.clone()).collect();
        self
    }

    /// The same during an event, or a repair. Helm has accepted an earlier revision, whatever fields it has.
    pub fn during(mut self, event: Option<Event>, arguments: &Value) -> Self {
        if matches!(event, None | Some(Event::Rollback)) {
            self.conventions.unknown_fields = UnknownFields::Drop;
        }
        self.conventions.recreates_pods =
            matches!(event, Some(Event::Upgrade | Event::Rollback)) && is_set(arguments, "recreate_pods");
        self
    }

    /// Whether the object may have pods that are to be deleted.
    pub fn recreates_pods_of(&self, key: &Key) -> bool {
        self.conventions.recreates_pods
            && matches!(key.group_kind(), GroupKind("apps", _) | GroupKind("", "ReplicationController"))
    }
}

impl Dialect for ReleaseDialect {
    /// Under any other name, Helm 4 would conflict with our fields.
    fn field_manager(&self) -> &str {
        managers::HELM
    }

    fn marks(&self, _id: Option<&str>) -> Json {
        marks(&self.namespace, &self.name)
    }

    /// Helm leaves its marks on what it keeps, and so takes that back.
    fn orphan_marks(&self) -> Json {
        self.marks(None)
    }

    /// Helm's label does not name the release, but a list by it is still cheaper than reading each object.
    fn selector(&self) -> String {
        format!("{MANAGED_BY}=Helm")
    }

    fn owner(&self, live: &Json, _id: &str) -> Owner {
        let annotations = &live["metadata"]["annotations"];
        match (text(&annotations[NAMESPACE]), text(&annotations[NAME])) {
            (namespace, name) if (namespace, name) == (&self.namespace, &self.name) => Owner::This,
            // Helm marks no hook, and leaves them when it uninstalls.
            (_, "") if is_hook(live) => Owner::This,
            (_, "") if self.deployed.contains(&Key::of(&ObjectId::of(live))) => Owner::This,
            (_, "") => Owner::Nobody,
            (namespace, name) => Owner::Other {
                name: format!("the release \"{namespace}/{name}\""),
                id: format!("{namespace}/{name}"),
                is_namesake: self.takes_ownership,
            },
        }
    }

    fn adopts(&self) -> bool {
        self.takes_ownership
    }

    fn waits_for(&self, key: &Key) -> bool {
        let is_awaited_kind = match key.group_kind() {
            GroupKind::JOB => self.waits_for_jobs,
            GroupKind("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => true,
            kind => matches!(
                kind,
                GroupKind::POD
                    | GroupKind::CLAIM
                    | GroupKind::SERVICE
                    | GroupKind("", "ReplicationController")
            ),
        };
        self.waits && is_awaited_kind && !self.unawaited.contains(key) && !self.selections.skips_wait(key)
    }

    fn goal(&self, key: &Key) -> Goal {
        self.wait_for.goal(key)
    }

    fn keeps(&self, key: &Key, object: &Json) -> bool {
        self.kept.contains(key) || self.selections.keeps(key) || asks_helm_to_keep_it(object)
    }

    fn allows_data_loss(&self, key: &Key) -> bool {
        self.selections.allows_data_loss(key)
    }

    fn computed_fields(&self, key: &Key, configured: &Json) -> Vec<Vec<String>> {
        self.selections.computed_fields(key, configured)
    }

    fn succeeds(&self, manager: &str) -> bool {
        manager != managers::HELM && managers::is_helm(manager)
    }

    fn conventions(&self) -> Conventions {
        self.conventions
    }
}

/// Helm does not wait for a rollout that no controller carries out, nor for a balancer beside external addresses.
fn is_ready_at_once(object: &Object) -> bool {
    matches!(object.key.group_kind(), GroupKind("apps", _) | GroupKind::SERVICE) && {
        let spec = &object.body()["spec"];
        spec["paused"] == true
            || spec["updateStrategy"]["type"] == "OnDelete"
            || !items(&spec["externalIPs"]).is_empty()
    }
}
