//! What a plan says about a changed set after asking the cluster. Nothing here decides a planned value.

use std::collections::BTreeSet;

use k8s::applier::parallel::{self, REQUESTS};
use k8s::applier::{
    Action, Applier, Disposition, Error, Key, Object, Plan, Reason, Record, Set, Step, UnknownFields,
};
use k8s::core::drift::{Difference, with_live_values};
use k8s::core::field_path::value_at;
use k8s::core::json::{text, uid};
use k8s::core::ordering::Event;
use k8s::core::{ApiKind, GroupKind, data};
use k8s::manager::{AdmissionChanges, Finding, Refusal};
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Path};

use super::own_crds::OwnCrds;
use super::{Earlier, Masking, OnChange, Reporter};
use crate::warnings::{self, lines};

/// A dry run of a larger CRD costs the server as much as writing it. Such CRDs are generated, and are written before
/// anything else, so a mistake in one still stops the apply early.
const LARGEST_CHECKED_CRD: usize = 32 << 10;
/// Of a value that an adoption overwrites, in characters.
const LONGEST_QUOTED: usize = 200;

/// The check of one planned apply.
#[derive(Clone, Copy)]
pub struct Review<'a> {
    /// Asks the cluster.
    pub applier: Applier<'a>,
    /// Tells the user.
    pub reporter: Reporter<'a>,
    /// What is known of the set.
    pub record: &'a Record,
    /// What it should have.
    pub set: &'a Set,
}

