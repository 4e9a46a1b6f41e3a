//! What every operation on one release works with.

use std::sync::Arc;

use chart::Chart;
use k8s::applier::{Applier, Dialect, Record, Storage, StorageError, Transfers};
use k8s::manager::Manager;
use k8s_terraform::sets::{Masking, Names, Reporter, Terms};
use operation::{Operation, Timeouts};
use tfplugin::{Call, Diagnostic, Value};

use super::dialect::ReleaseDialect;
use super::record::{History, Loaded};
use super::schema;
use crate::client::Client;
use crate::source;

const TERMS: Terms = Terms {
    noun: "release",
    source: "chart",
    how_to_adopt: "To make them the release's, set `take_ownership = true`.",
    how_to_move: "To take them from that release, set `take_ownership = true`.",
    how_to_wait_longer: "raise `timeout`",
    how_to_drop_unknown_fields: Some(
        "Helm would drop such a field. If the chart is at fault, set `disable_openapi_validation = true`.",
    ),
    record_rights: "Helm keeps a release in Secrets. A plan needs the right to list Secrets in its namespace, and an \
                    apply the rights to get, create, update and delete them too.",
    how_to_discard_record: "Helm cannot read it either. Delete it, and the revision before it counts as the newest.",
};

impl Client {
    /// A manager for one operation on a release.
    pub(super) fn manager<'a>(
        &'a self,
        call: &'a Call,
        release: &Value,
        operation: Operation,
    ) -> Result<Manager<'a>, Diagnostic> {
        let manager = self.connection.manager_for(call, Timeouts(&[]), release, operation)?;
        Ok(manager.until(schema::deadline(call, release, operation)))
    }
}

pub struct Context<'a> {
    pub client: &'a Client,
    pub manager: &'a Manager<'a>,
    /// A configuration with its defaults, or a state.
    pub arguments: &'a Value,
    pub history: History,
    /// Nothing moves between releases unless `take_ownership` asks.
    transfers: Transfers,
}

impl<'a> Context<'a> {
    pub fn new(client: &'a Client, manager: &'a Manager<'a>, arguments: &'a Value) -> Self {
        let (namespace, name) = schema::identity(arguments);
        let history = History::new(client.driver, namespace, name);
        Self { client, manager, arguments, history, transfers: Transfers::default() }
    }

    pub fn call(&self) -> &'a Call {
        self.manager.call
    }

    pub fn names(&self) -> Names<'a> {
        Names(schema::identity(self.arguments).0)
    }

    pub fn applier<'s>(&'s self, dialect: &'s dyn Dialect) -> Applier<'s> {
        Applier { manager: self.manager, dialect, transfers: &self.transfers }
    }

    pub fn reporter<'s>(&'s self, masking: &'s Masking) -> Reporter<'s> {
        Reporter { call: self.call(), terms: &TERMS, masking }
    }

    pub fn storage_error(&self, error: &StorageError) -> Diagnostic {
        self.reporter(&Masking::default()).storage_error(error)
    }

    /// The release's record, if it has one, and its revisions.
    pub async fn load(&self) -> Result<(Option<Record>, Loaded), Diagnostic> {
        let record = self.history.load(self.manager).await.map_err(|error| self.storage_error(&error))?;
        Ok((record, self.history.loaded().await))
    }

    /// Like [`Self::load`], in order to write. See [`Applier::open`].
    pub async fn open(&self) -> Result<(Option<Record>, Loaded), Diagnostic> {
        let record = self.applier(&ReleaseDialect::of(self.arguments)).open(&self.history).await;
        Ok((record.map_err(|error| self.storage_error(&error))?, self.history.loaded().await))
    }

    /// The chart, in this version or range where it has versions.
    pub async fn fetch(&self, version: &str) -> Result<Arc<Chart>, Diagnostic> {
        fetch(self.call(), self.client, self.arguments, version).await
    }
}

pub async fn fetch(
    call: &Call,
    client: &Client,
    arguments: &Value,
    version: &str,
) -> Result<Arc<Chart>, Diagnostic> {
    let (deadline, arguments) =
        (schema::deadline(call, arguments, Operation::Read), arguments.clone().with("version", version));
    let fetched = deadline.bound(source::fetch(call, client, &arguments)).await;
    fetched.map_err(|stop| Diagnostic::error("Cannot get the chart", format!("The download {stop}.")))?
}
