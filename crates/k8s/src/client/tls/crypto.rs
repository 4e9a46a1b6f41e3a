//! The elliptic-curve cryptography that Go has and ring lacks: the curve P-521, and SHA-512 on any curve.

use std::sync::{Arc, LazyLock};

use p521::ecdsa::signature::Signer as _;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::elliptic_curve::Generate;
use p521::elliptic_curve::sec1::ToSec1Point;
use p521::pkcs8::DecodePrivateKey;
use ring::digest::{self, SHA256, SHA384, SHA512};
use rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, SharedSecret, SupportedKxGroup, WebPkiSupportedAlgorithms,
};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, alg_id,
};
use rustls::sign::{Signer, SigningKey};
use rustls::{Error, NamedGroup, PeerMisbehaved, SignatureAlgorithm, SignatureScheme};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

const SCHEME: SignatureScheme = SignatureScheme::ECDSA_NISTP521_SHA512;

macro_rules! algorithm {
    ($curve:ident, $key_id:ident, $signature_id:ident, $hash:ident) => {
        &Verification {
            key_id: alg_id::$key_id,
            signature_id: alg_id::$signature_id,
            hash: &$hash,
            verify: |key, hash, signature| {
                let key = $curve::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
                key.verify_prehash(hash, &$curve::ecdsa::Signature::from_der(signature).ok()?).ok()
            },
        }
    };
}

static ALGORITHMS: [Algorithm; 5] = [
    algorithm!(p521, ECDSA_P521, ECDSA_SHA512, SHA512),
    algorithm!(p384, ECDSA_P384, ECDSA_SHA512, SHA512),
    algorithm!(p256, ECDSA_P256, ECDSA_SHA512, SHA512),
    algorithm!(p521, ECDSA_P521, ECDSA_SHA384, SHA384),
    algorithm!(p521, ECDSA_P521, ECDSA_SHA256, SHA256),
];

/// Ring, with these additions.
pub(super) static CRYPTO: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| {
    static ALL: LazyLock<Vec<Algorithm>> = LazyLock::new(|| [of_ring().all, &ALGORITHMS].concat());
    static BY_SCHEME: LazyLock<Vec<(SignatureScheme, Vec<Algorithm>)>> = LazyLock::new(by_scheme);
    static MAPPING: LazyLock<Vec<(SignatureScheme, &[Algorithm])>> =
        LazyLock::new(|| BY_SCHEME.iter().map(|(scheme, algorithms)| (*scheme, &algorithms[..])).collect());
    let mut provider = tfplugin::crypto_provider();
    provider.signature_verification_algorithms = WebPkiSupportedAlgorithms { all: &ALL, mapping: &MAPPING };
    // Under TLS 1.2, OpenSSL offers a P-521 certificate only to a client that lists the curve here.
    provider.kx_groups.push(&P521Group);
    Arc::new(provider)
});

fn of_ring() -> WebPkiSupportedAlgorithms {
    tfplugin::crypto_provider().signature_verification_algorithms
}

/// TLS 1.3 takes the first algorithm of a scheme. Under TLS 1.2, a scheme fixes the hash but not the curve.
fn by_scheme() -> Vec<(SignatureScheme, Vec<Algorithm>)> {
    let schemes = of_ring().mapping.iter().copied().chain([(SCHEME, &ALGORITHMS[..1])]);
    let with_other_curves = |(scheme, algorithms): (SignatureScheme, &[Algorithm])| {
        let has_hash = |other: &&Algorithm| other.signature_alg_id() == algorithms[0].signature_alg_id();
        (scheme, algorithms.iter().chain(ALGORITHMS[1..].iter().filter(has_hash)).copied().collect())
    };
    schemes.map(with_other_curves).collect()
}

/// Loads a P-521 key, or any key that ring takes.
pub(super) fn signing_key(der: PrivateKeyDer<'static>) -> Option<Arc<dyn SigningKey>> {
    let p521 = match &der {
        PrivateKeyDer::Pkcs8(der) => p521::SecretKey::from_pkcs8_der(der.secret_pkcs8_der()).ok(),
        PrivateKeyDer::Sec1(der) => p521::SecretKey::from_sec1_der(der.secret_sec1_der()).ok(),
        _ => None,
    };
    match p521 {
        Some(secret) => Some(Arc::new(P521Key(secret.into()))),
        None => CRYPTO.key_provider.load_private_key(der).ok(),
    }
}

/// Takes a public key, a hash and a signature.
type Verify = fn(&[u8], &[u8], &[u8]) -> Option<()>;

#[derive(Debug)]
struct Verification {
    key_id: AlgorithmIdentifier,
    signature_id: AlgorithmIdentifier,
    hash: &'static digest::Algorithm,
    verify: Verify,
}

impl SignatureVerificationAlgorithm for Verification {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        // P-521 wants at least 33 bytes, and leading zeros leave the number as it is.
        let hash = digest::digest(self.hash, message);
        let padded = [&[0; digest::SHA512_OUTPUT_LEN][hash.as_ref().len()..], hash.as_ref()].concat();
        (self.verify)(key, &padded, signature).ok_or(InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.key_id
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.signature_id
    }
}

#[derive(Clone, Debug)]
struct P521Key(p521::ecdsa::SigningKey);

impl SigningKey for P521Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&SCHEME).then(|| Box::new(self.clone()) as _)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for P521Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature: p521::ecdsa::Signature =
            self.0.try_sign(message).map_err(|error| Error::General(error.to_string()))?;
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}

#[derive(Debug)]
struct P521Group;

impl SupportedKxGroup for P521Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let secret =
            p521::ecdh::EphemeralSecret::try_generate().map_err(|_| Error::FailedToGetRandomBytes)?;
        let public = secret.public_key().to_sec1_point(false).as_bytes().to_vec();
        Ok(Box::new(P521Exchange { secret, public }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

struct P521Exchange {
    secret: p521::ecdh::EphemeralSecret,
    public: Vec<u8>,
}

impl ActiveKeyExchange for P521Exchange {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, Error> {
        let peer = p521::PublicKey::from_sec1_bytes(peer).map_err(|_| PeerMisbehaved::InvalidKeyShare)?;
        Ok(self.secret.diffie_hellman(&peer).raw_secret_bytes().as_slice().into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.public
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}
