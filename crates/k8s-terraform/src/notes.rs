//! Where a plan leaves notes for its apply, which is another process and gets nothing else from it.

use std::path::PathBuf;

/// A folder of this name in the CLI's own data folder.
pub fn folder(name: &str) -> PathBuf {
    let data = std::env::var_os("TF_DATA_DIR").filter(|folder| !folder.is_empty());
    PathBuf::from(data.unwrap_or_else(|| ".terraform".into())).join(name)
}
