//! The one way that an existing object is changed: a server-side apply that does what the plan showed, and no more.
//!
//! - A field in `before` but not in `after` leaves the object, with the defaults that came with it.
//! - A field that differs between them is written, and taken from its manager as [`Conflicts`] allows.
//! - Every other field keeps its live value, whoever holds it.
//!
//! No schema is needed: the live object's `managedFields` say which lists have keys and which maps are atomic.

mod body;
mod draft;
mod leftovers;
mod ownership;
mod pairing;
#[cfg(test)]
mod tests;
mod twins;

use std::collections::BTreeMap;
use std::time::Duration;

use runs::Deadline;
use serde_json::{Value as Json, json};
use tfplugin::{Call, Diagnostic};

pub use self::body::{SERVER_METADATA, quantity, spelling, writable};
use self::draft::draft;
pub use self::pairing::pair;
use self::twins::Twins;
use crate::cluster::{self, Apply, Cluster, ObjectRef, Patch};

/// How often to start again because someone else wrote the object between our read and our write.
const ATTEMPTS: u64 = 40;

/// One change to one object.
#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    /// The object, which must exist.
    pub object: &'a ObjectRef,
    /// The fields that were configured.
    pub before: &'a Json,
    /// The fields that are wanted.
    pub after: &'a Json,
    /// Who writes.
    pub writer: Writer<'a>,
    /// What becomes of fields that are no longer wanted.
    pub removal: Removal,
}

/// A field manager, and how it treats the others.
#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    /// Its name.
    pub manager: &'a str,
    /// Managers whose hold on the configured fields passes to this one.
    pub predecessors: &'a [&'a str],
    /// What to do when another manager holds a field that changes.
    pub conflicts: Conflicts,
}

/// What to do when another manager holds a field that changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflicts {
    /// Take it.
    Take,
    /// Take it only from kubectl and from predecessors. Anyone else's field fails a change, and survives a removal.
    Refuse,
}

/// What becomes of a field that is no longer wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// It leaves the object, even if others hold it. Only a hold through a subresource, an autoscaler's, keeps it.
    Delete,
    /// Our hold ends, and it leaves only if nobody else has one. This suits a part of someone else's object.
    Release,
}

impl Writer<'_> {
    fn succeeds(&self, manager: &str) -> bool {
        manager == self.manager || self.predecessors.contains(&manager)
    }

    fn may_take_from(&self, manager: &str) -> bool {
        // The server credits `before-first-apply` with whatever it finds in an object that has no managers.
        let is_by_hand =
            matches!(manager, "kubectl" | "before-first-apply") || manager.starts_with("kubectl-");
        self.conflicts == Conflicts::Take || is_by_hand || self.succeeds(manager)
    }
}

/// Why an object was not changed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It no longer exists.
    #[error("{0} was deleted after the plan was made. Plan again to create it.")]
    Gone(Box<ObjectRef>),
    /// Managers that we may not overrule hold these fields.
    #[error(
        "Other field managers hold fields that would change:\n\n{}\nIf they should keep those fields, take them out \
         of the configuration. To overrule them, set force_conflicts = true in the field_manager block.",
        .0.iter().map(|(field, manager)| format!("  {field} is held by {manager:?}\n")).collect::<String>()
    )]
    Conflict(BTreeMap<String, String>),
    /// The cluster refused, or could not be reached.
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
}

impl Error {
    /// As the user should see it.
    pub fn diagnostic(&self, summary: impl Into<String>) -> Diagnostic {
        match self {
            Self::Cluster(error) => error.diagnostic(summary),
            _ => Diagnostic::error(summary, self.to_string()),
        }
    }
}

/// Makes the change, and gives the object as it then is.
pub async fn update(
    cluster: &Cluster,
    call: &Call,
    deadline: &Deadline,
    change: Change<'_>,
) -> Result<Json, Error> {
    let write = Write { cluster, call, deadline, change };
    let mut attempt = 0;
    loop {
        match write.once().await {
            Err(Error::Cluster(error)) if is_stale(&error) && attempt < ATTEMPTS => {
                attempt += 1;
                // If the deadline passes meanwhile, the next request says so.
                let _ = deadline.sleep(Duration::from_millis(fastrand::u64(..attempt * 20))).await;
            }
            outcome => return outcome,
        }
    }
}

