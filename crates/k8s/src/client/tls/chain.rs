//! Checks a server's certificate chain with webpki, less two of its rules that Go's crypto/x509 lacks:
//! that a server may not be marked CA:TRUE, and that anyExtendedKeyUsage does not cover servers.

use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm, TrustAnchor,
    UnixTime,
};
use webpki::{
    EndEntityCert, Error, ExtendedKeyUsageValidator, KeyPurposeId, KeyPurposeIdIter, KeyUsage, VerifiedPath,
};
use x509_cert::Certificate;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::BasicConstraints;

use super::CRYPTO;

/// 2.5.29.37.0
const ANY_EXTENDED_KEY_USAGE: KeyPurposeId<'static> = KeyPurposeId::new(&[0x55, 0x1d, 0x25, 0x00]);
/// 1.3.6.1.5.5.7.3.1
const SERVER_AUTH: KeyPurposeId<'static> = KeyPurposeId::new(&[0x2b, 6, 1, 5, 5, 7, 3, 1]);

/// Checks all but the server's name. `check_path` can refuse a path, and then the next one is tried.
pub(super) fn verify(
    server: &CertificateDer<'_>,
    intermediates: &[CertificateDer<'_>],
    anchors: &[TrustAnchor<'_>],
    now: UnixTime,
    check_path: &dyn Fn(&VerifiedPath<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let check = |server: &CertificateDer<'_>, algorithms: &[&dyn SignatureVerificationAlgorithm]| {
        let server = EndEntityCert::try_from(server)?;
        server
            .verify_for_usage(algorithms, anchors, intermediates, now, ServerOrAny, None, Some(check_path))
            .map(drop)
    };
    let algorithms = CRYPTO.signature_verification_algorithms.all;
    match check(server, algorithms) {
        Err(Error::CaUsedAsEndEntity) => {}
        outcome => return outcome,
    }
    // `openssl req -x509` sets CA:TRUE unasked, and webpki has no switch for it. So it checks a copy without the
    // mark, which keeps all its other rules, while the issuer's signature is checked on the original.
    let copy = without_ca_mark(server).ok_or(Error::CaUsedAsEndEntity)?;
    let on_original: Vec<_> =
        algorithms.iter().map(|&algorithm| OnOriginal { algorithm, copy: &copy, original: server }).collect();
    check(&copy.as_slice().into(), &on_original.iter().map(|algorithm| algorithm as _).collect::<Vec<_>>())
}

/// The same bytes, but for the one that says CA:TRUE.
fn without_ca_mark(der: &[u8]) -> Option<Vec<u8>> {
    let certificate = Certificate::from_der(der).ok()?;
    let extensions = certificate.tbs_certificate().extensions()?;
    let extension = extensions.iter().find(|extension| extension.extn_id == BasicConstraints::OID)?;
    // A SEQUENCE that starts with the BOOLEAN true. It is the last part of the extension.
    let value @ [0x30, _, 0x01, 0x01, 0xff, ..] = extension.extn_value.as_bytes() else { return None };
    let encoded = extension.to_der().ok()?;
    let value_start = position(der, &encoded)? + encoded.len() - value.len();
    let mut copy = der.to_vec();
    copy[value_start + 4] = 0;
    Some(copy)
}

fn position(bytes: &[u8], part: &[u8]) -> Option<usize> {
    bytes.windows(part.len().max(1)).position(|window| window == part)
}

/// Where it is asked about a part of `copy`, it verifies the same part of `original`.
#[derive(Debug)]
struct OnOriginal<'a> {
    algorithm: &'static dyn SignatureVerificationAlgorithm,
    copy: &'a [u8],
    original: &'a [u8],
}

impl SignatureVerificationAlgorithm for OnOriginal<'_> {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let signed =
            position(self.copy, message).map_or(message, |at| &self.original[at..at + message.len()]);
        self.algorithm.verify_signature(key, signed, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}

struct ServerOrAny;

impl ExtendedKeyUsageValidator for ServerOrAny {
    fn validate(&self, purposes: KeyPurposeIdIter<'_, '_>) -> Result<(), Error> {
        let purposes = purposes.collect::<Result<Vec<_>, _>>()?;
        if purposes.is_empty()
            || purposes.contains(&SERVER_AUTH)
            || purposes.contains(&ANY_EXTENDED_KEY_USAGE)
        {
            return Ok(());
        }
        Err(Error::RequiredEkuNotFoundContext(webpki::RequiredEkuNotFoundContext {
            required: KeyUsage::server_auth(),
            present: purposes.iter().map(KeyPurposeId::to_decoded_oid).collect(),
        }))
    }
}
