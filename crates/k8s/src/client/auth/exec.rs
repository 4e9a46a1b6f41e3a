//! Exec credential plugins.

use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use net::Redactor;
use serde_json::{Value as Json, json};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::Credential;
use crate::client::endpoint::Endpoint;
use crate::client::secret_source::SecretSource;

/// No credential is this large, so a plugin that prints more has gone wrong.
const OUTPUT_LIMIT: u64 = 1 << 20;

/// How long to go on reading after the plugin has ended. A helper that it left running may hold its pipes for good.
const DRAIN_TIME: Duration = Duration::from_secs(1);

/// A program that prints an `ExecCredential`.
#[derive(Clone, Default)]
pub struct Plugin {
    /// The version of `ExecCredential` that it speaks.
    pub api_version: String,
    /// A path, or a name on the `PATH`.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Variables that are added to ours.
    pub env: Vec<(String, String)>,
    /// Shown if it cannot be started.
    pub install_hint: Option<String>,
    /// Set if the plugin asks to be told about the cluster; holds its own settings for that cluster, or null.
    pub cluster_config: Option<Json>,
}

/// Standard output is never shown, since it is where the credential is.
#[derive(Debug, thiserror::Error)]
pub(super) enum PluginError {
    #[error("it could not be started: {source}.{hint}")]
    Start { source: io::Error, hint: String },
    #[error("it failed ({status}).{stderr}")]
    Failed { status: ExitStatus, stderr: String },
    #[error(
        "it timed out after {}, and was stopped. It has no terminal to ask questions on, so sign in first. If it \
         is just slow, raise `login_timeout`.{stderr}", base::format_duration(*limit)
    )]
    TimedOut { limit: Duration, stderr: String },
    #[error("{problem}.{stderr}")]
    Output { problem: &'static str, stderr: String },
}

impl Plugin {
    pub(super) async fn run(&self, endpoint: &Endpoint, limit: Duration) -> Result<Credential, PluginError> {
        log::debug!("running the exec plugin {:?}", self.command);
        let could_not_start = |source| {
            let hint = self.install_hint.as_ref().map(|hint| format!("\n\n{}", hint.trim()));
            PluginError::Start { source, hint: hint.unwrap_or_default() }
        };
        let mut child = Command::new(self.program().map_err(could_not_start)?)
            .args(&self.args)
            .envs(self.env.iter().cloned())
            .env("KUBERNETES_EXEC_INFO", self.request(endpoint).to_string())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(could_not_start)?;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let ended = timeout(limit, collect(&mut child, &mut stdout, &mut stderr)).await;
        let document = kubeyaml::read_bytes(&stdout).into_iter().flatten().next();
        let reply = document.map(|document| document.value).unwrap_or_default();
        let stderr = quote(&stderr, &reply);
        match ended {
            Err(_) => Err(PluginError::TimedOut { limit, stderr }),
            Ok(Err(source)) => Err(could_not_start(source)),
            Ok(Ok(status)) if !status.success() => Err(PluginError::Failed { status, stderr }),
            Ok(Ok(_)) => credential(&reply).map_err(|problem| PluginError::Output { problem, stderr }),
        }
    }

    /// Searches our own `PATH`, as kubectl does. `Command` would search the plugin's, and ignore `PATHEXT`.
    fn program(&self) -> io::Result<PathBuf> {
        match which::which(&self.command) {
            Ok(path) => Ok(path),
            // Starting it gives the system's own reason.
            Err(_) if self.command.contains(std::path::is_separator) => Ok(self.command.clone().into()),
            Err(_) => Err(io::Error::new(io::ErrorKind::NotFound, "it is not on the PATH")),
        }
    }

    fn request(&self, endpoint: &Endpoint) -> Json {
        let mut spec = json!({"interactive": false});
        if let Some(config) = &self.cluster_config {
            let authority = endpoint.authority.as_ref().and_then(|authority| authority.read().ok());
            spec["cluster"] = json!({
                "server": endpoint.server.as_ref().map(|url| url.to_string().trim_end_matches('/').to_owned()),
                "tls-server-name": endpoint.server_name,
                "insecure-skip-tls-verify": endpoint.insecure,
                "certificate-authority-data": authority.map(|pem| BASE64_STANDARD.encode(pem)),
                "proxy-url": endpoint.proxy,
                "disable-compression": endpoint.disable_compression,
                "config": config,
            });
        }
        json!({"apiVersion": self.api_version, "kind": "ExecCredential", "spec": spec})
    }
}

