//! Deciding what each object of a set needs. Only an object that may need something is read.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::drift::{marks_of, with_marks};
use super::parallel::{self, REQUESTS};
use super::{Applied, Applier, Entry, Error, Found, Key, Object, Outcome, Owner, Record, Set};
use crate::client::{self, Selection};
use crate::core::body::writable;
use crate::core::drift::{Addition, Adjustments, Difference, Observed, differences};
use crate::core::field_path::{is_within, pointer, set_at};
use crate::core::immutable::Replacement;
use crate::core::json::{is_terminating, uid};
use crate::core::ordering::{Event, Tier};
use crate::core::schema::KindSchema;
use crate::core::{ApiKind, GroupKind, ObjectRef, conflicts, controllers, data, quirks};
use crate::manager::Diff;

pub(super) const HELM_RELEASE: &str = "meta.helm.sh/release-name";

/// What an apply would do with a set's ordinary objects.
#[derive(Debug, Default)]
pub struct Plan {
    /// The step of each object that needs one.
    pub steps: BTreeMap<Key, Step>,
    /// Why the apply may not begin: [`Error::Foreign`] and [`Error::Protected`].
    pub refusals: Vec<Error>,
    /// Whether the objects are already installed by something else: Helm says so, a workload exists, or most of them do.
    pub adopts_installation: bool,
}

/// What to do for one object.
#[derive(Debug, Default)]
pub struct Step {
    /// The request.
    pub action: Action,
    /// The uid of the live object, if there is one.
    pub uid: Option<String>,
    /// What is known of the live object.
    pub observed: Observed,
    /// What admission made of its last write.
    pub adjustments: Adjustments,
    /// For an object that the set takes over, the live values that change, by their paths in its configuration.
    pub overwritten: Option<Vec<Difference>>,
    /// What others had added to such an object, and stays.
    pub tolerated: Vec<Addition>,
    /// Whether an earlier writer sent it fields that its kind does not have. Such fields are then left out.
    pub had_unknown_fields: bool,
}

/// The request that an object needs.
#[derive(Debug, Default, PartialEq)]
pub enum Action {
    /// None. Its configuration is only recorded.
    #[default]
    Record,
    /// None, but it has to be waited for.
    Wait,
    /// A create.
    Create,
    /// An update.
    Update {
        /// The configured fields, and the marks, as the object has them.
        before: Json,
        /// The managers whose fields become the set's.
        predecessors: Vec<String>,
    },
    /// A delete and a create, because of these fields. There are none for a run that starts again.
    Replace(Vec<Replacement>),
    /// None. It is a run that has come and gone, and whose end is known only now.
    Conclude(Outcome),
    /// Not known yet. Its API is down, and an earlier stage may mend that.
    Unread,
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { action, ..Self::default() }
    }
}

impl Plan {
    /// Whether the apply changes more of an installation than its marks.
    pub fn changes_installation(&self, set: &Set) -> bool {
        self.steps.iter().any(|(key, step)| match step.action {
            // A Job may have expired.
            Action::Create => set.objects.get(key).is_some_and(|object| !object.is_run()),
            Action::Replace(_) => true,
            _ => step
                .overwritten
                .iter()
                .flatten()
                .any(|change| !is_within(&change.path, &[vec!["metadata".into(), "labels".into()]])),
        })
    }
}

/// All that the step of one object depends on, besides the object.
#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub applier: Applier<'a>,
    pub record: &'a Record,
    pub set: &'a Set,
}

