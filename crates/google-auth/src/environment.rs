//! The environment variables that hashicorp/google reads.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::Problem;

/// The domain of the APIs of Google's public cloud. A sovereign cloud is another universe, with another domain.
pub const DEFAULT_UNIVERSE_DOMAIN: &str = "googleapis.com";
const UNIVERSE_VARIABLE: &str = "GOOGLE_CLOUD_UNIVERSE_DOMAIN";

/// A snapshot of environment variables. An empty variable counts as unset.
#[derive(Clone, Default)]
pub struct Environment(HashMap<String, String>);

/// A Google API whose address can be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// Cloud Run Admin, v2.
    CloudRun,
    /// Cloud Scheduler.
    CloudScheduler,
    /// Google Kubernetes Engine.
    Container,
    /// IAM Service Account Credentials, which does impersonation.
    IamCredentials,
    /// Cloud Logging.
    Logging,
}

impl Service {
    /// The variable that replaces its address, the first label of its host, and its version.
    fn address(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::CloudRun => ("GOOGLE_CLOUD_RUN_V2_CUSTOM_ENDPOINT", "run", "v2"),
            Self::CloudScheduler => ("GOOGLE_CLOUD_SCHEDULER_CUSTOM_ENDPOINT", "cloudscheduler", "v1"),
            Self::Container => ("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", "container", "v1"),
            Self::IamCredentials => ("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT", "iamcredentials", "v1"),
            Self::Logging => ("GOOGLE_LOGGING_CUSTOM_ENDPOINT", "logging", "v2"),
        }
    }
}

impl Environment {
    /// This process's variables, less any that are not Unicode.
    pub fn current() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// Lets a configured universe domain beat the variable.
    #[must_use]
    pub fn with_universe_domain(mut self, configured: Option<&str>) -> Self {
        self.0.extend(configured.map(|domain| (UNIVERSE_VARIABLE.to_owned(), domain.to_owned())));
        self
    }

    /// The domain that every API is called in, and that a credential must belong to.
    pub fn universe_domain(&self) -> &str {
        self.get(UNIVERSE_VARIABLE).unwrap_or(DEFAULT_UNIVERSE_DOMAIN)
    }

    /// Fails unless the universe domain can end a host's name.
    pub fn check_universe_domain(&self) -> Result<(), Problem> {
        let domain = self.universe_domain();
        let is_label = |label: &str| {
            !label.is_empty()
                && label.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        };
        if domain.split('.').all(is_label) {
            return Ok(());
        }
        Err(Problem::Malformed(format!(
            "{domain:?} is not a universe domain, such as {DEFAULT_UNIVERSE_DOMAIN}"
        )))
    }

    /// The default project.
    pub fn project(&self) -> Option<&str> {
        self.first(&["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"])
    }

    /// The default region.
    pub fn region(&self) -> Option<&str> {
        self.first(&["GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"])
    }

    /// Whether quota is charged to a project of the user's choice, with the header `x-goog-user-project`.
    pub fn user_project_override(&self) -> bool {
        self.is_true("USER_PROJECT_OVERRIDE")
    }

    /// The project that [`Self::user_project_override`] charges.
    pub fn billing_project(&self) -> Option<&str> {
        self.get("GOOGLE_BILLING_PROJECT")
    }

    /// A service's base URL, with its version and a final slash: as configured, else from the
    /// environment, else the universe's.
    pub fn endpoint(&self, service: Service, configured: Option<&str>) -> String {
        let (variable, host, version) = service.address();
        let default = format!("https://{host}.{}/{version}", self.universe_domain());
        let url = configured.filter(|url| !url.is_empty()).or(self.get(variable)).unwrap_or(&default);
        format!("{}/", url.trim().trim_end_matches('/'))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub(crate) fn first(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.get(name))
    }

    pub(crate) fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| matches!(value.to_lowercase().as_str(), "1" | "t" | "true"))
    }

    /// A path with a leading `~` replaced by the home folder.
    pub(crate) fn expand(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/").or(path.strip_prefix("~\\")), self.first(&["HOME", "USERPROFILE"])) {
            (Some(rest), Some(home)) => PathBuf::from(home).join(rest),
            _ => PathBuf::from(path),
        }
    }

    pub(crate) fn gcloud_folder(&self) -> Option<PathBuf> {
        match self.get("CLOUDSDK_CONFIG") {
            Some(folder) => Some(self.expand(folder)),
            None if cfg!(windows) => Some(PathBuf::from(self.get("APPDATA")?).join("gcloud")),
            None => Some(PathBuf::from(self.get("HOME")?).join(".config/gcloud")),
        }
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_variable_that_is_not_empty_wins() {
        let environment = Environment::from_iter([
            ("GOOGLE_PROJECT", ""),
            ("GCLOUD_PROJECT", "third"),
            ("CLOUDSDK_CORE_PROJECT", "fourth"),
        ]);
        assert_eq!(environment.project(), Some("third"));
        assert_eq!(environment.region(), None);
    }

    #[test]
    fn a_configured_endpoint_beats_the_variable_and_the_default() {
        let environment = Environment::from_iter([("GOOGLE_LOGGING_CUSTOM_ENDPOINT", "http://variable/v2")]);
        assert_eq!(environment.endpoint(Service::Logging, Some("http://block/v2/")), "http://block/v2/");
        assert_eq!(environment.endpoint(Service::Logging, None), "http://variable/v2/");
        assert_eq!(environment.endpoint(Service::CloudRun, None), "https://run.googleapis.com/v2/");
        let sovereign = environment.with_universe_domain(Some("sovereign.test"));
        assert_eq!(sovereign.endpoint(Service::Container, None), "https://container.sovereign.test/v1/");
    }
}
