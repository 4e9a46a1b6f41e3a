//! Certificates and keys in PEM, as people paste them.

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::client::config_error::ConfigError;
use crate::client::secret_source::SecretSource;

pub(super) fn certificates(source: &SecretSource) -> Result<Vec<CertificateDer<'static>>, ConfigError> {
    let text = source.read()?;
    let found: Vec<_> = blocks(&text).collect();
    if found.is_empty() {
        return Err(ConfigError::unusable(source, no_pem("certificate", &text)));
    }
    Ok(found)
}

/// As in Go, the key's own bytes say how it is encoded, whatever its label says.
pub(super) fn private_key(source: &SecretSource) -> Result<PrivateKeyDer<'static>, ConfigError> {
    let text = source.read()?;
    if text.contains("ENCRYPTED") {
        return Err(ConfigError::unusable(source, "it is encrypted with a passphrase"));
    }
    let labelled: PrivateKeyDer<'static> =
        blocks(&text).next().ok_or_else(|| ConfigError::unusable(source, no_pem("private key", &text)))?;
    Ok(PrivateKeyDer::try_from(labelled.secret_der().to_vec()).unwrap_or(labelled))
}

/// As in Go, a damaged block is skipped. One in a heredoc may be indented.
fn blocks<T: PemObject>(text: &str) -> impl Iterator<Item = T> {
    text.split("-----BEGIN").skip(1).filter_map(|block| {
        let lines: Vec<_> = block.lines().map(str::trim).collect();
        T::from_pem_slice(format!("-----BEGIN {}\n", lines.join("\n")).as_bytes()).ok()
    })
}

fn no_pem(what: &str, text: &str) -> String {
    // This is how five dashes begin in base64.
    let is_base64 = text.trim_start().starts_with("LS0tLS");
    let hint = if is_base64 { "; it is still base64, so use base64decode()" } else { "" };
    format!("it holds no {what} in PEM form{hint}")
}
