//! Working out the steps of one plan or apply. Only objects without a sure record are looked up in the cluster.

use std::collections::BTreeMap;

use k8s::core::data;
use k8s::core::drift::{Adjustments, Observed, Review, Subject};
use k8s::core::json::{is_terminating, uid};
use k8s::core::readiness::job_failure;
use k8s::core::schema::KindSchema;
use k8s::core::{GroupKind, ObjectRef, quirks};
use k8s::manager::{Diff, Manager};
use k8s_terraform::warnings::lines;
use serde_json::Value as Json;
use tfplugin::Diagnostic;

use super::arguments::Options;
use super::desired::Object;
use super::inventory::{Inventory, Record, Status};
use super::key::Key;
use super::lookup::{self, Found};
use super::owner::{self, Owner};
use super::parallel::{self, REQUESTS};
use super::step::{self, Action, Step};
use super::transfers::Transfers;
use super::view::Viewer;

/// What a plan or an apply of one bundle works with.
#[derive(Clone, Copy)]
pub(super) struct Release<'a> {
    pub manager: &'a Manager<'a>,
    pub options: &'a Options,
    pub objects: &'a BTreeMap<Key, Object>,
    pub transfers: &'a Transfers,
}

impl<'a> Release<'a> {
    /// Looks up the objects that the inventory lacks or is unsure of, and gives those that exist.
    pub async fn look_up(self, inventory: &Inventory) -> Result<Found, Diagnostic> {
        let (mut new, mut doubtful) = (Vec::new(), Vec::new());
        for object in self.objects.values() {
            match inventory.records.get(&object.key) {
                None => new.push(object.id.clone()),
                Some(record) if !is_sure(record) => doubtful.push(object.id.clone()),
                Some(_) => {}
            }
        }
        let mut found = lookup::find(self.manager, doubtful, Some(&self.options.owner)).await?;
        // A create is guarded itself, and some users may read a namespace only once they have made it.
        match lookup::find(self.manager, new, None).await {
            Ok(existing) => found.extend(existing),
            Err(error) if error.is_forbidden() => {}
            Err(error) => return Err(error.into()),
        }
        found.retain(|_, (_, live)| !is_terminating(live));
        Ok(found)
    }

    /// Whether the bundle may write an object that exists.
    pub fn may_take(self, key: &Key, live: &Json, record: Option<&Record>) -> bool {
        let owner = &self.options.owner;
        let is_recorded =
            record.is_some_and(|record| record.uid.as_deref() == uid(live) && record.is_of(live, owner));
        // Kubernetes makes this one in every namespace, and vendors configure it.
        let is_default_account =
            key.group_kind() == GroupKind("", "ServiceAccount") && key.name() == "default";
        is_recorded
            || self.transfers.is_given_up(key)
            || match Owner::of(live) {
                Some(found) => found == *owner,
                None => {
                    self.options.adopts
                        || owner.has_left(live)
                        || quirks::is_remnant(live)
                        || (is_default_account && self.makes(key.namespace()))
                }
            }
    }

    fn makes(self, namespace: &str) -> bool {
        self.objects.keys().any(|key| key.group_kind() == GroupKind::NAMESPACE && key.name() == namespace)
    }

    /// The objects that exist and are not the bundle's to write, each with its bundle if it has one.
    pub fn foreign(self, found: &Found, inventory: &Inventory) -> Vec<(Key, Option<Owner>)> {
        let refused =
            found.iter().filter(|(key, (_, live))| !self.may_take(key, live, inventory.records.get(key)));
        refused.map(|(key, (_, live))| (key.clone(), Owner::of(live))).collect()
    }

