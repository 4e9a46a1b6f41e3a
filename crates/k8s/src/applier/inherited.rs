//! Objects that another program wrote for the same set, as Helm does for a release. Nothing recorded what the server
//! made of those writes.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::{Applied, Applier, Progress, Step, UnknownFields};
use crate::client::Error;
use crate::core::ApiKind;
use crate::core::body::writable;
use crate::core::compare::contains;
use crate::core::conform::unknown_fields;
use crate::core::drift::{Adjustments, with_live_values};
use crate::core::field_path::{set_at, steps_of};
use crate::core::json::text;
use crate::core::managers;

impl Applier<'_> {
    /// The object as it would be had the set's own field manager made its predecessors' writes.
    pub(super) fn as_own(self, live: &Json) -> Cow<'_, Json> {
        let mut own = Cow::Borrowed(live);
        for (index, entry) in managers::entries(live).iter().enumerate() {
            if self.dialect.succeeds(text(&entry["manager"])) {
                own.to_mut()["metadata"]["managedFields"][index]["manager"] =
                    self.dialect.field_manager().into();
            }
        }
        own
    }

    /// What admission made of an object's last write. If that was another program's and nobody has written since,
    /// nothing else can have changed a value.
    pub(super) async fn adjustments(
        self,
        progress: &Progress,
        applied: &Applied,
        kind: &ApiKind,
        live: &Json,
    ) -> Result<Adjustments, Error> {
        let entry = progress.entries.get(&applied.object.key);
        let is_inherited = entry.is_some_and(|entry| entry.uid.is_none() && !entry.is_in_doubt);
        if !is_inherited
            || managers::entries(live).is_empty()
            || !self.other_managers(&self.as_own(live)).is_empty()
        {
            return Ok(applied.adjustments.clone());
        }
        let body = applied.object.body();
        let stored = with_live_values(&body, &self.manager.differences(kind, &body, live, &[]).await?);
        Ok(Adjustments::default().after_write(&Json::Null, &body, &stored).0)
    }

    /// The configured paths that `live` may lack because its kind does.
    pub(super) async fn dropped_paths(
        self,
        kind: &ApiKind,
        body: &Json,
        live: &Json,
    ) -> Result<Vec<Vec<String>>, Error> {
        if self.dialect.conventions().unknown_fields == UnknownFields::Refuse
            || contains(live, &writable(body))
        {
            return Ok(Vec::new());
        }
        Ok(unknown_fields(body, self.manager.schema(kind).await?.root()).iter().map(steps_of).collect())
    }

    /// `body` without the fields that its kind does not have, if those are to be left out.
    pub(super) async fn known_fields(
        self,
        kind: &ApiKind,
        step: &Step,
        mut body: Json,
    ) -> Result<Json, Error> {
        if step.had_unknown_fields || self.dialect.conventions().unknown_fields == UnknownFields::Drop {
            for path in unknown_fields(&body, self.manager.schema(kind).await?.root()) {
                set_at(&mut body, &path, Json::Null);
            }
        }
        Ok(body)
    }
}
