//! Keys, certificates, encryption and password hashes, with all their randomness from the host.

pub(crate) mod aes;
mod certificate;
mod generate;
mod key;
pub(crate) mod password;

use pem::{EncodeConfig, LineEnding, Pem};

pub(crate) use self::certificate::{Issuer, Request};
pub(crate) use self::key::PrivateKey;

fn to_pem(label: &str, der: Vec<u8>) -> String {
    pem::encode_config(&Pem::new(label, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}

fn oid(arcs: &[u64]) -> yasna::models::ObjectIdentifier {
    yasna::models::ObjectIdentifier::from_slice(arcs)
}
