//! TLS that takes the certificates and keys that kubectl takes.

mod chain;
mod identity;
mod issuer;
mod pem;
mod refusal;
mod verifier;

use std::sync::{Arc, LazyLock};

use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::{CertificateError, ClientConfig, Error};

pub(super) use self::identity::Identity;
use super::config_error::ConfigError;
use super::secret_source::SecretSource;

static CRYPTO: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| aws_lc_rs::default_provider().into());

/// Which servers to accept.
#[derive(Clone, Copy)]
pub(super) enum Trust<'a> {
    Anyone,
    /// Those that the authority vouches for, or without one the system's roots.
    Only(Option<&'a SecretSource>),
    /// Those that the system's roots or the authority vouch for.
    SystemAnd(Option<&'a SecretSource>),
}

pub(super) fn client_config(
    trust: Trust<'_>,
    identity: Option<&Identity>,
) -> Result<ClientConfig, ConfigError> {
    let verifier: Arc<dyn ServerCertVerifier> = match trust {
        Trust::Anyone => Arc::new(verifier::Insecure),
        Trust::Only(Some(authority)) => verifier::of_roots(authority, pem::certificates(authority)?)?,
        Trust::Only(None) | Trust::SystemAnd(None) => verifier::of_system(Vec::new())?,
        Trust::SystemAnd(Some(authority)) => verifier::of_system(pem::certificates(authority)?)?,
    };
    let builder = ClientConfig::builder_with_provider(CRYPTO.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| ConfigError::unusable("TLS", error))?
        .dangerous()
        .with_custom_certificate_verifier(verifier);
    Ok(match identity {
        Some(identity) => builder.with_client_cert_resolver(identity.resolver()),
        None => builder.with_no_client_auth(),
    })
}

/// Says what went wrong in a handshake, and what to do.
pub(super) fn explain(error: &Error) -> String {
    use CertificateError as Certificate;
    let advice = match error {
        Error::InvalidCertificate(Certificate::Other(cause)) => {
            return format!("the TLS handshake failed: {cause}");
        }
        Error::InvalidCertificate(Certificate::NotValidForNameContext { presented, .. })
            if presented.is_empty() =>
        {
            "Issue the server a certificate with a subjectAltName, since a common name does not count"
        }
        Error::InvalidCertificate(
            Certificate::NotValidForName | Certificate::NotValidForNameContext { .. },
        ) => "Use a name that is in the certificate, or set `tls_server_name` to one",
        Error::InvalidCertificate(Certificate::UnknownIssuer | Certificate::BadSignature) => {
            "The server's certificate is not signed by a trusted authority: check `cluster_ca_certificate`, or the \
             kubeconfig's certificate-authority"
        }
        Error::InvalidCertificate(_) => "Check the server's certificate, and this machine's clock",
        Error::PeerIncompatible(_)
        | Error::AlertReceived(
            rustls::AlertDescription::ProtocolVersion | rustls::AlertDescription::HandshakeFailure,
        ) => {
            "The server must offer TLS 1.2 or 1.3 with ECDHE on X25519, P-256 or P-384, and AES-GCM or ChaCha20. It \
             may also want a client certificate"
        }
        Error::AlertReceived(_) => {
            "The server broke off the handshake, as it may for a client certificate that is missing or not trusted"
        }
        _ => "Check that this port speaks HTTPS",
    };
    format!("the TLS handshake failed: {}. {advice}", net::excerpt(&error.to_string()))
}
