//! What a wait is waiting for. A resource cannot print progress, so it goes to the CLI's log.

use std::fmt::Display;

use crate::printable;

/// Logs the state of one wait at INFO, whenever that state changes.
#[derive(Default)]
pub struct WaitLog {
    prefix: String,
    last: String,
}

impl WaitLog {
    /// `subject` starts each line, as in `Job migrate`.
    pub fn about(subject: impl Display) -> Self {
        Self { prefix: format!("{subject}: "), last: String::new() }
    }

    /// Logs `state`, unless it is what was logged last.
    pub fn report(&mut self, state: &str) {
        if self.last != state {
            log::info!("{}{}", self.prefix, printable(state));
            state.clone_into(&mut self.last);
        }
    }
}
