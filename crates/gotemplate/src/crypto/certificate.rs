//! Certificates with the fields and extensions that Sprig gives them, in Go's order.

use std::net::IpAddr;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectKeyIdentifier;
use yasna::tags::{TAG_GENERALIZEDTIME, TAG_UTCTIME};
use yasna::{DERWriter, DERWriterSeq, Tag};

use super::{PrivateKey, oid, to_pem};
use crate::error::Result;
use crate::host::Host;
use crate::limits;
use crate::time::{Duration, Time, Zone};

const COMMON_NAME: &[u64] = &[2, 5, 4, 3];
const SERVER_AND_CLIENT_AUTH: [&[u64]; 2] = [&[1, 3, 6, 1, 5, 5, 7, 3, 1], &[1, 3, 6, 1, 5, 5, 7, 3, 2]];

/// The last number of an extension's identifier.
#[derive(Clone, Copy)]
enum Extension {
    SubjectKeyId = 14,
    KeyUsage = 15,
    SubjectAltName = 17,
    BasicConstraints = 19,
    AuthorityKeyId = 35,
    ExtendedKeyUsage = 37,
}

/// What a new certificate says.
pub(crate) struct Request {
    pub common_name: String,
    pub addresses: Vec<IpAddr>,
    pub hosts: Vec<String>,
    pub days: i64,
    pub is_authority: bool,
}

/// A certificate authority, with its private key.
pub(crate) struct Issuer {
    /// In DER.
    name: Vec<u8>,
    key_id: Option<Vec<u8>>,
    public_key: Vec<u8>,
    key: PrivateKey,
}

impl Issuer {
    pub fn from_pem(certificate: &[u8], key: &[u8]) -> Result<Self> {
        let pem = pem::parse(certificate).map_err(|_| "the certificate is not PEM")?;
        let invalid = |error| format!("the certificate is invalid: {error}");
        let certificate = Certificate::from_der(pem.contents()).map_err(invalid)?;
        let content = certificate.tbs_certificate();
        let key_id = content.get_extension::<SubjectKeyIdentifier>().map_err(invalid)?;
        Ok(Self {
            name: content.subject().to_der().map_err(invalid)?,
            key_id: key_id.map(|(_, id)| id.0.as_bytes().into()),
            public_key: content.subject_public_key_info().subject_public_key.raw_bytes().into(),
            key: PrivateKey::from_pem(key)?,
        })
    }
}

impl Request {
    /// The certificate for `key`, as PEM. With no issuer, it signs itself.
    pub fn issue(&self, host: &mut dyn Host, key: &PrivateKey, issuer: Option<&Issuer>) -> Result<String> {
        limits::check()?;
        let (name, public_key) = (self.name(), key.public_key()?);
        let (signer, issuer_name) = issuer.map_or((key, &name), |issuer| (&issuer.key, &issuer.name));
        if let Some(issuer) = issuer
            && issuer.public_key != signer.public_key()?
        {
            return Err("the authority's private key does not match its certificate".into());
        }
        let issuer_key_id =
            issuer.filter(|issuer| issuer.name != name).and_then(|issuer| issuer.key_id.as_deref());
        let start = Time::new(host.now(), Zone::utc());
        let end = start.add(Duration(self.days.wrapping_mul(24 * Duration::HOUR)))?;
        let serial: [u8; 16] = host.random_bytes();

        let content = sequence(|writer| {
            writer.next().write_tagged(Tag::context(0), |version| version.write_u8(2));
            writer.next().write_bigint_bytes(&serial, true);
            signer.write_signature_algorithm(writer.next());
            writer.next().write_der(issuer_name);
            writer.next().write_sequence(|writer| {
                [start, end].iter().for_each(|time| write_time(writer.next(), time))
            });
            writer.next().write_der(&name);
            writer.next().write_sequence(|writer| {
                key.write_key_algorithm(writer.next());
                writer.next().write_bitvec_bytes(&public_key, 8 * public_key.len());
            });
            writer.next().write_tagged(Tag::context(3), |writer| {
                writer.write_sequence(|writer| self.write_extensions(writer, &public_key, issuer_key_id));
            });
        });
        let signature = signer.sign(&content)?;
        let certificate = sequence(|writer| {
            writer.next().write_der(&content);
            signer.write_signature_algorithm(writer.next());
            writer.next().write_bitvec_bytes(&signature, 8 * signature.len());
        });
        Ok(to_pem("CERTIFICATE", certificate))
    }

