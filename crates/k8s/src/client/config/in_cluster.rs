//! The service account of the pod that Terraform runs in.

use std::path::Path;
use std::{env, fs};

use super::Config;
use crate::client::auth::Auth;
use crate::client::config_error::ConfigError;
use crate::client::endpoint::{Endpoint, server_url};
use crate::client::secret_source::SecretSource;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// `None` outside a pod.
pub(super) fn load() -> Result<Option<Config>, ConfigError> {
    load_from(Path::new(SERVICE_ACCOUNT), |name| env::var(name).ok().filter(|value| !value.is_empty()))
}

fn load_from(
    folder: &Path,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Config>, ConfigError> {
    let token = folder.join("token");
    let (Some(host), Some(port), true) =
        (variable("KUBERNETES_SERVICE_HOST"), variable("KUBERNETES_SERVICE_PORT"), token.is_file())
    else {
        return Ok(None);
    };
    let address = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
    let namespace = variable("POD_NAMESPACE").or_else(|| fs::read_to_string(folder.join("namespace")).ok());
    Ok(Some(Config {
        endpoint: Endpoint {
            server: Some(server_url("KUBERNETES_SERVICE_HOST", &address, true)?),
            authority: Some(SecretSource::file("the certificate authority", folder.join("ca.crt"))),
            ..Endpoint::default()
        },
        auth: Auth::TokenFile {
            file: SecretSource::file("the service account token", token),
            fallback: None,
        },
        namespace: namespace.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()),
        ..Config::default()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_is_known_by_its_variables_and_its_token() {
        let folder = tempfile::tempdir().unwrap();
        let variable = |name: &str| match name {
            "KUBERNETES_SERVICE_HOST" => Some("fd00::1".to_owned()),
            "KUBERNETES_SERVICE_PORT" => Some("443".to_owned()),
            _ => None,
        };
        assert!(load_from(folder.path(), variable).unwrap().is_none());

        fs::write(folder.path().join("token"), "abc").unwrap();
        fs::write(folder.path().join("namespace"), "ci\n").unwrap();
        let config = load_from(folder.path(), variable).unwrap().unwrap();
        assert_eq!(config.endpoint.server.unwrap(), "https://[fd00::1]:443/");
        assert_eq!(config.namespace.as_deref(), Some("ci"));
        assert!(matches!(config.auth, Auth::TokenFile { file, .. } if file.read().unwrap() == "abc"));
        assert!(load_from(folder.path(), |_| None).unwrap().is_none());
    }
}
