//! Credentials and Secrets for one run, which reach neither plan nor state.

mod certificate;
mod secret;
mod token;

use k8s_terraform::connection::Connection;
use tfplugin::{Catalog, Diagnostic, Path, Value};

pub(crate) fn catalog() -> Catalog<Connection> {
    Catalog::default()
        .ephemeral("kubernetes_certificate_signing_request_v1", certificate::SigningRequest)
        .ephemeral("kubernetes_secret_v1", secret::Secret)
        .ephemeral("kubernetes_token_request_v1", token::TokenRequest)
}

/// The schemas that these types inherit cannot say that a block is required.
fn required<'a>(config: &'a Value, block: &str) -> Result<&'a Value, Diagnostic> {
    Some(&config[block]).filter(|value| !value.is_null()).ok_or_else(|| {
        Diagnostic::error(format!("Missing {block} block"), format!("Add a `{block}` block."))
            .at(Path::new(block))
    })
}
