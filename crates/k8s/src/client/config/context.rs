//! The settings that a kubeconfig's context gives.

use std::path::PathBuf;

use serde_json::Value as Json;

use super::{Config, Options};
use crate::client::auth::{Auth, Oidc, Plugin};
use crate::client::config_error::ConfigError;
use crate::client::endpoint::{Endpoint, server_url};
use crate::client::kubeconfig::{Cluster, Context, Exec, Kubeconfig, User};
use crate::client::secret_source::SecretSource;
use crate::core::reference::escape;

/// Gives no settings if the options name no file.
pub(super) fn load(options: &Options) -> Result<Config, ConfigError> {
    if options.config_paths.is_empty() {
        return Ok(Config::default());
    }
    let files = Kubeconfig::read(&options.config_paths)?;
    let context: Context =
        files.require(options.config_context.as_deref().unwrap_or(files.current_context()))?;
    // kubectl puts up with a context whose cluster or user is missing if its flags make up for it.
    let cluster: Cluster = match &options.config_context_cluster {
        Some(name) => files.require(name)?,
        None if options.host.is_some() => files.find(&context.cluster)?.unwrap_or_default(),
        None => files.require(&context.cluster)?,
    };
    let has_server = cluster.server.is_some() || options.host.is_some();
    if !has_server && context.cluster.is_empty() && files.has_any::<Cluster>() {
        let choices = files.choices::<Context>();
        let problem = format!("no context with a cluster is chosen, so set `config_context`; {choices}");
        return Err(files.unusable(problem));
    }
    let (user_name, user): (_, User) = match &options.config_context_auth_info {
        Some(name) => (name, files.require(name)?),
        None => (&context.user, files.find(&context.user)?.unwrap_or_default()),
    };

    let certificate = SecretSource::of_kubeconfig(
        "client-certificate",
        user.client_certificate_data.as_deref(),
        user.client_certificate.as_deref(),
    );
    Ok(Config {
        endpoint: endpoint(&cluster, certificate.is_some())?,
        auth: auth(&user, user_name, &cluster, files.paths()),
        certificate,
        key: SecretSource::of_kubeconfig(
            "client-key",
            user.client_key_data.as_deref(),
            user.client_key.as_deref(),
        ),
        impersonation: impersonation(&user),
        namespace: context.namespace,
    })
}

fn endpoint(cluster: &Cluster, has_client_certificate: bool) -> Result<Endpoint, ConfigError> {
    let authority = SecretSource::of_kubeconfig(
        "certificate-authority",
        cluster.certificate_authority_data.as_deref(),
        cluster.certificate_authority.as_deref(),
    );
    let implies_tls = authority.is_some() || cluster.insecure_skip_tls_verify || has_client_certificate;
    let url = |server| server_url("the kubeconfig's server", server, implies_tls);
    Ok(Endpoint {
        server: cluster.server.as_deref().map(url).transpose()?,
        authority,
        insecure: cluster.insecure_skip_tls_verify,
        server_name: cluster.tls_server_name.clone(),
        proxy: cluster.proxy_url.clone(),
        disable_compression: cluster.disable_compression,
    })
}

fn auth(user: &User, name: &str, cluster: &Cluster, paths: &[PathBuf]) -> Auth {
    let owner = format!("the kubeconfig's user {name:?}");
    if let Some(path) = &user.token_file {
        Auth::TokenFile {
            file: SecretSource::file("the token file", path.into()),
            fallback: user.token.clone(),
        }
    } else if let Some(token) = &user.token {
        Auth::Token { token: token.clone(), origin: format!("the token of {owner}") }
    } else if let Some(username) = &user.username {
        Auth::Password { username: username.clone(), password: user.password.clone() }
    } else if let Some(exec) = &user.exec {
        Auth::Plugin(plugin(exec, cluster))
    } else if let Some(provider) = &user.auth_provider {
        match provider.name.as_str() {
            "oidc" => Auth::Oidc(Oidc::new(name, paths, &provider.config)),
            other => Auth::RemovedProvider { provider: other.into(), owner },
        }
    } else {
        Auth::None
    }
}

fn plugin(exec: &Exec, cluster: &Cluster) -> Plugin {
    let variables = exec.env.iter().filter(|variable| !variable.name.is_empty());
    let settings =
        cluster.extensions.iter().find(|named| named["name"] == "client.authentication.k8s.io/exec");
    Plugin {
        api_version: exec.api_version.clone(),
        command: exec.command.clone(),
        args: exec.args.clone(),
        env: variables.map(|variable| (variable.name.clone(), variable.value.clone())).collect(),
        install_hint: exec.install_hint.clone(),
        cluster_config: (exec.provide_cluster_info)
            .then(|| settings.map_or(Json::Null, |named| named["extension"].clone())),
    }
}

fn impersonation(user: &User) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    headers.extend(user.as_user.iter().map(|name| ("impersonate-user".into(), name.clone())));
    headers.extend(user.as_uid.iter().map(|uid| ("impersonate-uid".into(), uid.clone())));
    headers.extend(user.as_groups.iter().map(|group| ("impersonate-group".into(), group.clone())));
    for (key, values) in &user.as_user_extra {
        let header = format!("impersonate-extra-{}", escape(key).to_string().replace(':', "%3A"));
        headers.extend(values.iter().map(|value| (header.clone(), value.clone())));
    }
    headers
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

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
        let config = load(&options).unwrap();
        assert_eq!(config.endpoint.server.unwrap(), "https://east.test/");
        assert_eq!(config.namespace.as_deref(), Some("shop"));
        let authority = folder.path().join("a").join("pki/ca.crt");
        assert!(config.endpoint.authority.unwrap().to_string().ends_with(authority.to_str().unwrap()));
        let Auth::Plugin(plugin) = config.auth else { panic!("no plugin") };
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
        for text in [
            "contexts: [{context: {user: a}}]\nusers: [{name: a, user: hunter2}]",
            "users: hunter2",
            "hunter2",
            "users: [{name: a, user: {token: \"hunter2}}]",
        ] {
            let (_folder, options) = saved(&[("config", text)]);
            let problem = problem(&options);
            assert!(problem.contains("config") && !problem.contains("hunter2"), "{problem}");
        }
    }

    #[test]
    fn options_override_the_kubeconfig() {
        let (_folder, options) = saved(&[("a", CLUSTERS), ("b", USERS)]);
        let options = Options { host: Some("north.test".into()), token: Some("abc".into()), ..options };
        let config = Config::resolve(&options).unwrap();
        assert_eq!(config.endpoint.server.unwrap(), "https://north.test/");
        assert!(config.endpoint.authority.is_some());
        assert!(matches!(config.auth, Auth::Token { token, .. } if token == "abc"));
    }
}
