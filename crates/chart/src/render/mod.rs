//! From a chart and values to documents, hooks and notes.

mod capabilities;
mod files;
mod host;
mod objects;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gotemplate::{Engine, Map, MapType, Options, Value};

pub use self::capabilities::{Capabilities, KubeVersion};
pub use self::host::{Cluster, Entropy, Lookup};
use self::host::{Host, Trace};
use crate::load::base_name;
use crate::metadata::is_in_range;
use crate::subcharts::Node;
use crate::values::coalesce::{Nulls, with_defaults};
use crate::values::{self, map_at_path, schema};
use crate::{Chart, File, Hook, MAX_CHART_BYTES, Manifest, Metadata, Values, ValuesError, manifest};

const NOTES: &str = "NOTES.txt";

/// What templates see as `.Release`.
#[derive(Clone, Debug)]
pub struct Release {
    /// Its name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// 1 for an install.
    pub revision: i64,
    /// Whether `.Release.IsUpgrade` is true, rather than `.Release.IsInstall`.
    pub is_upgrade: bool,
}

impl Release {
    /// A release's first revision.
    pub fn install(name: &str, namespace: &str) -> Self {
        Self { name: name.into(), namespace: namespace.into(), revision: 1, is_upgrade: false }
    }

    /// Helm's rule, which leaves room for a suffix in a name of 63 characters.
    pub fn validate_name(name: &str) -> Result<(), RenderError> {
        let is_label = |label: &str| {
            let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
            !label.is_empty()
                && !label.starts_with('-')
                && !label.ends_with('-')
                && label.bytes().all(is_allowed)
        };
        if name.len() <= 53 && name.split('.').all(is_label) { Ok(()) } else { Err(RenderError::ReleaseName) }
    }
}

/// What to render a chart with.
#[derive(Clone)]
pub struct Request<'a> {
    /// The release.
    pub release: Release,
    /// The user's values. Later ones win.
    pub values: &'a [Values],
    /// Whether the notes of subcharts follow the chart's own.
    pub with_subchart_notes: bool,
    /// Where random values and the time come from.
    pub entropy: Entropy,
    /// Whether the chart's `kubeVersion` and the schemas of its values are ignored.
    pub skips_checks: bool,
}

impl<'a> Request<'a> {
    /// With real randomness, and the chart's own notes only.
    pub fn new(release: Release, values: &'a [Values]) -> Self {
        Self { release, values, with_subchart_notes: false, entropy: Entropy::System, skips_checks: false }
    }
}

/// A rendered chart.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// The documents that are no hooks, in the order of installation.
    pub manifests: Vec<Manifest>,
    /// The hooks, by kind. Their weights decide the order in which they run.
    pub hooks: Vec<Hook>,
    /// The files under `crds/` of the chart and its enabled subcharts, named as a manifest's source is.
    pub crds: Vec<File>,
    /// `NOTES.txt`
    pub notes: String,
    /// The chart's metadata with its enabled dependencies only, as a release record stores it.
    pub metadata: Metadata,
    /// Its default values with those that it imports, as a release record stores them.
    pub defaults: serde_json::Value,
}