    /// The step for each object that is no hook.
    pub async fn steps(
        self,
        inventory: &Inventory,
        found: &Found,
    ) -> Result<BTreeMap<Key, Step>, Diagnostic> {
        let step = |object: &'a Object| async move {
            let record = inventory.records.get(&object.key);
            let step = match (record.filter(|record| is_sure(record)), found.get(&object.key)) {
                (Some(record), _) => step::from_record(object, record, &self.rules(object, record).await),
                (None, Some((place, live))) => self.take_over(object, place, live, record).await?,
                (None, None) => step::for_absent(object, record).into(),
            };
            Ok((object.key.clone(), step))
        };
        let ordinary = self.objects.values().filter(|object| !object.is_hook()).collect();
        parallel::each(REQUESTS, ordinary, step).await.into_iter().collect()
    }

    /// A CRD's rules matter only if they may lead to a recreation. Otherwise the server is left to refuse the update.
    async fn rules(self, object: &Object, record: &Record) -> KindSchema {
        let kind = object.key.group_kind();
        if !kind.is_built_in()
            && self.options.allows_data_loss(&object.key)
            && step::has_changed(object, record)
            && let Ok(Some(place)) = self.manager.locate_for_dry_run(&object.id).await
            && let Ok(schema) = self.manager.schema(&place.kind).await
        {
            return schema;
        }
        KindSchema::unpublished(kind)
    }

    /// The step for an object that exists, from comparing it with its configuration.
    pub async fn take_over(
        self,
        object: &Object,
        place: &ObjectRef,
        live: &Json,
        record: Option<&Record>,
    ) -> Result<Step, Diagnostic> {
        let (after, writer) = (object.body(), owner::writer(&[]));
        let (computed, schema) = (
            &self.options.computed(&object.key, &after, live),
            &KindSchema::unpublished(object.key.group_kind()),
        );
        // What others have added so far stays. What our own manager wrote earlier, and the YAML now lacks, goes.
        let subject = Subject { configured: &after, is_copy: false, live, schema, writer, computed };
        let Review { observed: tolerant, tolerated, .. } =
            Observed::review(None, subject, &self.manager.settings.drift);
        let observed = &Some(Observed { is_update_in_doubt: true, ..tolerant });
        let adjustments = &Adjustments::default();
        let diff =
            Diff { kind: &place.kind, manifest: &after, live, writer, computed, observed, adjustments };
        let drift = self
            .manager
            .diff(diff)
            .await
            .map_err(|error| error.diagnostic(format!("Cannot compare {place}")))?;

        let causes = [
            drift.observed.replacements(object.key.group_kind(), live, [&drift.manifest, &after]),
            drift.withheld,
        ]
        .concat();
        let is_known_to_have_failed = record.is_some_and(|record| record.status == Status::Failed);
        let action = if !causes.is_empty() || (is_known_to_have_failed && job_failure(live).is_some()) {
            Action::Recreate(causes)
        } else if drift.manifest == after {
            Action::Await
        } else {
            let others = owner::other_managers(live).into_iter();
            Action::Update { before: drift.manifest, predecessors: others.map(Into::into).collect() }
        };
        Ok(Step {
            action,
            uid: uid(live).map(Into::into),
            observed: Observed { is_update_in_doubt: false, ..drift.observed },
            tolerated,
        })
    }

    /// The error for a step that would delete data unasked.
    pub fn refusal(self, key: &Key, step: &Step) -> Option<Diagnostic> {
        let Action::Recreate(causes) = &step.action else { return None };
        let advice = if self.options.keeps(key) && !causes.is_empty() {
            "It is listed in `keep`, so it is left as it is. Undo the change, or take it out of that list."
                .into()
        } else if data::may_hold_data(key.group_kind()) && !self.options.allows_data_loss(key) {
            format!("That can lose data. Undo the change, or add {:?} to `allow_data_loss`.", key.as_str())
        } else {
            return None;
        };
        let causes = lines(causes);
        let detail = format!("It would have to be deleted and made again, because:\n\n{causes}\n{advice}");
        Some(Diagnostic::error(format!("Cannot change {key} in place"), detail))
    }

    /// A diagnostic about one object, with its place in the YAML and without its sensitive values.
    pub fn about(self, object: &Object, diagnostic: Diagnostic) -> Diagnostic {
        let viewer = Viewer { key: &object.key, sensitive: &self.options.sensitive, salt: "" };
        let detail = format!(
            "{}\n\nIt comes from {}.",
            viewer.redact(object.body(), diagnostic.detail.trim_end()),
            object.place
        );
        Diagnostic { detail, ..diagnostic }
    }
}

/// A hook's record is not refreshed.
fn is_sure(record: &Record) -> bool {
    !record.is_in_doubt && !record.is_hook
}

/// The errors for objects that are [foreign](Release::foreign).
pub(super) fn refusals(foreign: &[(Key, Option<Owner>)]) -> Vec<Diagnostic> {
    let unowned = lines(foreign.iter().filter(|(_, owner)| owner.is_none()).map(|(key, _)| key));
    let owned =
        lines(foreign.iter().filter_map(|(key, owner)| Some(format!("{key}, of {}", owner.as_ref()?))));
    let errors = [
        (
            "Objects of the bundle already exist",
            unowned,
            "To take them over from kubectl, Helm or another resource, set `adopt = true`.",
        ),
        (
            "Objects of the bundle belong to another bundle",
            owned,
            "To move one, take it out of that bundle's YAML in the same run. If that bundle depends on this one, use \
             two runs: first take it out there and list it in `keep`, then add it here with `adopt = true`.",
        ),
    ];
    let found = errors.into_iter().filter(|(_, objects, _)| !objects.is_empty());
    found
        .map(|(summary, objects, advice)| {
            Diagnostic::error(summary, format!("These are in the cluster:\n\n{objects}\n{advice}"))
        })
        .collect()
}
