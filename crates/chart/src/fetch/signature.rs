//! `verify`: reading a keyring, and the provenance file of a local archive.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{FetchError, blocking};
use crate::provenance::MAX_PROVENANCE_BYTES;
use crate::{Chart, Keyring, MAX_CHART_BYTES, VerifyError};

const MAX_KEYRING_BYTES: usize = 64 << 20;

/// What an archive is checked against before it is unpacked.
pub(super) struct Signature {
    pub keyring: PathBuf,
    /// `None` if the archive was asked for by its digest.
    pub file_name: Option<String>,
    /// `None` if the chart has none.
    pub provenance: Option<Vec<u8>>,
}

impl Signature {
    /// This blocks.
    pub fn verify(&self, archive: &[u8], origin: &str) -> Result<(), FetchError> {
        let unusable = |problem: String| FetchError::Keyring { path: self.keyring.clone(), problem };
        let keyring = read(&self.keyring, MAX_KEYRING_BYTES).map_err(|error| unusable(error.to_string()))?;
        let keyring = Keyring::parse(&keyring).map_err(|error| unusable(error.to_string()))?;
        let provenance = self.provenance.as_deref().ok_or(VerifyError::Unsigned);
        provenance
            .and_then(|provenance| crate::verify(archive, self.file_name.as_deref(), provenance, &keyring))
            .map_err(|source| FetchError::Unverified { origin: origin.into(), source })
    }
}

/// The archive is read once, so the bytes that are unpacked are the ones that were checked.
pub(super) async fn load_verified(path: PathBuf, keyring: PathBuf) -> Result<Chart, FetchError> {
    blocking(move || {
        let origin = path.display().to_string();
        if path.is_dir() {
            return Err(FetchError::Unverified { origin, source: VerifyError::Folder });
        }
        let archive = read(&path, MAX_CHART_BYTES).map_err(|error| FetchError::file(&path, error))?;
        let beside = path.with_added_extension("prov");
        let provenance = match read(&beside, MAX_PROVENANCE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            other => Some(other.map_err(|error| FetchError::file(&beside, error))?),
        };
        let file_name = Some(path.file_name().unwrap_or_default().to_string_lossy().into());
        Signature { keyring, file_name, provenance }.verify(&archive, &origin)?;
        Chart::from_archive(&archive).map_err(|source| FetchError::Load { origin, source })
    })
    .await
}

fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if fs::File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
