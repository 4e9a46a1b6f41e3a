//! A list resource: it finds the objects that a managed resource of the same name could import.

use async_trait::async_trait;
use tokio::sync::mpsc;

use crate::{Block, Call, Diagnostic, Value};

/// A `list` block's type, for `terraform query`. `C` is the provider's client.
#[async_trait]
pub trait ListResource<C: Send + Sync>: Send + Sync {
    /// Its arguments.
    fn schema(&self) -> Block;

    /// Reports what is wrong with a configuration, whose values may be unknown.
    fn validate(&self, _call: &Call, _config: &Value) {}

    /// Sends each object that it finds to `results`.
    async fn list(
        &self,
        call: &Call,
        client: &C,
        request: ListRequest,
        results: Results,
    ) -> Result<(), Diagnostic>;

    /// The configuration to generate for an object, whether it was listed or imported by its id. `None` stands for
    /// every argument that `state` has.
    async fn generate_config(
        &self,
        call: &Call,
        client: &C,
        state: &Value,
    ) -> Result<Option<Value>, Diagnostic>;
}

/// What to list.
#[derive(Clone, Debug)]
pub struct ListRequest {
    /// The `config` block, which is null if it was left out.
    pub config: Value,
    /// Whether the CLI wants each object's whole state.
    pub includes_state: bool,
}

/// One object that was found.
#[derive(Clone, Debug)]
pub struct Listed {
    /// What the CLI prints for it.
    pub display_name: String,
    /// Its state, or else enough of it for [`crate::Resource::identity`].
    pub state: Value,
}

/// Where a list's objects go.
pub struct Results(pub(crate) mpsc::Sender<Listed>);

impl Results {
    /// Waits until the CLI has room for the object. False once it wants no more.
    pub async fn send(&self, listed: Listed) -> bool {
        self.0.send(listed).await.is_ok()
    }
}
