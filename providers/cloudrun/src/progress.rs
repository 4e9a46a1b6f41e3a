//! What a wait is waiting for. A resource cannot print progress, so it goes to the log.

/// Logs the state of one wait at INFO, whenever that state changes.
pub struct Progress {
    subject: String,
    state: String,
}

impl Progress {
    /// `subject` starts each line, as in `Job migrate`.
    pub fn new(subject: String) -> Self {
        Self { subject, state: String::new() }
    }

    pub fn report(&mut self, state: &str) {
        if self.state != state {
            log::info!("{}: {}", self.subject, net::excerpt(state));
            state.clone_into(&mut self.state);
        }
    }
}
