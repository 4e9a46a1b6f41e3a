//! The `gke` and `eks` blocks.

use std::collections::HashMap;
use std::sync::Arc;

use google_auth::{Environment, Settings};
use tfplugin::{Diagnostic, Path, Value};

use k8s::client::{Cloud, Eks, Gke, GkeEndpoint};

pub(super) fn from_block(
    config: &Value,
    environment: &HashMap<String, String>,
) -> Result<Option<Cloud>, Diagnostic> {
    if let Some(block) = config["gke"].items().first() {
        let has_host = config["host"].as_text().is_some();
        return Ok(Some(Cloud::Gke(Arc::new(gke(block, has_host, environment.iter().collect())?))));
    }
    let Some(block) = config["eks"].items().first() else { return Ok(None) };
    let variable = |name: &str| environment.get(name).filter(|value| !value.is_empty()).cloned();
    Ok(Some(Cloud::Eks(Arc::new(Eks {
        cluster: text(block, "cluster")
            .ok_or_else(|| missing("eks", "cluster", "Give the cluster's name."))?,
        cluster_id: text(block, "cluster_id").map(Into::into).unwrap_or_default(),
        region: text(block, "region"),
        profile: text(block, "profile"),
        role_arn: text(block, "role_arn"),
        external_id: text(block, "external_id"),
        api: variable("AWS_ENDPOINT_URL_EKS").or_else(|| variable("AWS_ENDPOINT_URL")),
        ca_bundle: variable("AWS_CA_BUNDLE").map(Into::into),
    }))))
}

fn gke(block: &Value, has_host: bool, environment: Environment) -> Result<Gke, Diagnostic> {
    let settings = Settings {
        credentials: text(block, "credentials"),
        impersonate_service_account: text(block, "impersonate_service_account"),
        delegates: block["impersonate_service_account_delegates"].strings().map(Into::into).collect(),
        ..Settings::default()
    };
    let cluster = if has_host { None } else { Some(gke_cluster(block, &environment)?) };
    Ok(Gke::new(cluster, gke_endpoint(block)?, settings, environment.clone()))
}

/// The project, the location and the name.
fn gke_cluster<'a>(block: &'a Value, environment: &'a Environment) -> Result<[&'a str; 3], Diagnostic> {
    let argument = |name: &str, default: Option<&'a str>, advice: &str| {
        block[name].as_text().or(default).ok_or_else(|| missing("gke", name, advice))
    };
    let name =
        argument("cluster", None, "Give the cluster's name, or set `host` to have only the token minted.")?;
    if let ["projects", project, "locations" | "zones", location, "clusters", name] =
        name.split('/').collect::<Vec<_>>()[..]
    {
        return Ok([project, location, name]);
    }
    Ok([
        argument("project", environment.project(), "Give the cluster's project, or set GOOGLE_PROJECT.")?,
        argument(
            "location",
            environment.region(),
            "Give the cluster's region or zone, or set GOOGLE_REGION.",
        )?,
        name,
    ])
}

pub(super) fn gke_endpoint(block: &Value) -> Result<Option<GkeEndpoint>, Diagnostic> {
    match block["endpoint"].as_text() {
        None => Ok(None),
        Some("public") => Ok(Some(GkeEndpoint::Public)),
        Some("private") => Ok(Some(GkeEndpoint::Private)),
        Some("dns") => Ok(Some(GkeEndpoint::Dns)),
        Some(other) => {
            let detail =
                format!("{other:?} is not \"public\", \"private\" or \"dns\". An address goes in `host`.");
            Err(Diagnostic::error("Invalid GKE endpoint", detail)
                .at(Path::new("gke").index(0).attribute("endpoint")))
        }
    }
}

fn text(block: &Value, name: &str) -> Option<String> {
    block[name].as_text().map(Into::into)
}

fn missing(block: &str, name: &str, advice: &str) -> Diagnostic {
    Diagnostic::error(format!("The {block} block has no {name}"), advice)
        .at(Path::new(block).index(0).attribute(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gke_cluster_is_named_in_parts_or_by_its_id() {
        let environment = Environment::from_iter([("GOOGLE_PROJECT", "shop")]);
        let parts = Value::object([("cluster", "web"), ("location", "europe-west1")]);
        assert_eq!(gke_cluster(&parts, &environment).unwrap(), ["shop", "europe-west1", "web"]);
        let id = Value::object([("cluster", "projects/a/locations/b/clusters/c")]);
        assert_eq!(gke_cluster(&id, &environment).unwrap(), ["a", "b", "c"]);
        let error = gke_cluster(&Value::object([("cluster", "web")]), &environment).unwrap_err();
        assert_eq!(error.summary, "The gke block has no location");
    }
}
