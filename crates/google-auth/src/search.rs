//! The order in which credentials are looked for.

use std::path::{Path, PathBuf};

use crate::credential::{Credential, Impersonation, universe_domain};
use crate::{Environment, Error, Problem, Service, text};

const CREDENTIAL_VARIABLES: [&str; 3] =
    ["GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"];
const QUOTA_PROJECT_VARIABLE: &str = "GOOGLE_CLOUD_QUOTA_PROJECT";
pub(crate) const DEFAULT_CREDENTIALS: &str = "Google application default credentials";

/// What a provider block says about credentials. What it leaves out, or empty, comes from the environment.
#[derive(Clone, Default)]
pub struct Settings {
    /// A credential file's path, or its contents.
    pub credentials: Option<String>,
    /// A ready token, which cannot be renewed. It beats `credentials`.
    pub access_token: Option<String>,
    /// The email of a service account to act as.
    pub impersonate_service_account: Option<String>,
    /// The service accounts between the caller and that one.
    pub delegates: Vec<String>,
    /// Replaces the address of the service that does impersonation.
    pub iam_credentials_endpoint: Option<String>,
}

/// A credential and its description.
pub(crate) struct Found {
    pub credential: Credential,
    pub origin: String,
    /// The project to charge for calls made with the credential's tokens.
    pub quota_project: Option<String>,
}

enum Source<'a> {
    Token(&'a str),
    PathOrContents(&'a str),
    File(PathBuf),
    Metadata(&'a str),
}

/// Finds the credential to use. It reads files, and sends nothing.
pub(crate) async fn find(settings: &Settings, environment: &Environment) -> Result<Found, Error> {
    let (place, source) = first_source(settings, environment)?;
    let unusable = |problem| Error { origin: format!("the Google credential in {place}"), problem };
    let (mut credential, quota_project_in_file) = load(source, environment).await.map_err(unusable)?;
    let mut quota_project = quota_project(quota_project_in_file, environment).map_err(unusable)?;
    let account = given(&settings.impersonate_service_account)
        .or(environment.get("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"));
    if let Some(account) = account {
        // The caller may use its quota project, but the impersonated account may not.
        credential = impersonate(credential, quota_project.take(), account, settings, environment)?;
    }
    Ok(Found { origin: credential.describe(&place), credential, quota_project })
}

/// The variable beats the file, as in Google's own libraries.
fn quota_project(in_file: Option<String>, environment: &Environment) -> Result<Option<String>, Problem> {
    let (source, project) = match environment.get(QUOTA_PROJECT_VARIABLE) {
        Some(project) => (QUOTA_PROJECT_VARIABLE, Some(project.to_owned())),
        None => ("`quota_project_id`", in_file),
    };
    if project.iter().flat_map(|project| project.bytes()).all(|byte| byte.is_ascii_graphic()) {
        Ok(project)
    } else {
        Err(Problem::Malformed(format!("{source} is not a project's id or number")))
    }
}

fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn first_source<'a>(
    settings: &'a Settings,
    environment: &'a Environment,
) -> Result<(String, Source<'a>), Error> {
    if let Some(token) = given(&settings.access_token) {
        return Ok(("`access_token`".to_owned(), Source::Token(token)));
    }
    if let Some(value) = given(&settings.credentials) {
        return Ok(("`credentials`".to_owned(), Source::PathOrContents(value)));
    }
    if let Some(token) = environment.get("GOOGLE_OAUTH_ACCESS_TOKEN") {
        return Ok(("GOOGLE_OAUTH_ACCESS_TOKEN".to_owned(), Source::Token(token)));
    }
    for variable in CREDENTIAL_VARIABLES.into_iter().chain(["GOOGLE_APPLICATION_CREDENTIALS"]) {
        if let Some(value) = environment.get(variable) {
            return Ok((variable.to_owned(), Source::PathOrContents(value)));
        }
    }
    let login = environment.gcloud_folder().map(|folder| folder.join("application_default_credentials.json"));
    if let Some(login) = login.filter(|login| login.exists()) {
        return Ok((login.display().to_string(), Source::File(login)));
    }
    if environment.is_true("NO_GCE_CHECK") {
        let problem = Problem::NotFound { metadata: "NO_GCE_CHECK rules out the metadata server".to_owned() };
        return Err(Error { origin: DEFAULT_CREDENTIALS.to_owned(), problem });
    }
    let host = environment.get("GCE_METADATA_HOST").unwrap_or("metadata.google.internal");
    Ok((format!("the metadata server at {host}"), Source::Metadata(host)))
}

/// The credential, and the `quota_project_id` of its file.
async fn load(
    source: Source<'_>,
    environment: &Environment,
) -> Result<(Credential, Option<String>), Problem> {
    environment.check_universe_domain()?;
    let contents = match source {
        Source::Token(token) => return Ok((access_token(text::decode(token))?, None)),
        Source::Metadata(host) => return Ok((Credential::Metadata { host: host.to_owned() }, None)),
        Source::File(path) => text::read(&path).await?,
        Source::PathOrContents(value) => contents_of(text::decode(value), environment).await?,
    };
    let file = text::json(&contents, "it")?;
    let (credential, universe) = (Credential::from_json(&file)?, universe_domain(&file));
    if universe != environment.universe_domain() {
        let configured = environment.universe_domain().to_owned();
        return Err(Problem::OtherUniverse { credential: net::excerpt(&universe), configured });
    }
    Ok((credential, text::optional(&file, "quota_project_id")))
}

fn access_token(token: String) -> Result<Credential, Problem> {
    if token.bytes().all(|byte| byte.is_ascii_graphic()) {
        Ok(Credential::AccessToken(token))
    } else {
        Err(Problem::Malformed("an access token is one word of ASCII, and this is not".to_owned()))
    }
}

async fn contents_of(path_or_contents: String, environment: &Environment) -> Result<String, Problem> {
    if path_or_contents.starts_with('{') {
        return Ok(path_or_contents);
    }
    let path = environment.expand(&path_or_contents);
    if !looks_like_a_path(&path) {
        return Err(Problem::Malformed("it is neither JSON nor the path of a file".to_owned()));
    }
    text::read(&path).await
}

/// Errors quote a path, so a mangled key must not be taken for a path.
fn looks_like_a_path(path: &Path) -> bool {
    path.exists()
        || path.parent().is_some_and(Path::is_dir)
        || path.extension().is_some_and(|extension| extension == "json")
}

fn impersonate(
    source: Credential,
    quota_project: Option<String>,
    account: &str,
    settings: &Settings,
    environment: &Environment,
) -> Result<Credential, Error> {
    let account = account.trim_start_matches("projects/-/serviceAccounts/");
    if !account.chars().all(|c| c.is_ascii_alphanumeric() || "@.-_+".contains(c)) {
        let problem = Problem::Malformed("it is not the email address of a service account".to_owned());
        return Err(Error { origin: "`impersonate_service_account`".to_owned(), problem });
    }
    let base = environment.endpoint(Service::IamCredentials, settings.iam_credentials_endpoint.as_deref());
    Ok(Credential::Impersonated(Box::new(Impersonation {
        source,
        url: format!("{base}projects/-/serviceAccounts/{account}:generateAccessToken"),
        delegates: settings.delegates.clone(),
        lifetime_seconds: None,
        quota_project,
    })))
}