impl Review<'_> {
    /// Reports mistakes, refusals, and whatever will be recreated, adopted or left behind.
    pub async fn report(self, mut plan: Plan, event: Option<Event>) -> Result<(), Diagnostic> {
        self.report_refusals(std::mem::take(&mut plan.refusals));
        let new_hook = Step::from(Action::Create);
        let tasks = self.set.tasks(event, &self.record.progress);
        let hooks = tasks.iter().filter(|task| task.run_id.is_some()).map(|task| (&task.object, &new_hook));
        let ordinary = plan.steps.iter().filter_map(|(key, step)| Some((self.set.objects.get(key)?, step)));
        let is_written = |(_, step): &(&Object, &Step)| {
            matches!(step.action, Action::Create | Action::Update { .. } | Action::Replace(_))
        };
        let mut written: Vec<_> = ordinary.chain(hooks).filter(is_written).collect();
        for (object, step) in &written {
            if AdmissionChanges::concerns(object.key.group_kind()) {
                self.applier.manager.admission_changes.note(&object.body());
            }
            self.warn_of_replacement(&object.key, step);
        }
        self.warn_of_adoption(&plan);
        self.warn_of_pruning().await?;
        let missing = self.warn_of_namespaces(&written).await;
        if self.applier.dialect.conventions().unknown_fields != UnknownFields::Drop {
            let crds = OwnCrds::for_objects(self.set, written.iter().map(|(object, _)| *object));
            written.retain(|(object, _)| crds.admits(self.reporter, object));
        }
        let new_kinds = self.new_kinds();
        let is_new_kind =
            |key: &Key| new_kinds.iter().any(|(group, kind)| key.group_kind() == GroupKind(group, kind));
        written.retain(|(object, _)| !is_new_kind(&object.key));
        parallel::each(REQUESTS, written, |(object, step)| self.dry_run(object, step, &missing)).await;
        Ok(())
    }

    fn report_refusals(self, refusals: Vec<Error>) {
        let (foreign, others): (Vec<_>, Vec<_>) =
            refusals.into_iter().partition(|error| matches!(error, Error::Foreign(..)));
        self.reporter.errors(others).into_iter().for_each(|error| self.reporter.call.report(error));
        // Another resource may delete them or give them up in the same run.
        for error in self.reporter.errors(foreign) {
            let detail = format!("{} As things stand, the apply will fail and write nothing.", error.detail);
            self.reporter.call.report(Diagnostic {
                severity: warnings::curable(self.applier.manager),
                detail,
                ..error
            });
        }
    }

    fn warn_of_replacement(self, key: &Key, step: &Step) {
        let Action::Replace(causes) = &step.action else { return };
        self.reporter.call.report(match lines(causes).trim_end() {
            "" => Diagnostic::warning(format!("{key} will run again"), "Its last run failed."),
            causes => Diagnostic::warning(
                format!("{key} will be recreated"),
                format!(
                    "It is deleted and made again, because:\n\n{causes}{}",
                    warnings::data_loss(key.group_kind())
                ),
            ),
        });
    }

    /// State has no view of an object that is taken over, so the diff shows it as wholly new.
    fn warn_of_adoption(self, plan: &Plan) {
        let (Reporter { call, masking, .. }, mut detail) = (self.reporter, String::new());
        for (object, step) in
            plan.steps.iter().filter_map(|(key, step)| Some((self.set.objects.get(key)?, step)))
        {
            warnings::tolerated(call, &object.key, &step.tolerated);
            let Some(overwritten) = step.overwritten.as_ref().filter(|overwritten| !overwritten.is_empty())
            else {
                continue;
            };
            detail += &format!("  {}\n{}", object.key, overwrites(masking, object, overwritten).concat());
        }
        if !detail.is_empty() {
            let detail = format!(
                "These live values differ from the {}. All others match it already.\n\n{}",
                self.reporter.terms.source,
                detail.trim_end()
            );
            call.report(Diagnostic::warning("Objects that exist already will be changed", detail));
        }
    }

    async fn warn_of_pruning(self) -> Result<(), Diagnostic> {
        let (applier, set) = (self.applier, self.set);
        let wanted: BTreeSet<_> = set.all().map(|object| &object.key).chain(&set.skipped).collect();
        let outgoing = self
            .record
            .progress
            .entries
            .iter()
            .filter(|(key, _)| !wanted.contains(key) && data::may_hold_data(key.group_kind()));
        let found = applier
            .find(outgoing.map(|(key, entry)| key.id(&entry.api_version)).collect(), true)
            .await?
            .objects;
        let holders = applier
            .manager
            .holders_of_data(&found.values().map(|(_, live)| live).collect::<Vec<_>>())
            .await?;
        let with = |wanted| {
            let holders = &holders;
            found.iter().filter_map(move |(key, (_, live))| {
                (applier.disposition(key, live, holders.contains(uid(live)?), Reason::Prune) == wanted)
                    .then_some(key)
            })
        };
        self.reporter.warn_of_protected(with(Disposition::Protect));
        warn_of_deleted_crds(self.reporter.call, with(Disposition::Delete));
        Ok(())
    }

    /// Gives the namespaces of new objects that do not exist, and warns of those that nothing is known to make.
    async fn warn_of_namespaces<'o>(self, written: &[(&'o Object, &Step)]) -> BTreeSet<&'o str> {
        let manager = self.applier.manager;
        let created = written.iter().filter(|(_, step)| step.action == Action::Create);
        let names: BTreeSet<_> =
            created.map(|(object, _)| object.key.namespace()).filter(|name| !name.is_empty()).collect();
        let if_missing = |name: &'o str| async move {
            matches!(manager.get(&ApiKind::namespaces().object("", name)).await, Ok(None)).then_some(name)
        };
        let missing = parallel::each(REQUESTS, names.into_iter().collect(), if_missing).await;
        let missing: BTreeSet<_> = missing.into_iter().flatten().collect();
        let is_made = |name: &str| {
            (self.set.creates_namespace && self.set.namespace.as_deref() == Some(name))
                || self.set.all().any(|object| object.key == Key::namespace_named(name))
                || manager.admission_changes.has_namespace(name)
        };
        for name in missing.iter().filter(|name| !is_made(name)) {
            let detail = format!(
                "The {} has objects in it, so the apply fails unless something makes it first. Put the Namespace in the \
                 {1}, or for the {0}'s own `namespace` set `create_namespace = true`.",
                self.reporter.terms.noun, self.reporter.terms.source
            );
            let error = Diagnostic::error(format!("The namespace {name:?} does not exist"), detail);
            self.reporter.call.report(Diagnostic { severity: warnings::curable(manager), ..error });
        }
        missing
    }

    /// The groups and kinds that the set's own CRDs define, and of which it has written nothing.
    fn new_kinds(self) -> Vec<(String, String)> {
        let entries = &self.record.progress.entries;
        let is_new = |object: &&Object| {
            object.key.group_kind() == GroupKind::CRD && !entries.contains_key(&object.key)
        };
        let defined = |object: &Object| {
            let spec = &object.body()["spec"];
            (text(&spec["group"]).into(), text(&spec["names"]["kind"]).into())
        };
        self.set.all().filter(is_new).map(defined).collect()
    }

    /// Only its kind can be checked of an object whose namespace is `missing`.
    async fn dry_run(self, object: &Object, step: &Step, missing: &BTreeSet<&str>) {
        let (id, reporter) = (&object.id(), self.reporter);
        if id.group_kind() == GroupKind::CRD && object.json.len() > LARGEST_CHECKED_CRD {
            return;
        }
        let Ok(located) = self.applier.manager.locate_for_dry_run(id).await else { return };
        let diagnostic = match located {
            None => warnings::not_served(self.applier.manager, id).await,
            Some(_) if missing.contains(object.key.namespace()) => None,
            Some(place) => {
                match &self.applier.dry_run(&self.record.progress.id, object, &place, step).await {
                    Some(refusal @ Refusal { finding: Finding::Refused(error), .. }) => {
                        Some(warnings::of_dry_run(
                            refusal,
                            id,
                            reporter.refusal(error, format!("Invalid manifest for {id}")),
                        ))
                    }
                    _ => None,
                }
            }
        };
        diagnostic
            .into_iter()
            .for_each(|diagnostic| reporter.call.report(reporter.about(object, diagnostic)));
    }
}

