//! The provider block, completed from the environment.

mod credentials;
mod endpoints;
#[cfg(test)]
mod tests;

use tfplugin::{Diagnostic, Value};

pub use self::credentials::{Credentials, Login};
pub use self::endpoints::{Endpoints, Service};

/// Each argument's environment variables, the first one set winning.
const VARIABLES: &[(&str, &[&str])] = &[
    ("cloud", &["HW_CLOUD", "OS_CLOUD"]),
    ("auth_url", &["HW_AUTH_URL", "OS_AUTH_URL"]),
    ("region", &["HW_REGION_NAME", "OS_REGION_NAME", "OS_REGION"]),
    ("project_id", &["HW_PROJECT_ID", "OS_TENANT_ID", "OS_PROJECT_ID"]),
    ("project_name", &["HW_PROJECT_NAME", "OS_TENANT_NAME", "OS_PROJECT_NAME"]),
    ("access_key", &["HW_ACCESS_KEY", "OS_ACCESS_KEY"]),
    ("secret_key", &["HW_SECRET_KEY", "OS_SECRET_KEY"]),
    ("security_token", &["HW_SECURITY_TOKEN", "OS_SECURITY_TOKEN"]),
    ("token", &["HW_AUTH_TOKEN", "OS_AUTH_TOKEN", "OS_TOKEN"]),
    ("user_name", &["HW_USER_NAME", "OS_USER_NAME", "OS_USERNAME"]),
    ("user_id", &["HW_USER_ID", "OS_USER_ID"]),
    ("password", &["HW_USER_PASSWORD", "OS_PASSWORD"]),
    ("domain_name", &["HW_DOMAIN_NAME", "OS_USER_DOMAIN_NAME", "OS_PROJECT_DOMAIN_NAME", "OS_DOMAIN_NAME"]),
    ("domain_id", &["HW_DOMAIN_ID", "OS_USER_DOMAIN_ID", "OS_PROJECT_DOMAIN_ID", "OS_DOMAIN_ID"]),
    ("cacert_file", &["OS_CACERT"]),
    ("cert", &["OS_CERT"]),
    ("key", &["OS_KEY"]),
    ("insecure", &["HW_INSECURE", "OS_INSECURE"]),
];

/// Where to call, and as whom.
pub struct Settings {
    pub endpoints: Endpoints,
    pub region: String,
    /// The project in `region`. Other regions use the project that is named after them.
    pub project: Project,
    pub credentials: Credentials,
    pub user_name: Option<String>,
    pub tls: Tls,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Project {
    Id(String),
    Name(String),
}

/// Each certificate or key is a path, or PEM text.
pub struct Tls {
    pub authority: Option<String>,
    pub certificate_and_key: Option<(String, String)>,
    pub insecure: bool,
}

impl Settings {
    pub fn resolve(block: &Value, environment: &dyn Fn(&str) -> Option<String>) -> Result<Self, Diagnostic> {
        let sources = Sources { block, environment };
        let endpoints = Endpoints::resolve(&sources)?;
        let project_name = sources.get("project_name");
        // A project is named after its region, with `_suffix` for a subproject.
        let project_region = project_name.as_deref().and_then(|name| name.split('_').next());
        let region = (sources.get("region"))
            .or(project_region.map(str::to_owned))
            .or(endpoints.sign_in_region().map(str::to_owned))
            .ok_or_else(|| missing("region", "The provider needs a region, such as eu-west-0."))?;
        crate::checks::region(&region)?;

        // What the block says of the project outranks an id left in the environment.
        let project = match (sources.written("project_name"), sources.written("project_id")) {
            (Some(name), None) => Project::Name(name),
            _ => sources
                .get("project_id")
                .map_or(Project::Name(project_name.unwrap_or(region.clone())), Project::Id),
        };
        Ok(Self {
            endpoints,
            region,
            project,
            credentials: Credentials::resolve(&sources)?,
            user_name: sources.get("user_name"),
            tls: Tls::resolve(&sources)?,
        })
    }
}

impl Tls {
    fn resolve(sources: &Sources) -> Result<Self, Diagnostic> {
        let certificate_and_key = match (sources.get("cert"), sources.get("key")) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            (Some(_), None) => return Err(missing("key", "A client certificate needs its key.")),
            (None, Some(_)) => return Err(missing("cert", "A client key needs its certificate.")),
        };
        let variable = sources.get("insecure").map(|text| text.to_lowercase());
        let insecure = match (sources.block["insecure"].as_bool(), variable.as_deref()) {
            (Some(written), _) => written,
            (None, Some("1" | "t" | "true")) => true,
            (None, None | Some("0" | "f" | "false")) => false,
            (None, Some(other)) => {
                let detail = format!("HW_INSECURE or OS_INSECURE is {other:?}. Make it true or false.");
                return Err(Diagnostic::error("Invalid environment variable", detail));
            }
        };
        Ok(Self { authority: sources.get("cacert_file"), certificate_and_key, insecure })
    }
}

/// The block, then the environment. Empty values count as unset.
struct Sources<'a> {
    block: &'a Value,
    environment: &'a dyn Fn(&str) -> Option<String>,
}

impl Sources<'_> {
    fn get(&self, argument: &str) -> Option<String> {
        let from_variable = |name: &&str| tidy(argument, &(self.environment)(name)?);
        self.written(argument).or_else(|| variables(argument).iter().find_map(from_variable))
    }

    fn written(&self, argument: &str) -> Option<String> {
        tidy(argument, self.block[argument].as_str()?)
    }
}

/// Drops what `file()` and editors leave around a value. A password may have spaces at its ends.
fn tidy(argument: &str, value: &str) -> Option<String> {
    let text = encoding_rs::UTF_8.decode(value.as_bytes()).0;
    let value = text.trim_matches(['\r', '\n']);
    Some(if argument == "password" { value } else { value.trim() }.to_owned())
        .filter(|value| !value.is_empty())
}

pub fn variables(argument: &str) -> &'static [&'static str] {
    VARIABLES.iter().find(|(name, _)| *name == argument).map_or(&[], |(_, variables)| variables)
}

fn missing(argument: &str, why: &str) -> Diagnostic {
    let detail =
        format!("{why} Set `{argument}` in the provider block, or {}.", variables(argument).join(" or "));
    Diagnostic::error(format!("The provider's {argument} is missing"), detail).at(argument)
}
