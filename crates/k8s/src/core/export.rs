//! What people wrote, as opposed to what Kubernetes and its controllers made: which objects, and which fields.
//!
//! Nothing here does I/O.

use serde_json::{Map, Value as Json, json};

use crate::core::body::{visible, writable};
use crate::core::drift::Policy;
use crate::core::field_set::{FieldSet, field_step, item_step};
use crate::core::json::{entries, is_terminating, items, name, text};
use crate::core::schema::{FieldSchema, KindSchema};
use crate::core::{GroupKind, managers, quirks};

/// The annotation that tells a manual run from a scheduled one.
pub(crate) const INSTANTIATE: &str = "cronjob.kubernetes.io/instantiate";

/// Labels and annotations of objects that a bootstrapper, a provisioner or a CronJob's template made.
const MARKS_OF_GENERATED: [(&str, &str); 4] = [
    ("labels", "addonmanager.kubernetes.io/mode"),
    ("labels", "kubernetes.io/bootstrapping"),
    ("annotations", "pv.kubernetes.io/provisioned-by"),
    ("annotations", INSTANTIATE),
];

/// Labels and annotations of the objects of a bundle or of a Helm release.
const MARKS_OF_SETS: [(&str, &str); 3] = [
    ("labels", "windlass/bundle"),
    ("annotations", "meta.helm.sh/release-name"),
    ("annotations", "helm.sh/hook"),
];

/// Blocks that Go's types store as `{}` when nobody wrote them.
const ALWAYS_STORED: [&str; 5] = ["metadata", "resources", "securityContext", "strategy", "updateStrategy"];

/// Whether a person made the object, and it has no other owner than one that an import would replace.
pub fn is_importable(live: &Json) -> bool {
    !is_generated(live) && !MARKS_OF_SETS.iter().any(|(map, key)| !live["metadata"][map][key].is_null())
}

/// Whether Kubernetes or a controller made the object, or is removing it, so that nobody would import it.
fn is_generated(live: &Json) -> bool {
    let (metadata, writers) = (&live["metadata"], managers::names(live));
    let by_kind = match GroupKind::of(live) {
        GroupKind("", "ConfigMap") => name(live) == "kube-root-ca.crt",
        // An account that is only a name has no field manager.
        GroupKind("", "ServiceAccount") => {
            name(live) == "default" || (metadata["namespace"] == "kube-system" && writers.is_empty())
        }
        GroupKind::SECRET => {
            matches!(
                text(&live["type"]),
                "helm.sh/release.v1" | "windlass/record" | "bootstrap.kubernetes.io/token"
            )
        }
        GroupKind("coordination.k8s.io", "Lease") => !live["spec"]["renewTime"].is_null(),
        GroupKind("" | "events.k8s.io", "Event") => true,
        _ => false,
    };
    by_kind
        || is_terminating(live)
        || !items(&metadata["ownerReferences"]).is_empty()
        || MARKS_OF_GENERATED.iter().any(|(map, key)| !metadata[map][key].is_null())
        || (!writers.is_empty() && writers.into_iter().all(managers::is_system))
}

/// The manifest that would make the object again: without defaults, what the server allocated, what admission
/// or Kubernetes' controllers added, and a Secret's data.
///
/// The server records an owner for each field of a request, its defaults included, and none for what it adds later.
pub fn export(live: &Json, schema: &KindSchema, policy: &Policy) -> Json {
    let (all, mut written) = (FieldSet::of_all(live), FieldSet::default());
    let by_people = managers::entries(live)
        .iter()
        .filter(|entry| !managers::is_system(text(&entry["manager"])) && entry["subresource"] != "status");
    by_people.for_each(|entry| written.extend(&FieldSet::of_entry(entry)));
    let owners = (!written.is_empty()).then_some(Owners { all: &all, written: &written });

    let mut source = writable(&visible(live));
    remove_generated(&mut source, owners.is_some());
    let exporter = Exporter { policy, has_manual_selector: live["spec"]["manualSelector"] == true };
    let mut manifest = exporter.fields(&source, schema.root(), owners);
    let mut metadata =
        manifest.remove("metadata").and_then(|metadata| metadata.as_object().cloned()).unwrap_or_default();
    metadata.retain(|field, _| matches!(field.as_str(), "labels" | "annotations"));
    let naming =
        entries(&live["metadata"]).filter(|(field, _)| matches!(field.as_str(), "name" | "namespace"));
    metadata.extend(naming.map(|(field, value)| (field.clone(), value.clone())));
    manifest.extend(["apiVersion", "kind"].map(|field| (field.to_owned(), live[field].clone())));
    manifest.insert("metadata".into(), metadata.into());
    manifest.into()
}

/// Removes what the cluster chose for this one object, as far as field managers cannot tell.
fn remove_generated(object: &mut Json, has_owners: bool) {
    let spec = &object["spec"];
    let fields: &[&str] = match GroupKind::of(object) {
        GroupKind::JOB if spec["manualSelector"] != true => &["selector"],
        GroupKind::NAMESPACE => &["finalizers"],
        GroupKind::SERVICE if !has_owners && spec["clusterIP"] != "None" => &["clusterIP", "clusterIPs"],
        GroupKind::POD if !has_owners => &["nodeName"],
        _ => &[],
    };
    if let Some(Json::Object(spec)) = object.get_mut("spec") {
        spec.retain(|field, _| !fields.contains(&field.as_str()));
    }
}

/// The owned fields at one place. There are none to tell apart within an atomic value.
#[derive(Clone, Copy)]
struct Owners<'a> {
    all: &'a FieldSet,
    /// Those that anyone but Kubernetes itself owns.
    written: &'a FieldSet,
}

impl Owners<'_> {
    fn at(self, step: &str) -> Self {
        Self { all: self.all.at(&[step]), written: self.written.at(&[step]) }
    }
}

