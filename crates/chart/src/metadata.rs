//! `Chart.yaml`. It serializes as Helm's release record has it.

use std::collections::{BTreeMap, BTreeSet};

use gotemplate::Value;
use gotemplate::semver::{Constraints, Version};
use serde::Serialize;

use crate::fields::{Fields, scalar_text};

/// What `Chart.yaml` says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields have Helm's names")]
pub struct Metadata {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub home: String,
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<String>,
    pub version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub keywords: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub maintainers: Vec<Maintainer>,
    #[serde(skip_serializing_if = "is_default")]
    pub icon: String,
    pub api_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub condition: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: String,
    #[serde(skip_serializing_if = "is_default")]
    pub app_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub deprecated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub kube_version: String,
    /// Without the key, Helm leaves the conditions and aliases of all subcharts below alone. With `[]` it does not.
    #[serde(skip_serializing_if = "is_default")]
    pub dependencies: Option<Vec<Dependency>>,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub chart_type: String,
}

/// An entry of `maintainers`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "the fields have Helm's names")]
pub struct Maintainer {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub email: String,
    #[serde(skip_serializing_if = "is_default")]
    pub url: String,
}

/// An entry of `dependencies`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "the fields have Helm's names")]
pub struct Dependency {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub version: String,
    pub repository: String,
    #[serde(skip_serializing_if = "is_default")]
    pub condition: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub enabled: bool,
    #[serde(rename = "import-values", skip_serializing_if = "is_default")]
    pub imports: Vec<Import>,
    #[serde(skip_serializing_if = "is_default")]
    pub alias: String,
}

/// An entry of `import-values`. The short form `data` stands for the child `exports.data` and the parent `.`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Import {
    /// The dotted path of a map in the subchart's values.
    pub child: String,
    /// Where it goes in the parent's.
    pub parent: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Metadata {
    /// Reads `Chart.yaml`, and the `requirements.yaml` in which older charts list their dependencies.
    pub(crate) fn read(chart: &Fields, requirements: Option<&Fields>) -> Result<Self, String> {
        let line = |key| chart.text(key).map(one_line);
        let lines = |key| chart.texts(key).map(|texts| texts.into_iter().map(one_line).collect());
        let listing = requirements.into_iter().chain([chart]).find(|file| !file.get("dependencies").is_nil());
        let metadata = Self {
            name: line("name")?,
            home: line("home")?,
            sources: lines("sources")?,
            version: chart.text("version")?,
            description: line("description")?,
            keywords: lines("keywords")?,
            maintainers: chart.maps("maintainers", Maintainer::read)?,
            icon: line("icon")?,
            api_version: Some(chart.text("apiVersion")?)
                .filter(|text| !text.is_empty())
                .unwrap_or("v1".into()),
            condition: line("condition")?,
            tags: line("tags")?,
            app_version: line("appVersion")?,
            deprecated: chart.flag("deprecated")?,
            annotations: chart.text_map("annotations")?,
            kube_version: line("kubeVersion")?,
            dependencies: listing.map(|file| file.maps("dependencies", Dependency::read)).transpose()?,
            chart_type: chart.text("type")?,
        };
        metadata.validate().map(|()| metadata)
    }

    /// Whether it only lends named templates to other charts.
    pub fn is_library(&self) -> bool {
        self.chart_type == "library"
    }

    fn validate(&self) -> Result<(), String> {
        let Self { name, version, chart_type, .. } = self;
        if name.is_empty() || name.contains('/') {
            return Err("`name` is required, and may have no slash".into());
        }
        if Version::parse(version).is_err() {
            return Err(format!("`version` must be a semantic version such as 1.2.3, not {version:?}"));
        }
        if !["", "application", "library"].contains(&chart_type.as_str()) {
            return Err(format!("`type` must be application or library, not {chart_type:?}"));
        }
        let mut names = BTreeSet::new();
        for dependency in self.dependencies.iter().flatten() {
            let Dependency { alias, .. } = dependency;
            if !alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
                return Err(format!("the alias {alias:?} may have only letters, digits, - and _"));
            }
            if !names.insert(dependency.local_name()) {
                return Err(format!("two dependencies have the name or alias {:?}", dependency.local_name()));
            }
        }
        Ok(())
    }
}

impl Maintainer {
    fn read(fields: &Fields) -> Result<Self, String> {
        let line = |key| fields.text(key).map(one_line);
        Ok(Self { name: line("name")?, email: line("email")?, url: line("url")? })
    }
}

impl Dependency {
    fn read(fields: &Fields) -> Result<Self, String> {
        let line = |key| fields.text(key).map(one_line);
        let imports = fields.list("import-values", "names or maps", |item| Some(Import::read(item)))?;
        Ok(Self {
            name: line("name")?,
            version: line("version")?,
            repository: line("repository")?,
            condition: line("condition")?,
            tags: fields.texts("tags")?.into_iter().map(one_line).collect(),
            enabled: fields.flag("enabled")?,
            imports: imports.into_iter().flatten().collect(),
            alias: fields.text("alias")?,
        })
    }

    /// The key of the subchart's values in its parent's.
    pub fn local_name(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }

    /// Whether `chart` has the name and a version that this asks for.
    pub(crate) fn is_met_by(&self, chart: &Metadata) -> bool {
        self.name == chart.name && is_in_range(&chart.version, &self.version)
    }
}

impl Import {
    /// Helm passes over an entry of any other form.
    fn read(entry: &Value) -> Option<Self> {
        match entry {
            Value::String(name) => Some(Self { child: format!("exports.{name}"), parent: ".".into() }),
            Value::Map(paths) => {
                let path = |key| scalar_text(&paths.get(key)?);
                Some(Self { child: path("child")?, parent: path("parent")? })
            }
            _ => None,
        }
    }
}

/// False if either cannot be read.
pub fn is_in_range(version: &str, range: &str) -> bool {
    Constraints::parse(range)
        .is_ok_and(|range| Version::parse(version).is_ok_and(|version| range.matches(&version)))
}

/// Helm turns all white space into spaces, and drops what cannot be printed.
fn one_line(text: String) -> String {
    let is_invisible = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
    };
    let spaced = text.chars().map(|letter| if letter.is_whitespace() { ' ' } else { letter });
    spaced.filter(|letter| !is_invisible(*letter)).collect()
}
