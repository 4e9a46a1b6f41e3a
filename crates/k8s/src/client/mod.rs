//! All I/O with the Kubernetes API. Objects go in and out as JSON; no HTTP type leaves this module.
//!
//! Every method signs in when it must, retries transient faults, ends with its deadline, and reports the
//! server's warnings on the call.
//!
//! A verb (`objects`, `list`, `watch`, `discovery`) describes a `request`. `retry_loop` sends it in the current
//! `session`, which pairs a credential from `auth` with a `transport`, and `reply` checks what comes back.
//! `config` decides on the endpoint and the credential, from the options and a `kubeconfig`.

mod api;
mod auth;
mod circuit_breaker;
mod config;
mod config_error;
mod discovery;
mod endpoint;
mod error;
mod kubeconfig;
mod list;
mod objects;
mod openapi;
mod reply;
mod request;
mod retry_loop;
mod retry_policy;
mod secret_source;
mod secret_values;
mod session;
mod status;
mod tls;
mod transport;
mod watch;

pub use self::api::{Api, Changes};
pub use self::auth::{Cloud, Eks, Gke, GkeEndpoint, Plugin};
pub use self::config::Options;
pub use self::error::Error;
pub use self::list::{Pages, Selection};
pub use self::objects::{Apply, Create, CreateBy, Delete, Logs, Propagation};
pub use self::openapi::PublishedVersion;
pub(crate) use self::retry_loop::GRACE;
pub use self::status::{Cause, Status, Webhook};
pub use self::watch::{Watch, WatchAll};

/// One cluster, shared by all the calls of a provider configuration.
pub struct Cluster {
    sessions: session::Sessions,
    breaker: circuit_breaker::CircuitBreaker,
    kinds: discovery::Cache,
    schemas: openapi::Cache,
}

impl Cluster {
    /// Reads no file and sends nothing.
    pub fn new(options: Options) -> Self {
        Self {
            sessions: session::Sessions::new(options),
            breaker: Default::default(),
            kinds: Default::default(),
            schemas: Default::default(),
        }
    }

    /// The namespace of the kubeconfig's context or of the pod, else `default`. It costs no request.
    pub async fn default_namespace(&self) -> Result<String, Error> {
        let config =
            self.sessions.config().await.map_err(|error| Error::new("find the default namespace", error))?;
        Ok(config.namespace.clone().unwrap_or_else(|| "default".into()))
    }
}
