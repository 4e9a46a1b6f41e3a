//! All I/O with the Kubernetes API. Objects go in and out as JSON; no `kube` or HTTP type leaves this module.
//!
//! Every method signs in when it must, retries what may pass, ends with its deadline, and reports the
//! server's warnings on the call.

mod access;
mod discovery;
mod error;
mod exchange;
mod login;
mod objects;
mod openapi;
mod patience;
mod redact;
mod reply;
mod request;
mod session;
mod status;
mod transport;
mod watch;

pub use self::access::Options;
pub use self::error::Error;
pub(crate) use self::exchange::GRACE;
pub use self::login::{Cloud, Eks, Gke, GkeEndpoint, Plugin};
pub use self::objects::{Apply, Delete, Logs, Propagation, Selection};
pub(crate) use self::objects::{Create, CreateBy};
pub use self::status::{Cause, Status, Webhook};
pub use self::watch::{Watch, WatchAll};

/// One cluster, shared by all the calls of a provider configuration.
pub struct Cluster {
    sessions: session::Sessions,
    health: patience::Health,
    kinds: discovery::Cache,
    schemas: openapi::Cache,
}

impl Cluster {
    /// Reads no file and sends nothing.
    pub fn new(options: Options) -> Self {
        Self {
            sessions: session::Sessions::new(options),
            health: Default::default(),
            kinds: Default::default(),
            schemas: Default::default(),
        }
    }

    /// The namespace of the kubeconfig's context or of the pod, else `default`. It costs no request.
    pub async fn default_namespace(&self) -> Result<String, Error> {
        let access =
            self.sessions.access().await.map_err(|error| Error::new("find the default namespace", error))?;
        Ok(access.namespace.clone().unwrap_or_else(|| "default".into()))
    }
}
