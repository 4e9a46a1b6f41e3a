//! What lasts for one call from the CLI.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio_util::sync::CancellationToken;

use crate::{Block, Diagnostic, Path, Severity, Step};

/// One call from the CLI: it tells of Ctrl-C, and collects diagnostics besides the one that ends
/// the call. Clones share both.
#[derive(Clone, Debug, Default)]
pub struct Call {
    stop: CancellationToken,
    diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
    /// The arguments that may hold a secret.
    secrets: Arc<OnceLock<Vec<String>>>,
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
        if let (Some(Step::Attribute(name)), Some(secrets)) =
            (diagnostic.path.steps().first(), self.secrets.get())
            && secrets.contains(name)
        {
            diagnostic.path = Path::default();
        }
        let mut diagnostics = self.lock();
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }

    /// Keeps diagnostics from pointing at a block's secret arguments, since the CLI would print their source.
    pub(crate) fn conceal(&self, block: &Block) {
        let secrets =
            block.attributes.iter().filter(|(_, attribute)| attribute.sensitive || attribute.write_only);
        self.secrets.get_or_init(|| secrets.map(|(name, _)| name.clone()).collect());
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
