//! What Go's crypto/x509 asks of a trusted certificate or an issuer, and webpki does not: it keeps only the name,
//! key and name constraints of a root, and ignores every issuer's keyUsage.

use jiff::Timestamp;
use rustls::pki_types::UnixTime;
use x509_cert::Version;
use x509_cert::certificate::{CertificateInner, Raw, TbsCertificateInner};
use x509_cert::der::Decode;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::rfc5280 as oid;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage};

use super::refusal::{Flaw, Refusal};

type Fields = TbsCertificateInner<Raw>;

/// The extensions that Go understands, and so allows to be critical.
const UNDERSTOOD: [ObjectIdentifier; 10] = [
    oid::ID_CE_BASIC_CONSTRAINTS,
    oid::ID_CE_CERTIFICATE_POLICIES,
    oid::ID_CE_CRL_DISTRIBUTION_POINTS,
    oid::ID_CE_EXT_KEY_USAGE,
    oid::ID_CE_INHIBIT_ANY_POLICY,
    oid::ID_CE_KEY_USAGE,
    oid::ID_CE_NAME_CONSTRAINTS,
    oid::ID_CE_POLICY_CONSTRAINTS,
    oid::ID_CE_POLICY_MAPPINGS,
    oid::ID_CE_SUBJECT_ALT_NAME,
];

/// Checks a root or an intermediate that has `below` intermediates between it and the server.
pub(super) fn check(der: &[u8], below: usize, now: UnixTime) -> Result<(), Refusal> {
    let certificate = parse(der)?;
    let fields = certificate.tbs_certificate();
    check_authority(fields, below)
        .and_then(|()| check_use(fields, now))
        .map_err(|flaw| Refusal::Issuer { name: net::excerpt(&fields.subject().to_string()), flaw })
}

/// Checks a server's certificate that is itself trusted, and so needs no issuer.
pub(super) fn check_pinned(der: &[u8], now: UnixTime) -> Result<(), Refusal> {
    check_use(parse(der)?.tbs_certificate(), now).map_err(|flaw| match flaw {
        Flaw::Expired(time) => Refusal::Expired(time),
        Flaw::NotYetValid(time) => Refusal::NotYetValid(time),
        Flaw::ExtendedKeyUsage => Refusal::Usage,
        _ => Refusal::Other(webpki::Error::MalformedExtensions),
    })
}

fn parse(der: &[u8]) -> Result<CertificateInner<Raw>, Refusal> {
    CertificateInner::from_der(der).map_err(|_| Refusal::Other(webpki::Error::BadDer))
}

fn check_authority(fields: &Fields, below: usize) -> Result<(), Flaw> {
    match fields.get_extension::<BasicConstraints>()? {
        // Older versions have no extensions in which to say so.
        None if fields.version() != Version::V3 => {}
        None | Some((_, BasicConstraints { ca: false, .. })) => return Err(Flaw::NotAnAuthority),
        Some((_, BasicConstraints { path_len_constraint: Some(most), .. })) if below > most.into() => {
            return Err(Flaw::PathLength(most));
        }
        Some(_) => {}
    }
    match fields.get_extension::<KeyUsage>()? {
        Some((_, usage)) if !usage.0.is_empty() && !usage.key_cert_sign() => Err(Flaw::KeyUsage),
        _ => Ok(()),
    }
}

/// Whether the certificate can have a part in a server's chain now.
fn check_use(fields: &Fields, now: UnixTime) -> Result<(), Flaw> {
    let [not_before, not_after] = [fields.validity().not_before, fields.validity().not_after]
        .map(|time| UnixTime::since_unix_epoch(time.to_unix_duration()));
    if now < not_before {
        return Err(Flaw::NotYetValid(timestamp(not_before)));
    }
    if now > not_after {
        return Err(Flaw::Expired(timestamp(not_after)));
    }
    let mut critical = fields.extensions().into_iter().flatten().filter(|extension| extension.critical);
    if let Some(unknown) = critical.find(|extension| !UNDERSTOOD.contains(&extension.extn_id)) {
        return Err(Flaw::CriticalExtension(unknown.extn_id.to_string()));
    }
    let purposes = fields.get_extension::<ExtendedKeyUsage>()?.map(|(_, usage)| usage.0).unwrap_or_default();
    let covers_servers = [oid::ID_KP_SERVER_AUTH, oid::ANY_EXTENDED_KEY_USAGE];
    if purposes.is_empty() || purposes.iter().any(|purpose| covers_servers.contains(purpose)) {
        return Ok(());
    }
    Err(Flaw::ExtendedKeyUsage)
}

pub(super) fn timestamp(time: UnixTime) -> Timestamp {
    Timestamp::from_second(time.as_secs() as i64).unwrap_or(Timestamp::MAX)
}