/// Waits for the plugin's end. What it printed so far stays in the buffers if this is given up.
async fn collect(child: &mut Child, stdout: &mut Vec<u8>, stderr: &mut Vec<u8>) -> io::Result<ExitStatus> {
    let reading =
        futures_util::future::join(drain(child.stdout.take(), stdout), drain(child.stderr.take(), stderr));
    let ending = async {
        let _ = child.wait().await;
        sleep(DRAIN_TIME).await;
    };
    tokio::select! {
        _ = reading => {}
        () = ending => {}
    }
    child.wait().await
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>, buffer: &mut Vec<u8>) {
    if let Some(mut pipe) = pipe.map(|pipe| pipe.take(OUTPUT_LIMIT)) {
        while pipe.read_buf(buffer).await.is_ok_and(|count| count > 0) {}
    }
}

/// The end of the plugin's standard error as a paragraph, less any credential that it also printed.
fn quote(stderr: &[u8], reply: &Json) -> String {
    let mut secrets = Redactor::default();
    for field in ["token", "clientKeyData"] {
        secrets.add(reply["status"][field].as_str().or(reply[field].as_str()).unwrap_or_default());
    }
    net::quote_stderr(&secrets.redact(&encoding_rs::UTF_8.decode(stderr).0))
}

fn credential(reply: &Json) -> Result<Credential, &'static str> {
    if !reply["status"].is_object() {
        return Err("what it printed is not an ExecCredential with a status");
    }
    let field = |name: &str| reply["status"][name].as_str().filter(|text| !text.is_empty());
    let expires =
        field("expirationTimestamp").map(|text| SystemTime::try_from(text.parse::<Timestamp>()?)).transpose();
    let expires = expires.map_err(|_| "its expirationTimestamp is not an RFC 3339 time")?;
    let identity = match (field("clientCertificateData"), field("clientKeyData")) {
        (Some(certificate), Some(key)) => Some((
            SecretSource::text("the exec plugin's certificate", certificate),
            SecretSource::text("the exec plugin's key", key),
        )),
        (None, None) => None,
        _ => return Err("it gave only one of clientCertificateData and clientKeyData"),
    };
    match field("token") {
        Some(token) => Ok(Credential { identity, ..Credential::bearer(token, expires) }),
        None if identity.is_some() => Ok(Credential { authorization: None, identity, expires }),
        None => Err("it gave neither a token nor a certificate"),
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(60);

    fn script(text: &str) -> Plugin {
        Plugin { command: "sh".into(), args: vec!["-c".into(), text.into()], ..Plugin::default() }
    }

    async fn problem(plugin: Plugin, limit: Duration) -> String {
        plugin.run(&Endpoint::default(), limit).await.err().unwrap().to_string()
    }

    #[tokio::test]
    async fn a_plugin_gets_its_variables_and_the_cluster() {
        let mut plugin = script(
            r#"case $KUBERNETES_EXEC_INFO in *'"server":"https://a.test"'*)
                 echo '{"status": {"token": "'$WHO'", "expirationTimestamp": "1970-01-01T01:01:00+01:00"}}'
               esac"#,
        );
        plugin.env = vec![("WHO".into(), "ann".into())];
        plugin.cluster_config = Some(Json::Null);
        let endpoint = Endpoint { server: "https://a.test".parse().ok(), ..Endpoint::default() };
        let credential = plugin.run(&endpoint, AMPLE).await.unwrap();
        assert_eq!(credential.authorization.unwrap(), "Bearer ann");
        assert_eq!(credential.expires, Some(SystemTime::UNIX_EPOCH + Duration::from_secs(60)));
    }

    #[tokio::test]
    async fn a_failure_shows_standard_error_but_no_credential() {
        let text = r#"echo '{"status": {"token": "hunter2"}}'; echo "hunter2 has expired" >&2; exit 3"#;
        let failed = problem(script(text), AMPLE).await;
        assert!(
            failed.contains("exit status: 3") && failed.ends_with("(sensitive value) has expired"),
            "{failed}"
        );
        let bare = problem(script("echo hunter2"), AMPLE).await;
        assert_eq!(bare, "what it printed is not an ExecCredential with a status.");
    }

    #[tokio::test]
    async fn a_plugin_is_found_on_our_path_and_runs_with_its_own() {
        let mut plugin = script(r#"echo '{"status": {"token": "'$PATH'"}}'"#);
        plugin.env = vec![("PATH".into(), "/nowhere".into())];
        let credential = plugin.run(&Endpoint::default(), AMPLE).await.unwrap();
        assert_eq!(credential.authorization.unwrap(), "Bearer /nowhere");
    }

    #[tokio::test]
    async fn a_plugin_that_hangs_is_stopped() {
        let problem = problem(script("exec sleep 600"), Duration::from_millis(100)).await;
        assert!(problem.starts_with("it timed out after 100ms"), "{problem}");
    }

    #[tokio::test]
    async fn a_missing_plugin_shows_its_install_hint() {
        let plugin =
            Plugin { command: "/no/such/plugin".into(), install_hint: Some("Get it.".into()), ..script("") };
        assert!(problem(plugin, AMPLE).await.ends_with("\n\nGet it."));
    }
}
