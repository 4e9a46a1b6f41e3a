//! ECDSA on the curve P-521, which Kubernetes takes and ring lacks.

use std::sync::{Arc, LazyLock};

use p521::ecdsa::signature::Signer as _;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use p521::pkcs8::DecodePrivateKey;
use ring::digest;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, alg_id,
};
use rustls::sign::{Signer, SigningKey};
use rustls::{SignatureAlgorithm, SignatureScheme};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

const SCHEME: SignatureScheme = SignatureScheme::ECDSA_NISTP521_SHA512;

/// TLS 1.3 uses the first. A certificate may be signed with any of them.
static ALGORITHMS: [Algorithm; 3] = [
    &Verification(alg_id::ECDSA_SHA512, &digest::SHA512),
    &Verification(alg_id::ECDSA_SHA384, &digest::SHA384),
    &Verification(alg_id::ECDSA_SHA256, &digest::SHA256),
];

/// Ring, able to verify P-521 signatures too.
pub(super) fn with_ring() -> CryptoProvider {
    fn of_ring() -> WebPkiSupportedAlgorithms {
        tfplugin::crypto_provider().signature_verification_algorithms
    }
    static ALL: LazyLock<Vec<Algorithm>> = LazyLock::new(|| [of_ring().all, &ALGORITHMS].concat());
    static MAPPING: LazyLock<Vec<(SignatureScheme, &[Algorithm])>> =
        LazyLock::new(|| [of_ring().mapping, &[(SCHEME, &ALGORITHMS[..1])]].concat());
    CryptoProvider {
        signature_verification_algorithms: WebPkiSupportedAlgorithms { all: &ALL, mapping: &MAPPING },
        ..tfplugin::crypto_provider()
    }
}

/// `None` for a key of any other kind.
pub(super) fn signing_key(der: &PrivateKeyDer<'_>) -> Option<Arc<dyn SigningKey>> {
    let secret = match der {
        PrivateKeyDer::Pkcs8(der) => p521::SecretKey::from_pkcs8_der(der.secret_pkcs8_der()).ok()?,
        PrivateKeyDer::Sec1(der) => p521::SecretKey::from_sec1_der(der.secret_sec1_der()).ok()?,
        _ => return None,
    };
    Some(Arc::new(Key(secret.into())))
}

#[derive(Debug)]
struct Verification(AlgorithmIdentifier, &'static digest::Algorithm);

impl SignatureVerificationAlgorithm for Verification {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        // The curve wants at least 33 bytes, and leading zeros leave the number as it is.
        let hash = digest::digest(self.1, message);
        let padded = [&[0; digest::SHA512_OUTPUT_LEN][hash.as_ref().len()..], hash.as_ref()].concat();
        let key = VerifyingKey::from_sec1_bytes(public_key).map_err(|_| InvalidSignature)?;
        let signature = Signature::from_der(signature).map_err(|_| InvalidSignature)?;
        key.verify_prehash(&padded, &signature).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0
    }
}

#[derive(Clone, Debug)]
struct Key(p521::ecdsa::SigningKey);

impl SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&SCHEME).then(|| Box::new(self.clone()) as _)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        let signature: Signature =
            self.0.try_sign(message).map_err(|error| rustls::Error::General(error.to_string()))?;
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}
