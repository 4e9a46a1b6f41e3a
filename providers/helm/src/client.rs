//! A configured provider block.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use chart::{Capabilities, Credentials, Fetcher, Settings};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use tfplugin::{Diagnostic, Value};
use tokio::sync::{Mutex, OnceCell};

use crate::cluster::Cluster;
use crate::kubernetes;
use crate::release::Driver;
use crate::schema::is_set;

/// What the resources and data sources of one provider block share.
pub struct Client {
    pub(crate) fetcher: Fetcher,
    pub(crate) connection: Connection,
    pub(crate) default_namespace: String,
    /// Whether a login in `registries` is left out because it is known only after apply.
    pub(crate) has_unknown_logins: bool,
    pub(crate) driver: Driver,
    /// `experiments.manifest`
    pub(crate) shows_manifest: bool,
    capabilities: OnceCell<Capabilities>,
    /// The releases in state that this process has refreshed, each as its namespace and name.
    pub(crate) refreshed: Mutex<BTreeSet<(String, String)>>,
}

impl Client {
    /// Does no I/O.
    pub(crate) fn new(config: &Value, environment: &HashMap<String, String>) -> Result<Self, Diagnostic> {
        let variable = |name: &str| environment.get(name).filter(|value| !value.is_empty()).cloned();
        let path = |argument: &str, name| {
            config[argument].as_text().map(Into::into).or_else(|| variable(name)).map(PathBuf::from)
        };
        let helm = Settings::from_variables(variable);
        let mut settings = Settings {
            registry_config: path("registry_config_path", "HELM_REGISTRY_CONFIG_PATH")
                .or(helm.registry_config),
            repository_config: path("repository_config_path", "HELM_REPOSITORY_CONFIG_PATH")
                .or(helm.repository_config),
            repository_cache: path("repository_cache", "HELM_REPOSITORY_CACHE").or(helm.repository_cache),
            ..helm
        };
        for (url, credentials) in config["registries"].items().iter().filter_map(login) {
            settings.add_login(url, credentials);
        }
        let driver = config["helm_driver"]
            .as_text()
            .map(Into::into)
            .or_else(|| variable("HELM_DRIVER"))
            .unwrap_or_default();
        let driver = Driver::named(&driver).ok_or_else(|| {
            let detail = format!(
                "Releases can be kept in a `secret` or a `configmap`, and not with the driver {driver:?}."
            );
            Diagnostic::error("Unsupported helm_driver", detail).at("helm_driver")
        })?;
        Ok(Self {
            driver,
            shows_manifest: is_set(&config["experiments"], "manifest"),
            capabilities: OnceCell::new(),
            refreshed: Mutex::default(),
            fetcher: Fetcher::new(settings),
            connection: kubernetes::connect(config, environment)?,
            default_namespace: variable("HELM_NAMESPACE").unwrap_or("default".into()),
            has_unknown_logins: config["registries"].has_unknown(),
        })
    }

    /// What the cluster offers now.
    pub(crate) async fn capabilities(
        &self,
        Manager { call, deadline, .. }: &Manager<'_>,
    ) -> Result<Capabilities, Diagnostic> {
        Cluster { client: self.connection.cluster()?, call, deadline }.capabilities().await
    }

    /// What the cluster offered when this process first asked. That is enough for a plan, which changes nothing.
    pub(crate) async fn known_capabilities(
        &self,
        manager: &Manager<'_>,
    ) -> Result<&Capabilities, Diagnostic> {
        self.capabilities.get_or_try_init(|| self.capabilities(manager)).await
    }
}

fn login(registry: &Value) -> Option<(&str, Credentials)> {
    Some((
        registry["url"].as_text()?,
        Credentials::new(registry["username"].as_str()?, registry["password"].as_str()?)?,
    ))
}
