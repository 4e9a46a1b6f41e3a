//! What is not fetched twice: anything within one run, and charts on disk by their digests.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, fs};

use aws_lc_rs::digest::{SHA256, digest};
use tokio::sync::OnceCell;

use super::FetchError;

/// Results by key. Callers that ask at once share one attempt, and a failure is not remembered.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceCell<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(
        &self,
        key: K,
        make: impl Future<Output = Result<V, FetchError>>,
    ) -> impl Future<Output = Result<V, FetchError>> {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        // Unoptimised, each enclosing future holds copies of this one, which would overflow the stack.
        let make = Box::pin(make);
        async move { cell.get_or_try_init(|| make).await.cloned() }
    }
}

/// A SHA-256 digest, in lower-case hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digest(String);

impl Digest {
    /// Reads 64 hexadecimal digits, with or without `sha256:`.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix("sha256:").unwrap_or(text);
        (digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| Self(digits.to_lowercase()))
    }

    fn of(bytes: &[u8]) -> Self {
        Self(digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn verify(&self, bytes: &[u8], origin: &str) -> Result<(), FetchError> {
        match Self::of(bytes) {
            found if found == *self => Ok(()),
            found => Err(FetchError::Digest {
                origin: origin.into(),
                expected: self.to_string(),
                found: found.to_string(),
            }),
        }
    }

    fn file(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.tgz", self.0))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.0)
    }
}

/// `None` if the archive is absent or damaged.
pub async fn read(folder: &Path, digest: &Digest) -> Option<Vec<u8>> {
    tokio::fs::read(digest.file(folder)).await.ok().filter(|archive| Digest::of(archive) == *digest)
}

/// A cache that cannot be written, as on a read-only runner, costs only another download.
pub fn write(folder: &Path, digest: &Digest, archive: &[u8]) {
    let attempt = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut partial = tempfile::NamedTempFile::new_in(folder)?;
        partial.write_all(archive)?;
        partial.persist(digest.file(folder))?;
        Ok(())
    };
    if let Err(error) = attempt() {
        log::warn!("cannot keep a chart in {}: {error}", folder.display());
    }
}
