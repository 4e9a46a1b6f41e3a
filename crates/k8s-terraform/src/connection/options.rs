//! Turns the provider block and the `KUBE_*` variables into the cluster's options.

use std::collections::HashMap;
use std::env::split_paths;
use std::path::PathBuf;
use std::time::Duration;

use tfplugin::{Diagnostic, Path, Value};

use super::cloud;
use k8s::client::{Options, Plugin};

const LOGIN_TIMEOUT: Duration = Duration::from_secs(30);

/// The variables that say where a cluster is, or how to recognise it.
const OTHER_CLUSTER: [&str; 4] =
    ["KUBE_HOST", "KUBE_CLUSTER_CA_CERT_DATA", "KUBE_TLS_SERVER_NAME", "KUBE_INSECURE"];

/// A provider block with the environment behind it. An empty string is as good as none.
pub(super) struct Arguments<'a> {
    pub config: &'a Value,
    pub environment: &'a HashMap<String, String>,
}

impl Arguments<'_> {
    pub fn options(&self) -> Result<Options, Diagnostic> {
        let exec = self.config["exec"].items().first().map(plugin);
        // A plugin or a user name in the block beats any credential in the environment.
        let has_login = exec.is_some() || self.given("username").is_some();
        let credential =
            |name, variable| if has_login { self.given(name) } else { self.text(name, variable) };
        Ok(Options {
            host: self.text("host", "KUBE_HOST"),
            insecure: self.flag("insecure", "KUBE_INSECURE")?.unwrap_or(false),
            tls_server_name: self.text("tls_server_name", "KUBE_TLS_SERVER_NAME"),
            cluster_ca_certificate: self.text("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"),
            proxy_url: self.text("proxy_url", "KUBE_PROXY_URL"),
            client_certificate: credential("client_certificate", "KUBE_CLIENT_CERT_DATA"),
            client_key: self.text("client_key", "KUBE_CLIENT_KEY_DATA"),
            token: credential("token", "KUBE_TOKEN"),
            username: credential("username", "KUBE_USER").or_else(|| credential("username", "KUBE_USERNAME")),
            password: self.text("password", "KUBE_PASSWORD"),
            exec,
            cloud: cloud::from_block(self.config, self.environment)?,
            login_timeout: self.login_timeout()?,
            config_paths: self.config_paths(),
            config_context: self.text("config_context", "KUBE_CTX"),
            config_context_auth_info: self.text("config_context_auth_info", "KUBE_CTX_AUTH_INFO"),
            config_context_cluster: self.text("config_context_cluster", "KUBE_CTX_CLUSTER"),
        })
    }

    /// The variable is spelt in any of the ways that Go takes.
    pub fn flag(&self, name: &str, variable: &str) -> Result<Option<bool>, Diagnostic> {
        let parse = |text: String| match text.trim().to_lowercase().as_str() {
            "1" | "t" | "true" => Ok(true),
            "0" | "f" | "false" => Ok(false),
            _ => Err(Diagnostic::error(
                format!("Invalid {variable}"),
                format!("{text:?} is neither true nor false."),
            )),
        };
        self.config[name].as_bool().map(Ok).or_else(|| self.variable(variable).map(parse)).transpose()
    }

    fn login_timeout(&self) -> Result<Duration, Diagnostic> {
        let Some(text) = self.text("login_timeout", "KUBE_LOGIN_TIMEOUT") else { return Ok(LOGIN_TIMEOUT) };
        operation::parse_duration(&text).map_err(|error| {
            Diagnostic::error("Invalid login timeout", format!("{error}.")).at(Path::new("login_timeout"))
        })
    }

    fn config_paths(&self) -> Vec<PathBuf> {
        let listed = self.config["config_paths"].strings().map(PathBuf::from);
        let mut paths: Vec<_> =
            self.given("config_path").map(PathBuf::from).into_iter().chain(listed).collect();
        if paths.is_empty() {
            paths = match self.text("config_path", "KUBE_CONFIG_PATH") {
                Some(path) => vec![path.into()],
                None => split_paths(&self.variable("KUBE_CONFIG_PATHS").unwrap_or_default()).collect(),
            };
        }
        paths.retain(|path| !path.as_os_str().is_empty());
        paths
    }

    /// Writing `""` turns the variable off too.
    fn text(&self, name: &str, variable: &str) -> Option<String> {
        if self.config[name].is_null() { self.variable(variable) } else { self.given(name) }
    }

    fn given(&self, name: &str) -> Option<String> {
        self.config[name].as_text().map(Into::into)
    }

    fn variable(&self, name: &str) -> Option<String> {
        // A variable left over from another cluster must not redirect a block that names its own.
        let names_a_cloud = ["gke", "eks"].iter().any(|cloud| !self.config[*cloud].items().is_empty());
        let is_overruled = names_a_cloud && OTHER_CLUSTER.contains(&name);
        self.environment.get(name).filter(|value| !value.is_empty() && !is_overruled).cloned()
    }
}

fn plugin(block: &Value) -> Plugin {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    Plugin {
        api_version: text(&block["api_version"]),
        command: text(&block["command"]),
        args: block["args"].items().iter().map(text).collect(),
        env: block["env"].string_entries().map(|(name, value)| (name.into(), value.into())).collect(),
        ..Plugin::default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn options(block: Json, variables: &[(&str, &str)]) -> Result<Options, Diagnostic> {
        let environment = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Arguments { config: &Value::from_json(&block), environment: &environment }.options()
    }

    #[test]
    fn the_block_beats_the_environment() {
        let variables =
            [("KUBE_HOST", "b"), ("KUBE_CTX", "c"), ("KUBE_INSECURE", "True"), ("KUBE_CONFIG_PATH", "d")];
        let options =
            options(json!({"host": "a", "insecure": false, "config_paths": ["e"]}), &variables).unwrap();
        assert_eq!((options.host.unwrap(), options.config_context.unwrap()), ("a".into(), "c".into()));
        assert!(!options.insecure);
        assert_eq!(options.config_paths, [PathBuf::from("e")]);
    }

    #[test]
    fn a_stray_token_does_not_displace_a_plugin() {
        let options = options(json!({"exec": [{"command": "login"}]}), &[("KUBE_TOKEN", "stale")]).unwrap();
        assert!(options.token.is_none() && options.exec.is_some());
    }

    #[test]
    fn a_stray_host_does_not_redirect_a_cloud_block() {
        let options = options(json!({"eks": [{"cluster": "shop"}]}), &[("KUBE_HOST", "other.test")]).unwrap();
        assert!(options.host.is_none() && options.cloud.is_some());
    }

    #[test]
    fn a_malformed_variable_is_named() {
        let error = options(json!({}), &[("KUBE_INSECURE", "maybe")]).err().unwrap();
        assert_eq!(error.summary, "Invalid KUBE_INSECURE");
    }
}
