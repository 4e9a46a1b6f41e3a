//! Private keys: their PEM forms, their public halves and their signatures.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RsaKeyPair};
use p256::ecdsa::signature::Signer;
use yasna::models::ObjectIdentifier;
use yasna::{ASN1Result, BERReaderSeq, DERWriter, Tag};

use super::{oid, to_pem};
use crate::error::Result;

const RSA: &[u64] = &[1, 2, 840, 113_549, 1, 1, 1];
const RSA_WITH_SHA256: &[u64] = &[1, 2, 840, 113_549, 1, 1, 11];
const EC: &[u64] = &[1, 2, 840, 10_045, 2, 1];
const ED25519: &[u64] = &[1, 3, 101, 112];

const INVALID: &str = "the private key is invalid";
const DSA_CANNOT_SIGN: &str = "a DSA key cannot be used in a certificate";

pub(crate) enum PrivateKey {
    /// PKCS #1 in DER.
    Rsa(Vec<u8>),
    /// OpenSSL's DER.
    Dsa(Vec<u8>),
    /// With the secret scalar.
    Ecdsa(Curve, Vec<u8>),
    /// With the seed.
    Ed25519(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Curve {
    P256,
    P384,
    P521,
}

impl Curve {
    fn oid(self) -> ObjectIdentifier {
        oid(match self {
            Self::P256 => &[1, 2, 840, 10_045, 3, 1, 7],
            Self::P384 => &[1, 3, 132, 0, 34],
            Self::P521 => &[1, 3, 132, 0, 35],
        })
    }

    /// How it signs, and the last number in that algorithm's identifier.
    fn signing(self) -> (&'static signature::EcdsaSigningAlgorithm, u64) {
        match self {
            Self::P256 => (&signature::ECDSA_P256_SHA256_ASN1_SIGNING, 2),
            Self::P384 => (&signature::ECDSA_P384_SHA384_ASN1_SIGNING, 3),
            Self::P521 => (&signature::ECDSA_P521_SHA512_ASN1_SIGNING, 4),
        }
    }

    /// SEC 1's DER, where the public key is optional.
    fn encode(self, scalar: &[u8], public_key: Option<&[u8]>) -> Vec<u8> {
        yasna::construct_der(|writer| {
            writer.write_sequence(|writer| {
                writer.next().write_u8(1);
                writer.next().write_bytes(scalar);
                writer.next().write_tagged(Tag::context(0), |writer| writer.write_oid(&self.oid()));
                if let Some(key) = public_key {
                    writer.next().write_tagged(Tag::context(1), |writer| {
                        writer.write_bitvec_bytes(key, 8 * key.len())
                    });
                }
            });
        })
    }

    fn key_pair(self, scalar: &[u8]) -> Result<EcdsaKeyPair> {
        Ok(EcdsaKeyPair::from_private_key_der(self.signing().0, &self.encode(scalar, None))
            .map_err(|_| INVALID)?)
    }
}

impl PrivateKey {
    pub fn from_pem(text: &[u8]) -> Result<Self> {
        let pem = pem::parse(text).map_err(|_| "the private key is not PEM")?;
        let key = match pem.tag() {
            "RSA PRIVATE KEY" => Some(Self::Rsa(pem.into_contents())),
            "DSA PRIVATE KEY" => Some(Self::Dsa(pem.into_contents())),
            "EC PRIVATE KEY" => Self::from_sec1(pem.contents(), None),
            "PRIVATE KEY" => Self::from_pkcs8(pem.contents()),
            _ => return Err("the PEM block is not a private key".into()),
        };
        let is_sound = |key: &Self| matches!(key, Self::Dsa(_)) || key.public_key().is_ok();
        Ok(key.filter(is_sound).ok_or("the private key is invalid, or of an unsupported type or size")?)
    }

    pub(super) fn from_pkcs8(der: &[u8]) -> Option<Self> {
        let ((algorithm, parameters), key) = read_start(der, |reader| {
            let identifier = reader.next().read_sequence(|reader| {
                Ok((reader.next().read_oid()?, reader.read_optional(|reader| reader.read_der())?))
            })?;
            Ok((identifier, reader.next().read_bytes()?))
        })?;
        match algorithm.components().as_slice() {
            RSA => Some(Self::Rsa(key)),
            EC => Self::from_sec1(&key, yasna::parse_der(&parameters?, |reader| reader.read_oid()).ok()),
            ED25519 => yasna::parse_der(&key, |reader| reader.read_bytes()).ok().map(Self::Ed25519),
            _ => None,
        }
    }

    fn from_sec1(der: &[u8], curve: Option<ObjectIdentifier>) -> Option<Self> {
        let (scalar, named) = read_start(der, |reader| {
            let scalar = reader.next().read_bytes()?;
            Ok((
                scalar,
                reader.read_optional(|reader| {
                    reader.read_tagged(Tag::context(0), |reader| reader.read_oid())
                })?,
            ))
        })?;
        let name = curve.or(named)?;
        let curve = [Curve::P256, Curve::P384, Curve::P521].into_iter().find(|curve| curve.oid() == name)?;
        Some(Self::Ecdsa(curve, scalar))
    }

    pub fn to_pem(&self) -> Result<String> {
        Ok(match self {
            Self::Rsa(der) => to_pem("RSA PRIVATE KEY", der.clone()),
            Self::Dsa(der) => to_pem("DSA PRIVATE KEY", der.clone()),
            Self::Ecdsa(curve, scalar) => {
                to_pem("EC PRIVATE KEY", curve.encode(scalar, Some(&self.public_key()?)))
            }
            Self::Ed25519(seed) => {
                let document =
                    Ed25519KeyPair::from_seed_unchecked(seed).ok().and_then(|key| key.to_pkcs8v1().ok());
                to_pem("PRIVATE KEY", document.ok_or(INVALID)?.as_ref().into())
            }
        })
    }

    /// The public key, as a certificate holds it.
    pub(super) fn public_key(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Rsa(der) => RsaKeyPair::from_der(der).map_err(|_| INVALID)?.public_key().as_ref().into(),
            Self::Ecdsa(curve, scalar) => curve.key_pair(scalar)?.public_key().as_ref().into(),
            Self::Ed25519(seed) => {
                Ed25519KeyPair::from_seed_unchecked(seed).map_err(|_| INVALID)?.public_key().as_ref().into()
            }
            Self::Dsa(_) => return Err(DSA_CANNOT_SIGN.into()),
        })
    }