    fn name(&self) -> Vec<u8> {
        let name = &self.common_name;
        let is_printable =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" '()+,-./:=?".contains(&byte));
        let attribute = sequence(|writer| {
            writer.next().write_oid(&oid(COMMON_NAME));
            if is_printable {
                writer.next().write_printable_string(name)
            } else {
                writer.next().write_utf8_string(name)
            }
        });
        sequence(|writer| {
            if !name.is_empty() {
                writer.next().write_set_of(|writer| writer.next().write_der(&attribute));
            }
        })
    }

    fn write_extensions(
        &self,
        writer: &mut DERWriterSeq<'_>,
        public_key: &[u8],
        issuer_key_id: Option<&[u8]>,
    ) {
        let mut add = |extension: Extension, is_critical: bool, value: Vec<u8>| {
            writer.next().write_sequence(|writer| {
                writer.next().write_oid(&oid(&[2, 5, 29, extension as u64]));
                write_flag(writer, is_critical);
                writer.next().write_bytes(&value);
            });
        };
        // Digital signatures and key encipherment, and for an authority the signing of certificates.
        let (usage, bits) = if self.is_authority { (0b1010_0100, 6) } else { (0b1010_0000, 3) };
        add(
            Extension::KeyUsage,
            true,
            yasna::construct_der(|writer| writer.write_bitvec_bytes(&[usage], bits)),
        );
        let purposes =
            sequence(|writer| SERVER_AND_CLIENT_AUTH.iter().for_each(|id| writer.next().write_oid(&oid(id))));
        add(Extension::ExtendedKeyUsage, false, purposes);
        add(Extension::BasicConstraints, true, sequence(|writer| write_flag(writer, self.is_authority)));
        if self.is_authority {
            let id = digest(&SHA1_FOR_LEGACY_USE_ONLY, public_key);
            add(
                Extension::SubjectKeyId,
                false,
                yasna::construct_der(|writer| writer.write_bytes(id.as_ref())),
            );
        }
        if let Some(id) = issuer_key_id {
            add(
                Extension::AuthorityKeyId,
                false,
                sequence(|writer| write_tagged(writer.next(), Tag::context(0), id)),
            );
        }
        if !self.hosts.is_empty() || !self.addresses.is_empty() {
            add(Extension::SubjectAltName, self.common_name.is_empty(), self.alternative_names());
        }
    }

    fn alternative_names(&self) -> Vec<u8> {
        sequence(|writer| {
            self.hosts.iter().for_each(|host| write_tagged(writer.next(), Tag::context(2), host.as_bytes()));
            for address in &self.addresses {
                match address {
                    IpAddr::V4(address) => write_tagged(writer.next(), Tag::context(7), &address.octets()),
                    IpAddr::V6(address) => write_tagged(writer.next(), Tag::context(7), &address.octets()),
                }
            }
        })
    }
}

fn sequence(write: impl FnOnce(&mut DERWriterSeq<'_>)) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_sequence(write))
}

/// DER leaves out a boolean that has its default, false.
fn write_flag(writer: &mut DERWriterSeq<'_>, is_set: bool) {
    if is_set {
        writer.next().write_bool(true);
    }
}

fn write_tagged(writer: DERWriter<'_>, tag: Tag, content: &[u8]) {
    writer.write_tagged_implicit(tag, |writer| writer.write_bytes(content));
}

fn write_time(writer: DERWriter<'_>, time: &Time) {
    match time.civil().year() {
        1950..2050 => write_tagged(writer, TAG_UTCTIME, &time.format(b"060102150405Z")),
        _ => write_tagged(writer, TAG_GENERALIZEDTIME, &time.format(b"20060102150405Z")),
    }
}
