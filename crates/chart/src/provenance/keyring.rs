//! The keys that the user trusts, and which of them may sign.

use std::io::BufReader;

use pgp::armor::Dearmor;
use pgp::composed::{Deserializable, SignedPublicKey, SignedPublicSubKey};
use pgp::packet::{KeyFlags, Packet, PacketParser, Signature, SignatureType};
use pgp::types::{Tag, VerifyingKey};

use super::VerifyError;

const ARMOR_START: &str = "-----BEGIN PGP ";

/// OpenPGP public keys. As in Helm, a key that has expired still vouches for what it signed.
pub struct Keyring(Vec<SignedPublicKey>);

impl Keyring {
    /// Reads what `gpg --export` writes, with or without `--armor`, or GnuPG's own `pubring.gpg`.
    pub fn parse(bytes: &[u8]) -> Result<Self, VerifyError> {
        // An OpenPGP packet starts with a set high bit, but so does a byte-order mark.
        let keys = match kubeyaml::text(bytes) {
            Ok(text) if text.contains(ARMOR_START) => (text.match_indices(ARMOR_START))
                .flat_map(|(start, _)| read_keys(BufReader::new(Dearmor::new(&text.as_bytes()[start..]))))
                .collect(),
            _ => read_keys(bytes),
        };
        if keys.is_empty() { Err(VerifyError::NoKeys) } else { Ok(Self(keys)) }
    }

    /// The first signature whose key is here decides.
    pub(super) fn verify(&self, signatures: &[Signature], text: &[u8]) -> Result<(), VerifyError> {
        let mut signed = signatures.iter().map(|signature| (signature, self.signers(signature)));
        let Some((signature, signers)) = signed.find(|(_, signers)| !signers.is_empty()) else {
            return Err(VerifyError::UnknownKey(issuer(signatures.first().ok_or(VerifyError::Malformed)?)));
        };
        // Keyrings that were joined may have a key both from before its revocation and from after.
        if signers.iter().any(Signer::is_revoked) {
            return Err(VerifyError::RevokedKey(issuer(signature)));
        }
        let signer = signers.iter().find(|signer| signer.may_sign());
        let verified = match signer.ok_or_else(|| VerifyError::UnfitKey(issuer(signature)))? {
            Signer { subkey: Some(subkey), .. } => signature.verify(&subkey.key, text),
            Signer { key, .. } => signature.verify(&key.primary_key, text),
        };
        verified.map_err(|_| VerifyError::Signature)
    }

    fn signers(&self, signature: &Signature) -> Vec<Signer<'_>> {
        let mut signers = Vec::new();
        for key in &self.0 {
            if is_issuer(&key.primary_key, signature) {
                signers.push(Signer { key, subkey: None });
            }
            let subkeys = key.public_subkeys.iter().filter(|subkey| is_issuer(&subkey.key, signature));
            signers.extend(subkeys.map(|subkey| Signer { key, subkey: Some(subkey) }));
        }
        signers
    }
}

/// A primary key, or one of its subkeys.
struct Signer<'a> {
    key: &'a SignedPublicKey,
    subkey: Option<&'a SignedPublicSubKey>,
}

impl Signer<'_> {
    fn is_revoked(&self) -> bool {
        let mut on_subkey = self.subkey.into_iter().flat_map(|subkey| &subkey.signatures);
        !self.key.details.revocation_signatures.is_empty()
            || on_subkey.any(|signature| signature.typ() == Some(SignatureType::SubkeyRevocation))
    }

    /// The newest self-signature says what a key is for. If it has no flags, the key is for anything.
    fn may_sign(&self) -> bool {
        let primary = &self.key.primary_key;
        let self_signatures: Vec<_> = match self.subkey {
            Some(subkey) if subkey.verify_bindings(primary).is_ok() => subkey.signatures.iter().collect(),
            Some(_) => Vec::new(),
            None => (self.key.details.users.iter())
                .flat_map(|user| {
                    user.signatures.iter().filter(|signature| {
                        signature.typ() != Some(SignatureType::CertRevocation)
                            && signature.verify_certification(primary, Tag::UserId, &user.id).is_ok()
                    })
                })
                .collect(),
        };
        let newest = self_signatures.into_iter().max_by_key(|signature| signature.created());
        newest.map(Signature::key_flags).is_some_and(|flags| flags.sign() || flags == KeyFlags::default())
    }
}

fn is_issuer(key: &impl VerifyingKey, signature: &Signature) -> bool {
    signature.issuer_key_id().contains(&&key.legacy_key_id())
        || signature.issuer_fingerprint().contains(&&key.fingerprint())
}

/// The key of a signature, as `gpg --list-keys` takes it.
fn issuer(signature: &Signature) -> String {
    let fingerprint = signature.issuer_fingerprint().first().map(ToString::to_string);
    let name = fingerprint.or_else(|| signature.issuer_key_id().first().map(ToString::to_string));
    name.map_or("with no id".into(), |name| name.to_uppercase())
}

/// As in Helm, a key that cannot be read is passed over, and a secret key stands for its public half.
fn read_keys(bytes: impl std::io::BufRead) -> Vec<SignedPublicKey> {
    let packets = PacketParser::new(bytes).filter_map(|packet| match packet {
        // GnuPG's own file has these among a key's packets, where the parser would take the key to end.
        Ok(Packet::Trust(_)) => None,
        Ok(Packet::SecretKey(key)) => Some(Ok(key.public_key().clone().into())),
        Ok(Packet::SecretSubkey(key)) => Some(Ok(key.public_key().clone().into())),
        other => Some(other),
    });
    SignedPublicKey::from_packets(packets.peekable()).flatten().collect()
}
