//! Bringing state up to date with the record and the objects. Drift goes into the views, where a plan shows it.

use std::collections::BTreeMap;

use k8s::applier::{Applier, Drift, Key, Record, Storage};
use k8s_terraform::connection::Connection;
use k8s_terraform::sets::{Masking, Names, Viewer, Views};
use operation::Operation;
use tfplugin::{Call, Diagnostic, State, Value};

use super::arguments::TIMEOUTS;
use super::dialect::{BundleDialect, Name};
use super::legacy::{Legacy, Values};
use super::state::Inventory;
use super::{Bundle, moves, reporter, second_plan};

impl Bundle {
    pub(super) async fn refresh(
        &self,
        call: &Call,
        connection: &Connection,
        state: State,
    ) -> Result<Option<State>, Diagnostic> {
        let Ok(manager) = &connection.manager_for(call, TIMEOUTS, &state.value, Operation::Read) else {
            return Ok(Some(state));
        };
        connection.run.note_refresh();
        let (inventory, dialect) = (Inventory::load(&state.value)?, &BundleDialect::of(&state.value));
        moves::forget(&inventory.id);
        let storage = inventory.storage(manager, &state.value).await?;
        let record = inventory
            .unless_unneeded(storage.load(manager).await)
            .map_err(|error| reporter(call, &inventory.masking).storage_error(&error))?;
        let private = second_plan::mark_refreshed(&state.value, record.as_ref());
        let mut refresh = Refresh { applier: self.applier(manager, dialect), state: state.value, inventory };
        let is_unfinished = match (record, refresh.inventory.legacy.clone()) {
            (Some(record), _) if refresh.inventory.holds(&record.progress) => {
                refresh.with_record(&record, storage.namespace()).await?
            }
            (Some(_), _) => {
                call.report(taken_over(&dialect.name));
                return Ok(None);
            }
            (None, Some(legacy)) => refresh.with_legacy(&legacy).await?,
            (None, None) => refresh.without_record().await?,
        };
        let Refresh { state, inventory, .. } = refresh;
        if inventory.is_lost && inventory.objects.is_empty() {
            return Ok(None);
        }
        if inventory.is_lost {
            let detail = "Its namespace may have been made anew. The next apply is an install: it keeps the objects that \
                          are left, makes the others, and runs the install hooks and the Jobs.";
            call.report(Diagnostic::warning("The bundle's record is gone", detail));
        } else if !inventory.is_created {
            let detail = "The next apply goes on from where that one stopped. Even if the plan shows a replacement, \
                          nothing that is as configured is deleted or run again.";
            call.report(Diagnostic::warning("The bundle's first apply did not finish", detail));
        }
        Ok(Some(State { value: inventory.save(state, is_unfinished), private }))
    }
}

/// The warning for a state whose record has passed to a successor, or to another state.
pub(super) fn taken_over(name: &Name) -> Diagnostic {
    let detail = "A replacement, or another state with `adopt = true`, has its record now. Its objects stay as they are.";
    Diagnostic::warning(format!("The {name} has been taken over"), detail)
}

/// One refresh. Each way says whether the next apply has something to finish.
struct Refresh<'a> {
    applier: Applier<'a>,
    state: Value,
    inventory: Inventory,
}

impl Refresh<'_> {
    async fn with_record(&mut self, record: &Record, namespace: &str) -> Result<bool, Diagnostic> {
        let (drifted, notices) = self.applier.inspect(record).await?;
        reporter(self.applier.manager.call, &self.inventory.masking).warn(notices);
        let (stamp, had_drifted) = (self.inventory.stamp.clone(), !self.inventory.drifted.is_empty());
        self.inventory.follow(&record.progress, namespace);
        let is_unfinished = record.progress.is_unfinished();
        if stamp != self.inventory.stamp || is_unfinished || had_drifted || !drifted.is_empty() {
            let (masking, prior) = (&self.inventory.masking.clone(), &self.inventory.views(&self.state));
            let viewer = Viewer { names: Names::default(), masking, prior, recorded: &record.content };
            self.show(viewer, viewer.of_record(record), &drifted);
        }
        Ok(is_unfinished)
    }

    async fn with_legacy(&mut self, legacy: &Legacy) -> Result<bool, Diagnostic> {
        let (ids, name) = (legacy.ids(), &Name::of_resource(&self.state));
        let (keys, found) = (ids.iter().map(Key::of).collect(), self.applier.find(ids, true).await?);
        if legacy.is_gone(&found) {
            self.inventory.legacy = None;
            return self.without_record().await;
        }
        let record = legacy.record(self.inventory.seed(), name, Values::Live(&found));
        let (drifted, notices) = self.applier.compare(&record, keys, found).await?;
        let masking: &Masking = &self.inventory.masking.clone();
        reporter(self.applier.manager.call, masking).warn(notices);
        let views = legacy.views(masking);
        self.show(
            Viewer { names: Names::default(), masking, prior: &views, recorded: &record.content },
            views.clone(),
            &drifted,
        );
        self.inventory.drifted.extend(legacy.drifted());
        Ok(record.progress.is_unfinished())
    }

    async fn without_record(&mut self) -> Result<bool, Diagnostic> {
        let (drifted, _) = self.applier.inspect(&self.inventory.seed()).await?;
        let mut views = self.inventory.views(&self.state);
        self.inventory.objects.retain(|key, object| !object.3 && !drifted.contains_key(key));
        views.0.retain(|name, _| self.inventory.objects.contains_key(&name.as_str().into()));
        let prior = self.state["objects"].clone();
        self.inventory.set_views(&mut self.state, &views, &prior);
        (self.inventory.is_lost, self.inventory.drifted) = (true, Default::default());
        Ok(true)
    }

    fn show(&mut self, viewer: Viewer<'_>, mut views: Views, drifted: &BTreeMap<Key, Drift>) {
        viewer.add_drift(&mut views, drifted);
        self.inventory.drifted = drifted.keys().cloned().collect();
        let prior = self.state["objects"].clone();
        self.inventory.set_views(&mut self.state, &views, &prior);
    }
}
