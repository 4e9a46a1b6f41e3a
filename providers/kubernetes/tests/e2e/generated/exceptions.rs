//! Where the provider departs from the checks on purpose, and why.

use k8s::core::GroupKind;
use serde_json::{Value as Json, json};
use tfplugin::Diagnostic;

use self::Check::{
    Create, Edit, HiddenDrift, MissedReplacement, NeedlessReplacement, NextPlan, Repair, Update,
};
use super::objects::Difference;

/// A way to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// A valid object cannot be made.
    Create,
    /// An edit cannot be applied.
    Update,
    /// An edited object differs from a new one.
    Edit,
    /// The plan replaces, though the server takes the update.
    NeedlessReplacement,
    /// The plan does not replace, though the server refuses the update.
    MissedReplacement,
    /// The object has drifted, and the plan is empty.
    HiddenDrift,
    /// The object has not drifted, and the plan is not empty.
    FalseDrift,
    /// The object differs from what it was before it drifted.
    Repair,
    /// The plan after an apply is not empty.
    NextPlan,
}

/// A check that failed.
pub struct Context<'a> {
    pub check: Check,
    pub is_typed: bool,
    /// For an edit, those before and after. For drift, the configured one and the one that the object was made like.
    pub manifests: [&'a Json; 2],
    /// For a replacement or a plan, what it changes. Otherwise one difference, from what is wanted to what is there.
    pub differences: &'a [Difference],
    /// The server's refusal, an error, or the titles of the warnings.
    pub detail: &'a str,
}

impl Context<'_> {
    fn is(&self, kinds: &[&str]) -> bool {
        kinds.iter().any(|kind| self.manifests[0]["kind"] == *kind)
    }

    fn is_at(&self, pattern: &str) -> bool {
        self.differences.iter().any(|difference| difference.is_at(pattern))
    }
}

const WITHHELD: &str = "differs from its configuration";

/// The checks, when they do not apply, and the reason.
type Exception = (&'static [Check], fn(&Context<'_>) -> bool, &'static str);

