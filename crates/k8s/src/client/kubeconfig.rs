//! Kubeconfig files, read and merged as kubectl does.
//!
//! An entry is checked only when it is asked for, so one that is not in use never spoils a file.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::{env, fs, io, slice};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::config_error::ConfigError;

/// The files that exist, in order. The first to define a name wins.
pub(super) struct Kubeconfig {
    paths: Vec<PathBuf>,
    files: Vec<(PathBuf, Json)>,
}

/// A context, a cluster or a user.
pub(super) trait Entry: DeserializeOwned + Default {
    /// The key that holds it. The list of them is under the plural.
    const NOUN: &str;

    /// The paths in it, which are relative to its file.
    fn paths(&mut self) -> Vec<&mut String>;
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Context {
    pub cluster: String,
    pub user: String,
    pub namespace: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Cluster {
    pub server: Option<String>,
    pub certificate_authority: Option<String>,
    pub certificate_authority_data: Option<String>,
    pub insecure_skip_tls_verify: bool,
    pub tls_server_name: Option<String>,
    pub proxy_url: Option<String>,
    pub disable_compression: bool,
    pub extensions: Vec<Json>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct User {
    pub client_certificate: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key: Option<String>,
    pub client_key_data: Option<String>,
    pub token: Option<String>,
    #[serde(rename = "tokenFile")]
    pub token_file: Option<String>,
    pub username: Option<String>,
    pub password: String,
    pub exec: Option<Exec>,
    pub auth_provider: Option<AuthProvider>,
    #[serde(rename = "as")]
    pub as_user: Option<String>,
    pub as_uid: Option<String>,
    pub as_groups: Vec<String>,
    pub as_user_extra: BTreeMap<String, Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Exec {
    pub api_version: String,
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<Variable>,
    pub install_hint: Option<String>,
    pub provide_cluster_info: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Variable {
    pub name: String,
    pub value: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AuthProvider {
    pub name: String,
    pub config: HashMap<String, String>,
}

impl Entry for Context {
    const NOUN: &str = "context";

    fn paths(&mut self) -> Vec<&mut String> {
        Vec::new()
    }
}

impl Entry for Cluster {
    const NOUN: &str = "cluster";

    fn paths(&mut self) -> Vec<&mut String> {
        self.certificate_authority.iter_mut().collect()
    }
}

impl Entry for User {
    const NOUN: &str = "user";

    fn paths(&mut self) -> Vec<&mut String> {
        // A bare command is looked up on the PATH instead.
        let command = self.exec.as_mut().map(|exec| &mut exec.command);
        let command = command.filter(|command| command.contains(std::path::is_separator));
        let issuer_authority = self
            .auth_provider
            .as_mut()
            .and_then(|provider| provider.config.get_mut("idp-certificate-authority"));
        let files = [&mut self.client_certificate, &mut self.client_key, &mut self.token_file];
        files.into_iter().flatten().chain(command).chain(issuer_authority).collect()
    }
}

impl Kubeconfig {
    /// Among several files, some may be absent.
    pub fn read(paths: &[PathBuf]) -> Result<Self, ConfigError> {
        let paths: Vec<_> = paths.iter().map(|path| expand_home(path)).collect();
        let mut files = Vec::new();
        for path in &paths {
            let parsed = match fs::read(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                bytes => bytes.map_err(|error| error.to_string()).and_then(|bytes| parse(&bytes)),
            };
            files.push((path.clone(), parsed.map_err(|problem| unusable(slice::from_ref(path), problem))?));
        }
        if files.is_empty() {
            return Err(unusable(&paths, "there is no such file"));
        }
        Ok(Self { paths, files })
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Empty if no file sets one.
    pub fn current_context(&self) -> &str {
        self.files.iter().find_map(|(_, file)| file["current-context"].as_str()).unwrap_or_default()
    }

    /// The entry of that name. As in kubectl, the empty name is a name like any other.
    pub fn find<T: Entry>(&self, name: &str) -> Result<Option<T>, ConfigError> {
        let Some((path, _, body)) = self.entries::<T>().find(|entry| entry.1 == name) else {
            return Ok(None);
        };
        // Serde's own message would quote the value, which may be a credential.
        let entry = serde_path_to_error::deserialize::<_, Option<T>>(body).map_err(|error| {
            let field = if error.path().iter().len() == 0 { "it".into() } else { error.path().to_string() };
            unusable(
                slice::from_ref(path),
                format!("in the {} {name:?}, {field} is not well formed", T::NOUN),
            )
        });
        let mut entry = entry?.unwrap_or_default();
        let folder = path.parent().unwrap_or(path);
        for path in entry.paths() {
            *path = folder.join(expand_home(Path::new(path))).to_string_lossy().into();
        }
        Ok(Some(entry))
    }

    /// Like [`Self::find`], but a name that is given must exist.
    pub fn require<T: Entry>(&self, name: &str) -> Result<T, ConfigError> {
        let missing = || self.unusable(format!("it has no {} {name:?}; {}", T::NOUN, self.choices::<T>()));
        self.find(name)?.or_else(|| name.is_empty().then(T::default)).ok_or_else(missing)
    }

    pub fn has_any<T: Entry>(&self) -> bool {
        self.entries::<T>().next().is_some()
    }

    /// Lists the names of one sort of entry, for a message.
    pub fn choices<T: Entry>(&self) -> String {
        let mut names = Vec::new();
        for name in self.entries::<T>().map(|(_, name, _)| format!("{name:?}")) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if names.is_empty() {
            format!("it has no {}s at all", T::NOUN)
        } else {
            format!("its {}s are {}", T::NOUN, names.join(", "))
        }
    }

    pub fn unusable(&self, problem: impl ToString) -> ConfigError {
        unusable(&self.paths, problem)
    }

    /// Each entry's file, name and body.
    fn entries<T: Entry>(&self) -> impl Iterator<Item = (&PathBuf, &str, &Json)> {
        self.files.iter().flat_map(|(path, file)| {
            let list = file[format!("{}s", T::NOUN)].as_array().into_iter().flatten();
            list.map(move |entry| (path, entry["name"].as_str().unwrap_or_default(), &entry[T::NOUN]))
        })
    }
}

pub(super) fn unusable(paths: &[PathBuf], problem: impl ToString) -> ConfigError {
    let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    ConfigError::unusable(format!("the kubeconfig {}", names.join(", ")), problem)
}

fn parse(bytes: &[u8]) -> Result<Json, String> {
    let text = kubeyaml::text(bytes).map_err(|error| error.to_string())?;
    let first = kubeyaml::documents(&text).and_then(|mut documents| documents.next().transpose());
    let Some(mut file) = first.map_err(|error| error.to_string())?.map(|document| document.value.to_json())
    else {
        return Ok(Json::Null);
    };
    if !file.is_object() {
        return Err("it is not a YAML mapping of clusters, users and contexts".into());
    }
    drop_unset(&mut file);
    let is_not_a_list = |key: &&str| file.get(key).is_some_and(|list| !list.is_array());
    match ["clusters", "contexts", "users"].into_iter().find(is_not_a_list) {
        Some(key) => Err(format!("{key} is not a list")),
        None => Ok(file),
    }
}

/// kubectl writes `""` or `null` for what is not set. An extension is a plugin's own data, and stays as it is.
fn drop_unset(value: &mut Json) {
    match value {
        Json::Object(fields) => {
            fields.retain(|_, value| !value.is_null() && value != "");
            fields
                .iter_mut()
                .filter(|(name, _)| *name != "extension")
                .for_each(|(_, value)| drop_unset(value));
        }
        Json::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}

fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
