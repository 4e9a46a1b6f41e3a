//! Kubeconfig files, read and merged as kubectl does.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use kube::config::{AuthInfo, Cluster, ExecConfig, Kubeconfig};
use secrecy::ExposeSecret;
use serde_json::Value as Json;

use super::{Access, AccessError, Material, Options, Route, server_url};
use crate::client::login::{Login, Oidc, Plugin};

/// The access that the chosen context gives, which is none if the options name no file.
pub(super) fn load(options: &Options) -> Result<Access, AccessError> {
    if options.config_paths.is_empty() {
        return Ok(Access::default());
    }
    let paths: Vec<_> = options.config_paths.iter().map(|path| expand_home(path)).collect();
    select(&merge(&paths)?, &paths, options)
}

/// The settings of a user's `auth-provider`, as they are on disk now.
pub(in crate::client) fn saved_auth_provider(
    paths: &[PathBuf],
    user: &str,
) -> Option<HashMap<String, String>> {
    let named = merge(paths).ok()?.auth_infos.into_iter().find(|named| named.name == user)?;
    Some(named.auth_info?.auth_provider?.config)
}

pub(super) fn unusable(paths: &[PathBuf], problem: impl ToString) -> AccessError {
    let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    AccessError::unusable(format!("the kubeconfig {}", names.join(", ")), problem)
}

/// The first file to define a name wins. Among several files, some may be absent.
fn merge(paths: &[PathBuf]) -> Result<Kubeconfig, AccessError> {
    let mut merged: Option<Kubeconfig> = None;
    for path in paths {
        let unusable = |problem: String| unusable(std::slice::from_ref(path), problem);
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            bytes => bytes.map_err(|error| unusable(error.to_string()))?,
        };
        let mut config = parse(&bytes).map_err(unusable)?;
        anchor_paths(&mut config, path.parent().unwrap_or(path));
        merged = Some(merged.unwrap_or_default().merge(config).map_err(|error| unusable(error.to_string()))?);
    }
    merged.ok_or_else(|| unusable(paths, "there is no such file"))
}

fn parse(bytes: &[u8]) -> Result<Kubeconfig, String> {
    let documents = kubeyaml::read_bytes(bytes).map_err(|error| error.to_string())?;
    let mut document = match documents.into_iter().next().map(|document| document.value) {
        None | Some(Json::Null) => return Ok(Kubeconfig::default()),
        Some(Json::Object(mut fields)) => {
            fields.retain(|name, _| {
                ["clusters", "contexts", "users", "current-context"].contains(&name.as_str())
            });
            Json::Object(fields)
        }
        Some(_) => return Err("it is not a YAML mapping of clusters, users and contexts".into()),
    };
    drop_unset(&mut document);
    // Serde's own message would quote the value, which may be a credential.
    serde_path_to_error::deserialize(document).map_err(|error| format!("{} is not well formed", error.path()))
}

/// kubectl writes `""` or `null` for what is not set.
fn drop_unset(value: &mut Json) {
    match value {
        Json::Object(fields) => {
            fields.retain(|name, value| {
                !value.is_null() && (value != "" || name == "name" || name == "cluster")
            });
            fields
                .iter_mut()
                .filter(|(name, _)| *name != "extension")
                .for_each(|(_, value)| drop_unset(value));
        }
        Json::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}

/// A relative path is relative to the file that holds it.
fn anchor_paths(config: &mut Kubeconfig, folder: &Path) {
    let anchor =
        |path: &mut String| *path = folder.join(expand_home(Path::new(path))).to_string_lossy().into();
    let clusters = config.clusters.iter_mut().filter_map(|named| named.cluster.as_mut());
    clusters.filter_map(|cluster| cluster.certificate_authority.as_mut()).for_each(anchor);
    for user in config.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        let command = user.exec.as_mut().and_then(|exec| exec.command.as_mut());
        let off_the_path = command.filter(|command| command.contains(std::path::is_separator));
        let provider = user.auth_provider.as_mut();
        let issuer_authority =
            provider.and_then(|provider| provider.config.get_mut("idp-certificate-authority"));
        let files = [&mut user.client_certificate, &mut user.client_key, &mut user.token_file];
        files.into_iter().flatten().chain(off_the_path).chain(issuer_authority).for_each(anchor);
    }
}

fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn select(config: &Kubeconfig, paths: &[PathBuf], options: &Options) -> Result<Access, AccessError> {
    let unusable = |problem| unusable(paths, problem);
    let contexts = || config.contexts.iter().map(|named| (&named.name, &named.context));
    let clusters = config.clusters.iter().map(|named| (&named.name, &named.cluster));
    let users = config.auth_infos.iter().map(|named| (&named.name, &named.auth_info));

    let context_name = options.config_context.as_ref().or(config.current_context.as_ref());
    let context = find("context", context_name, contexts()).map_err(unusable)?;
    let cluster_name =
        options.config_context_cluster.as_ref().or(Some(&context.cluster)).filter(|n| !n.is_empty());
    if cluster_name.is_none() && options.host.is_none() && !config.clusters.is_empty() {
        let choices = choices("context", contexts().map(|(name, _)| name));
        return Err(unusable(format!(
            "no context with a cluster is chosen, so set `config_context`; {choices}"
        )));
    }
    // kubectl puts up with a context whose cluster or user is missing if its flags make up for it.
    let cluster = match find("cluster", cluster_name, clusters) {
        Err(_) if options.host.is_some() && options.config_context_cluster.is_none() => Cluster::default(),
        cluster => cluster.map_err(unusable)?,
    };
    let user_name = options.config_context_auth_info.as_ref().or(context.user.as_ref());
    let user = match find("user", user_name, users) {
        Err(_) if options.config_context_auth_info.is_none() => AuthInfo::default(),
        user => user.map_err(unusable)?,
    };

    let key_data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
    Ok(Access {
        route: route(&cluster)?,
        login: login(&user, user_name.map_or("", String::as_str), &cluster, paths),
        certificate: Material::of_kubeconfig(
            "client-certificate",
            user.client_certificate_data.as_deref(),
            user.client_certificate.as_deref(),
        ),
        key: Material::of_kubeconfig("client-key", key_data, user.client_key.as_deref()),
        impersonation: AuthInfo {
            impersonate: user.impersonate,
            impersonate_uid: user.impersonate_uid,
            impersonate_groups: user.impersonate_groups,
            impersonate_user_extra: user.impersonate_user_extra,
            ..AuthInfo::default()
        },
        namespace: context.namespace,
    })
}

/// The entry of that name, or an empty one if none is wanted.
fn find<'a, T: Clone + Default + 'a>(
    noun: &str,
    wanted: Option<&String>,
    entries: impl Iterator<Item = (&'a String, &'a Option<T>)> + Clone,
) -> Result<T, String> {
    let Some(wanted) = wanted else { return Ok(T::default()) };
    match entries.clone().find(|(name, _)| *name == wanted) {
        Some((_, entry)) => Ok(entry.clone().unwrap_or_default()),
        None => Err(format!("it has no {noun} {wanted:?}; {}", choices(noun, entries.map(|(name, _)| name)))),
    }
}

fn choices<'a>(noun: &str, names: impl Iterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.map(|name| format!("{name:?}")).collect();
    if names.is_empty() {
        format!("it has no {noun}s at all")
    } else {
        format!("its {noun}s are {}", names.join(", "))
    }
}

fn route(cluster: &Cluster) -> Result<Route, AccessError> {
    let authority_data = cluster.certificate_authority_data.as_deref();
    let authority = Material::of_kubeconfig(
        "certificate-authority",
        authority_data,
        cluster.certificate_authority.as_deref(),
    );
    let insecure = cluster.insecure_skip_tls_verify.unwrap_or(false);
    let url = |server| server_url("the kubeconfig's server", server, authority.is_some() || insecure);
    Ok(Route {
        server: cluster.server.as_deref().map(url).transpose()?,
        authority,
        insecure,
        server_name: cluster.tls_server_name.clone(),
        proxy: cluster.proxy_url.clone(),
    })
}

fn login(user: &AuthInfo, name: &str, cluster: &Cluster, paths: &[PathBuf]) -> Login {
    let owner = format!("the kubeconfig's user {name:?}");
    if let Some(path) = &user.token_file {
        Login::TokenFile(Material::file("the token file", path.into()))
    } else if let Some(token) = &user.token {
        Login::Token { token: token.expose_secret().into(), origin: format!("the token of {owner}") }
    } else if let Some(username) = &user.username {
        let password = user.password.as_ref().map_or("", ExposeSecret::expose_secret);
        Login::Password { username: username.clone(), password: password.into() }
    } else if let Some(exec) = &user.exec {
        Login::Plugin(plugin(exec, cluster))
    } else if let Some(provider) = &user.auth_provider {
        match provider.name.as_str() {
            "oidc" => Login::Oidc(Oidc::new(name, paths, &provider.config)),
            other => Login::Retired { provider: other.into(), owner },
        }
    } else {
        Login::None
    }
}

