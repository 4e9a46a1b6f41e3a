//! What a plan says about a changed bundle, besides its diff. Nothing here decides a planned value.

use k8s::core::GroupKind;
use k8s::manager::{AdmissionChanges, Create, Finding, Refusal, Types};
use k8s_terraform::Diagnose;
use k8s_terraform::warnings::{self, lines};
use tfplugin::{Diagnostic, Severity};

use super::desired::{Object, kind_of};
use super::inventory::Inventory;
use super::load::Loaded;
use super::owner::MANAGER;
use super::parallel::{self, REQUESTS};
use super::release::{self, Release};
use super::remove::{self, Reason};
use super::step::{Action, Step};
use super::{adoption, write};

/// A dry run of a larger CRD costs the server as much as writing it. Such CRDs are generated, and are written before
/// anything else, so a mistake in one still stops the apply early.
const LARGEST_CHECKED_CRD: usize = 32 << 10;

/// Reports mistakes, refusals, and whatever will be recreated, adopted or left behind.
pub(super) async fn check(
    release: Release<'_>,
    loaded: &Loaded,
    inventory: &Inventory,
) -> Result<(), Diagnostic> {
    let call = release.manager.call;
    let mut found = release.look_up(inventory).await?;
    let foreign = release.foreign(&found, inventory);
    // Another resource may delete them or give them up in the same run.
    for refusal in release::refusals(&foreign) {
        let detail = format!("{} As things stand, the apply will fail and write nothing.", refusal.detail);
        call.report(Diagnostic { severity: Severity::Warning, detail, ..refusal });
    }
    found.retain(|key, _| foreign.iter().all(|(refused, _)| refused != key));
    let steps = release.steps(inventory, &found).await?;
    let (hook, none) = (Step::from(Action::Create), Step::default());
    let has_event = inventory.event(&loaded.fingerprint).is_some();
    let step_of = |object: &Object| steps.get(&object.key).unwrap_or(if has_event { &hook } else { &none });
    let changes: Vec<_> = release.objects.values().map(|object| (object, step_of(object))).collect();

    for (object, step) in &changes {
        if AdmissionChanges::concerns(object.key.group_kind()) && step.action != Action::Record {
            release.manager.admission_changes.note(&object.body());
        }
        announce_recreation(release, object, step);
    }
    adoption::announce(release, &found, &steps);
    remove::announce(call, release.options, remove::dropped(inventory, release.objects), Reason::Prune);
    let is_new_kind = |object: &Object| {
        let kind = kind_of(object.key.group_kind());
        loaded.defined.contains(&kind)
            && inventory.records.keys().all(|key| kind_of(key.group_kind()) != kind)
    };
    let checked =
        changes.into_iter().filter(|(object, step)| step.action != Action::Record && !is_new_kind(object));
    parallel::each(REQUESTS, checked.collect(), |(object, step)| dry_run(release, object, step)).await;
    Ok(())
}

fn announce_recreation(release: Release<'_>, object: &Object, step: &Step) {
    let (Action::Recreate(causes), key) = (&step.action, &object.key) else { return };
    let warning = || match lines(causes).trim_end() {
        "" => Diagnostic::warning(format!("{key} will run again"), "Its last run failed."),
        causes => Diagnostic::warning(
            format!("{key} will be recreated"),
            format!(
                "It is deleted and made again, because:\n\n{causes}{}",
                warnings::data_loss(key.group_kind())
            ),
        ),
    };
    release.manager.call.report(release.refusal(key, step).unwrap_or_else(warning));
}

async fn dry_run(release: Release<'_>, object: &Object, step: &Step) {
    let (manager, id) = (release.manager, &object.id);
    if id.group_kind() == GroupKind::CRD && object.size() > LARGEST_CHECKED_CRD {
        return;
    }
    let place = match manager.locate_for_dry_run(id).await {
        Ok(Some(place)) => place,
        Ok(None) => {
            return warnings::not_served(id)
                .into_iter()
                .for_each(|it| manager.call.report(release.about(object, it)));
        }
        Err(_) => return,
    };
    let body = object.body();
    let create = Create { object: &place, body: &body, types: Types::Exact, manager: MANAGER };
    let refusal = match &step.action {
        Action::Create => manager.dry_run_create(create, None).await,
        Action::Recreate(_) => manager.dry_run_create(create, Some(id)).await,
        Action::Update { before, predecessors } => {
            let predecessors: Vec<_> = predecessors.iter().map(String::as_str).collect();
            manager.dry_run_update(write::update(&place, step, [before, &body], &predecessors)).await
        }
        Action::Record | Action::Await | Action::Vanished => None,
    };
    if let Some(refusal @ Refusal { finding: Finding::Refused(error), .. }) = &refusal {
        let error = error.diagnostic(format!("Invalid manifest for {id}"));
        manager.call.report(release.about(object, warnings::of_dry_run(refusal, id, error)));
    }
}
