//! The configured provider, as resources see it.

use operation::Deadline;
use tfplugin::{Diagnostic, Value};

use crate::api::{Api, Client};

/// What resources get from the provider: a client, unless its block is still unknown.
pub struct Connection(pub(crate) Option<Client>);

impl Connection {
    pub(crate) fn is_known(&self) -> bool {
        self.0.is_some()
    }

    /// The `region` of a resource's value, or else the provider's, if that is known.
    pub(crate) fn region<'a>(&'a self, resource: &'a Value) -> Option<&'a str> {
        let default = self.0.as_ref().filter(|_| !resource["region"].is_unknown()).map(Client::region);
        resource["region"].as_text().or(default)
    }

    /// The API in the `region` of a resource's value, or else in the provider's.
    pub(crate) fn api(&self, resource: &Value, deadline: Deadline) -> Result<Api<'_>, Diagnostic> {
        let client = self.0.as_ref().ok_or_else(|| {
            Diagnostic::error(
                "The provider block is not known yet",
                "It depends on values that are known only after apply. Apply those first, with -target.",
            )
        })?;
        Ok(client.api(resource["region"].as_text(), deadline))
    }
}
