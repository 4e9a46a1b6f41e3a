//! What is not fetched twice: anything within one run, and charts on disk by their digests.

use std::collections::HashMap;
use std::fs;
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;

use super::FetchError;
use crate::digest::Digest;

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

fn file(folder: &Path, digest: &Digest) -> PathBuf {
    folder.join(format!("{}.tgz", digest.digits()))
}

/// `None` if the archive is absent or damaged.
pub async fn read(folder: &Path, digest: &Digest) -> Option<Vec<u8>> {
    tokio::fs::read(file(folder, digest)).await.ok().filter(|archive| Digest::of(archive) == *digest)
}

/// A cache that cannot be written, as on a read-only runner, costs only another download.
pub fn write(folder: &Path, digest: &Digest, archive: &[u8]) {
    let attempt = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut partial = tempfile::NamedTempFile::new_in(folder)?;
        partial.write_all(archive)?;
        partial.persist(file(folder, digest))?;
        Ok(())
    };
    if let Err(error) = attempt() {
        log::warn!("cannot keep a chart in {}: {error}", folder.display());
    }
}
