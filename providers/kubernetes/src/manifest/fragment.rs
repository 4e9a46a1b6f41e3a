//! What a partial manifest shares with a whole one: how it is sent, and how its drift is judged.

use runs::Deadline;
use serde_json::Value as Json;
use tfplugin::{Call, Value};

use super::conform::conform;
use super::openapi::{KindSchema, Schemas};
use super::target::Target;
use super::types::typed_like;
use super::{Context, drift};
use crate::provider::Connection;
use crate::update::writable;

#[derive(Default)]
pub(crate) struct Fragments(Schemas);

impl Fragments {
    /// The manifest as it is sent, and a description of each value that does not fit its kind.
    pub async fn body(
        &self,
        call: &Call,
        connection: &Connection,
        deadline: &Deadline,
        manifest: &Value,
    ) -> (Json, Vec<String>) {
        let mut body = writable(&manifest.to_json());
        let problems = conform(&mut body, self.schema(call, connection, deadline, manifest).await.root());
        (body, problems)
    }

    /// The manifest with the live value of each field that has drifted.
    pub async fn refreshed(
        &self,
        call: &Call,
        connection: &Connection,
        deadline: &Deadline,
        manifest: &Value,
        live: &Json,
    ) -> Value {
        let json = manifest.to_json();
        if drift::plainly_has(live, &writable(&json)) {
            return manifest.clone();
        }
        let schema = self.schema(call, connection, deadline, manifest).await;
        match drift::differences(&json, live, schema.root(), &[]).as_slice() {
            [] => manifest.clone(),
            differences => typed_like(manifest, &drift::with_live_values(&json, differences)),
        }
    }

    async fn schema(
        &self,
        call: &Call,
        connection: &Connection,
        deadline: &Deadline,
        manifest: &Value,
    ) -> KindSchema {
        let context = Context { call, connection, schemas: &self.0, deadline: deadline.clone() };
        context.schema(&Target::of(manifest)).await
    }
}