const EXCEPTIONS: &[Exception] = &[
    (
        &[NeedlessReplacement],
        |it| it.is(&["Job"]) && it.is_at("^/spec/template/.*"),
        "A Job's new template is a new run, even where a suspended Job could take it.",
    ),
    (
        &[MissedReplacement],
        |it| it.is(&["PersistentVolumeClaim"]) && it.is_at("/requests/storage|/volumeAttributesClassName"),
        "A claim is never replaced to grow or to change its attributes, which the server allows once it is bound.",
    ),
    (
        &[MissedReplacement],
        |it| {
            let is_removed = |name: &str| it.manifests[1]["spec"][name].as_str().is_none_or(str::is_empty);
            let is_kept = |name: &&str| it.is_at(&format!("^/spec/{name}")) && is_removed(name);
            it.is(&["PersistentVolumeClaim"]) && ["volumeName", "storageClassName"].iter().any(is_kept)
        },
        "A claim keeps a volume or a class that is no longer configured, since the server may have assigned it.",
    ),
    (
        &[NeedlessReplacement],
        |it| it.is_at("^/spec/clusterIP") && it.manifests[0]["spec"]["clusterIP"] == "None",
        "The server takes an update that leaves out `clusterIP: None`, but the Service would stay headless.",
    ),
    (
        &[Edit],
        |it| it.is_typed && it.is_at("/stabilizationWindowSeconds") && it.differences[0].from == 0,
        "hashicorp/kubernetes sends this 0 unasked for a new block, but not over one that the server has made.",
    ),
    (
        &[HiddenDrift, Repair],
        |it| {
            let sorted = |manifest: &Json| {
                let mut text = manifest.to_string().into_bytes();
                text.sort_unstable();
                text
            };
            it.is_at(r"/\d+/name") && sorted(it.manifests[0]) == sorted(it.manifests[1])
        },
        "Items that swap their names have only changed places, and the order of a keyed list is not drift.",
    ),
    (
        &[Edit, HiddenDrift, Repair],
        |it| {
            it.is(&["StatefulSet"])
                && it.is_at("/rollingUpdate")
                && [&it.differences[0].from, &it.differences[0].to].contains(&&json!({"partition": 0}))
        },
        "A StatefulSet gets this default block only if its strategy's type is unset too. It changes nothing.",
    ),
    (
        &[MissedReplacement],
        |it| it.is(&["PersistentVolume"]) && it.is_at("^/spec/volumeAttributesClassName"),
        "A volume is never replaced to lose its attributes class. The plan gives the server's refusal.",
    ),
    (
        &[Edit, HiddenDrift, Repair],
        |it| it.is_typed && it.is_at("^/spec/claimRef") && it.differences[0].from.is_null(),
        "A volume keeps a claim that is no longer configured, since the server may have bound it.",
    ),
    (
        &[MissedReplacement],
        |it| it.is(&["Widget"]) && it.is_at("^/apiVersion"),
        "One version's rules are not applied to another's fields. The plan gives the server's refusal.",
    ),
    (
        &[Edit, HiddenDrift, Repair],
        |it| it.is_at("/volumeClaimTemplate/spec/volumeName") && it.differences[0].from.is_null(),
        "A claim's volume that is not named is the cluster's to choose and is kept, in a template too.",
    ),
    (
        &[HiddenDrift, Repair],
        |it| {
            let Difference { path, to, .. } = &it.differences[0];
            it.is_typed && to.is_null() && it.manifests[0].pointer(path).is_none()
        },
        "A default that hashicorp/kubernetes sends unasked is not configured, so its removal is not drift.",
    ),
    (
        &[HiddenDrift],
        |it| {
            it.is_at("/(apiGroup|apiVersion|caBundle|nodeName|serviceAccount(Name)?)")
                && it.manifests[0].pointer(&it.differences[0].path).is_some_and(|value| value == "")
        },
        "An empty string in a field of this name asks the cluster to choose.",
    ),
    (
        &[HiddenDrift],
        |it| {
            let is_set = |field: &&Json| **field != json!([]) && **field != json!({});
            it.manifests[0].as_object().is_some_and(|fields| fields.values().filter(is_set).count() == 3)
        },
        "The server records no managers for an object that was only a name, so nobody knows who added a field.",
    ),
    (
        &[Edit],
        |it| {
            it.is_typed
                && it.is(&["CronJob"])
                && it.is_at("/jobTemplate/spec/(completionMode|suspend)")
                && it.differences[0].from.is_null()
        },
        "A value that was written out and equals a Job's default stays in a CronJob's template. It changes nothing.",
    ),
    (
        &[HiddenDrift, Repair],
        |it| {
            let Difference { from, to, .. } = &it.differences[0];
            !GroupKind::of(it.manifests[0]).is_built_in() && to.is_null() && is_hollow(from)
        },
        "A controller's own update drops a custom resource's empty values, so their removal is not drift.",
    ),
    (
        &[HiddenDrift, Repair],
        |it| {
            let Difference { path, to, .. } = &it.differences[0];
            !GroupKind::of(it.manifests[0]).is_built_in()
                && to.is_null()
                && it.manifests[0].pointer(path).is_none()
        },
        "An entry of a CRD's default object is not configured, and nothing records who removed it.",
    ),
    (
        &[NextPlan],
        |it| it.is_typed && it.is_at("^/role_ref/0/api_group"),
        "This argument is required, so an empty one is compared as it is written.",
    ),
    (
        &[Update],
        |it| it.is_at("^/apiVersion") && it.detail.contains("must be positive"),
        "An apply passes through autoscaling/v1, where the server gives an object metric a value of 0 and refuses it.",
    ),
    (
        &[Edit, Repair],
        |it| {
            it.is_at("/nodePort")
                && it.manifests.iter().any(|each| each["spec"]["allocateLoadBalancerNodePorts"] == false)
        },
        "The server keeps the node ports that it has assigned when it is told to assign no more.",
    ),
    (
        &[Create],
        |it| it.is_typed && it.is(&["ReplicationController"]) && it.detail.contains("GracePeriodSeconds (0)"),
        "hashicorp/kubernetes sends a grace period of 0 unasked, which leaves a hook no time to sleep.",
    ),
    (
        &[Create],
        |it| {
            it.is_typed
                && it.detail.contains("Required value")
                && it.manifests[0].to_string().contains(r#":"""#)
        },
        "As in hashicorp/kubernetes, an empty string is an argument that is not set.",
    ),
    (
        &[HiddenDrift, Repair],
        // A removal leaves no trace of who made it, and for a run only a person's change gets a warning.
        |it| {
            let is_fixed = it.is_at("^/spec/(schedulingGates|template).*") && it.is(&["Job", "Pod"]);
            it.detail.contains(WITHHELD) || is_fixed
        },
        "Drift alone never replaces what holds data, and never runs a Job or a Pod again. The plan warns instead.",
    ),
    (
        &[Edit, HiddenDrift, Repair],
        |it| {
            it.is_typed && it.is(&["Service"]) && it.is_at("/clusterIPs?(/0)?|/nodePort|/healthCheckNodePort")
        },
        "An address or a node port that is taken out of the configuration is kept.",
    ),
    (
        &[Edit, HiddenDrift, Repair],
        |it| {
            it.is_at("^/spec/replicas") && it.manifests.iter().any(|each| each["spec"]["replicas"].is_null())
        },
        "Replicas that are not configured are left to an autoscaler.",
    ),
];

fn is_hollow(value: &Json) -> bool {
    *value == ""
        || *value == json!([])
        || value.as_object().is_some_and(|fields| fields.values().all(is_hollow))
}

pub fn find(context: &Context<'_>) -> Option<&'static str> {
    let applies = |row: &&Exception| row.0.contains(&context.check) && row.1(context);
    EXCEPTIONS.iter().find(applies).map(|row| row.2)
}

/// The server's own warnings, such as of deprecated fields, and what a replacement costs.
pub fn is_expected(warning: &Diagnostic) -> bool {
    ["Warning from Kubernetes", "Deprecated Resource"].contains(&warning.summary.as_str())
        || ["will be replaced", "can lose data"].iter().any(|end| warning.summary.ends_with(end))
}
