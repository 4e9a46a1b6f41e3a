//! A chart's provenance file: an OpenPGP clear signature over its metadata and the digest of its archive.

mod keyring;

use pgp::composed::CleartextSignedMessage;

pub use self::keyring::Keyring;
use crate::digest::Digest;
use crate::fields::Fields;

/// The most that a provenance file may have. It repeats `Chart.yaml`.
pub(crate) const MAX_PROVENANCE_BYTES: usize = crate::MAX_FILE_BYTES;

/// Why a chart is not known to come from the owner of a key.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum VerifyError {
    #[error(
        "it holds no OpenPGP key; make a keyring with `gpg --export >keyring.gpg`, since a .kbx file is not one"
    )]
    NoKeys,
    #[error("only an archive has a signature, and this is a folder")]
    Folder,
    #[error("it has no provenance file (.prov), which `helm package --sign` writes")]
    Unsigned,
    #[error("its provenance file is not what `helm package --sign` writes")]
    Malformed,
    #[error("it is signed by the key {0}, which is not in the keyring")]
    UnknownKey(String),
    #[error("it is signed by the key {0}, which has been revoked")]
    RevokedKey(String),
    #[error("it is signed by the key {0}, which its owner has not certified for signing")]
    UnfitKey(String),
    #[error("its provenance file was changed after it was signed")]
    Signature,
    #[error("its provenance file is for {signed}, not for {found}")]
    FileName { signed: String, found: String },
    #[error("it has the digest {found}, but {signed} was signed; it was changed after it was signed")]
    Digest { signed: String, found: String },
}

/// Checks that a key of `keyring` has signed this very archive, as `helm verify` does.
///
/// The signature covers the archive's `file_name`, so that one signed chart cannot pass for another version or
/// chart. `None` is for an archive that was asked for by its digest.
pub fn verify(
    archive: &[u8],
    file_name: Option<&str>,
    provenance: &[u8],
    keyring: &Keyring,
) -> Result<(), VerifyError> {
    let text = kubeyaml::text(provenance).map_err(|_| VerifyError::Malformed)?;
    let (message, _) = CleartextSignedMessage::from_string(&text).map_err(|_| VerifyError::Malformed)?;
    let signed_text = message.signed_text();
    keyring.verify(message.signatures(), signed_text.as_bytes())?;

    // The metadata and the digests are two YAML documents, and signed text always has CRLF.
    let digests = signed_text.split("\r\n...\r\n").nth(1).ok_or(VerifyError::Malformed)?;
    let digests = Fields::parse(digests.as_bytes()).and_then(|fields| fields.text_map("files"));
    let digests = digests.map_err(|_| VerifyError::Malformed)?;
    let (first_name, first_digest) = digests.first_key_value().ok_or(VerifyError::Malformed)?;
    let signed = match file_name {
        None => first_digest,
        Some(name) => digests
            .get(name)
            .ok_or_else(|| VerifyError::FileName { signed: first_name.clone(), found: name.into() })?,
    };
    let found = Digest::of(archive).to_string();
    if *signed == found { Ok(()) } else { Err(VerifyError::Digest { signed: signed.clone(), found }) }
}