impl Applier<'_> {
    /// Works out an apply. Drift is repaired only in the objects that are known to have `drifted`.
    pub async fn plan(
        self,
        record: &Record,
        set: &Set,
        drifted: &BTreeSet<Key>,
    ) -> Result<Plan, client::Error> {
        let planner = Planner { applier: self, record, set };
        let is_relabelled = record.progress.marks != self.dialect.marks(Some(&record.progress.id));
        let is_due =
            |object: &&Object| is_relabelled || drifted.contains(&object.key) || !planner.is_settled(object);
        let due: Vec<_> = set.objects.values().filter(is_due).collect();
        let found = &planner.look_up(&due).await?;

        let mut plan = Plan { adopts_installation: planner.adopts_installation(found), ..Plan::default() };
        let refusals = found
            .objects
            .iter()
            .filter_map(|(key, (_, live))| Some((key, planner.may_write(key, live).err()?)));
        let refusals: BTreeMap<_, _> = refusals.collect();
        let step = |object: &Object| {
            let object = object.clone();
            async move {
                let step = match found.unreadable.contains_key(&object.key) {
                    true => Ok(Action::Unread.into()),
                    false => {
                        planner
                            .step(&object, found.objects.get(&object.key), drifted.contains(&object.key))
                            .await
                    }
                };
                (object.key, step)
            }
        };
        let allowed = due.into_iter().filter(|object| !refusals.contains_key(&object.key));
        for (key, step) in parallel::each(REQUESTS, allowed.map(step).collect(), |step| step).await {
            match step {
                Ok(step) => drop(plan.steps.insert(key, step)),
                Err(Error::Read(error)) => return Err(error),
                Err(refusal) => plan.refusals.push(refusal),
            }
        }
        plan.refusals.extend(refusals.into_values());
        Ok(plan)
    }
}

