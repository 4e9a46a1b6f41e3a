//! The order in which a set of objects is written and deleted, by their kinds and by Helm's and Argo CD's annotations.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Namespaces and CRDs.
    Definitions,
    /// What admission looks up for other objects: accounts, roles, classes and quotas.
    Prerequisites,
    /// What pods read as they start, and the bindings that let them.
    Configuration,
    /// Every other built-in kind.
    Workloads,
    /// APIServices, which may serve what follows.
    Apis,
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
            GroupKind("apiregistration.k8s.io", _) => Self::Apis,
            GroupKind("admissionregistration.k8s.io", _) => Self::Webhooks,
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

/// Why a set of objects is being written or deleted, as far as its hooks care.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// It is written for the first time.
    Install,
    /// It has changed.
    Upgrade,
    /// It goes back to an earlier revision.
    Rollback,
    /// It is deleted.
    Delete,
}

/// The parts of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Namespaces and CRDs, which even hooks need.
    Definitions,
    /// Hooks that come first.
    Before,
    /// Ordinary objects.
    Main,
    /// Hooks that come last.
    After,
    /// Hooks that run only if another phase has failed.
    Failure,
}

/// When an object is written. All objects of a wave are ready before the next wave begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stage {
    /// The phase.
    pub phase: Phase,
    /// Its sync wave or hook weight.
    pub wave: i32,
    /// Its place within the wave.
    pub tier: Tier,
}

/// A program whose annotations mark hooks, and whose rules such a hook follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    /// Runs one hook at a time, and deletes hooks when their phase ends.
    Helm,
    /// Runs the hooks of a wave together, and deletes hooks when the whole sync ends.
    ArgoCd,
}

/// An object that is written on an event, and not kept in step with its configuration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hook {
    /// Whose rules it follows.
    pub tool: Tool,
    /// When it runs. There are none for a test.
    pub triggers: Vec<(Event, Phase)>,
    /// Whether what an earlier event left is deleted first.
    pub deletes_before_creation: bool,
    /// Whether it is deleted after a success.
    pub deletes_on_success: bool,
    /// Whether it is deleted after a failure.
    pub deletes_on_failure: bool,
}

/// What an object says of its own place in the order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    /// Its kind's tier.
    pub tier: Tier,
    /// Its sync wave or hook weight.
    pub wave: i32,
    /// `None` for an ordinary object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook: Option<Hook>,
}

