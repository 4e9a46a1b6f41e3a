//! Reading a YAML file, or a folder of them.

use std::io;
use std::path::{Path, PathBuf};

use kubeyaml::MAX_BYTES;

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

/// Some YAML, and what to call it in an error.
pub struct Text {
    pub origin: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot read {0}: {1}.")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is neither a file nor a folder.")]
    Special(PathBuf),
    #[error("The YAML is larger than the limit of 64 MiB.")]
    TooLarge,
}

/// The file at `path`, or those in that folder, by name.
pub fn read(path: &Path) -> Result<Vec<Text>, Error> {
    let (mut files, mut room) = (Vec::new(), MAX_BYTES as u64);
    find_files(path, &mut files, &mut room)?;
    let read = |file: PathBuf| match std::fs::read(&file) {
        Ok(bytes) => Ok(Text { origin: file.display().to_string(), bytes }),
        Err(error) => Err(Error::Unreadable(file, error)),
    };
    files.into_iter().map(read).collect()
}

/// Like `kubectl apply --recursive`, it follows no link to a folder. It also skips hidden names, such as `.terraform`.
fn find_files(path: &Path, files: &mut Vec<PathBuf>, room: &mut u64) -> Result<(), Error> {
    let unreadable = |error| Error::Unreadable(path.into(), error);
    let metadata = path.metadata().map_err(unreadable)?;
    if metadata.is_file() {
        *room = room.checked_sub(metadata.len()).ok_or(Error::TooLarge)?;
        files.push(path.into());
        return Ok(());
    }
    if !metadata.is_dir() {
        return Err(Error::Special(path.into()));
    }
    let mut entries: Vec<_> = path.read_dir().and_then(Iterator::collect).map_err(unreadable)?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        let is_yaml = path.extension().is_some_and(|found| EXTENSIONS.iter().any(|each| found == *each));
        if entry.file_type().map_err(unreadable)?.is_dir() || (is_yaml && !path.is_dir()) {
            find_files(&path, files, room)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_gives_its_yaml_and_json_in_order_and_nothing_hidden() {
        let root = tempfile::tempdir().unwrap();
        for file in ["b.yml", "a/z.json", "README.md", ".git/x.yaml", "._b.yml", "c.yaml/d.yaml"] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, file).unwrap();
        }
        let contents =
            |path: &Path| read(path).unwrap().into_iter().map(|text| text.bytes).collect::<Vec<_>>();
        assert_eq!(contents(root.path()), ["a/z.json", "b.yml", "c.yaml/d.yaml"].map(str::as_bytes));
        assert_eq!(contents(&root.path().join("README.md")), [b"README.md"]);

        std::fs::File::create(root.path().join("huge.yaml")).unwrap().set_len(MAX_BYTES as u64).unwrap();
        assert!(matches!(read(root.path()), Err(Error::TooLarge)));
    }
}