/// Asks the server what it makes of the change, and writes nothing.
///
/// A change that first has to take fields over cannot be rehearsed faithfully, and gives `None`.
pub async fn rehearse(
    cluster: &Cluster,
    call: &Call,
    deadline: &Deadline,
    change: Change<'_>,
) -> Result<Option<Json>, Error> {
    let write = Write { cluster, call, deadline, change };
    let mut draft = draft(&write.live().await?, &change);
    if draft.managed_fields.is_some() {
        return Ok(None);
    }
    draft.body["metadata"]["resourceVersion"] = "".into();
    write.apply(&draft.body, true).await.map(Some)
}

struct Write<'a> {
    cluster: &'a Cluster,
    call: &'a Call,
    deadline: &'a Deadline,
    change: Change<'a>,
}

impl Write<'_> {
    async fn once(&self) -> Result<Json, Error> {
        let Self { cluster, call, deadline, change } = self;
        let mut draft = draft(&self.live().await?, change);
        if let Some(managed_fields) = draft.managed_fields {
            let version = &mut draft.body["metadata"]["resourceVersion"];
            let patch = json!({"metadata": {"resourceVersion": version, "managedFields": managed_fields}});
            let patched = cluster
                .patch(call, deadline, change.object, Patch::Merge(&patch), change.writer.manager)
                .await?;
            *version = patched["metadata"]["resourceVersion"].clone();
        }
        let written = match self.apply(&draft.body, false).await {
            Err(Error::Cluster(error)) => match error.status().filter(|status| status.finds_twins()) {
                Some(status) => self.write_whole(&draft.body, &Twins::named_in(&status.message)).await?,
                None => return Err(error.into()),
            },
            outcome => outcome?,
        };
        for (field, manager) in draft.kept {
            call.report(Diagnostic::warning(
                format!("A removed field stays in {}", change.object),
                format!(
                    "{field} is no longer managed here. It keeps its value because {manager:?} holds it."
                ),
            ));
        }
        Ok(written)
    }

    async fn write_whole(&self, body: &Json, twins: &Twins) -> Result<Json, Error> {
        let Self { cluster, call, deadline, change } = self;
        let mut thinned = body.clone();
        twins.thin_out("", &mut thinned);
        let mut merged = self.apply(&thinned, true).await?;
        twins.restore("", body, &mut merged);
        Ok(cluster.replace(call, deadline, change.object, &merged, change.writer.manager).await?)
    }

    async fn live(&self) -> Result<Json, Error> {
        let Self { cluster, call, deadline, change } = self;
        let live = cluster.get(call, deadline, change.object).await?;
        let live = live.ok_or_else(|| Error::Gone(Box::new(change.object.clone())))?;
        if !live["metadata"]["managedFields"].is_null() {
            return Ok(live);
        }
        // The server starts tracking at the first apply, so an empty dry run shows the object's list keys.
        let metadata = json!({"name": change.object.name, "uid": live["metadata"]["uid"]});
        self.apply(
            &json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata}),
            true,
        )
        .await
    }

    async fn apply(&self, body: &Json, dry_run: bool) -> Result<Json, Error> {
        let Self { cluster, call, deadline, change: Change { object, writer, .. } } = self;
        let send = |force| {
            cluster.apply(call, deadline, object, body, Apply { manager: writer.manager, force, dry_run })
        };
        let error = match send(writer.conflicts == Conflicts::Take).await {
            Ok(written) => return Ok(written),
            Err(error) => error,
        };
        let mut conflicts = conflicts(&error);
        if conflicts.is_empty() {
            return Err(error.into());
        }
        conflicts.retain(|(_, manager)| !writer.may_take_from(manager));
        if conflicts.is_empty() {
            Ok(send(true).await?)
        } else {
            Err(Error::Conflict(conflicts.into_iter().collect()))
        }
    }
}

fn is_stale(error: &cluster::Error) -> bool {
    error.is_conflict() && conflicts(error).is_empty()
}

/// Each contested field and its manager, from causes that read `conflict with "helm" using v1`.
fn conflicts(error: &cluster::Error) -> Vec<(String, String)> {
    let causes = error.status().into_iter().flat_map(|status| &status.causes);
    let conflict = |cause: &cluster::Cause| {
        (cause.field.clone(), cause.message.split('"').nth(1).unwrap_or(&cause.message).to_owned())
    };
    causes.filter(|cause| cause.reason == "FieldManagerConflict").map(conflict).collect()
}