/// An annotation that gives a wave or a weight, and is no whole number.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the annotation {0} must be a whole number")]
pub struct BadWave(&'static str);

impl Placement {
    /// Reads an object's annotations for Helm and for Argo CD.
    pub fn of(object: &Json) -> Result<Self, BadWave> {
        let annotations = &object["metadata"]["annotations"];
        let hook = Hook::of(annotations);
        let names: &[&str] = match hook.as_ref().map(|hook| hook.tool) {
            Some(Tool::Helm) => &[HELM_WEIGHT, ARGO_WAVE],
            Some(Tool::ArgoCd) => &[ARGO_WAVE, HELM_WEIGHT],
            None => &[ARGO_WAVE],
        };
        let wave = match names.iter().find(|name| !annotations[**name].is_null() && annotations[**name] != "")
        {
            Some(name) => to_text(&annotations[name]).trim().parse().map_err(|_| BadWave(name))?,
            None => 0,
        };
        Ok(Self { tier: Tier::of(GroupKind::of(object)), wave, hook })
    }

    /// Reads only Helm's annotations. As in Helm, a weight that is no number is 0.
    pub fn for_helm(object: &Json) -> Self {
        let annotations = &object["metadata"]["annotations"];
        let hook = Hook::of(
            &[HELM_HOOK, HELM_DELETE_POLICY].into_iter().map(|key| (key, annotations[key].clone())).collect(),
        );
        let wave = hook.as_ref().and_then(|_| to_text(&annotations[HELM_WEIGHT]).parse().ok()).unwrap_or(0);
        Self { tier: Tier::of(GroupKind::of(object)), wave, hook }
    }

    /// Its stage in a phase.
    pub fn stage_in(&self, phase: Phase) -> Stage {
        Stage { phase, wave: self.wave, tier: self.tier }
    }

    /// The stages in which the object is written. A hook may be in several, and without an event is in none.
    pub fn stages(&self, event: Option<Event>) -> Vec<Stage> {
        match &self.hook {
            Some(hook) => {
                let triggers = hook.triggers.iter().filter(|(on, _)| Some(*on) == event);
                triggers.map(|(_, phase)| self.stage_in(*phase)).collect()
            }
            None if event == Some(Event::Delete) => Vec::new(),
            None if self.tier == Tier::Definitions && self.wave <= 0 => {
                vec![Stage { wave: 0, ..self.stage_in(Phase::Definitions) }]
            }
            None => vec![self.stage_in(Phase::Main)],
        }
    }
}

impl Hook {
    fn of(annotations: &Json) -> Option<Self> {
        let (tool, names) = hook_names(annotations);
        let mut triggers = Vec::new();
        for trigger in names.iter().filter_map(|name| triggers_of(tool, name)).flatten() {
            if !triggers.contains(&trigger) {
                triggers.push(trigger);
            }
        }
        let has_policy = |helm, argo| {
            words(&annotations[HELM_DELETE_POLICY]).any(|word| word.eq_ignore_ascii_case(helm))
                || words(&annotations[ARGO_DELETE_POLICY]).any(|word| word == argo)
        };
        let deletes_on_success = has_policy("hook-succeeded", "HookSucceeded");
        let deletes_on_failure = has_policy("hook-failed", "HookFailed");
        let deletes_before_creation = has_policy("before-hook-creation", "BeforeHookCreation")
            || !(deletes_on_success || deletes_on_failure);
        let hook = Self { tool, triggers, deletes_before_creation, deletes_on_success, deletes_on_failure };
        (!names.is_empty()).then_some(hook)
    }

    /// Whether it runs on this event.
    pub fn runs_on(&self, event: Event) -> bool {
        self.triggers.iter().any(|(on, _)| *on == event)
    }
}

/// As in Argo CD, its own annotation hides Helm's. Helm 2 marked ordinary CRDs with `crd-install`.
fn hook_names(annotations: &Json) -> (Tool, Vec<&str>) {
    let (tool, source) = match words(&annotations[ARGO_HOOK]).next() {
        Some(_) => (Tool::ArgoCd, ARGO_HOOK),
        None => (Tool::Helm, HELM_HOOK),
    };
    (tool, words(&annotations[source]).filter(|name| !name.eq_ignore_ascii_case("crd-install")).collect())
}

/// `None` for a name that the tool does not know. Helm reads names in any case, and Argo CD only as it spells them.
fn triggers_of(tool: Tool, name: &str) -> Option<Vec<(Event, Phase)>> {
    let on_sync = |phase| Some(vec![(Event::Install, phase), (Event::Upgrade, phase)]);
    match (tool, name) {
        (Tool::ArgoCd, "PreSync") => on_sync(Phase::Before),
        (Tool::ArgoCd, "Sync") => on_sync(Phase::Main),
        (Tool::ArgoCd, "PostSync") => on_sync(Phase::After),
        (Tool::ArgoCd, "SyncFail") => on_sync(Phase::Failure),
        (Tool::ArgoCd, "PreDelete") => Some(vec![(Event::Delete, Phase::Before)]),
        (Tool::ArgoCd, "PostDelete") => Some(vec![(Event::Delete, Phase::After)]),
        (Tool::ArgoCd, _) => (name == "Skip").then(Vec::new),
        (Tool::Helm, _) => {
            let name = name.to_ascii_lowercase();
            let (phase, event) = match name.split_once('-').unwrap_or((&name, "")) {
                ("test", "" | "success" | "failure") => return Some(Vec::new()),
                ("pre", event) => (Phase::Before, event),
                ("post", event) => (Phase::After, event),
                _ => return None,
            };
            let event = match event {
                "install" => Event::Install,
                "upgrade" => Event::Upgrade,
                "rollback" => Event::Rollback,
                "delete" => Event::Delete,
                _ => return None,
            };
            Some(vec![(event, phase)])
        }
    }
}

/// The first name in an object's hook annotation that its tool does not know.
pub fn unknown_hook(object: &Json) -> Option<&str> {
    let (tool, names) = hook_names(&object["metadata"]["annotations"]);
    names.into_iter().find(|name| triggers_of(tool, name).is_none())
}

/// Whether the object has Argo CD's `Skip`, and so is neither written nor deleted.
pub fn is_skipped(object: &Json) -> bool {
    hook_names(&object["metadata"]["annotations"]) == (Tool::ArgoCd, vec!["Skip"])
}

/// Objects are deleted in the order of this key, which is the reverse of the stages in which they were written.
///
/// Admission webhooks go first, since one that is down would refuse every other deletion. Hooks that have run follow,
/// since a finished pod still holds its claims. An aggregated ClusterRole goes before the roles that it is made from,
/// or its controller would make it again.
pub fn deletion_order(object: &Json, stage: Stage, is_hook: bool) -> impl Ord + Copy + use<> {
    let kind = GroupKind::of(object);
    let group = match kind {
        GroupKind(_, name) if stage.tier == Tier::Webhooks && name.ends_with("WebhookConfiguration") => 0,
        GroupKind::JOB | GroupKind::POD if is_hook => 1,
        GroupKind::NAMESPACE => 3,
        _ => 2,
    };
    (group, Reverse(stage), object["aggregationRule"].is_null())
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

/// Whether the object asks Helm not to delete it.
pub fn asks_helm_to_keep_it(object: &Json) -> bool {
    let (key, value) = KEEP[0];
    text(&object["metadata"]["annotations"][key]).trim().eq_ignore_ascii_case(value)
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
            ("batch/v1 Job", json!({HELM_HOOK: "Pre-Install", HELM_WEIGHT: "-5", ARGO_WAVE: "5"})),
            ("v1 ServiceAccount", json!({HELM_HOOK: "pre-upgrade, pre-install"})),
            ("batch/v1 Job", json!({ARGO_HOOK: "PreSync", HELM_HOOK: "post-install"})),
            ("a.test/v1 Role", json!({ARGO_WAVE: "-1"})),
            ("scheduling.k8s.io/v1 PriorityClass", json!({HELM_WEIGHT: "9"})),
            ("v1 Secret", json!({})),
            ("apps/v1 Deployment", json!({})),
            ("apiregistration.k8s.io/v1 APIService", json!({})),
            ("a.test/v1 Namespace", json!({})),
            ("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", json!({})),
            ("batch/v1 Job", json!({ARGO_HOOK: "Sync", HELM_WEIGHT: "-5", ARGO_WAVE: "1"})),
            ("v1 ConfigMap", json!({ARGO_WAVE: " 2"})),
            ("v1 ConfigMap", json!({ARGO_WAVE: "10"})),
            ("v1 Pod", json!({HELM_HOOK: "post-install", HELM_WEIGHT: "-9"})),
        ];
        let found = ordered.map(|(kind, annotations)| stages(kind, annotations, Some(Event::Install))[0]);
        assert!(found.is_sorted_by(|one, next| one < next), "{found:#?}");
    }

    #[test]
    fn a_hook_is_written_only_on_its_events() {
        let hook = || json!({HELM_HOOK: "pre-upgrade,post-upgrade,pre-upgrade,pre-delete,test"});
        let events = [None, Some(Event::Install), Some(Event::Upgrade), Some(Event::Delete)];
        assert_eq!(events.map(|on| stages("v1 Pod", hook(), on).len()), [0, 0, 2, 1]);
        let is_hook =
            |name| Placement::of(&object("v1 Pod", json!({HELM_HOOK: name}))).unwrap().hook.is_some();
        assert_eq!(["test", "post-delete", "crd-install", ""].map(is_hook), [true, true, false, false]);
        assert_eq!(Placement::of(&object("v1 Pod", json!({ARGO_WAVE: "soon"}))), Err(BadWave(ARGO_WAVE)));
    }

    #[test]
    fn only_helm_reads_names_in_any_case() {
        assert_eq!(unknown_hook(&object("v1 Pod", json!({HELM_HOOK: "POST-delete,Test"}))), None);
        assert_eq!(unknown_hook(&object("v1 Pod", json!({HELM_HOOK: "pre-instal"}))), Some("pre-instal"));
        assert_eq!(unknown_hook(&object("v1 Pod", json!({ARGO_HOOK: "Sync,presync"}))), Some("presync"));
    }

    #[test]
    fn deletion_reverses_the_writing_but_for_webhooks_and_finished_hooks() {
        let wave = |number: &str| json!({ARGO_WAVE: number});
        let mut aggregated = object("rbac.authorization.k8s.io/v1 ClusterRole", json!({}));
        aggregated["aggregationRule"] = json!({});
        let ordered = [
            object("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", wave("-1")),
            object("batch/v1 Job", json!({HELM_HOOK: "pre-install"})),
            object("apps/v1 Deployment", wave("1")),
            object("a.test/v1 Database", json!({})),
            object("apiregistration.k8s.io/v1 APIService", json!({})),
            object("apps/v1 Deployment", json!({})),
            object("v1 PersistentVolumeClaim", json!({})),
            aggregated,
            object("rbac.authorization.k8s.io/v1 ClusterRole", json!({})),
            object("v1 ServiceAccount", json!({HELM_HOOK: "pre-install"})),
            object("apiextensions.k8s.io/v1 CustomResourceDefinition", json!({})),
            object("v1 Namespace", wave("5")),
        ];
        let order = |object: Json| {
            let placement = Placement::of(&object).unwrap();
            deletion_order(&object, placement.stages(Some(Event::Install))[0], placement.hook.is_some())
        };
        assert!(ordered.map(order).is_sorted_by(|one, next| one < next));
    }

    #[test]
    fn a_keep_annotation_may_be_one_of_several_options() {
        let asks =
            |options| asks_to_be_kept(&object("v1 Pod", json!({"argocd.argoproj.io/sync-options": options})));
        assert!(asks("Replace=true, Delete=false") && !asks("Prune=true"));
    }
}
