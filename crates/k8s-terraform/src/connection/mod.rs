//! From the provider block to a client, and what the resources of one run share.

pub mod block;
mod cloud;
mod options;
mod run;

use std::collections::HashMap;

use k8s::client::Cluster;
use k8s::core::drift::Policy;
use k8s::manager::{Manager, Settings};
use operation::{Deadline, Operation, Timeouts};
use tfplugin::{Call, Diagnostic, Value};

use self::options::Arguments;
pub use self::run::Run;

/// A configured provider block.
pub struct Connection {
    /// `None` while the block holds unknown values.
    cluster: Option<Cluster>,
    settings: Settings,
    default_labels: Value,
    /// What this process has learnt so far.
    pub run: Run,
}

impl Connection {
    /// Does no I/O.
    pub fn new(config: &Value, environment: &HashMap<String, String>) -> Result<Self, Diagnostic> {
        let arguments = Arguments { config, environment };
        let is_unknown = config.is_unknown()
            || config.entries().iter().any(|(name, value)| name != "default_labels" && value.has_unknown());
        Ok(Self {
            cluster: if is_unknown { None } else { Some(Cluster::new(arguments.options()?)) },
            settings: Settings {
                drift: block::drift_policy(config)?,
                shows_logs: arguments.flag("show_logs", "KUBE_SHOW_LOGS")?.unwrap_or(true),
                is_strict: arguments.flag("strict", "KUBE_STRICT")?.unwrap_or(false),
                max_container_failures: block::max_container_failures(config)?,
            },
            default_labels: config["default_labels"].clone(),
            run: Run::default(),
        })
    }

    /// The cluster, for work that cannot be done without it.
    pub fn cluster(&self) -> Result<&Cluster, Diagnostic> {
        self.known_cluster().ok_or_else(|| {
            Diagnostic::error(
                "The cluster is not known yet",
                "The provider block depends on values that are known only after apply, and this needs the cluster \
                 now. Add `depends_on` for what the block refers to, or apply that first with `-target`.",
            )
        })
    }

    /// `None` while the provider block holds unknown values.
    pub fn known_cluster(&self) -> Option<&Cluster> {
        self.cluster.as_ref()
    }

    /// A manager for one call.
    pub fn manager<'a>(&'a self, call: &'a Call, deadline: Deadline) -> Result<Manager<'a>, Diagnostic> {
        Ok(Manager {
            cluster: self.cluster()?,
            call,
            deadline,
            has_timeout: false,
            settings: &self.settings,
            admission_changes: &self.run.admission_changes,
            on_progress: None,
        })
    }

    /// A manager for one operation on a resource, within the limit in its `timeouts` block.
    pub fn manager_for<'a>(
        &'a self,
        call: &'a Call,
        timeouts: Timeouts<'_>,
        resource: &Value,
        operation: Operation,
    ) -> Result<Manager<'a>, Diagnostic> {
        if operation != Operation::Read {
            self.run.note_apply();
        }
        let manager = self.manager(call, timeouts.deadline(call, resource, operation))?;
        Ok(Manager { has_timeout: Timeouts::written(resource, operation).is_some(), ..manager })
    }

    /// A manager for the dry run of a plan. There is none without a cluster, and none for the plans that the CLI
    /// makes again during apply, since the write itself follows.
    pub fn dry_runner<'a>(&'a self, call: &'a Call) -> Option<Manager<'a>> {
        self.manager_for(call, Timeouts(&[]), &Value::Null, Operation::Read)
            .ok()
            .filter(|_| !self.run.is_applying())
    }

    /// Whose additions are drift.
    pub fn drift_policy(&self) -> &Policy {
        &self.settings.drift
    }

    /// The block's `default_labels`, which may be unknown.
    pub fn default_labels(&self) -> &Value {
        &self.default_labels
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_block_has_no_cluster_whatever_the_environment_says() {
        let environment = HashMap::from([("KUBE_HOST".into(), "https://a.test".into())]);
        let exec = Value::list([Value::object([("args", Value::list([Value::Unknown]))])]);
        for config in [Value::object([("host", Value::Unknown)]), Value::object([("exec", exec)])] {
            assert!(Connection::new(&config, &environment).unwrap().known_cluster().is_none());
        }
    }

    #[test]
    fn an_ignore_pattern_matches_anywhere_in_a_key() {
        let config = Value::object([("ignore_labels", Value::list([r"example\.com\/.*", "^team$"]))]);
        let connection = Connection::new(&config, &HashMap::new()).unwrap();
        assert!(
            connection.drift_policy().ignores_key("labels", "a.example.com/b")
                && connection.drift_policy().ignores_key("labels", "team")
        );
        assert!(
            !connection.drift_policy().ignores_key("labels", "teams")
                && !connection.drift_policy().ignores_key("annotations", "team")
        );
    }
}
