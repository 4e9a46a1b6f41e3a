//! Decides whether to trust a server, and gives the true cause if not.

use std::sync::Arc;

use jiff::Timestamp;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, TrustAnchor, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::asn1::UintRef;

use super::chain;
use super::crypto::CRYPTO;
use crate::client::config_error::ConfigError;

pub(super) fn of_roots(
    origin: impl ToString,
    certificates: Vec<CertificateDer<'static>>,
) -> Result<Arc<dyn ServerCertVerifier>, ConfigError> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates.iter().cloned());
    if store.is_empty() {
        return Err(ConfigError::unusable(origin, "there is no readable certificate in it"));
    }
    Ok(Arc::new(Roots { certificates, anchors: store.roots }))
}

/// As in Go, macOS and Windows do the checking themselves, and other systems only supply the roots.
pub(super) fn of_system(
    extra: Vec<CertificateDer<'static>>,
) -> Result<Arc<dyn ServerCertVerifier>, ConfigError> {
    let origin = "this machine's store of root certificates";
    if !cfg!(any(target_os = "macos", windows)) {
        return of_roots(origin, [rustls_native_certs::load_native_certs().certs, extra].concat());
    }
    let verifier = rustls_platform_verifier::Verifier::new_with_extra_roots(extra, CRYPTO.clone());
    Ok(Arc::new(verifier.map_err(|error| ConfigError::unusable(origin, error))?))
}

/// Why a certificate is refused, where rustls has no fitting words.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("a certificate of the server expired at {0}. Renew it, or check this machine's clock")]
    Expired(Timestamp),
    #[error("a certificate of the server is not valid before {0}. Check this machine's clock")]
    NotYetValid(Timestamp),
    #[error(
        "the server's certificate is of X.509 version 1, which cannot name a host. Issue one with a subjectAltName"
    )]
    Version1,
    #[error(
        "the server's certificate or its issuer has an RSA key of {0} bits. Issue one with at least 2048"
    )]
    ShortKey(usize),
    #[error(
        "the server's certificate is signed with an algorithm that is not accepted, such as SHA-1 or MD5. Issue \
         one with SHA-256"
    )]
    Algorithm,
    #[error("the extendedKeyUsage of the server's certificate does not include serverAuth")]
    Usage,
    #[error("the server's certificate is not valid: {0}")]
    Other(webpki::Error),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        CertificateError::Other(OtherError(Arc::new(refusal))).into()
    }
}

#[derive(Debug)]
struct Roots {
    certificates: Vec<CertificateDer<'static>>,
    anchors: Vec<TrustAnchor<'static>>,
}

