//! What lasts for one call from the CLI.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio_util::sync::CancellationToken;

use crate::{Diagnostic, Path, Schema, Severity};

/// One call from the CLI: it tells of Ctrl-C, and collects diagnostics besides the one that ends
/// the call. Clones share both.
#[derive(Clone, Debug, Default)]
pub struct Call {
    stop: CancellationToken,
    diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
    /// The schema of the block that the call is about, which says what is secret.
    schema: Arc<OnceLock<Arc<Schema>>>,
}

impl Call {
    /// A call that is interrupted when `stop` is cancelled.
    pub fn new(stop: CancellationToken) -> Self {
        Self { stop, ..Self::default() }
    }

    /// Cancelled when the user interrupts the CLI.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.stop
    }

    /// Adds a warning or an error to the reply, unless it is there already.
    pub fn report(&self, mut diagnostic: Diagnostic) {
        if self.schema.get().is_some_and(|schema| schema.block.is_secret(diagnostic.path.steps())) {
            diagnostic.path = Path::default();
        }
        let mut diagnostics = self.lock();
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }

    /// Keeps diagnostics from pointing at a block's secret arguments, since the CLI would print their source.
    pub(crate) fn conceal(&self, schema: &Arc<Schema>) {
        self.schema.get_or_init(|| schema.clone());
    }

    /// Whether an error has been reported.
    pub fn has_failed(&self) -> bool {
        self.lock().iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Removes and returns all that was reported.
    pub fn take_diagnostics(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Diagnostic>> {
        self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
