//! `.Release` and `.Chart`. Go's type names and order of fields show in `printf` and `toJson`, so they are Helm's.

use gotemplate::{List, Map, MapType, Struct, Value};

use super::Release;
use crate::{Dependency, Import, Maintainer, Metadata};

pub fn release(release: &Release) -> Value {
    Map::from_iter([
        ("IsInstall", Value::from(!release.is_upgrade)),
        ("IsUpgrade", release.is_upgrade.into()),
        ("Name", release.name.as_str().into()),
        ("Namespace", release.namespace.as_str().into()),
        ("Revision", Value::Int(release.revision)),
        ("Service", "Helm".into()),
    ])
    .into()
}

pub fn chart(metadata: &Metadata, is_root: bool) -> Value {
    let maintainers = metadata.maintainers.iter().map(maintainer).collect();
    let dependencies = metadata.dependencies.iter().flatten().map(dependency).collect();
    let fields = Struct::new("chart.Metadata")
        .omit_empty("Name", "name", metadata.name.as_str())
        .omit_empty("Home", "home", metadata.home.as_str())
        .omit_empty("Sources", "sources", strings(&metadata.sources))
        .omit_empty("Version", "version", metadata.version.as_str())
        .omit_empty("Description", "description", metadata.description.as_str())
        .omit_empty("Keywords", "keywords", strings(&metadata.keywords))
        .omit_empty("Maintainers", "maintainers", list("[]*chart.Maintainer", maintainers))
        .omit_empty("Icon", "icon", metadata.icon.as_str())
        .omit_empty("APIVersion", "apiVersion", metadata.api_version.as_str())
        .omit_empty("Condition", "condition", metadata.condition.as_str())
        .omit_empty("Tags", "tags", metadata.tags.as_str())
        .omit_empty("AppVersion", "appVersion", metadata.app_version.as_str())
        .omit_empty("Deprecated", "deprecated", metadata.deprecated)
        .omit_empty(
            "Annotations",
            "annotations",
            string_map(metadata.annotations.iter().map(|(key, text)| (&**key, &**text))),
        )
        .omit_empty("KubeVersion", "kubeVersion", metadata.kube_version.as_str())
        .omit_empty("Dependencies", "dependencies", list("[]*chart.Dependency", dependencies))
        .omit_empty("Type", "type", metadata.chart_type.as_str());
    Struct::new("struct { chart.Metadata; IsRoot bool }")
        .embed("Metadata", fields)
        .field("IsRoot", "IsRoot", is_root)
        .into()
}

fn maintainer(maintainer: &Maintainer) -> Value {
    Struct::new("*chart.Maintainer")
        .omit_empty("Name", "name", maintainer.name.as_str())
        .omit_empty("Email", "email", maintainer.email.as_str())
        .omit_empty("URL", "url", maintainer.url.as_str())
        .into()
}

fn dependency(dependency: &Dependency) -> Value {
    let import = |Import { child, parent }: &Import| string_map([("child", &**child), ("parent", &**parent)]);
    Struct::new("*chart.Dependency")
        .field("Name", "name", dependency.name.as_str())
        .omit_empty("Version", "version", dependency.version.as_str())
        .field("Repository", "repository", dependency.repository.as_str())
        .omit_empty("Condition", "condition", dependency.condition.as_str())
        .omit_empty("Tags", "tags", strings(&dependency.tags))
        .omit_empty("Enabled", "enabled", dependency.enabled)
        .omit_empty(
            "ImportValues",
            "import-values",
            list("[]interface {}", dependency.imports.iter().map(import).collect()),
        )
        .omit_empty("Alias", "alias", dependency.alias.as_str())
        .into()
}

fn strings(items: &[String]) -> List {
    list("[]string", items.iter().map(|item| item.as_str().into()).collect())
}

/// A list that `Chart.yaml` lacks is nil, which is `null` in JSON.
fn list(type_name: &'static str, items: Vec<Value>) -> List {
    if items.is_empty() { List::nil(type_name) } else { List::typed(type_name, items) }
}

fn string_map<'a>(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Value {
    let map: Map = entries.into_iter().map(|(key, text)| (key, text.into())).collect();
    if map.is_empty() { Map::nil() } else { map }.with_type(MapType::Strings).into()
}
