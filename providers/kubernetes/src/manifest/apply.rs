//! Creating, updating and deleting.

use std::time::Duration;

use serde_json::Value as Json;
use tfplugin::{Change, Diagnostic, Failure, State, Value};

use super::conform::conform;
use super::edit::Edit;
use super::target::Target;
use super::{Context, arguments, object};
use crate::cluster::{Delete, ObjectRef};
use crate::update::{self, Removal, Writer, writable};
use crate::wait::Waiter;

/// How many tries, a second apart, a write gets while what it needs may still be on its way.
const TRIES: usize = 6;

impl Context<'_> {
    pub(super) async fn create(&self, change: Change) -> Result<State, Failure> {
        let (cluster, call, deadline) = (self.connection.cluster()?, self.call, &self.deadline);
        let (target, manifest) =
            (Target::of(&change.planned["manifest"]), change.planned["manifest"].to_json());
        let kind = cluster.await_kind(call, deadline, &target.api_version, &target.kind).await?;
        let place_for_it = kind.object(&self.namespace(&target).await?, &target.name);
        let written = self.write_settled(&target, || async {
            let [mut body] = self.bodies(&target, [&manifest]).await;
            place(&mut body, &place_for_it);
            Ok(cluster.create(call, deadline, &kind, &body, arguments::manager(&change.planned)).await?)
        });
        match written.await {
            Ok(live) => {
                let object = kind.object(
                    place_for_it.namespace.as_deref().unwrap_or_default(),
                    live["metadata"]["name"].as_str().unwrap_or_default(),
                );
                self.warn_of_overruled(&object, &change.planned, &live).await;
                self.finish(change, &object, live).await
            }
            Err(update::Error::Cluster(error)) => Err(match error.unconfirmed() {
                Some(object) => {
                    let found = Target {
                        name: object.name.clone(),
                        namespace: object.namespace.clone().unwrap_or_default(),
                        ..target
                    };
                    Failure::keeping(applied(change, &found.stub()), error.clone())
                }
                None => target.blame(error.into()).into(),
            }),
            Err(error) => Err(error.diagnostic(format!("Cannot create {target}")).into()),
        }
    }

    pub(super) async fn update(&self, mut change: Change) -> Result<State, Failure> {
        let edit = self.edit(&change.prior, &change.planned).await?;
        if change.planned["previous_managers"].is_unknown() {
            change.planned.set("previous_managers", Value::list(edit.predecessors.clone()));
        }
        if !edit.needs_write && !change.planned["status"].is_unknown() {
            return Ok(State { value: change.planned, private: change.private });
        }
        let (cluster, call, deadline) = (self.connection.cluster()?, self.call, &self.deadline);
        let target = Target {
            api_version: Target::of(&change.planned["manifest"]).api_version,
            ..edit.target.clone()
        };
        let object = cluster
            .await_kind(call, deadline, &target.api_version, &target.kind)
            .await?
            .object(&target.namespace, &target.name);
        if !edit.needs_write {
            let live = cluster.get(call, deadline, &object).await?;
            return self
                .finish(change, &object.clone(), live.ok_or_else(|| super::waiting::vanished(&object))?)
                .await;
        }
        let written = self.write_settled(&target, || async {
            let (bodies, predecessors) = self.sides(&target, &edit).await;
            update::update(
                cluster,
                call,
                deadline,
                change_of(&object, &bodies, &predecessors, &change.planned),
            )
            .await
        });
        let live = written
            .await
            .map_err(|error| target.blame(error.diagnostic(format!("Cannot update {object}"))))?;
        self.warn_of_overruled(&object, &change.planned, &live).await;

        self.finish(change, &object, live).await
    }

    /// A dry run of [`Context::update`], if one can be had.
    pub(super) async fn rehearse_edit(
        &self,
        object: &ObjectRef,
        edit: &Edit,
        config: &Value,
    ) -> Result<Option<()>, update::Error> {
        let Some(cluster) = self.connection.known_cluster() else { return Ok(None) };
        let target = Target { api_version: object.kind.api_version(), ..edit.target.clone() };
        let (bodies, predecessors) = self.sides(&target, edit).await;
        let change = change_of(object, &bodies, &predecessors, config);
        Ok(update::rehearse(cluster, self.call, &self.deadline, change).await?.map(drop))
    }

    pub(super) async fn delete(&self, state: &Value) -> Result<(), Diagnostic> {
        let Some(object) = self.locate(&Target::of(&state["object"])).await? else { return Ok(()) };
        let terminating =
            self.connection.cluster()?.delete(self.call, &self.deadline, &object, Delete::default()).await?;
        self.waiter(&object).until_gone(terminating).await
    }

    pub(super) fn waiter<'a>(&'a self, object: &'a ObjectRef) -> Waiter<'a> {
        Waiter { connection: self.connection, call: self.call, deadline: &self.deadline, object }
    }

    /// Manifests as they are sent.
    async fn bodies<const N: usize>(&self, target: &Target, manifests: [&Json; N]) -> [Json; N] {
        let schema = self.schema(target).await;
        manifests.map(|manifest| {
            let mut body = writable(manifest);
            conform(&mut body, schema.root());
            if let Some(metadata) = body.get_mut("metadata").and_then(Json::as_object_mut) {
                metadata.remove("namespace");
            }
            body
        })
    }

    async fn sides<'a>(&self, target: &Target, edit: &'a Edit) -> ([Json; 2], Vec<&'a str>) {
        (
            self.bodies(target, [&edit.before, &edit.after]).await,
            edit.predecessors.iter().map(String::as_str).collect(),
        )
    }

    /// Writes, and tries again if the namespace is missing, which the same run may be making, or if the refusal may
    /// stem from a CRD that has only just changed.
    async fn write_settled<F>(&self, target: &Target, write: impl Fn() -> F) -> Result<Json, update::Error>
    where
        F: Future<Output = Result<Json, update::Error>>,
    {
        let is_changing = self.schemas.is_changing(target).await;
        for _ in 1..TRIES {
            match write().await {
                Err(update::Error::Cluster(error)) if error.is_invalid() && is_changing => {
                    self.schemas.forget(target).await
                }
                Err(update::Error::Cluster(error)) if error.is_not_found() => {}
                outcome => return outcome,
            }
            // If the deadline passes meanwhile, the next request says so.
            let _ = self.deadline.sleep(Duration::from_secs(1)).await;
        }
        write().await
    }

    /// The next plan would otherwise show a change with no word of why.
    async fn warn_of_overruled(&self, object: &ObjectRef, planned: &Value, live: &Json) {
        let differences = self.differences(planned, &planned["manifest"].to_json(), live).await;
        if !differences.is_empty() {
            let paths: String =
                differences.iter().map(|difference| format!("  {}\n", difference.path)).collect();
            let detail = format!(
                "The cluster holds other values, or none, for:\n\n{paths}\nA webhook, another controller or a disabled \
                 feature may be the cause. Every plan will show them until they are taken out of the manifest or \
                 listed in computed_fields."
            );
            self.call.report(Diagnostic::warning(format!("{object} differs from its manifest"), detail));
        }
    }
}

fn change_of<'a>(
    object: &'a ObjectRef,
    [before, after]: &'a [Json; 2],
    predecessors: &'a [&'a str],
    resource: &'a Value,
) -> update::Change<'a> {
    let writer = Writer {
        manager: arguments::manager(resource),
        predecessors,
        conflicts: arguments::conflicts(resource),
    };
    update::Change { object, before, after, writer, removal: Removal::Delete }
}

/// Gives a body the namespace that it goes in, or none if its kind is cluster-wide.
pub(super) fn place(body: &mut Json, object: &ObjectRef) {
    if let Some(metadata) = body.get_mut("metadata").and_then(Json::as_object_mut) {
        metadata.remove("namespace");
        metadata.extend(object.namespace.as_deref().map(|namespace| ("namespace".into(), namespace.into())));
    }
}

/// The state after a change, given the object as it then is.
pub(super) fn applied(change: Change, live: &Json) -> State {
    let object = object::filled(&change.planned["object"], live);
    let value = change.planned.with("object", object).with("status", Value::from_json(&live["status"]));
    State { value, private: change.private }
}
