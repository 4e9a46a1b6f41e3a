//! The answer to a CertificateSigningRequest, for the resource and the ephemeral resource.

use k8s::core::ObjectRef;
use k8s::manager::{CertificateError, Manager};
use serde_json::Value as Json;
use tfplugin::Diagnostic;

/// See [`Manager::collect_certificate`].
pub async fn collect(
    manager: &Manager<'_>,
    request: &ObjectRef,
    created: &Json,
    approves: bool,
) -> Result<String, Diagnostic> {
    manager.collect_certificate(request, created, approves).await.map_err(|error| match error {
        CertificateError::Approval(error) => error.into(),
        other => Diagnostic::error(format!("No certificate was issued for {request}"), other.to_string()),
    })
}
