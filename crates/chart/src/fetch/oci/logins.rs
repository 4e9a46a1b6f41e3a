//! The login for a registry: given, or stored by `helm registry login` or `docker login`. Nothing is written.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::host_of;
use crate::fetch::settings::read_if_present;
use crate::{Access, Credentials, FetchError, Settings};

pub const DOCKER_HUB: &str = "registry-1.docker.io";
const HELPER_TIMEOUT: Duration = Duration::from_secs(60);

pub enum Login {
    Password(Credentials),
    /// Docker's identity token, which Azure's registries hand out.
    RefreshToken(String),
}

impl Login {
    pub fn basic(&self) -> Option<String> {
        if let Self::Password(credentials) = self { Some(credentials.basic()) } else { None }
    }
}

pub async fn find(host: &str, settings: &Settings, access: &Access) -> Result<Option<Login>, FetchError> {
    if let Some(given) = access.credentials.as_ref().or(settings.logins.get(host)) {
        return Ok(Some(Login::Password(given.clone())));
    }
    for path in [&settings.registry_config, &settings.docker_config].into_iter().flatten() {
        if let Some(login) = stored(path, host).await? {
            return Ok(Some(login));
        }
    }
    Ok(None)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    auths: BTreeMap<String, Auth>,
    cred_helpers: BTreeMap<String, String>,
    creds_store: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Auth {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
}

async fn stored(path: &Path, host: &str) -> Result<Option<Login>, FetchError> {
    let Some(text) = read_if_present(path).await?.filter(|text| !text.trim().is_empty()) else {
        return Ok(None);
    };
    // The parser's own message may quote a password.
    let config: Config = serde_json::from_str(&text).map_err(|error| {
        FetchError::file(path, format!("line {} is not valid in a Docker configuration", error.line()))
    })?;
    let helper = for_host(&config.cred_helpers, host).unwrap_or(&config.creds_store);
    if !helper.is_empty() {
        let program = format!("docker-credential-{helper}");
        let answer = tokio::time::timeout(HELPER_TIMEOUT, ask_helper(&program, host)).await;
        let answer = answer.unwrap_or_else(|_| Err("it did not answer within a minute".into()));
        return answer.map_err(|problem| FetchError::CredentialHelper { program, problem });
    }
    let Some(auth) = for_host(&config.auths, host) else { return Ok(None) };
    if !auth.identitytoken.is_empty() {
        return Ok(Some(Login::RefreshToken(auth.identitytoken.clone())));
    }
    let pair = BASE64_STANDARD.decode(&auth.auth).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let pair = pair.ok_or_else(|| FetchError::file(path, format!("the `auth` of {host} is not base64")))?;
    let (username, password) = pair.split_once(':').unwrap_or((&auth.username, &auth.password));
    Ok(Credentials::new(username, password).map(Login::Password))
}

fn for_host<'a, T>(entries: &'a BTreeMap<String, T>, host: &str) -> Option<&'a T> {
    entries.iter().find(|(address, _)| host_of(address) == host).map(|(_, entry)| entry)
}

async fn ask_helper(program: &str, host: &str) -> Result<Option<Login>, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        username: String,
        secret: String,
    }
    let mut command = Command::new(program);
    command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| error.to_string())?;
    if let Some(mut input) = child.stdin.take() {
        let address = if host == DOCKER_HUB { "https://index.docker.io/v1/" } else { host };
        // A helper that does not read its input is judged by its exit.
        _ = input.write_all(address.as_bytes()).await;
    }
    let output = child.wait_with_output().await.map_err(|error| error.to_string())?;
    if !output.status.success() {
        if String::from_utf8_lossy(&output.stdout).contains("credentials not found") {
            return Ok(None);
        }
        return Err(format!(
            "{}{}",
            output.status,
            net::quote_stderr(&String::from_utf8_lossy(&output.stderr))
        ));
    }
    Ok(match serde_json::from_slice(&output.stdout).map_err(|_| "it printed no Username and Secret")? {
        Answer { username, secret } if username == "<token>" => Some(Login::RefreshToken(secret)),
        Answer { username, secret } => Credentials::new(&username, &secret).map(Login::Password),
    })
}
