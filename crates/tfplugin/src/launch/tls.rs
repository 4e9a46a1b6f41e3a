//! Mutual TLS with the CLI that started us, and nobody else.
//!
//! The CLI's certificate is a self-signed CA, which webpki refuses as a client's. So its exact bytes are pinned.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme,
    client::danger::HandshakeSignatureValid,
    crypto::{WebPkiSupportedAlgorithms, aws_lc_rs::default_provider},
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime, pem::PemObject},
    server::danger::{ClientCertVerified, ClientCertVerifier},
};
use tokio_rustls::TlsAcceptor;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("PLUGIN_CLIENT_CERT is not a PEM certificate: {0}")]
    ClientCertificate(#[from] rustls::pki_types::pem::Error),
    #[error("cannot make a certificate: {0}")]
    OwnCertificate(#[from] rcgen::Error),
    #[error(transparent)]
    Configuration(#[from] rustls::Error),
}

pub struct Mutual {
    pub acceptor: TlsAcceptor,
    /// Our certificate, as the handshake line carries it.
    pub certificate: String,
}

impl Mutual {
    pub fn new(client_pem: &str) -> Result<Self, Error> {
        let crypto = default_provider();
        let verifier = Pinned {
            certificate: CertificateDer::from_pem_slice(client_pem.as_bytes())?,
            algorithms: crypto.signature_verification_algorithms,
        };
        let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(Arc::new(crypto))
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_client_cert_verifier(Arc::new(verifier))
            .with_single_cert(vec![own.cert.der().clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        config.send_tls13_tickets = 0;
        Ok(Self { acceptor: Arc::new(config).into(), certificate: STANDARD_NO_PAD.encode(own.cert.der()) })
    }
}

#[derive(Debug)]
struct Pinned {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        if *presented == self.certificate {
            Ok(ClientCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer<'_>,
        _signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{CertifiedKey, KeyPair};
    use rustls::{
        ClientConfig, RootCertStore,
        sign::{self, SingleCertAndKey},
    };
    use tokio_rustls::TlsConnector;

    use super::*;

    /// On P-521, as the CLIs' keys are.
    fn party() -> CertifiedKey<KeyPair> {
        let signing_key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P521_SHA512).unwrap();
        let cert = rcgen::CertificateParams::default().self_signed(&signing_key).unwrap();
        CertifiedKey { cert, signing_key }
    }

    /// Whether a client gets in that shows `certificate` and signs with `key`.
    async fn admits(server: &Mutual, client: Option<(&rcgen::Certificate, &KeyPair)>) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(STANDARD_NO_PAD.decode(&server.certificate).unwrap().into()).unwrap();
        let crypto = Arc::new(default_provider());
        let builder =
            ClientConfig::builder_with_provider(crypto.clone()).with_safe_default_protocol_versions();
        let builder = builder.unwrap().with_root_certificates(roots);
        let config = match client {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let key = crypto
                    .key_provider
                    .load_private_key(PrivatePkcs8KeyDer::from(key.serialize_der()).into());
                let pair = sign::CertifiedKey::new(vec![certificate.der().clone()], key.unwrap());
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(pair)))
            }
        };
        let (near, far) = tokio::io::duplex(1 << 16);
        let connect = TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), far);
        tokio::join!(server.acceptor.accept(near), connect).0.is_ok()
    }

    #[tokio::test]
    async fn only_the_holder_of_the_cli_key_gets_in() {
        let (cli, stranger) = (party(), party());
        let server = Mutual::new(&cli.cert.pem()).unwrap();
        assert!(admits(&server, Some((&cli.cert, &cli.signing_key))).await);
        assert!(!admits(&server, None).await);
        assert!(!admits(&server, Some((&stranger.cert, &stranger.signing_key))).await);
        assert!(!admits(&server, Some((&cli.cert, &stranger.signing_key))).await);
    }
}
