//! The two checksums that a lock file can hold for a package.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Read,
    path::Path,
};

use anyhow::{Context, Result};
use aws_lc_rs::digest::{SHA256, digest};
use base64::{Engine, prelude::BASE64_STANDARD};
use zip::ZipArchive;

/// The SHA-256 of a file, in hex. For an archive, a lock file has it after `zh:`.
pub fn of_file(path: &Path) -> Result<String> {
    Ok(sha256(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))
}

/// The `h1:` checksum, which is of the files in an archive and so holds for them unpacked too. It is Go's `dirhash`.
pub fn of_contents(archive: &Path) -> Result<String> {
    let mut zip = ZipArchive::new(File::open(archive)?)
        .with_context(|| format!("cannot read {}", archive.display()))?;
    let mut sums = BTreeMap::new();
    for index in 0..zip.len() {
        let (mut file, mut bytes) = (zip.by_index(index)?, Vec::new());
        file.read_to_end(&mut bytes)?;
        sums.insert(file.name().to_owned(), sha256(&bytes));
    }
    let listing: String = sums.iter().map(|(name, sum)| format!("{sum}  {name}\n")).collect();
    Ok(format!("h1:{}", BASE64_STANDARD.encode(digest(&SHA256, listing.as_bytes()))))
}

fn sha256(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
