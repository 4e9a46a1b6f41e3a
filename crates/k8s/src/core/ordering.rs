//! The order in which a set of objects is written and deleted, by their kinds and by Helm's and Argo CD's annotations.

use serde_json::Value as Json;

use super::GroupKind;
use super::json::{text, to_text};

const HELM_HOOK: &str = "helm.sh/hook";
const HELM_WEIGHT: &str = "helm.sh/hook-weight";
const HELM_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
const ARGO_WAVE: &str = "argocd.argoproj.io/sync-wave";
const ARGO_DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";

/// The annotations, and their values, by which Helm, Flux and Argo CD are told not to delete an object.
const KEEP: [(&str, &str); 4] = [
    ("helm.sh/resource-policy", "keep"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("argocd.argoproj.io/sync-options", "Delete=false"),
    ("argocd.argoproj.io/sync-options", "Prune=false"),
];

/// Kinds that are written together. Each may need those before it to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Namespaces and CRDs.
    Definitions,
    /// What admission looks up for other objects: accounts, roles, classes and quotas.
    Prerequisites,
    /// What pods read as they start, and the bindings that let them.
    Configuration,
    /// Every other built-in kind.
    Workloads,
    /// Custom resources.
    Custom,
    /// What makes the API server call a workload, and so could block the writes that bring it up.
    Webhooks,
}

impl Tier {
    /// The tier of a kind.
    pub fn of(kind: GroupKind<'_>) -> Self {
        match kind {
            GroupKind::NAMESPACE | GroupKind::CRD => Self::Definitions,
            _ if !kind.is_built_in() => Self::Custom,
            GroupKind("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Webhooks,
            GroupKind(_, "ServiceAccount" | "Role" | "ClusterRole" | "ResourceQuota" | "LimitRange") => {
                Self::Prerequisites
            }
            GroupKind(_, name) if name.ends_with("Class") => Self::Prerequisites,
            GroupKind("", "Pod" | "ReplicationController") => Self::Workloads,
            GroupKind("" | "rbac.authorization.k8s.io" | "storage.k8s.io", _)
            | GroupKind(_, "NetworkPolicy") => Self::Configuration,
            _ => Self::Workloads,
        }
    }
}

/// Why a set of objects is being written, as far as its hooks care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// For the first time.
    Install,
    /// Because it has changed.
    Upgrade,
}

/// The parts of one install or upgrade.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Namespaces and CRDs, which even hooks need.
    Definitions,
    /// Hooks that come first.
    Before,
    /// Ordinary objects.
    Main,
    /// Hooks that come last.
    After,
}

/// When an object is written. All objects of a wave are ready before the next wave begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stage {
    /// The phase.
    pub phase: Phase,
    /// Its sync wave or hook weight.
    pub wave: i32,
    /// Its place within the wave.
    pub tier: Tier,
}

/// An object that is written on an event, and not kept in step with its configuration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hook {
    /// When. There are none for a test, or for a hook of deletion or rollback.
    pub triggers: Vec<(Event, Phase)>,
    /// Whether it is deleted once its phase has succeeded.
    pub deletes_on_success: bool,
    /// Whether it is deleted once it has failed.
    pub deletes_on_failure: bool,
}

/// What an object says of its own place in the order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Its kind's tier.
    pub tier: Tier,
    /// Its sync wave or hook weight.
    pub wave: i32,
    /// `None` for an ordinary object.
    pub hook: Option<Hook>,
}

