//! A chart's folder. Links are followed, as in Helm.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::ignore::Rules;
use super::{Budget, File, LoadError};

pub(super) fn read(root: &Path, budget: &mut Budget) -> Result<Vec<File>, LoadError> {
    // Without this, a mistaken path such as "." would be read whole before it is refused.
    if !root.join("Chart.yaml").exists() {
        return Err(LoadError::NoMetadata);
    }
    let path = root.join(".helmignore");
    let text = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        other => other.map_err(LoadError::io(&path))?,
    };
    let rules = Rules::parse(&text).map_err(|problem| LoadError::invalid(".helmignore", problem))?;
    let mut walk = Walk { rules, budget, ancestors: Vec::new(), files: Vec::new() };
    walk.folder(root, "")?;
    Ok(walk.files)
}

struct Walk<'a> {
    rules: Rules,
    budget: &'a mut Budget,
    /// The real paths of the folders that are open.
    ancestors: Vec<PathBuf>,
    files: Vec<File>,
}

impl Walk<'_> {
    /// `prefix` is the folder's path in the chart, with a slash at its end unless it is empty.
    fn folder(&mut self, folder: &Path, prefix: &str) -> Result<(), LoadError> {
        let real = folder.canonicalize().map_err(LoadError::io(folder))?;
        if self.ancestors.contains(&real) {
            return Err(LoadError::invalid(prefix, "it is a link to a folder that holds it"));
        }
        self.ancestors.push(real);
        let names =
            fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut names: Vec<_> = names.map_err(LoadError::io(folder))?;
        names.sort();
        for name in names {
            self.entry(&folder.join(&name), format!("{prefix}{}", name.to_string_lossy()))?;
        }
        self.ancestors.pop();
        Ok(())
    }

    fn entry(&mut self, path: &Path, name: String) -> Result<(), LoadError> {
        let metadata = fs::metadata(path);
        if self.rules.ignores(&name, metadata.as_ref().is_ok_and(fs::Metadata::is_dir)) {
            return Ok(());
        }
        let metadata = metadata.map_err(LoadError::io(path))?;
        if metadata.is_dir() {
            self.budget.spend(&name, 0)?;
            return self.folder(path, &format!("{name}/"));
        }
        if !metadata.is_file() {
            return Err(LoadError::invalid(&name, "it is not a regular file"));
        }
        self.budget.spend(&name, metadata.len())?;
        self.files.push(File::new(name, fs::read(path).map_err(LoadError::io(path))?));
        Ok(())
    }
}
