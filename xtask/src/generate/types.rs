//! Which resources and data sources there are.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use k8s_tables::{Api, Builder, Exceptions, Kind, names::snake_case};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shape::Table;

use super::peer::Schemas;

/// The contents of types.json, whose rows the provider's `typed::Row` describes.
#[derive(Default, Deserialize)]
pub struct Rows {
    pub resources: BTreeMap<String, Json>,
    pub data_sources: BTreeMap<String, Json>,
}

impl Rows {
    /// The root shape of each type, by its address.
    pub fn roots(&self) -> BTreeMap<String, &str> {
        let resources = self.resources.iter().map(|(name, row)| (name.clone(), row));
        let data_sources = self.data_sources.iter().map(|(name, row)| (format!("data.{name}"), row));
        resources
            .chain(data_sources)
            .map(|(name, row)| (name, row["shape"].as_str().unwrap_or_default()))
            .collect()
    }
}

pub fn generate(api: &Api, peer: &Schemas, exceptions: &Exceptions) -> Result<(Table, Rows)> {
    let text = |property: &str, name: &str| exceptions.of_type(property, name).and_then(Json::as_str);
    let offered: BTreeMap<_, _> = (api.kinds())
        .filter(|kind| api.is_offered(kind) && exceptions.of_type("unmanaged", &kind.kind).is_none())
        .map(|kind| (format!("{}_{}", snake_case(&kind.kind), kind.version), kind))
        .collect();
    let is_generated = |name: &&String| exceptions.of_type("hand_written", name).is_none();
    let successor = |name: &str| {
        let by_rule = || Some(format!("{name}_v1")).filter(|newer| peer.resources.contains_key(newer));
        text("successor", name).map(str::to_owned).or_else(by_rule)
    };

    // The first block seen for an API type sets its spelling, and a Deployment's are the best known.
    let mut names: Vec<_> = peer.resources.keys().filter(is_generated).chain(offered.keys()).collect();
    names.sort_by_key(|name| {
        (*name != "deployment_v1", !peer.resources.contains_key(*name), successor(name).is_some(), *name)
    });
    names.dedup();

    let mut builder = Builder::new(api, exceptions);
    let mut rows = Rows::default();
    for name in names {
        let successor = successor(name);
        let current = successor.as_deref().unwrap_or(name);
        let is_named =
            |kind: &Kind| text("kind", current) == Some(&format!("{}/{}", kind.api_version(), kind.kind));
        let kind = (offered.get(current).cloned().or_else(|| api.kinds().find(is_named)))
            .with_context(|| format!("the definitions have no kind for kubernetes_{name}"))?;
        let scope = api.scope(&kind)?;
        let inherited = peer.resources.get(name);
        let model = if scope.namespaced { "config_map_v1" } else { "cluster_role_v1" };
        let block = &inherited
            .or(peer.resources.get(model))
            .context("hashicorp/kubernetes lacks its plainest types")?
            .block;
        let shape = builder.resource(name, &kind.definition, block, inherited.is_none())?;

        let mut row = json!({
            "api_version": kind.api_version(),
            "kind": kind.kind,
            "plural": scope.plural,
            "namespaced": scope.namespaced,
            "successor": successor.map(|name| format!("kubernetes_{name}")),
        });
        let theirs = peer.data_sources.get(name).map(|source| &source.block);
        if theirs.is_some() || offered.contains_key(name) {
            let shape =
                builder.data_source(&shape, theirs).with_context(|| format!("in data.kubernetes_{name}"))?;
            let more = json!({"shape": shape, "inherited": theirs.is_some()});
            rows.data_sources.insert(format!("kubernetes_{name}"), merged(row.clone(), more));
        }
        let timeouts = inherited.and_then(|ty| ty.block.get("timeouts")?.inner.as_ref());
        row = merged(
            row,
            json!({
                "shape": shape,
                "inherited": inherited.is_some(),
                "version": inherited.map(|ty| ty.version).filter(|version| *version > 0),
                "identity_version": inherited.and_then(|ty| ty.identity_version),
                "timeout": text("timeout", &kind.kind),
                "read_timeout": timeouts.is_some_and(|block| block.contains_key("read")),
                "was": text("was", name),
                "read_only": exceptions.of_type("read_only", name),
            }),
        );
        rows.resources.insert(format!("kubernetes_{name}"), row);
    }

    let is_missing = |name: &&String| !rows.data_sources.contains_key(&format!("kubernetes_{name}"));
    match peer.data_sources.keys().filter(is_generated).find(is_missing) {
        Some(name) => anyhow::bail!("the definitions have no kind for data.kubernetes_{name}"),
        None => Ok((builder.table, rows)),
    }
}

/// Both objects in one, less the entries that are null or false.
fn merged(one: Json, other: Json) -> Json {
    let entries = [one, other].into_iter().flat_map(|object| object.as_object().cloned().unwrap_or_default());
    entries.filter(|(_, value)| !value.is_null() && *value != false).collect()
}
