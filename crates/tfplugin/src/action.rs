//! An action: work that the CLI starts on request or around a resource's change, and that leaves no state.

use async_trait::async_trait;

use crate::{Block, Call, Diagnostic, Value};

/// An `action` block's type, for Terraform 1.14 on. `C` is the provider's client.
#[async_trait]
pub trait Action<C: Send + Sync>: Send + Sync {
    /// Its arguments.
    fn schema(&self) -> Block;

    /// Reports what is wrong with a configuration, whose values may be unknown.
    fn validate(&self, _call: &Call, _config: &Value) {}

    /// Refuses, while planning, what only a configured provider can tell is wrong.
    fn plan(&self, _client: &C, _config: Value) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Does the work. The CLI prints each line that `progress` is given.
    async fn invoke(
        &self,
        call: &Call,
        client: &C,
        config: Value,
        progress: &OnProgress<'_>,
    ) -> Result<(), Diagnostic>;
}

/// Takes one line about how an action is going.
pub type OnProgress<'a> = dyn Fn(&str) + Sync + 'a;
