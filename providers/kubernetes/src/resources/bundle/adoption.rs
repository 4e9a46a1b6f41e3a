//! What it means for hooks, and what the plan says, when a bundle takes over objects that exist.

use std::collections::BTreeMap;

use k8s::core::drift::differences;
use k8s::core::ordering::Tier;
use k8s::core::schema::KindSchema;
use k8s_terraform::warnings::{self, lines};
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Path};

use super::desired::Object;
use super::inventory::Inventory;
use super::key::Key;
use super::lookup::Found;
use super::owner::Owner;
use super::release::Release;
use super::step::{Action, Step};

const HELM_RELEASE: &str = "meta.helm.sh/release-name";

/// Records an installation that something else made. Its install hooks must not run again, and its upgrade hooks
/// have to if the YAML is another than it was made from.
pub(super) fn note(
    release: Release<'_>,
    found: &Found,
    steps: &BTreeMap<Key, Step>,
    inventory: &mut Inventory,
) {
    if inventory.releases == 0 && is_installed_by_others(release, found) {
        inventory.releases = 1;
    }
    let is_changed = |object: &Object| {
        steps.get(&object.key).is_some_and(|step| match step.action {
            // A Job may have expired.
            Action::Create => object.record.run.is_none(),
            Action::Recreate(_) => true,
            _ => found.contains_key(&object.key) && first_difference(object, step).is_some(),
        })
    };
    if inventory.releases > 0 && inventory.released.is_empty() {
        inventory.is_upgrading |= release.objects.values().any(is_changed);
    }
}

/// Whether Helm says so, a workload exists, or most of the objects do.
fn is_installed_by_others(release: Release<'_>, found: &Found) -> bool {
    let is_ordinary = |object: &&Object| !object.is_hook() && object.placement.tier != Tier::Definitions;
    let adopted = |object: &Object| {
        let (_, live) = found.get(&object.key)?;
        (Owner::of(live).is_none() && !release.options.owner.has_left(live)).then_some(live)
    };
    let is_telling = |live: &&Json| {
        live["metadata"]["annotations"][HELM_RELEASE].is_string()
            || live["spec"]["template"]["spec"]["containers"].is_array()
    };
    let ordinary: Vec<_> = release.objects.values().filter(is_ordinary).map(adopted).collect();
    ordinary.iter().flatten().any(is_telling) || 2 * ordinary.iter().flatten().count() > ordinary.len()
}

/// The plan has no earlier view of these objects, so its diff shows them as wholly new.
pub(super) fn announce(release: Release<'_>, found: &Found, steps: &BTreeMap<Key, Step>) {
    let call = release.manager.call;
    let taken = || steps.iter().filter(|(key, _)| found.contains_key(*key));
    let describe =
        |(key, step)| Some(format!("{key}, first at {}", first_difference(release.objects.get(key)?, step)?));
    let differing = lines(taken().filter_map(describe));
    if !differing.is_empty() {
        let detail = format!("These differ from the YAML in more than labels:\n\n{}", differing.trim_end());
        call.report(Diagnostic::warning("Objects that exist already will be changed", detail));
    }
    taken().for_each(|(key, step)| warnings::tolerated(call, key, &step.tolerated));
}

/// Where an update changes more than labels.
fn first_difference(object: &Object, step: &Step) -> Option<Path> {
    let Action::Update { before, .. } = &step.action else { return None };
    let (after, schema) = (object.body(), KindSchema::unpublished(object.key.group_kind()));
    let labels = [vec!["metadata".to_owned(), "labels".to_owned()]];
    let compare = |one: &Json, other: &Json| differences(one, other, schema.root(), &labels);
    compare(&after, before).into_iter().chain(compare(before, &after)).next().map(|changed| changed.path)
}
