//! Finding objects a page at a time, and writing the configuration of one.

use std::time::Duration;

use k8s::client::{Cluster, Error, Pages};
use k8s::core::export::export;
use k8s::core::json::{name, text};
use k8s::core::{ApiKind, GroupKind, ObjectRef};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use operation::Deadline;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};

use crate::resources::shared::listing::{self, Importable};

pub(super) const INCLUDE_GENERATED: &str = "include_generated";

/// For each request, since a list takes as long as its reader does.
const TIMEOUT: Duration = Duration::from_secs(600);

pub(super) fn manager<'a>(call: &'a Call, connection: &'a Connection) -> Result<Manager<'a>, Diagnostic> {
    connection.manager(call, Deadline::new(call, TIMEOUT))
}

/// The objects that a list's configuration asks for. It holds one page.
pub(super) struct Search<'a> {
    call: &'a Call,
    importable: &'a dyn Importable,
    kind: &'a ApiKind,
    includes_generated: bool,
    pages: Pages<'a>,
    page: std::vec::IntoIter<Json>,
}

impl<'a> Search<'a> {
    pub fn new(
        call: &'a Call,
        cluster: &'a Cluster,
        importable: &'a dyn Importable,
        kind: &'a ApiKind,
        config: &'a Value,
    ) -> Self {
        Self {
            call,
            importable,
            kind,
            includes_generated: config[INCLUDE_GENERATED].as_bool() == Some(true),
            pages: cluster.list_pages(kind, &listing::selection(config)),
            page: Default::default(),
        }
    }

    pub async fn next(&mut self) -> Result<Option<(ObjectRef, Json)>, Error> {
        loop {
            if let Some(live) = self.page.find(|live| self.importable.includes(live, self.includes_generated))
            {
                return Ok(Some((self.kind.object(text(&live["metadata"]["namespace"]), name(&live)), live)));
            }
            let Some(page) = self.pages.next(self.call, &Deadline::new(self.call, TIMEOUT)).await? else {
                return Ok(None);
            };
            self.page = page.into_iter();
        }
    }
}

/// The configuration to generate for an object.
pub(super) async fn config(
    call: &Call,
    connection: &Connection,
    importable: &dyn Importable,
    (object, live): &(ObjectRef, Json),
) -> Result<Value, Diagnostic> {
    let kind = object.kind.group_kind();
    // Only a CRD's schema has defaults that the quirks lack. Without it they stay in, which is harmless.
    let schema = manager(call, connection)?.crd_schema(&object.kind).await;
    if kind == GroupKind::SECRET {
        call.report(Diagnostic::warning(
            "A Secret's data is left out of its configuration",
            "An import and later updates leave the data as it is, but a replacement would make the Secret without it. \
             Add the data to the configuration before then.",
        ));
    }
    Ok(importable.config(connection, object, live, export(live, &schema, connection.drift_policy())))
}
