//! What `helm lint` demands of `Chart.yaml`, beyond what loading it does.

use gotemplate::{Value, is_request_url};

use super::addresses::{is_email, is_web_address};
use crate::Chart;
use crate::fields::Fields;
use crate::metadata::is_in_range;

pub fn problems(chart: &Chart) -> Vec<String> {
    let own = Fields::parse(&chart.metadata_text).and_then(|fields| {
        Ok([version_problems(&fields)?, format_problems(&fields)?, address_problems(&fields)?].concat())
    });
    let dependencies = chart.metadata.dependencies.as_deref().unwrap_or_default();
    let unlisted = (chart.subcharts.iter().map(|subchart| &subchart.metadata.name))
        .filter(|name| dependencies.iter().all(|dependency| dependency.name != **name))
        .map(|name| format!("`dependencies` does not list the subchart {name}"));
    own.unwrap_or_else(|problem| vec![problem]).into_iter().chain(unlisted).collect()
}

fn version_problems(fields: &Fields) -> Result<Vec<String>, String> {
    let is_no_string =
        |key: &&str| fields.get_exact(key).is_some_and(|value| !matches!(value, Value::String(_)));
    let mut problems: Vec<_> = (["version", "appVersion"].into_iter().filter(is_no_string))
        .map(|key| format!("`{key}` must be a string, so quote it"))
        .collect();
    if !is_in_range(&fields.text("version")?, ">0.0.0-0") {
        problems.push("`version` must be above 0.0.0-0".into());
    }
    Ok(problems)
}

fn format_problems(fields: &Fields) -> Result<Vec<String>, String> {
    let (api_version, mut problems) = (fields.text("apiVersion")?, Vec::new());
    if !["v1", "v2"].contains(&api_version.as_str()) {
        problems.push(format!("`apiVersion` must be v1 or v2, not {api_version:?}"));
    }
    if api_version != "v2" && !fields.text("type")?.is_empty() {
        problems.push("`type` needs `apiVersion: v2`".into());
    }
    if api_version != "v2" && fields.get("dependencies").as_list().is_some_and(|list| !list.is_empty()) {
        problems.push("`dependencies` needs `apiVersion: v2`".into());
    }
    Ok(problems)
}

fn address_problems(fields: &Fields) -> Result<Vec<String>, String> {
    let mut problems: Vec<_> =
        fields.maps("maintainers", maintainer_problem)?.into_iter().flatten().collect();
    let icon = Some(("the icon", fields.text("icon")?)).filter(|(_, url)| !url.is_empty());
    let urls = fields.texts("sources")?.into_iter().map(|url| ("the source", url)).chain(icon);
    let invalid = urls.filter(|(_, url)| !is_request_url(url));
    problems.extend(invalid.map(|(what, url)| format!("{what} {url:?} is not a URL with a scheme")));
    Ok(problems)
}

fn maintainer_problem(maintainer: &Fields) -> Result<Option<String>, String> {
    let (name, email, url) = (maintainer.text("name")?, maintainer.text("email")?, maintainer.text("url")?);
    Ok(if name.is_empty() {
        Some("each maintainer needs a `name`".into())
    } else if !email.is_empty() && !is_email(&email) {
        Some(format!("the `email` of the maintainer {name} is not an address"))
    } else if !url.is_empty() && !is_web_address(&url) {
        Some(format!("the `url` of the maintainer {name} is not a URL"))
    } else {
        None
    })
}
