//! A chart in memory, from a folder, an archive or a list of files.

mod archive;
mod folder;
mod ignore;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use aws_lc_rs::digest::{Context, SHA256};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::fields::Fields;
use crate::{Dependency, Metadata};

/// The largest file in a chart, as in Helm.
pub const MAX_FILE_BYTES: usize = 5 << 20;
/// The most that a chart and all its subcharts may unpack to.
pub const MAX_CHART_BYTES: usize = 100 << 20;
const MAX_SUBCHART_DEPTH: usize = 20;

/// A chart and its subcharts.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// `Chart.yaml`
    pub metadata: Metadata,
    /// `Chart.yaml` as it was written.
    pub metadata_text: Vec<u8>,
    /// `values.yaml`, or nothing.
    pub values: Vec<u8>,
    /// `values.schema.json`
    pub schema: Option<Vec<u8>>,
    /// All that is under `templates/`.
    pub templates: Vec<File>,
    /// What templates see as `.Files`, which includes `crds/`.
    pub files: Vec<File>,
    /// All that is under `charts/`, whether enabled or not.
    pub subcharts: Vec<Arc<Chart>>,
}

/// A file of a chart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Its path in the chart, with forward slashes.
    pub name: String,
    /// Its content.
    pub data: Vec<u8>,
}

impl File {
    /// Drops a UTF-8 byte-order mark, as Helm does from every file.
    pub fn new(name: impl Into<String>, data: impl Into<Vec<u8>>) -> Self {
        let mut data = data.into();
        if data.starts_with(b"\xef\xbb\xbf") {
            data.drain(..3);
        }
        Self { name: name.into(), data }
    }

    pub(crate) fn base_name(&self) -> &str {
        base_name(&self.name)
    }
}

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Why something is not a chart.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum LoadError {
    #[error("cannot read {path}: {source}")]
    Io { path: String, source: io::Error },
    #[error("it is neither a folder nor a chart's archive (.tgz): {0}")]
    NotAnArchive(io::Error),
    #[error("it has no Chart.yaml")]
    NoMetadata,
    #[error("{file}: {problem}")]
    Invalid { file: String, problem: String },
    #[error(
        "{0} is larger than 5 MiB, the limit for a chart's file; list it in .helmignore if the chart does not need it"
    )]
    FileTooLarge(String),
    #[error("it unpacks to more than 100 MiB, the limit for a chart with its subcharts")]
    ChartTooLarge,
    #[error("subcharts are nested more than {MAX_SUBCHART_DEPTH} deep")]
    TooDeep,
    #[error("in charts/{name}: {source}")]
    Subchart { name: String, source: Box<LoadError> },
}

impl LoadError {
    fn invalid(file: &str, problem: impl Into<String>) -> Self {
        Self::Invalid { file: file.into(), problem: problem.into() }
    }

    fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { path: path.display().to_string(), source }
    }
}

/// How many more bytes a chart may have.
struct Budget(usize);

impl Budget {
    fn new() -> Self {
        Self(MAX_CHART_BYTES)
    }

    /// Each entry costs a tar block besides its content, so that empty ones are limited too.
    fn spend(&mut self, name: &str, bytes: u64) -> Result<(), LoadError> {
        let bytes = usize::try_from(bytes).ok().filter(|bytes| *bytes <= MAX_FILE_BYTES);
        let bytes = bytes.ok_or_else(|| LoadError::FileTooLarge(name.into()))?;
        self.0 = self.0.checked_sub(bytes + name.len() + 512).ok_or(LoadError::ChartTooLarge)?;
        Ok(())
    }
}

