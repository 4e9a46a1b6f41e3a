//! What a wait logs, and the argument that ends one early.

use testbed::{Cli, Cluster};

use super::deployment;
use crate::support::scenario;

#[test]
fn a_wait_logs_its_state_and_gives_up_on_a_failing_container_if_asked_to() {
    let Some(_) = Cluster::with_pods() else { return };
    let probe = "readiness_probe {\nexec { command = [\"false\"] }\n}\nimage";
    let crashing = deployment("crashing", "echo no database; exit 3").replacen("image", probe, 1);
    let unpulled = deployment("unpulled", "true").replace("var.image", "\"127.0.0.1:1/absent:1\"");
    let provider = "provider \"kubernetes\" { max_container_failures = 1 }\n";
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, &[provider, &crashing, &unpulled].concat());
    let log = workspace.dir().join("provider.log");
    let failed = workspace.env("TF_LOG_PROVIDER", "INFO").env("TF_LOG_PATH", log).apply_fails();
    let log = workspace.read("provider.log");
    for name in ["crashing", "unpulled"] {
        let object = format!("Deployment \"{}/{name}\"", namespace.name());
        failed.assert_says(&format!("{object} failed"));
        assert!(log.contains(&format!("{object}: pod {name}-")), "{log}");
    }
    failed.assert_says("max_container_failures").assert_says("no database").assert_lacks("Timed out");
    assert!(log.lines().any(|line| line.contains("[INFO]") && line.contains("0 of 1")), "{log}");
}
