//! The HTTP client, and whom it trusts.

use std::time::Duration;

use reqwest::{Certificate, Client, Identity};
use tfplugin::Diagnostic;

use crate::checks::invalid;
use crate::settings::Tls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(90);

pub fn client(tls: &Tls) -> Result<Client, Diagnostic> {
    let mut builder = net::client_builder()
        // On an idle connection that the gateway has closed, a write would look like a lost reply.
        .pool_max_idle_per_host(0)
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
        .tls_danger_accept_invalid_certs(tls.insecure);

    if let Some(authority) = &tls.authority {
        let found =
            Certificate::from_pem_bundle(pem("cacert_file", authority)?.as_bytes()).unwrap_or_default();
        if found.is_empty() {
            return Err(invalid(
                "cacert_file",
                "It holds no certificate in PEM form (-----BEGIN CERTIFICATE-----).",
            ));
        }
        builder = builder.tls_certs_only(found);
    }
    if let Some((certificate, key)) = &tls.certificate_and_key {
        let both = [pem("cert", certificate)?, pem("key", key)?].join("\n");
        let identity = Identity::from_pem(both.as_bytes()).map_err(|_| {
            invalid("cert", "`cert` and `key` must hold a certificate and an unencrypted key, in PEM form.")
        })?;
        builder = builder.identity(identity);
    }
    builder.build().map_err(|error| {
        let detail = format!("{}. Check `cacert_file`, `cert` and `key`.", net::root_cause(&error));
        Diagnostic::error("Cannot set up TLS", detail)
    })
}

/// PEM text given in place or in a file, less the indentation that a heredoc leaves.
fn pem(argument: &str, source: &str) -> Result<String, Diagnostic> {
    let bytes = if source.contains("-----BEGIN") {
        source.into()
    } else {
        let path = match (source.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => source.into(),
        };
        // What is not a path may be a key with its armour missing.
        let shown = if argument == "key" { "the file" } else { source };
        std::fs::read(path).map_err(|error| invalid(argument, format!("Cannot read {shown}: {error}.")))?
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(text.split(['\r', '\n']).map(str::trim).collect::<Vec<_>>().join("\n"))
}