impl Planner<'_> {
    /// Whether the record shows that the object is as configured, and needs no wait or run.
    fn is_settled(self, object: &Object) -> bool {
        let Some((entry, applied)) =
            self.record.progress.entries.get(&object.key).zip(self.applied(&object.key))
        else {
            return false;
        };
        let is_running =
            entry.run.as_ref().is_some_and(|run| matches!(run.outcome, Outcome::Started | Outcome::Failed));
        applied.object.json == object.json
            && !self.applier.dialect.has_new_goal(&object.key)
            && !(entry.is_in_doubt || entry.is_awaited || entry.is_hook || is_running)
    }

    fn applied(&self, key: &Key) -> Option<&Applied> {
        self.record.content.objects.get(key)
    }

    /// Reads the objects that are due, and the hooks that are new, since another's object may have one's name.
    async fn look_up(self, due: &[&Object]) -> Result<Found, client::Error> {
        let is_recorded = |object: &Object| self.record.progress.entries.contains_key(&object.key);
        let is_written = |hook: &&Object| {
            let runs_on = |event| hook.hook().is_some_and(|hook| hook.runs_on(event));
            (runs_on(Event::Install) || runs_on(Event::Upgrade))
                && hook.generate_name.is_none()
                && !is_recorded(hook)
        };
        let (known, new): (Vec<_>, Vec<_>) = due
            .iter()
            .copied()
            .chain(self.set.hooks.iter().filter(is_written))
            .partition(|object| is_recorded(object));
        let ids = |objects: Vec<&Object>| objects.into_iter().map(Object::id).collect();
        let (known, new) =
            tokio::join!(self.applier.find(ids(known), true), self.applier.find(ids(new), false));
        let mut found = known?;
        match new {
            Ok(existing) => found.extend(existing),
            // A create is guarded itself, and some users may read a namespace only once they have made it.
            Err(error) if error.is_forbidden() => {}
            Err(error) => return Err(error),
        }
        found.objects.retain(|_, (_, live)| !is_terminating(live));
        Ok(found)
    }

    /// Fails if an object that exists is not the set's to write.
    pub fn may_write(self, key: &Key, live: &Json) -> Result<(), Error> {
        let (Applier { dialect, transfers, .. }, progress) = (self.applier, &self.record.progress);
        // Kubernetes makes this one in every namespace, and vendors configure it.
        let is_default_account = || {
            (key.group_kind(), key.name()) == (GroupKind("", "ServiceAccount"), "default")
                && self.set.objects.contains_key(&Key::namespace_named(key.namespace()))
        };
        match dialect.owner(live, &progress.id) {
            _ if self.applier.is_recorded(progress, key, live) => Ok(()),
            Owner::This | Owner::Namesake | Owner::Orphan => Ok(()),
            Owner::Nobody if dialect.adopts() || transfers.is_given_up(key, "") => Ok(()),
            Owner::Nobody if quirks::is_remnant(live) || is_default_account() => Ok(()),
            Owner::Nobody => Err(Error::Foreign(key.clone(), None)),
            Owner::Other { id, is_namesake, .. }
                if (is_namesake && dialect.adopts()) || transfers.is_given_up(key, &id) =>
            {
                Ok(())
            }
            Owner::Other { name, .. } => Err(Error::Foreign(key.clone(), Some(name))),
        }
    }

    fn adopts_installation(self, found: &Found) -> bool {
        let adopted = |object: &Object| {
            let (_, live) = found.objects.get(&object.key)?;
            let owner = self.applier.dialect.owner(live, &self.record.progress.id);
            let is_adopted = matches!(owner, Owner::Nobody | Owner::Other { is_namesake: true, .. });
            (is_adopted && !self.record.progress.entries.contains_key(&object.key)).then_some(live)
        };
        let is_telling = |live: &&Json| {
            live["metadata"]["annotations"][HELM_RELEASE].is_string() || conflicts::is_workload(live)
        };
        let objects = self.set.objects.values().filter(|object| object.placement.tier != Tier::Definitions);
        let objects: Vec<_> = objects.map(adopted).collect();
        objects.iter().flatten().any(is_telling) || 2 * objects.iter().flatten().count() > objects.len()
    }

    /// The step of an ordinary object, given what has its name now.
    pub async fn step(
        self,
        object: &Object,
        found: Option<&(ObjectRef, Json)>,
        has_drifted: bool,
    ) -> Result<Step, Error> {
        let entry = self.record.progress.entries.get(&object.key);
        let run = entry.and_then(|entry| entry.run.as_ref()).filter(|run| run.digest == object.run_digest());
        let Some((place, live)) = found else {
            return Ok(match run {
                Some(run) => self.applier.action_for_absent(object, run).await.into(),
                None => Action::Create.into(),
            });
        };
        let live_uid = uid(live).unwrap_or_default();
        let is_same = |entry: &Entry| match &entry.uid {
            Some(recorded) => recorded == live_uid,
            None => self.applier.dialect.owner(live, &self.record.progress.id) == Owner::This,
        };
        let is_sure = entry.is_some_and(|entry| !entry.is_in_doubt && !entry.is_hook && is_same(entry));
        let mut step = match self.applied(&object.key).filter(|_| is_sure) {
            Some(applied) => self.edit(object, applied, (place, live), has_drifted).await?,
            None => self.take_over(object, place, live).await?,
        };
        match (run, &mut step.action) {
            (Some(run), action)
                if run.outcome == Outcome::Failed || run.predecessors.iter().any(|it| it == live_uid) =>
            {
                *action = Action::Replace(Vec::new());
            }
            // Admission may have changed the pod of a Job whose reply was never read.
            (Some(run), Action::Replace(causes))
                if !is_sure && run.is_of(live_uid) && causes.iter().all(is_in_template) =>
            {
                step.action = Action::Wait;
            }
            _ => {}
        }
        self.may_replace(object, live, &step.action).map(|()| step)
    }

    /// The step from what the record says was written.
    async fn edit(
        self,
        object: &Object,
        applied: &Applied,
        (place, live): (&ObjectRef, &Json),
        has_drifted: bool,
    ) -> Result<Step, Error> {
        let drift = if has_drifted {
            self.applier.diff(&self.record.progress, applied, place, live).await?
        } else {
            None
        };
        let (mut before, mut observed) = match drift {
            Some(drift) => (drift.manifest, drift.observed),
            None => (applied.object.body(), applied.observed.clone()),
        };
        observed.note_write(live, &self.applier.writer(&[]));
        if !before["spec"]["replicas"].is_null() && self.hands_replicas_over(object, live).await? {
            set_at(&mut before, &base::Path::new("spec").attribute("replicas"), Json::Null);
        }
        let adjustments = self.applier.adjustments(&self.record.progress, applied, &place.kind, live).await?;
        let step = Step { observed, adjustments, ..Step::default() };
        Ok(self.decide(object, (place, live), before, Vec::new(), step).await)
    }

    /// The step from comparing the object with its configuration.
    pub async fn take_over(self, object: &Object, place: &ObjectRef, live: &Json) -> Result<Step, Error> {
        let (Self { applier, record, .. }, body) = (self, object.body());
        let is_recorded = applier.is_recorded(&record.progress, &object.key, live);
        let applied = self.applied(&object.key).filter(|_| is_recorded);
        let mut computed = applier.computed(&object.key, &body, live);
        if let Some(earlier) = applied.map(|applied| applied.object.body()) {
            // The user's own edit to such a field is written.
            computed.retain(|path| earlier.pointer(&pointer(path)) == body.pointer(&pointer(path)));
        }
        if self.hands_replicas_over(object, live).await? {
            computed.push(vec!["spec".into(), "replicas".into()]);
        }
        computed.extend(applier.dropped_paths(&place.kind, &body, live).await?);
        // The comparison cannot see a null. Left out here, it is always written.
        let configured = with_marks(writable(&body), &self.live_marks(live));
        let diff = Diff {
            kind: &place.kind,
            manifest: &configured,
            live: &applier.as_own(live),
            writer: applier.writer(&[]),
            computed: &computed,
            observed: &applied.map(|applied| applied.observed.clone()),
            adjustments: &Adjustments::default(),
        };
        let drift = applier.manager.take_over(diff).await?;
        let schema = KindSchema::unpublished(object.key.group_kind());
        let overwritten =
            applied.is_none().then(|| differences(&configured, &drift.manifest, schema.root(), &[]));
        let step =
            Step { observed: drift.observed, overwritten, tolerated: drift.tolerated, ..Step::default() };
        Ok(self.decide(object, (place, live), drift.manifest, applier.other_managers(live), step).await)
    }

    /// Completes the step of an object whose configured fields are as `before` has them.
    async fn decide(
        self,
        object: &Object,
        (place, live): (&ObjectRef, &Json),
        before: Json,
        predecessors: Vec<String>,
        mut step: Step,
    ) -> Step {
        let Applier { manager, dialect, .. } = self.applier;
        let before = with_marks(before, &self.live_marks(live));
        step.had_unknown_fields =
            self.applier.dropped_paths(&place.kind, &before, live).await.is_ok_and(|paths| !paths.is_empty());
        let after = with_marks(object.body(), &self.applier.marks_for(object, &self.record.progress.id));
        // A CRD's rules matter only if they may lead to a replacement. Otherwise the server is left to refuse the update.
        step.observed.rules = Json::Null;
        if before != after && dialect.allows_data_loss(&object.key) {
            manager.update_rules(&place.kind, live, &mut step.observed).await;
        }
        let action = match step.observed.replacements(object.key.group_kind(), live, [&before, &after]) {
            _ if before == after => Action::Wait,
            causes if causes.is_empty() => Action::Update { before, predecessors },
            causes => Action::Replace(causes),
        };
        Step { action, uid: uid(live).map(Into::into), ..step }
    }

    fn live_marks(self, live: &Json) -> Json {
        let (dialect, progress) = (self.applier.dialect, &self.record.progress);
        marks_of(live, &[&progress.marks, &dialect.marks(Some(&progress.id)), &dialect.orphan_marks()])
    }

    /// Whether a workload that has replicas is configured without, and an autoscaler chooses them. Removing the field
    /// would scale it to 1, so a user who may not list autoscalers is taken to have one.
    async fn hands_replicas_over(self, object: &Object, live: &Json) -> Result<bool, client::Error> {
        if live["spec"]["replicas"].is_null() || !object.body()["spec"]["replicas"].is_null() {
            return Ok(false);
        }
        let namespace = object.key.namespace();
        let is_own = |other: &Object| {
            controllers::is_autoscaler(other.key.group_kind())
                && other.key.namespace() == namespace
                && controllers::scales(&other.body(), live)
        };
        if self.set.objects.values().any(is_own) {
            return Ok(true);
        }
        let kind =
            ApiKind::new("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", true);
        let listed = self
            .applier
            .manager
            .list(&kind, &Selection { namespace: Some(namespace), ..Selection::default() })
            .await;
        match listed {
            Err(error) if error.is_forbidden() => Ok(true),
            listed => Ok(listed?.iter().any(|autoscaler| controllers::scales(autoscaler, live))),
        }
    }

    /// Fails if the action deletes what must not be deleted. A run that failed holds nothing.
    pub fn may_replace(self, object: &Object, live: &Json, action: &Action) -> Result<(), Error> {
        let (Action::Replace(causes), key, dialect) = (action, &object.key, self.applier.dialect) else {
            return Ok(());
        };
        let is_kept = dialect.keeps(key, live) || dialect.keeps(key, &object.body());
        let may_lose_data = data::may_hold_data(key.group_kind()) && !dialect.allows_data_loss(key);
        match !causes.is_empty() && (is_kept || may_lose_data) {
            true => Err(Error::Protected { key: key.clone(), causes: causes.clone(), is_kept }),
            false => Ok(()),
        }
    }
}

fn is_in_template(cause: &Replacement) -> bool {
    is_within(&cause.path, &[vec!["spec".into(), "template".into()]])
}
