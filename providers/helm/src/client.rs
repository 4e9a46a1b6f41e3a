//! A configured provider block.

use std::collections::HashMap;
use std::path::PathBuf;

use chart::{Credentials, Fetcher, Settings};
use k8s_terraform::connection::Connection;
use tfplugin::{Diagnostic, Value};

use crate::kubernetes;

/// What the data sources of one provider block share.
pub struct Client {
    pub(crate) fetcher: Fetcher,
    pub(crate) connection: Connection,
    pub(crate) default_namespace: String,
    /// Whether a login in `registries` is left out because it is known only after apply.
    pub(crate) has_unknown_logins: bool,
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
        Ok(Self {
            fetcher: Fetcher::new(settings),
            connection: kubernetes::connect(&config["kubernetes"], environment)?,
            default_namespace: variable("HELM_NAMESPACE").unwrap_or("default".into()),
            has_unknown_logins: config["registries"].has_unknown(),
        })
    }
}

fn login(registry: &Value) -> Option<(&str, Credentials)> {
    Some((
        registry["url"].as_text()?,
        Credentials::new(registry["username"].as_str()?, registry["password"].as_str()?)?,
    ))
}
