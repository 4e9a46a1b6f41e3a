//! TLS that takes the certificates and keys that kubectl takes.

use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, InconsistentKeys, RootCertStore,
    SignatureScheme,
};

use super::p521;
use crate::client::access::{AccessError, Material};
use crate::client::login::certificate_expiry;

static CRYPTO: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| Arc::new(p521::with_ring()));

/// A client certificate with its key.
#[derive(Clone)]
pub(in crate::client) struct Identity(Arc<CertifiedKey>);

impl Identity {
    pub fn load(certificate: &Material, key: &Material) -> Result<Self, AccessError> {
        let chain = certificates(certificate)?;
        let text = key.read()?;
        if text.contains("ENCRYPTED") {
            return Err(AccessError::unusable(key, "it is encrypted with a passphrase"));
        }
        let der = PrivateKeyDer::from_pem_slice(unindent(&text).as_bytes())
            .map_err(|_| AccessError::unusable(key, no_pem("private key", &text)))?;
        let signer = p521::signing_key(&der).or_else(|| CRYPTO.key_provider.load_private_key(der).ok());
        let supported = "it is not an RSA key of 2048 to 4096 bits, or a P-256, P-384, P-521 or Ed25519 key";
        let pair = CertifiedKey::new(chain, signer.ok_or_else(|| AccessError::unusable(key, supported))?);
        // Any other objection is to a version 1 certificate, which `openssl x509 -req` makes and Kubernetes takes.
        if pair.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err(AccessError::unusable(key, format!("it is not the key of {certificate}")));
        }
        Ok(Self(Arc::new(pair)))
    }

    pub fn expires(&self) -> Option<SystemTime> {
        certificate_expiry(self.0.cert.first()?)
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.0.cert == other.0.cert
    }
}

/// Trusts the authority alone, or without one the system's roots.
pub(in crate::client) fn client_config(
    authority: Option<&Material>,
    insecure: bool,
    identity: Option<&Identity>,
) -> Result<ClientConfig, AccessError> {
    let verifier: Arc<dyn ServerCertVerifier> = match authority {
        _ if insecure => Arc::new(Verifier::Anyone),
        Some(authority) => Arc::new(Verifier::of(authority)?),
        None => system_verifier(Vec::new())?,
    };
    config(verifier, identity)
}

/// An HTTPS proxy may be vouched for by the system's roots or by the cluster's authority.
pub(super) fn proxy_config(
    authority: Option<&Material>,
    insecure: bool,
) -> Result<ClientConfig, AccessError> {
    if insecure {
        return config(Arc::new(Verifier::Anyone), None);
    }
    config(system_verifier(authority.map(certificates).transpose()?.unwrap_or_default())?, None)
}

fn config(
    verifier: Arc<dyn ServerCertVerifier>,
    identity: Option<&Identity>,
) -> Result<ClientConfig, AccessError> {
    let builder = ClientConfig::builder_with_provider(CRYPTO.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| AccessError::unusable("TLS", error))?
        .dangerous()
        .with_custom_certificate_verifier(verifier);
    Ok(match identity {
        Some(identity) => {
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity.0.clone())))
        }
        None => builder.with_no_client_auth(),
    })
}

fn system_verifier(extra: Vec<CertificateDer<'static>>) -> Result<Arc<dyn ServerCertVerifier>, AccessError> {
    match rustls_platform_verifier::Verifier::new_with_extra_roots(extra, CRYPTO.clone()) {
        Ok(verifier) => Ok(Arc::new(verifier)),
        Err(error) => Err(AccessError::unusable("this machine's root certificates", error)),
    }
}

fn certificates(material: &Material) -> Result<Vec<CertificateDer<'static>>, AccessError> {
    let text = material.read()?;
    let found: Vec<_> =
        CertificateDer::pem_slice_iter(unindent(&text).as_bytes()).map_while(Result::ok).collect();
    if found.is_empty() {
        return Err(AccessError::unusable(material, no_pem("certificate", &text)));
    }
    Ok(found)
}

/// PEM in a heredoc is often indented.
fn unindent(text: &str) -> String {
    text.lines().flat_map(|line| [line.trim(), "\n"]).collect()
}

fn no_pem(what: &str, text: &str) -> String {
    // This is how five dashes begin in base64.
    let hint = if text.trim_start().starts_with("LS0tLS") {
        "; it is still base64, so use base64decode()"
    } else {
        ""
    };
    format!("it holds no {what} in PEM form{hint}")
}

/// Says what went wrong in a handshake, and what to do.
pub(in crate::client) fn explain(error: &Error) -> String {
    let advice = match error {
        Error::InvalidCertificate(
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
        ) => "Use a name that is in the certificate, or set `tls_server_name` to one",
        Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature) => {
            "The server's certificate is not signed by a trusted authority: check `cluster_ca_certificate`, or the \
             kubeconfig's certificate-authority"
        }
        Error::InvalidCertificate(_) => "Check the server's certificate, and this machine's clock",
        Error::AlertReceived(_) => {
            "The server broke off the handshake, as it may for a client certificate it distrusts"
        }
        _ => "Check that this port speaks HTTPS",
    };
    format!("the TLS handshake failed: {error}. {advice}")
}

#[derive(Debug)]
enum Verifier {
    /// What `insecure` asks for.
    Anyone,
    Authority {
        chains: Arc<WebPkiServerVerifier>,
        roots: Vec<CertificateDer<'static>>,
    },
}

impl Verifier {
    fn of(authority: &Material) -> Result<Self, AccessError> {
        let roots = certificates(authority)?;
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let chains = WebPkiServerVerifier::builder_with_provider(Arc::new(store), CRYPTO.clone()).build();
        Ok(Self::Authority {
            chains: chains.map_err(|_| AccessError::unusable(authority, "it is damaged"))?,
            roots,
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self {
            Self::Anyone => Ok(ServerCertVerified::assertion()),
            // A self-signed server is trusted by naming its own certificate, which webpki refuses as a leaf.
            Self::Authority { roots, .. } if roots.contains(presented) => {
                verify_server_name(&ParsedCertificate::try_from(presented)?, name)?;
                match certificate_expiry(presented) {
                    Some(expiry) if expiry > SystemTime::now() => Ok(ServerCertVerified::assertion()),
                    _ => Err(CertificateError::Expired.into()),
                }
            }
            Self::Authority { chains, .. } => {
                chains.verify_server_cert(presented, intermediates, name, ocsp_response, now)
            }
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &CRYPTO.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &CRYPTO.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        CRYPTO.signature_verification_algorithms.supported_schemes()
    }
}