    pub(super) fn write_key_algorithm(&self, writer: DERWriter<'_>) {
        writer.write_sequence(|writer| match self {
            Self::Ecdsa(curve, _) => {
                [oid(EC), curve.oid()].iter().for_each(|oid| writer.next().write_oid(oid))
            }
            Self::Ed25519(_) => writer.next().write_oid(&oid(ED25519)),
            Self::Rsa(_) | Self::Dsa(_) => {
                writer.next().write_oid(&oid(RSA));
                writer.next().write_null();
            }
        });
    }

    pub(super) fn write_signature_algorithm(&self, writer: DERWriter<'_>) {
        writer.write_sequence(|writer| match self {
            Self::Ecdsa(curve, _) => {
                writer.next().write_oid(&oid(&[1, 2, 840, 10_045, 4, 3, curve.signing().1]))
            }
            Self::Ed25519(_) => writer.next().write_oid(&oid(ED25519)),
            Self::Rsa(_) | Self::Dsa(_) => {
                writer.next().write_oid(&oid(RSA_WITH_SHA256));
                writer.next().write_null();
            }
        });
    }

    /// The same message gets the same signature, except from the curves P-384 and P-521.
    pub(super) fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signature = match self {
            Self::Rsa(der) => RsaKeyPair::from_der(der).ok().and_then(|key| {
                let mut signature = vec![0; key.public_modulus_len()];
                key.sign(&signature::RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature).ok()?;
                Some(signature)
            }),
            // aws-lc has no deterministic ECDSA.
            Self::Ecdsa(Curve::P256, scalar) => {
                p256::ecdsa::SigningKey::from_slice(scalar).ok().and_then(|key| {
                    key.try_sign(message)
                        .ok()
                        .map(|signature: p256::ecdsa::DerSignature| signature.as_bytes().into())
                })
            }
            Self::Ecdsa(curve, scalar) => curve
                .key_pair(scalar)?
                .sign(&SystemRandom::new(), message)
                .ok()
                .map(|signature| signature.as_ref().into()),
            Self::Ed25519(seed) => {
                Ed25519KeyPair::from_seed_unchecked(seed).ok().map(|key| key.sign(message).as_ref().into())
            }
            Self::Dsa(_) => return Err(DSA_CANNOT_SIGN.into()),
        };
        Ok(signature.ok_or(INVALID)?)
    }
}

/// Reads the fields that follow the version in a DER sequence, and skips any that `read` leaves.
fn read_start<T>(der: &[u8], read: impl FnOnce(&mut BERReaderSeq<'_, '_>) -> ASN1Result<T>) -> Option<T> {
    let fields = |reader: &mut BERReaderSeq<'_, '_>| {
        reader.next().read_u8()?;
        let fields = read(reader)?;
        while reader.read_optional(|reader| reader.read_der())?.is_some() {}
        Ok(fields)
    };
    yasna::parse_der(der, |reader| reader.read_sequence(fields)).ok()
}
