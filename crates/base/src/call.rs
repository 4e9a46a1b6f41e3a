//! What lasts for one call from the CLI.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio_util::sync::CancellationToken;

use crate::{Diagnostic, Path, Severity};

type IsSecret = Box<dyn Fn(&Path) -> bool + Send + Sync>;

/// One call from the CLI: it tells of Ctrl-C, and collects diagnostics besides the one that ends
/// the call. Clones share both.
#[derive(Clone, Default)]
pub struct Call {
    stop: CancellationToken,
    diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
    is_secret: Arc<OnceLock<IsSecret>>,
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("diagnostics", &self.diagnostics).finish_non_exhaustive()
    }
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
        if self.is_secret.get().is_some_and(|is_secret| is_secret(&diagnostic.path)) {
            diagnostic.path = Path::default();
        }
        let mut diagnostics = self.lock();
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }

    /// Keeps diagnostics from pointing at secret arguments, since the CLI would print their source.
    pub fn conceal(&self, is_secret: impl Fn(&Path) -> bool + Send + Sync + 'static) {
        self.is_secret.get_or_init(|| Box::new(is_secret));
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
