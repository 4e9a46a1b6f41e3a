//! Mutual TLS with the CLI that started us, and nobody else.
//!
//! The CLI's certificate is a self-signed CA on P-521, which webpki and ring both refuse. So we
//! pin its exact bytes and check the handshake's signature ourselves.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use p521::{
    ecdsa::{Signature, VerifyingKey, signature::Verifier},
    pkcs8::DecodePublicKey,
};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme,
    client::danger::HandshakeSignatureValid,
    crypto::{CryptoProvider, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime, pem::PemObject},
    server::{
        ParsedCertificate,
        danger::{ClientCertVerified, ClientCertVerifier},
    },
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

/// The cryptography behind every TLS connection of a provider.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds on every platform")]
pub fn crypto_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub struct Mutual {
    pub acceptor: TlsAcceptor,
    /// Our certificate, as the handshake line carries it.
    pub certificate: String,
}

impl Mutual {
    pub fn new(client_pem: &str) -> Result<Self, Error> {
        let crypto = crypto_provider();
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
        if signed.scheme != SignatureScheme::ECDSA_NISTP521_SHA512 {
            return rustls::crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms);
        }
        let public_key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
        verify_p521(&public_key, message, signed.signature()).ok_or(CertificateError::BadSignature.into())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        [vec![SignatureScheme::ECDSA_NISTP521_SHA512], self.algorithms.supported_schemes()].concat()
    }
}

fn verify_p521(public_key: &[u8], message: &[u8], signature: &[u8]) -> Option<HandshakeSignatureValid> {
    let key = VerifyingKey::from_public_key_der(public_key).ok()?;
    key.verify(message, &Signature::from_der(signature).ok()?).ok()?;
    Some(HandshakeSignatureValid::assertion())
}

#[cfg(test)]
mod tests {
    use p521::{
        ecdsa::{SigningKey, signature::Signer},
        pkcs8::EncodePublicKey,
    };
    use rcgen::{CertifiedKey, KeyPair};
    use rustls::{
        ClientConfig, RootCertStore,
        sign::{self, SingleCertAndKey},
    };
    use tokio_rustls::TlsConnector;

    use super::*;

    fn party() -> CertifiedKey<KeyPair> {
        rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
    }

    /// Whether a client gets in that shows `certificate` and signs with `key`.
    async fn admits(server: &Mutual, client: Option<(&rcgen::Certificate, &KeyPair)>) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(STANDARD_NO_PAD.decode(&server.certificate).unwrap().into()).unwrap();
        let crypto = Arc::new(crypto_provider());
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

    #[test]
    fn a_p521_signature_must_cover_the_handshake() {
        let key = SigningKey::from_slice(&[1; 66]).unwrap();
        let public_key = key.verifying_key().to_public_key_der().unwrap();
        let signature: Signature = key.sign(b"this handshake");
        let verify =
            |message: &[u8]| verify_p521(public_key.as_bytes(), message, signature.to_der().as_bytes());
        assert!(verify(b"this handshake").is_some());
        assert!(verify(b"another handshake").is_none());
    }
}
