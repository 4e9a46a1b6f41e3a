//! What lasts for one call from the CLI.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use crate::{Diagnostic, Severity};

/// One call from the CLI: it tells of Ctrl-C, and collects diagnostics besides the one that ends
/// the call. Clones share both.
#[derive(Clone, Debug, Default)]
pub struct Call {
    stop: CancellationToken,
    diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
}

impl Call {
    /// A call that is interrupted when `stop` is cancelled.
    pub fn new(stop: CancellationToken) -> Self {
        Self { stop, diagnostics: Arc::default() }
    }

    /// Cancelled when the user interrupts the CLI.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.stop
    }

    /// Adds a warning or an error to the reply, unless it is there already.
    pub fn report(&self, diagnostic: Diagnostic) {
        let mut diagnostics = self.lock();
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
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
