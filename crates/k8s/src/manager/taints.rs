//! Changing [some of a node's taints](crate::core::taints), and leaving the rest.

use base::Backoff;
use serde_json::{Value as Json, json};

use super::{Error, Manager, Types, Update};
use crate::core::json::{items, text, uid};
use crate::core::ssa::{Conflicts, Edit, Removal, Writer};
use crate::core::taints::TaintChange;
use crate::core::{ObjectRef, managers};

/// How often to start again because the node has changed between our read and our write.
const ATTEMPTS: usize = 20;

impl Manager<'_> {
    /// Makes the change to a node that was just read. The whole list is written, so the write is guarded by the
    /// version that was read. The writer's `conflicts` speak only of taints that would get another value.
    pub async fn change_taints(
        &self,
        (object, found): &(ObjectRef, Json),
        change: TaintChange<'_>,
        writer: Writer<'_>,
    ) -> Result<(), Error> {
        let (mut live, mut backoff, mut attempts, mut is_in_doubt) =
            (found.clone(), Backoff::default(), 0, false);
        loop {
            attempts += 1;
            match self.write_taints(object, &live, change, writer).await {
                Err(Error::Client(error)) if error.is_conflict() && attempts < ATTEMPTS => {
                    is_in_doubt |= error.is_in_doubt();
                }
                Err(Error::Client(error)) => return Err(error.with_doubt(is_in_doubt).into()),
                outcome => return outcome,
            }
            self.pause(backoff.pause()).await;
            live = self.get_planned(object, uid(found)).await.map_err(|error| match error {
                Error::Client(error) => error.with_doubt(is_in_doubt).into(),
                other => other,
            })?;
        }
    }

    async fn write_taints(
        &self,
        object: &ObjectRef,
        live: &Json,
        change: TaintChange<'_>,
        writer: Writer<'_>,
    ) -> Result<(), Error> {
        let present = items(&live["spec"]["taints"]);
        let contested = change.contested(present);
        if writer.conflicts == Conflicts::Refuse && !contested.is_empty() {
            let owns = |entry: &&Json| !entry["fieldsV1"]["f:spec"]["f:taints"].is_null();
            let owner = managers::entries(live).iter().find(owns).map_or("", |entry| text(&entry["manager"]));
            let field =
                |taint: &Json| format!(".spec.taints[{}:{}]", text(&taint["key"]), text(&taint["effect"]));
            return Err(Error::Conflict(
                contested.into_iter().map(|taint| (field(taint), owner.into())).collect(),
            ));
        }
        let wanted = change.applied_to(present);
        if wanted == present {
            return Ok(());
        }
        let [before, after] = [present, &wanted].map(|taints| json!({"spec": {"taints": taints}}));
        let writer = Writer { conflicts: Conflicts::Force, ..writer };
        let edit = Edit { removal: Removal::Release, ..Edit::new(&before, &after, writer) };
        self.update_version(Update { object, uid: uid(live), edit, types: Types::Exact }, live)
            .await
            .map(drop)
    }
}