struct Exporter<'a> {
    policy: &'a Policy,
    /// A Job's own selector may use the label keys that Kubernetes otherwise writes.
    has_manual_selector: bool,
}

impl Exporter<'_> {
    /// `None` if nobody wrote the value.
    fn value(&self, value: &Json, schema: FieldSchema<'_>, owners: Option<Owners<'_>>) -> Option<Json> {
        // The server records no owner for an empty struct, such as the selector of a deny-all policy.
        if owners.is_some_and(|owners| owners.written.is_empty()) && *value != json!({}) {
            return None;
        }
        let owners = owners.filter(|owners| !owners.all.is_leaf());
        Some(match value {
            // A schema's property names and defaults only look like fields.
            _ if schema.name() == "openAPIV3Schema" => value.clone(),
            Json::Object(_) => self.fields(value, schema, owners).into(),
            Json::Array(items) => {
                let keys = owners.and_then(|owners| owners.all.list_keys());
                let item = |item: &Json| {
                    let owners =
                        owners.zip(keys.as_ref()).map(|(owners, keys)| owners.at(&item_step(item, keys)));
                    self.value(item, schema.item(), owners)
                };
                let is_pod = schema.group_kind() == GroupKind::POD;
                items.iter().filter(|item| !(is_pod && quirks::is_appended(item))).filter_map(item).collect()
            }
            _ => value.clone(),
        })
    }

    fn fields(&self, map: &Json, schema: FieldSchema<'_>, owners: Option<Owners<'_>>) -> Map<String, Json> {
        let field = |(name, value): (&String, &Json)| {
            let owners = owners.map(|owners| owners.at(&field_step(name)));
            let exported = self.value(value, schema.field(name), owners)?;
            let is_hollow = exported == json!({})
                && match *value == json!({}) {
                    true => schema.is_built_in() && ALWAYS_STORED.contains(&name.as_str()),
                    false => {
                        quirks::is_user_map(name)
                            || name == "metadata"
                            || !schema.field(name).is_kept_when_empty()
                    }
                };
            (!is_hollow && !self.is_implied(name, map, schema)).then(|| (name.clone(), exported))
        };
        entries(map).filter_map(field).collect()
    }

    /// Whether the field of `map` is not for a configuration, whoever owns it.
    fn is_implied(&self, name: &str, map: &Json, schema: FieldSchema<'_>) -> bool {
        match (schema.name(), name) {
            ("labels", _) if self.has_manual_selector && !name.ends_with("controller-uid") => false,
            (parent @ ("labels" | "annotations"), key) => {
                quirks::is_system_key(key) || self.policy.ignores_key(parent, key)
            }
            // People expect to find these, even with their defaults.
            ("spec", "policyTypes" | "replicas") => false,
            ("spec", "serviceAccount") if schema.is_built_in() => map[name] == map["serviceAccountName"],
            ("volumeClaimTemplates", _) => quirks::is_ignored_in(schema.name(), name),
            _ => schema.default_of(name, map).as_ref() == Some(&map[name]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exported(live: &Json) -> Json {
        export(live, &KindSchema::unpublished(GroupKind::of(live)), &Policy::default())
    }

    fn object(api_version: &str, kind: &str, owners: &[(&str, Json)], spec: Json) -> Json {
        let entry =
            |(manager, spec): &(&str, Json)| json!({"manager": manager, "fieldsV1": {"f:spec": spec}});
        let metadata =
            json!({"name": "a", "uid": "1", "managedFields": owners.iter().map(entry).collect::<Json>()});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
    }

    #[test]
    fn a_node_port_stays_only_if_someone_chose_it() {
        let owned = json!({"f:sessionAffinity": {}, "f:ports": {
            r#"k:{"port":80,"protocol":"TCP"}"#: {".": {}, "f:port": {}, "f:protocol": {}, "f:targetPort": {}},
            r#"k:{"port":81,"protocol":"TCP"}"#: {".": {}, "f:port": {}, "f:nodePort": {}},
        }});
        let spec = json!({"clusterIP": "10.0.0.9", "sessionAffinity": "None", "ports": [
            {"port": 80, "protocol": "TCP", "targetPort": 80, "nodePort": 30001},
            {"port": 81, "protocol": "TCP", "targetPort": 81, "nodePort": 30002},
        ]});
        let manifest = exported(&object("v1", "Service", &[("kubectl", owned)], spec));
        assert_eq!(manifest["spec"], json!({"ports": [{"port": 80}, {"port": 81, "nodePort": 30002}]}));
        assert_eq!(manifest["metadata"], json!({"name": "a"}));
    }

    #[test]
    fn an_autoscalers_replicas_go_and_an_empty_selector_stays() {
        let owners =
            [("helm", json!({"f:selector": {}})), ("kube-controller-manager", json!({"f:replicas": {}}))];
        let live = object("apps/v1", "Deployment", &owners, json!({"replicas": 7, "selector": {}}));
        assert_eq!(exported(&live)["spec"], json!({"selector": {}}));
        assert!(!is_generated(&live) && is_generated(&object("v1", "Endpoints", &owners[1..], json!({}))));
    }

    #[test]
    fn without_field_managers_a_job_still_loses_its_generated_selector() {
        let labels = json!({"batch.kubernetes.io/controller-uid": "1"});
        let template =
            json!({"metadata": {"labels": labels}, "spec": {"hostname": "a", "securityContext": {}}});
        let spec = json!({"selector": {"matchLabels": labels}, "backoffLimit": 6, "template": template});
        assert_eq!(
            exported(&object("batch/v1", "Job", &[], spec))["spec"],
            json!({"template": {"spec": {"hostname": "a"}}})
        );
    }
}
