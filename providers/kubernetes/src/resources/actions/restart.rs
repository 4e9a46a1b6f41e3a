//! `kubernetes_restart`.

use k8s::core::ApiKind;
use k8s::core::readiness::Goal;
use k8s::manager::restart_obstacle;
use k8s_terraform::Diagnose;
use k8s_terraform::connection::Connection;
use serde_json::Value as Json;
use tfplugin::{Action, Attribute, Block, Call, Diagnostic, OnProgress, Type, Value, async_trait};

/// The kinds that roll out a changed template, and their plurals.
const KINDS: [(&str, &str); 3] =
    [("DaemonSet", "daemonsets"), ("Deployment", "deployments"), ("StatefulSet", "statefulsets")];

pub(super) struct Restart;

#[async_trait]
impl Action<Connection> for Restart {
    fn schema(&self) -> Block {
        super::block("Restarts a workload's pods, and waits for the rollout.")
            .attribute(
                "kind",
                Attribute::required(Type::String, "`Deployment`, `StatefulSet` or `DaemonSet`."),
            )
            .attribute("name", Attribute::required(Type::String, "The workload's name."))
    }

    fn validate(&self, call: &Call, config: &Value) {
        let kind_error = kind(config).err().filter(|_| !config["kind"].is_unknown());
        kind_error.into_iter().chain(super::timeout(config).err()).for_each(|error| call.report(error));
    }

    async fn invoke(
        &self,
        call: &Call,
        connection: &Connection,
        config: Value,
        progress: &OnProgress<'_>,
    ) -> Result<(), Diagnostic> {
        let manager = super::manager(call, connection, &config, progress)?;
        let object =
            kind(&config)?.object(super::namespace(&config), config["name"].as_str().unwrap_or_default());
        let summary = format!("Cannot restart {object}");
        let obstacle = match manager.get(&object).await? {
            Some(live) => restart_obstacle(&live),
            None => Some("It does not exist. Check its name and namespace."),
        };
        if let Some(obstacle) = obstacle {
            return Err(Diagnostic::error(summary, obstacle));
        }
        let written = manager.restart(&object).await.map_err(|error| error.diagnostic(summary))?;
        progress(&format!("{object}: restarting"));
        let waited = manager.wait(&object, &written, &Goal::ready(), [&Json::Null; 2]).await;
        waited.map_err(|failure| super::failed_wait(*failure, "rollout"))?;
        progress(&format!("{object}: rolled out"));
        Ok(())
    }
}

fn kind(config: &Value) -> Result<ApiKind, Diagnostic> {
    let written = config["kind"].as_str().unwrap_or_default();
    let (kind, plural) =
        KINDS.iter().find(|(kind, _)| kind.eq_ignore_ascii_case(written)).ok_or_else(|| {
            let detail =
                format!(r#"It must be "Deployment", "StatefulSet" or "DaemonSet", not {written:?}."#);
            Diagnostic::error("Invalid kind", detail).at("kind")
        })?;
    Ok(ApiKind::new("apps/v1", kind, plural, true))
}
