//! The flags with which a subcommand is told its cluster.

use k8s_terraform::connection::Connection;
use tfplugin::{Call, Configure, Diagnostic, Value, clap};

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// A kubeconfig file [default: the provider's KUBE_* variables, such as KUBE_CONFIG_PATH]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<String>,
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl ClusterFlags {
    pub async fn connect(
        self,
        call: &Call,
        provider: &dyn Configure<Connection>,
    ) -> Result<Connection, Diagnostic> {
        let block = Value::object([("config_path", self.kubeconfig), ("config_context", self.context)]);
        let connection = provider.client(call, block).await?;
        match connection.cluster()?.default_namespace().await {
            Err(error) if error.is_without_cluster() => Err(Diagnostic::error(
                "No cluster is named",
                "Pass `--kubeconfig FILE`, or set KUBE_CONFIG_PATH. KUBECONFIG, ~/.kube/config and the provider \
                 block are not read.",
            )),
            _ => Ok(connection),
        }
    }
}