/// Why a chart was not rendered.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum RenderError {
    #[error(
        "a release's name has up to 53 lower-case letters, digits, - and ., with a letter or digit at each end"
    )]
    ReleaseName,
    #[error("it is a library chart, which only other charts can use")]
    Library,
    #[error("Chart.yaml lists dependencies that are missing from charts/: {}", .0.join(", "))]
    MissingDependencies(Vec<String>),
    #[error("the chart needs Kubernetes {needed}, and this is {found}")]
    KubeVersion { needed: String, found: String },
    #[error("{0}")]
    Cluster(String),
    #[error(transparent)]
    Values(#[from] ValuesError),
    #[error("the values cannot be merged: {0}")]
    Merge(String),
    #[error("the values do not meet values.schema.json:\n  {}", .0.join("\n  "))]
    Schema(Vec<String>),
    #[error("{file}: {problem}")]
    File { file: String, problem: String },
    #[error(transparent)]
    Template(#[from] gotemplate::Error),
    #[error("document {document} that {file} renders is not valid: {problem}")]
    Output { file: String, document: usize, problem: String },
    #[error("the chart renders more than 100 MiB")]
    TooLarge,
    #[error("the system has no random numbers to give")]
    Random,
}

/// Renders a chart. This blocks, within the limits of [`gotemplate::Limits`].
pub fn render(
    chart: &Chart,
    request: &Request<'_>,
    cluster: &mut dyn Cluster,
) -> Result<Rendered, RenderError> {
    Release::validate_name(&request.release.name)?;
    if chart.metadata.is_library() {
        return Err(RenderError::Library);
    }
    let missing: Vec<_> = chart.missing_dependencies().map(|dependency| dependency.name.clone()).collect();
    if !missing.is_empty() {
        return Err(RenderError::MissingDependencies(missing));
    }
    let capabilities = cluster.capabilities().map_err(RenderError::Cluster)?;
    let (needed, found) = (&chart.metadata.kube_version, &capabilities.kube_version.version);
    if !request.skips_checks && !needed.is_empty() && !is_in_range(found, needed) {
        return Err(RenderError::KubeVersion { needed: needed.clone(), found: found.clone() });
    }
    let trace = &Trace::default();
    let mut host = Host::new(cluster, request.entropy, trace.clone());
    let rendered = Engine::run(&mut host, Options::default(), |engine| {
        run(engine, chart, request, &capabilities, trace)
    })?;
    host.finish()?;
    rendered
}

fn run(
    engine: &mut Engine<'_>,
    chart: &Chart,
    request: &Request<'_>,
    capabilities: &Capabilities,
    trace: &Trace,
) -> Result<Rendered, RenderError> {
    let values = values::merge(request.values)?;
    let root = Node::resolve(chart, &values)?;
    let values = with_defaults(&root, &values, Nulls::Delete).map_err(RenderError::Merge)?;
    if !request.skips_checks {
        schema::validate(&root, &values)?;
    }
    let defaults = Value::from(root.defaults.clone()).to_json().map_err(RenderError::Merge)?;

    let mut templates = Templates {
        release: objects::release(&request.release),
        capabilities: capabilities.to_value(trace),
        all: BTreeMap::new(),
    };
    templates.add(&root, values, true);
    let mut files = templates.execute(engine, trace)?;

    let mut notes: Vec<_> = files.extract_if(.., |name, _| name.ends_with(NOTES)).collect();
    let own_notes = format!("{}/templates/{NOTES}", root.path());
    notes.retain(|(name, text)| !text.is_empty() && (request.with_subchart_notes || *name == own_notes));
    notes.sort_by_key(|(name, _)| *name != own_notes);
    let notes: Vec<_> = notes.into_iter().map(|(_, text)| text).collect();

    let (manifests, hooks) = manifest::sort(&files)?;
    Ok(Rendered {
        manifests,
        hooks,
        crds: crds_of(&root),
        notes: notes.join("\n"),
        metadata: root.metadata(),
        defaults,
    })
}

/// [`Rendered::crds`] alone. Helm installs them before it renders, so that the templates see their APIs.
pub fn crds(chart: &Chart, values: &[Values]) -> Result<Vec<File>, RenderError> {
    Ok(crds_of(&Node::resolve(chart, &values::merge(values)?)?))
}

fn crds_of(root: &Node<'_>) -> Vec<File> {
    let crds = root.all().into_iter().flat_map(|node| {
        node.chart
            .crds()
            .map(|file| File { name: format!("{}/{}", node.path(), file.name), data: file.data.clone() })
    });
    crds.collect()
}

/// The templates of a tree of charts, by their full names.
struct Templates<'a> {
    release: Value,
    capabilities: Value,
    all: BTreeMap<String, Template<'a>>,
}

struct Template<'a> {
    source: &'a [u8],
    chart_path: String,
    /// What `.` is. All the templates of one chart share it, and see each other's changes.
    scope: Map,
}

impl<'a> Templates<'a> {
    /// Adds the templates of a chart and its subcharts, and gives the chart's scope.
    fn add(&mut self, node: &'a Node<'_>, values: Map, is_root: bool) -> Map {
        let subcharts = Map::new();
        for child in &node.children {
            let scope = self.add(child, map_at_path(&values, &child.name).unwrap_or_default(), false);
            subcharts.insert(child.name.as_str(), scope);
        }
        let scope = Map::from_iter([
            ("Capabilities", self.capabilities.clone()),
            ("Chart", objects::chart(&node.metadata(), is_root)),
            ("Files", files::to_value(&node.chart.files)),
            ("Release", self.release.clone()),
            ("Subcharts", subcharts.into()),
            ("Values", values.with_type(MapType::Values).into()),
        ]);
        let is_used = |file: &&File| !node.chart.metadata.is_library() || file.base_name().starts_with('_');
        for file in node.chart.templates.iter().filter(is_used) {
            let template = Template { source: &file.data, chart_path: node.path(), scope: scope.clone() };
            self.all.insert(format!("{}/{}", node.path(), file.name), template);
        }
        scope
    }

    /// Helm goes from the deepest name to the shallowest, so that a parent's `define` replaces its subchart's.
    fn execute(
        &self,
        engine: &mut Engine<'_>,
        trace: &Trace,
    ) -> Result<BTreeMap<String, String>, RenderError> {
        let mut ordered: Vec<_> = self.all.iter().collect();
        ordered.sort_by_cached_key(|(name, _)| Reverse((name.matches('/').count(), *name)));
        for (name, template) in &ordered {
            engine.parse(name, template.source)?;
        }
        let (mut files, mut budget) = (BTreeMap::new(), MAX_CHART_BYTES);
        for (name, template) in ordered.into_iter().filter(|(name, _)| !base_name(name).starts_with('_')) {
            trace.lock().template.clone_from(name);
            let about = [("Name", name.clone()), ("BasePath", format!("{}/templates", template.chart_path))];
            let about: Map = about.into_iter().map(|(key, text)| (key, Value::from(text))).collect();
            template.scope.insert("Template", about.with_type(MapType::Values));
            let output = engine.render(name, &template.scope.with_type(MapType::Values).into())?;
            budget = budget.checked_sub(output.len()).ok_or(RenderError::TooLarge)?;
            let text = match String::from_utf8(output) {
                Ok(text) => text,
                Err(error) if name.ends_with(NOTES) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
                Err(_) => {
                    return Err(RenderError::File {
                        file: name.clone(),
                        problem: "it renders text that is not UTF-8".into(),
                    });
                }
            };
            files.insert(name.clone(), text);
        }
        Ok(files)
    }
}