impl Roots {
    fn explain(&self, error: webpki::Error, presented: &[&CertificateDer<'_>]) -> Error {
        use webpki::Error::*;
        let time = |time: UnixTime| Timestamp::from_second(time.as_secs() as i64).unwrap_or(Timestamp::MAX);
        match error {
            UnknownIssuer => CertificateError::UnknownIssuer.into(),
            // Ring reports a key that is too short as a wrong signature.
            InvalidSignatureForPublicKey => match self.short_issuer_key(presented) {
                Some(bits) => Refusal::ShortKey(bits).into(),
                None => CertificateError::BadSignature.into(),
            },
            CertExpired { not_after, .. } => Refusal::Expired(time(not_after)).into(),
            CertNotValidYet { not_before, .. } => Refusal::NotYetValid(time(not_before)).into(),
            UnsupportedCertVersion => Refusal::Version1.into(),
            UnsupportedSignatureAlgorithmContext(_) | UnsupportedSignatureAlgorithmForPublicKeyContext(_) => {
                Refusal::Algorithm.into()
            }
            RequiredEkuNotFoundContext(_) => Refusal::Usage.into(),
            other => Refusal::Other(other).into(),
        }
    }

    fn short_issuer_key(&self, presented: &[&CertificateDer<'_>]) -> Option<usize> {
        let parse = |der: &CertificateDer<'_>| Certificate::from_der(der).ok();
        let chain: Vec<_> = presented.iter().copied().filter_map(parse).collect();
        let is_issuer = |root: &Certificate| {
            chain.iter().any(|issued| issued.tbs_certificate().issuer() == root.tbs_certificate().subject())
        };
        let roots: Vec<_> = self.certificates.iter().filter_map(parse).filter(is_issuer).collect();
        chain.iter().chain(&roots).find_map(short_rsa_key)
    }
}

/// The size of the certificate's key, if it is RSA and under 2048 bits.
fn short_rsa_key(certificate: &Certificate) -> Option<usize> {
    let key = certificate.tbs_certificate().subject_public_key_info().subject_public_key.raw_bytes();
    // An RSA key is a SEQUENCE of the modulus and the exponent.
    let modulus = *Vec::<UintRef<'_>>::from_der(key).ok()?.first()?;
    Some(modulus.as_bytes().len() * 8).filter(|bits| *bits < 2048)
}

/// A certificate that is itself among the roots needs no issuer, so only its dates are left to check.
fn check_dates(der: &[u8], now: UnixTime) -> Result<(), webpki::Error> {
    let certificate = Certificate::from_der(der).map_err(|_| webpki::Error::BadDer)?;
    let validity = certificate.tbs_certificate().validity();
    let [not_before, not_after] = [validity.not_before, validity.not_after]
        .map(|time| UnixTime::since_unix_epoch(time.to_unix_duration()));
    match now {
        time if time < not_before => Err(webpki::Error::CertNotValidYet { time, not_before }),
        time if time > not_after => Err(webpki::Error::CertExpired { time, not_after }),
        _ => Ok(()),
    }
}

impl ServerCertVerifier for Roots {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let outcome = if self.certificates.contains(server) {
            webpki::EndEntityCert::try_from(server).and_then(|_| check_dates(server, now))
        } else {
            chain::verify(server, intermediates, &self.anchors, now)
        };
        outcome.map_err(|error| {
            self.explain(error, &intermediates.iter().chain([server]).collect::<Vec<_>>())
        })?;
        verify_server_name(&ParsedCertificate::try_from(server)?, name)?;
        match Certificate::from_der(server).ok().as_ref().and_then(short_rsa_key) {
            Some(bits) => Err(Refusal::ShortKey(bits).into()),
            None => Ok(ServerCertVerified::assertion()),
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

/// What `insecure` asks for. The handshake's signature goes unchecked too: it would only prove that the server
/// holds the key of a certificate that anyone could have made, and checking it refuses old certificates.
#[derive(Debug)]
pub(super) struct Insecure;

impl ServerCertVerifier for Insecure {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        CRYPTO.signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{
        BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose,
        GeneralSubtree, IsCa, KeyPair, NameConstraints, date_time_ymd,
    };

    use super::*;

    type Issuer = CertifiedIssuer<'static, KeyPair>;
    type Edit = fn(&mut CertificateParams);

    fn params(name: &str, is_ca: bool, edit: Edit) -> CertificateParams {
        let mut params = CertificateParams::new([format!("{name}.test")]).unwrap();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = if is_ca { IsCa::Ca(BasicConstraints::Unconstrained) } else { IsCa::ExplicitNoCa };
        edit(&mut params);
        params
    }

    fn root(name: &str, edit: Edit) -> Issuer {
        CertifiedIssuer::self_signed(params(name, true, edit), KeyPair::generate().unwrap()).unwrap()
    }

    fn issue(issuer: &Issuer, name: &str, is_ca: bool, edit: Edit) -> Issuer {
        CertifiedIssuer::signed_by(params(name, is_ca, edit), KeyPair::generate().unwrap(), issuer).unwrap()
    }

    /// Empty if the server is trusted as `api.test`.
    fn refusal(root: &Issuer, server: &CertificateDer<'_>, intermediates: &[&Issuer]) -> String {
        let verifier = of_roots("the root", vec![root.der().clone()]).unwrap();
        let intermediates: Vec<_> = intermediates.iter().map(|issuer| issuer.der().clone()).collect();
        let name = "api.test".try_into().unwrap();
        let outcome = verifier.verify_server_cert(server, &intermediates, &name, &[], UnixTime::now());
        outcome.err().map(|error| crate::client::tls::explain(&error)).unwrap_or_default()
    }

    #[test]
    fn a_server_marked_as_an_authority_is_held_to_every_other_rule() {
        let trusted = root("root", |_| {});
        let constrained = root("root", |params| {
            let permitted_subtrees = vec![GeneralSubtree::DnsName("other.test".into())];
            params.name_constraints =
                Some(NameConstraints { permitted_subtrees, excluded_subtrees: Vec::new() });
        });
        let middle = issue(&trusted, "middle", true, |_| {});
        let not_an_authority = issue(&trusted, "middle", false, |_| {});
        for is_ca in [false, true] {
            let by = |issuer, edit| issue(issuer, "api", is_ca, edit).der().clone();
            let direct = |edit| refusal(&trusted, &by(&trusted, edit), &[]);
            assert_eq!(direct(|_| {}), "");
            assert_eq!(direct(|params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::Any]), "");
            assert_eq!(refusal(&trusted, &by(&middle, |_| {}), &[&middle]), "");

            let (stranger, namesake) = (root("stranger", |_| {}), root("root", |_| {}));
            let mut forged = issue(&trusted, "apx", is_ca, |_| {}).der().to_vec();
            let at = forged.windows(8).position(|window| window == b"apx.test").unwrap();
            forged[at + 2] = b'i';
            for (found, cause) in [
                (direct(|params| params.not_after = date_time_ymd(2001, 1, 1)), "expired at 2001-01-01"),
                (direct(|params| params.not_before = date_time_ymd(2999, 1, 1)), "not valid before 2999"),
                (direct(|params| params.subject_alt_names.clear()), "with a subjectAltName"),
                (
                    direct(|params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth]),
                    "serverAuth",
                ),
                (refusal(&trusted, issue(&trusted, "other", is_ca, |_| {}).der(), &[]), "not valid for name"),
                (refusal(&stranger, &by(&trusted, |_| {}), &[&trusted]), "not signed by a trusted authority"),
                (refusal(&namesake, &by(&trusted, |_| {}), &[]), "not signed by a trusted authority"),
                (refusal(&trusted, &forged.into(), &[]), "not signed by a trusted authority"),
                (refusal(&constrained, &by(&constrained, |_| {}), &[]), "NameConstraintViolation"),
                (
                    refusal(&trusted, &by(&not_an_authority, |_| {}), &[&not_an_authority]),
                    "EndEntityUsedAsCa",
                ),
            ] {
                assert!(found.contains(cause), "CA:{is_ca}, expected {cause:?} in {found:?}");
            }
        }
    }

    #[test]
    fn a_server_that_is_its_own_root_must_still_be_current_and_rightly_named() {
        let pinned = |server: Issuer| refusal(&server, server.der(), &[]);
        assert_eq!(pinned(root("api", |_| {})), "");
        assert!(pinned(root("other", |_| {})).contains("not valid for name"));
        assert!(
            pinned(root("api", |params| params.not_after = date_time_ymd(2001, 1, 1))).contains("expired")
        );
    }
}