/// Warns of the CRDs among the objects that will be deleted.
pub fn warn_of_deleted_crds<'a>(call: &Call, deleted: impl Iterator<Item = &'a Key>) {
    let definitions = lines(deleted.filter(|key| key.group_kind() == GroupKind::CRD).map(Key::name));
    if !definitions.is_empty() {
        let detail = format!(
            "Kubernetes deletes every object of these kinds, in every namespace, whoever made it:\n\n{definitions}\nTo \
             keep them, first apply with \"CustomResourceDefinition\" in `keep`."
        );
        call.report(Diagnostic::warning("Deleting these CRDs deletes their objects", detail));
    }
}

/// A line for each live value that changes. Those within a summarised value share one.
fn overwrites(masking: &Masking, object: &Object, differences: &[Difference]) -> Vec<String> {
    let (body, view) =
        (object.body(), |body: &Json| masking.view(&object.key, body, Earlier::NONE, OnChange::NextRevision));
    // A missing item is left in, so that the others keep their indexes.
    let present: Vec<_> =
        differences.iter().filter(|difference| !difference.live.is_null()).cloned().collect();
    let (old, new) = (view(&with_live_values(&body, &present)), view(&body));
    let line = |Difference { path, live }: &Difference| {
        let mut prefixes =
            (1..path.steps().len()).map(|length| path.steps()[..length].iter().cloned().collect::<Path>());
        match prefixes.find(|prefix| value_at(&new, prefix).is_string()) {
            Some(summarised) => format!("    {summarised}: changes\n"),
            None if live.is_null() => format!("    {path}: is added\n"),
            None => {
                format!("    {path}: {} -> {}\n", quoted(value_at(&old, path)), quoted(value_at(&new, path)))
            }
        }
    };
    let mut lines: Vec<_> = differences.iter().map(line).collect();
    lines.dedup();
    lines
}

fn quoted(view: &Json) -> String {
    let json = view.to_string();
    match json.char_indices().nth(LONGEST_QUOTED) {
        Some((end, _)) => format!("{}…", &json[..end]),
        None => json,
    }
}
