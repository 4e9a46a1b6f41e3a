//! `dependency_update`: the subcharts that a chart's folder lacks, fetched into memory.

use std::path::Path;
use std::sync::Arc;

use super::{Access, FetchError, Fetcher, http, load, oci};
use crate::{Chart, Dependency};

impl Fetcher {
    /// As in hashicorp/helm, nothing is fetched unless a dependency is missing altogether.
    pub(super) async fn add_dependencies(&self, chart: &mut Chart, folder: &Path) -> Result<(), FetchError> {
        if chart.missing_dependencies().next().is_none() {
            return Ok(());
        }
        let dependencies = chart.metadata.dependencies.clone().unwrap_or_default();
        let is_outdated = |subchart: &Chart| {
            let mut namesakes =
                dependencies.iter().filter(|each| each.name == subchart.metadata.name).peekable();
            namesakes.peek().is_some()
                && namesakes.all(|each| !each.repository.is_empty() && !each.is_met_by(&subchart.metadata))
        };
        chart.subcharts.retain(|subchart| !is_outdated(subchart));
        for dependency in &dependencies {
            let is_met = chart.subcharts.iter().any(|subchart| dependency.is_met_by(&subchart.metadata));
            if !is_met && !dependency.repository.is_empty() {
                let fetched = self.fetch_dependency(dependency, folder).await;
                let name = dependency.name.clone();
                chart
                    .subcharts
                    .push(fetched.map_err(|error| FetchError::Dependency { name, source: error.into() })?);
            }
        }
        Ok(())
    }

    /// The chart names the host, so it gets only the credentials that were stored for that host.
    async fn fetch_dependency(
        &self,
        dependency: &Dependency,
        folder: &Path,
    ) -> Result<Arc<Chart>, FetchError> {
        let (Dependency { name, version, repository, .. }, access) = (dependency, &Access::default());
        if let Some(path) = repository.strip_prefix("file://") {
            let chart = load(folder.join(path)).await?;
            super::index::choose(name, [chart.metadata.version.as_str()].into_iter(), version)?;
            return Ok(chart.into());
        }
        if let Some(prefix) = repository.strip_prefix(oci::SCHEME) {
            return self.pull(&oci::join(prefix, name), version, access, None).await;
        }
        let repository = match repository.strip_prefix('@').or_else(|| repository.strip_prefix("alias:")) {
            Some(name) => self.repository_named(name, access).await?,
            None => self.repository_at(http::parse_url(repository)?, access).await?,
        };
        self.fetch_from(&repository, name, version, None).await
    }
}
