//! The progress of a wait. A resource cannot print, so it goes to the CLI's log.

/// Logs each change of a wait's state at INFO.
#[derive(Default)]
pub struct WaitLog {
    last: String,
}

impl WaitLog {
    /// Logs `words`, unless they are what was logged last.
    pub fn state(&mut self, words: String) {
        if words != self.last {
            log::info!("{}", runs::printable(&words));
            self.last = words;
        }
    }
}