impl Chart {
    /// Reads a folder, less what its `.helmignore` lists, or an archive.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let mut budget = Budget::new();
        let files = if path.is_dir() {
            folder::read(path, &mut budget)?
        } else {
            archive::read(fs::File::open(path).map_err(LoadError::io(path))?, &mut budget)?
        };
        Self::assemble(files, &mut budget, 0)
    }

    /// Reads a `.tgz`. Nothing is written to disk.
    pub fn from_archive(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut budget = Budget::new();
        Self::assemble(archive::read(bytes, &mut budget)?, &mut budget, 0)
    }

    /// Takes the files of a chart, with those of its subcharts under `charts/`.
    pub fn from_files(files: Vec<File>) -> Result<Self, LoadError> {
        Self::assemble(files, &mut Budget::new(), 0)
    }

    /// The dependencies in `Chart.yaml` that no subchart is named after.
    pub fn missing_dependencies(&self) -> impl Iterator<Item = &Dependency> {
        let is_present = |name: &str| self.subcharts.iter().any(|subchart| subchart.metadata.name == name);
        self.metadata.dependencies.iter().flatten().filter(move |dependency| !is_present(&dependency.name))
    }

    /// This chart's own files under `crds/`.
    pub fn crds(&self) -> impl Iterator<Item = &File> {
        let is_manifest =
            |name: &str| [".yaml", ".yml", ".json"].iter().any(|end| name.to_lowercase().ends_with(end));
        self.files.iter().filter(move |file| file.name.starts_with("crds/") && is_manifest(&file.name))
    }

    /// Stands for all that can decide what the chart installs. Other files than templates count only if they may be
    /// read: by a template, or through `tpl` by the user's values, which would hardly read a README.
    pub fn digest(&self) -> String {
        let mut context = Context::new(&SHA256);
        let (reads_files, uses_tpl) = (self.reads_files(), self.mentions("tpl "));
        self.add_to_digest(&mut context, &|file| reads_files || uses_tpl && !file.name.ends_with(".md"));
        BASE64_STANDARD.encode(context.finish())
    }

    fn add_to_digest(&self, context: &mut Context, is_read: &dyn Fn(&File) -> bool) {
        let mut files: Vec<_> = self
            .templates
            .iter()
            .chain(self.files.iter().filter(|file| is_read(file)))
            .chain(self.crds())
            .collect();
        files.sort_by_key(|file| &file.name);
        let metadata = serde_json::to_vec(&self.metadata).unwrap_or_default();
        let files = files.into_iter().flat_map(|file| [file.name.as_bytes(), &file.data]);
        for part in [&metadata[..], &self.values].into_iter().chain(files) {
            context.update(&(part.len() as u64).to_le_bytes());
            context.update(part);
        }
        self.subcharts.iter().for_each(|subchart| subchart.add_to_digest(context, is_read));
    }

    /// Whether any template may read `.Files`.
    pub fn reads_files(&self) -> bool {
        self.mentions(".Files") || self.mentions("\"Files\"")
    }

    fn mentions(&self, word: &str) -> bool {
        let mut texts = self.templates.iter().map(|file| &file.data).chain([&self.values]);
        texts.any(|text| String::from_utf8_lossy(text).contains(word))
            || self.subcharts.iter().any(|subchart| subchart.mentions(word))
    }

    /// `values.yaml` as JSON.
    pub fn default_values(&self) -> Result<serde_json::Value, LoadError> {
        let values = Fields::parse(&self.values)
            .and_then(|fields| gotemplate::Value::from(fields.into_map()).to_json());
        values.map_err(|problem| LoadError::invalid("values.yaml", problem))
    }

    fn assemble(files: Vec<File>, budget: &mut Budget, depth: usize) -> Result<Self, LoadError> {
        if depth > MAX_SUBCHART_DEPTH {
            return Err(LoadError::TooDeep);
        }
        let mut chart = Self { metadata: metadata(&files)?, ..Self::default() };
        let mut subcharts = BTreeMap::<String, Vec<File>>::new();
        for file in files {
            match file.name.split_once('/').unwrap_or(("", &file.name)) {
                ("", "Chart.yaml") => chart.metadata_text = file.data,
                ("", "values.yaml") => chart.values = file.data,
                ("", "values.schema.json") => chart.schema = Some(file.data),
                // Helm keeps it out of `.Files`, and `dependency_update` does not consult it.
                ("", "Chart.lock") => {}
                ("", "requirements.yaml" | "requirements.lock") if chart.metadata.api_version != "v1" => {}
                ("templates", _) => chart.templates.push(file),
                ("charts", path) if !path.ends_with(".prov") => {
                    let (name, rest) = path.split_once('/').unwrap_or((path, ""));
                    subcharts
                        .entry(name.into())
                        .or_default()
                        .push(File { name: rest.into(), data: file.data });
                }
                _ => chart.files.push(file),
            }
        }
        for (name, files) in subcharts.into_iter().filter(|(name, _)| !name.starts_with(['_', '.'])) {
            let files = match &files[..] {
                [packed] if name.ends_with(".tgz") && packed.name.is_empty() => {
                    archive::read(&packed.data[..], budget)
                }
                _ => Ok(files),
            };
            let subchart = files.and_then(|files| Self::assemble(files, budget, depth + 1));
            chart
                .subcharts
                .push(subchart.map_err(|error| LoadError::Subchart { name, source: error.into() })?.into());
        }
        Ok(chart)
    }
}

fn metadata(files: &[File]) -> Result<Metadata, LoadError> {
    let parse = |name: &str| {
        let file = files.iter().rfind(|file| file.name == name);
        file.map(|file| Fields::parse(&file.data).map_err(|problem| LoadError::invalid(name, problem)))
            .transpose()
    };
    let chart = parse("Chart.yaml")?.ok_or(LoadError::NoMetadata)?;
    Metadata::read(&chart, parse("requirements.yaml")?.as_ref())
        .map_err(|problem| LoadError::invalid("Chart.yaml", problem))
}
