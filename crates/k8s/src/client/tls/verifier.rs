//! Decides whether to trust a server, and gives the true cause if not.

use std::cell::Cell;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, TrustAnchor, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::asn1::UintRef;

use super::issuer::{self, timestamp};
use super::refusal::Refusal;
use super::{CRYPTO, chain};
use crate::client::config_error::ConfigError;

pub(super) fn of_roots(
    origin: impl ToString,
    certificates: Vec<CertificateDer<'static>>,
) -> Result<Arc<dyn ServerCertVerifier>, ConfigError> {
    let with_anchor = |der: CertificateDer<'static>| {
        let anchor = webpki::anchor_from_trusted_cert(&der).ok()?.to_owned();
        Some((der, anchor))
    };
    let (certificates, anchors): (Vec<_>, Vec<_>) = certificates.into_iter().filter_map(with_anchor).unzip();
    if anchors.is_empty() {
        return Err(ConfigError::unusable(origin, "there is no readable certificate in it"));
    }
    Ok(Arc::new(Roots { certificates, anchors }))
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

#[derive(Debug)]
struct Roots {
    certificates: Vec<CertificateDer<'static>>,
    /// One for each certificate.
    anchors: Vec<TrustAnchor<'static>>,
}

impl Roots {
    /// Checks all but the server's name.
    fn check_chain(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let explain = |error| self.explain(error, &intermediates.iter().chain([server]).collect::<Vec<_>>());
        if self.certificates.contains(server) {
            webpki::EndEntityCert::try_from(server).map_err(explain)?;
            return Ok(issuer::check_pinned(server, now)?);
        }
        // webpki passes on only errors of its own.
        let refusal = Cell::new(None);
        let check_path = |path: &webpki::VerifiedPath<'_>| {
            self.check_issuers(path, now).map_err(|cause| {
                refusal.set(Some(cause));
                webpki::Error::UnknownIssuer
            })
        };
        chain::verify(server, intermediates, &self.anchors, now, &check_path)
            .map_err(|error| refusal.take().map_or_else(|| explain(error), Error::from))
    }

    fn check_issuers(&self, path: &webpki::VerifiedPath<'_>, now: UnixTime) -> Result<(), Refusal> {
        // By address, since a renewed root has the same anchor as the one that expired.
        let root = self.anchors.iter().position(|anchor| std::ptr::eq(anchor, path.anchor()));
        let root = &self.certificates[root.ok_or(Refusal::Other(webpki::Error::UnknownIssuer))?];
        let intermediates = path.intermediate_certificates().map(|certificate| certificate.der());
        let mut issuers = intermediates.chain([root.as_ref().into()]).enumerate();
        issuers.try_for_each(|(below, der)| issuer::check(&der, below, now))
    }

    fn explain(&self, error: webpki::Error, presented: &[&CertificateDer<'_>]) -> Error {
        use webpki::Error::*;
        match error {
            UnknownIssuer => CertificateError::UnknownIssuer.into(),
            // aws-lc reports a key that is too short as a wrong signature.
            InvalidSignatureForPublicKey => match self.short_issuer_key(presented) {
                Some(bits) => Refusal::ShortKey(bits).into(),
                None => CertificateError::BadSignature.into(),
            },
            CertExpired { not_after, .. } => Refusal::Expired(timestamp(not_after)).into(),
            CertNotValidYet { not_before, .. } => Refusal::NotYetValid(timestamp(not_before)).into(),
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

impl ServerCertVerifier for Roots {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.check_chain(server, intermediates, now)?;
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
    fn an_issuer_that_may_not_vouch_for_a_server_is_named_with_its_flaw() {
        let flaws: [(Edit, &str); 6] = [
            (|params| params.not_after = date_time_ymd(2001, 1, 1), "expired at 2001-01-01"),
            (|params| params.is_ca = IsCa::ExplicitNoCa, "lacks CA:TRUE"),
            (|params| params.is_ca = IsCa::NoCa, "lacks CA:TRUE"),
            (|params| params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0)), "allows 0 intermediates"),
            (|params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth], "serverAuth"),
            (|params| params.key_usages = vec![rcgen::KeyUsagePurpose::DigitalSignature], "keyCertSign"),
        ];
        for (edit, cause) in flaws {
            let flawed = root("root", edit);
            let middle = issue(&flawed, "middle", true, |_| {});
            let found = refusal(&flawed, issue(&middle, "api", false, |_| {}).der(), &[&middle]);
            assert!(found.contains("CN=root") && found.contains(cause), "expected {cause:?} in {found:?}");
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