fn plugin(exec: &ExecConfig, cluster: &Cluster) -> Plugin {
    let variables = exec.env.iter().flatten().filter_map(|variable| {
        Some((variable.get("name")?.clone(), variable.get("value").cloned().unwrap_or_default()))
    });
    let mut extensions = cluster.extensions.iter().flatten();
    let settings = extensions.find(|named| named.name == "client.authentication.k8s.io/exec");
    Plugin {
        api_version: exec.api_version.clone().unwrap_or_default(),
        command: exec.command.clone().unwrap_or_default(),
        args: exec.args.clone().unwrap_or_default(),
        env: variables.collect(),
        install_hint: exec.install_hint.clone(),
        cluster_config: exec
            .provide_cluster_info
            .then(|| settings.map_or(Json::Null, |s| s.extension.clone())),
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    const CLUSTERS: &str = "
current-context: ''
clusters:
- {name: east, cluster: {server: 'https://east.test', certificate-authority: pki/ca.crt}}
- {name: west, cluster: {server: 'https://west.test'}}
contexts:
- {name: prod, context: {cluster: east, user: ann, namespace: shop}}
- {name: test, context: {cluster: west, user: ''}}
users: null
";
    const USERS: &str = "
current-context: prod
clusters: [{name: east, cluster: {server: 'https://shadowed.test'}}]
users:
- {name: ann, user: {token: '', exec: {command: bin/login, args: [''], env: null, provideClusterInfo: null}}}
";

    fn saved(files: &[(&str, &str)]) -> (TempDir, Options) {
        let folder = tempfile::tempdir().unwrap();
        let mut config_paths = vec![folder.path().join("absent")];
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            config_paths.push(path);
        }
        (folder, Options { config_paths, ..Options::default() })
    }

    fn problem(options: &Options) -> String {
        load(options).err().unwrap().to_string()
    }

    #[test]
    fn the_first_file_to_set_something_wins_and_paths_follow_their_own_file() {
        let (folder, options) = saved(&[("a/config", CLUSTERS), ("empty", ""), ("b/config", USERS)]);
        let access = load(&options).unwrap();
        assert_eq!(access.route.server.unwrap(), "https://east.test/");
        assert_eq!(access.namespace.as_deref(), Some("shop"));
        let authority = folder.path().join("a").join("pki/ca.crt");
        assert!(access.route.authority.unwrap().to_string().ends_with(authority.to_str().unwrap()));
        let Login::Plugin(plugin) = access.login else { panic!("no plugin") };
        assert_eq!(Path::new(&plugin.command), folder.path().join("b/bin/login"));
        assert_eq!(plugin.args, [""]);
    }

    #[test]
    fn a_wrong_name_lists_the_right_ones() {
        let (_folder, options) = saved(&[("a", CLUSTERS), ("b", USERS)]);
        let wrong = Some("nope".to_owned());
        let context = problem(&Options { config_context: wrong.clone(), ..options.clone() });
        assert!(
            context.ends_with(r#"it has no context "nope"; its contexts are "prod", "test"."#),
            "{context}"
        );
        let cluster = problem(&Options { config_context_cluster: wrong.clone(), ..options.clone() });
        assert!(cluster.ends_with(r#"its clusters are "east", "west"."#), "{cluster}");
        assert!(
            problem(&Options { config_context_auth_info: wrong, ..options })
                .ends_with(r#"its users are "ann"."#)
        );
    }

    #[test]
    fn without_a_current_context_one_must_be_chosen() {
        let (_folder, options) = saved(&[("a", CLUSTERS)]);
        assert!(problem(&options).contains(r#"set `config_context`; its contexts are "prod", "test""#));
    }

    #[test]
    fn a_malformed_file_is_reported_without_its_values() {
        for text in
            ["users: [{name: a, user: hunter2}]", "hunter2", "users: [{name: a, user: {token: \"hunter2}}]"]
        {
            let (_folder, options) = saved(&[("config", text)]);
            let problem = problem(&options);
            assert!(problem.contains("config") && !problem.contains("hunter2"), "{problem}");
        }
    }

    #[test]
    fn options_override_the_kubeconfig() {
        let (_folder, options) = saved(&[("a", CLUSTERS), ("b", USERS)]);
        let options = Options { host: Some("north.test".into()), token: Some("abc".into()), ..options };
        let access = Access::resolve(&options).unwrap();
        assert_eq!(access.route.server.unwrap(), "https://north.test/");
        assert!(access.route.authority.is_some());
        assert!(matches!(access.login, Login::Token { token, .. } if token == "abc"));
    }
}