/// An annotation that gives a wave or a weight, and is no whole number.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the annotation {0} must be a whole number")]
pub struct BadWave(&'static str);

impl Placement {
    /// Reads an object's annotations.
    pub fn of(object: &Json) -> Result<Self, BadWave> {
        let annotations = &object["metadata"]["annotations"];
        let hook = Hook::of(annotations);
        let is_given = |name: &&str| !annotations[*name].is_null() && annotations[*name] != "";
        let wave = match hook.iter().map(|_| HELM_WEIGHT).chain([ARGO_WAVE]).find(is_given) {
            Some(name) => to_text(&annotations[name]).trim().parse().map_err(|_| BadWave(name))?,
            None => 0,
        };
        Ok(Self { tier: Tier::of(GroupKind::of(object)), wave, hook })
    }

    /// Whether any event writes the object.
    pub fn is_ever_written(&self) -> bool {
        self.hook.as_ref().is_none_or(|hook| !hook.triggers.is_empty())
    }

    /// The stages in which the object is written. A hook may be in several, and without an event is in none.
    pub fn stages(&self, event: Option<Event>) -> Vec<Stage> {
        let stage = |phase| Stage { phase, wave: self.wave, tier: self.tier };
        match &self.hook {
            Some(hook) => hook
                .triggers
                .iter()
                .filter(|(on, _)| Some(*on) == event)
                .map(|(_, phase)| stage(*phase))
                .collect(),
            None if self.tier == Tier::Definitions && self.wave <= 0 => {
                vec![Stage { wave: 0, ..stage(Phase::Definitions) }]
            }
            None => vec![stage(Phase::Main)],
        }
    }
}

impl Hook {
    fn of(annotations: &Json) -> Option<Self> {
        // As in Argo CD, its own annotation hides Helm's. Helm 2 marked ordinary CRDs with `crd-install`.
        let source = if annotations[ARGO_HOOK].is_null() { HELM_HOOK } else { ARGO_HOOK };
        let names: Vec<_> = words(&annotations[source]).filter(|name| *name != "crd-install").collect();
        let both = |phase| vec![(Event::Install, phase), (Event::Upgrade, phase)];
        let mut triggers = Vec::new();
        for trigger in names.iter().flat_map(|name| match *name {
            "pre-install" => vec![(Event::Install, Phase::Before)],
            "post-install" => vec![(Event::Install, Phase::After)],
            "pre-upgrade" => vec![(Event::Upgrade, Phase::Before)],
            "post-upgrade" => vec![(Event::Upgrade, Phase::After)],
            "PreSync" => both(Phase::Before),
            "Sync" => both(Phase::Main),
            "PostSync" => both(Phase::After),
            _ => Vec::new(),
        }) {
            if !triggers.contains(&trigger) {
                triggers.push(trigger);
            }
        }
        let has_policy = |helm, argo| {
            words(&annotations[HELM_DELETE_POLICY]).any(|word| word == helm)
                || words(&annotations[ARGO_DELETE_POLICY]).any(|word| word == argo)
        };
        (!names.is_empty()).then(|| Self {
            triggers,
            deletes_on_success: has_policy("hook-succeeded", "HookSucceeded"),
            deletes_on_failure: has_policy("hook-failed", "HookFailed"),
        })
    }
}

/// Objects are deleted in the order of this key.
///
/// Admission webhooks go first, since one that is down would refuse every other deletion. Custom resources and their
/// CRDs go while the controllers that finalize them still run. An aggregated ClusterRole goes before the roles that it
/// is made from, or its controller would make it again.
pub fn deletion_order(object: &Json, wave: i32) -> impl Ord + Copy + use<> {
    let kind = GroupKind::of(object);
    let tier = Tier::of(kind);
    let group = match tier {
        Tier::Webhooks if kind.1.ends_with("WebhookConfiguration") => 0,
        Tier::Custom => 1,
        Tier::Definitions if kind == GroupKind::CRD => 2,
        Tier::Webhooks => 3,
        Tier::Workloads | Tier::Configuration | Tier::Prerequisites => 4,
        Tier::Definitions => 5,
    };
    (group, std::cmp::Reverse((wave, tier)), object["aggregationRule"].is_null())
}

/// Whether the object asks Helm, Flux or Argo CD not to delete it. Flux reads a label too.
pub fn asks_to_be_kept(object: &Json) -> bool {
    let has = |map: &str| {
        KEEP.iter().any(|(key, value)| {
            words(&object["metadata"][map][key]).any(|word| word.eq_ignore_ascii_case(value))
        })
    };
    has("annotations") || has("labels")
}

fn words(list: &Json) -> impl Iterator<Item = &str> {
    text(list).split(',').map(str::trim).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(kind: &str, annotations: Json) -> Json {
        let (api_version, kind) = kind.split_once(' ').unwrap();
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"annotations": annotations}})
    }

    fn stages(kind: &str, annotations: Json, event: Option<Event>) -> Vec<Stage> {
        Placement::of(&object(kind, annotations)).unwrap().stages(event)
    }

    #[test]
    fn definitions_come_first_then_hooks_by_weight_then_waves_with_webhooks_last() {
        let ordered = [
            ("v1 Namespace", json!({})),
            ("batch/v1 Job", json!({HELM_HOOK: "pre-install", HELM_WEIGHT: "-5"})),
            ("v1 ServiceAccount", json!({HELM_HOOK: "pre-upgrade, pre-install"})),
            ("batch/v1 Job", json!({ARGO_HOOK: "PreSync", HELM_HOOK: "post-install"})),
            ("a.test/v1 Role", json!({ARGO_WAVE: "-1"})),
            ("scheduling.k8s.io/v1 PriorityClass", json!({HELM_WEIGHT: "9"})),
            ("v1 Secret", json!({})),
            ("apps/v1 Deployment", json!({})),
            ("a.test/v1 Namespace", json!({})),
            ("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", json!({})),
            ("v1 ConfigMap", json!({ARGO_WAVE: " 2"})),
            ("v1 ConfigMap", json!({ARGO_WAVE: "10"})),
            ("v1 Pod", json!({HELM_HOOK: "post-install", HELM_WEIGHT: "-9"})),
        ];
        let found = ordered.map(|(kind, annotations)| stages(kind, annotations, Some(Event::Install))[0]);
        assert!(found.is_sorted_by(|one, next| one < next), "{found:#?}");
    }

    #[test]
    fn a_hook_is_written_only_on_its_events() {
        let hook = || json!({HELM_HOOK: "pre-upgrade,post-upgrade,pre-upgrade,pre-delete"});
        let counts =
            [None, Some(Event::Install), Some(Event::Upgrade)].map(|on| stages("v1 Pod", hook(), on).len());
        assert_eq!(counts, [0, 0, 2]);
        let is_written =
            |name| Placement::of(&object("v1 Pod", json!({HELM_HOOK: name}))).unwrap().is_ever_written();
        assert_eq!(["test", "post-delete", "crd-install", ""].map(is_written), [false, false, true, true]);
        assert_eq!(Placement::of(&object("v1 Pod", json!({ARGO_WAVE: "soon"}))), Err(BadWave(ARGO_WAVE)));
    }

    #[test]
    fn controllers_outlive_what_they_finalize() {
        let of = |kind| object(kind, json!({}));
        let role = of("rbac.authorization.k8s.io/v1 ClusterRole");
        let mut aggregated = role.clone();
        aggregated["aggregationRule"] = json!({});
        let ordered = [
            (of("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration"), 0),
            (of("a.test/v1 Database"), -1),
            (of("apiextensions.k8s.io/v1 CustomResourceDefinition"), 0),
            (of("apiregistration.k8s.io/v1 APIService"), 0),
            (of("v1 Secret"), 1),
            (of("apps/v1 Deployment"), 0),
            (of("v1 PersistentVolumeClaim"), 0),
            (aggregated, 0),
            (role, 0),
            (of("v1 Namespace"), 5),
        ];
        assert!(
            ordered.map(|(object, wave)| deletion_order(&object, wave)).is_sorted_by(|one, next| one < next)
        );
    }

    #[test]
    fn a_keep_annotation_may_be_one_of_several_options() {
        let asks =
            |options| asks_to_be_kept(&object("v1 Pod", json!({"argocd.argoproj.io/sync-options": options})));
        assert!(asks("Replace=true, Delete=false") && !asks("Prune=true"));
    }
}
