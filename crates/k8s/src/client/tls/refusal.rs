//! The reasons not to trust a server.

use std::sync::Arc;

use jiff::Timestamp;
use rustls::{CertificateError, Error, OtherError};

/// Why a certificate is refused, where rustls has no fitting words.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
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
    #[error("the certificate {name:?}, which vouches for the server, {flaw}")]
    Issuer { name: String, flaw: Flaw },
    #[error("the server's certificate is not valid: {0}")]
    Other(webpki::Error),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        CertificateError::Other(OtherError(Arc::new(refusal))).into()
    }
}

/// Why a root or an intermediate may not vouch for a server.
#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("expired at {0}. Trust its successor, or check this machine's clock")]
    Expired(Timestamp),
    #[error("is not valid before {0}. Check this machine's clock")]
    NotYetValid(Timestamp),
    #[error(
        "is not an authority: it lacks CA:TRUE. Trust the server's own certificate, or issue one from a CA"
    )]
    NotAnAuthority,
    #[error("may not sign certificates: its keyUsage lacks keyCertSign")]
    KeyUsage,
    #[error("is not for servers: its extendedKeyUsage lacks serverAuth")]
    ExtendedKeyUsage,
    #[error("allows {0} intermediates below it (pathlen), and the server's chain has more")]
    PathLength(u8),
    #[error("has a critical extension that is not understood, {0}")]
    CriticalExtension(String),
    #[error("cannot be read: {0}")]
    Unreadable(#[from] x509_cert::der::Error),
}
