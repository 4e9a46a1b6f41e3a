//! Looking at the cluster, and changing it behind the provider's back.

use std::fmt::Display;
use std::io::{Seek, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{OrFail, Outcome};

/// kubectl, pointed at the test cluster. An `object` is written `kind/name`.
#[derive(Clone, Debug)]
pub struct Kubectl {
    program: PathBuf,
    cluster: PathBuf,
    namespace: String,
}

impl Kubectl {
    pub(super) fn new(program: PathBuf, cluster: &Path) -> Self {
        Self { program, cluster: cluster.into(), namespace: "default".into() }
    }

    /// The same, in another namespace.
    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// Runs it, whatever comes of it.
    #[track_caller]
    pub fn try_run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments)).or_fail()
    }

    /// Runs it, which must succeed, and gives its output.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        self.try_run(arguments).assert_success().stdout.trim_end().into()
    }

    /// Runs it with `input` for `--filename=-`, which must succeed, and gives its output.
    #[track_caller]
    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> String {
        let mut file = tempfile::tempfile().or_fail();
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).or_fail();
        Outcome::of(self.command(arguments).stdin(file)).or_fail().assert_success().stdout.trim_end().into()
    }

    /// Applies YAML or JSON as a plain `kubectl apply` does.
    #[track_caller]
    pub fn apply(&self, manifest: impl Display) {
        // Without the marker, kubectl 1.29 reads YAML that starts with a brace as JSON.
        self.run_with_input(&["apply", "--filename=-"], &format!("---\n{manifest}"));
    }

    /// An object with its managed fields, or for a bare kind the list of them.
    #[track_caller]
    pub fn get(&self, object: &str) -> Value {
        self.try_run(&["get", object, "--output=json", "--show-managed-fields"]).assert_success().json()
    }

    /// Whether the object exists, or for a bare kind whether any does.
    #[track_caller]
    pub fn exists(&self, object: &str) -> bool {
        !self.run(&["get", object, "--ignore-not-found", "--output=name"]).is_empty()
    }

    /// Changes an object with a JSON merge patch.
    #[track_caller]
    pub fn patch(&self, object: &str, patch: &Value) {
        self.run(&["patch", object, "--type=merge", "--patch", &patch.to_string()]);
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .env_clear()
            .env("HOME", &self.cluster)
            .env("KUBECONFIG", self.cluster.join("admin.kubeconfig"));
        command.args(["--namespace", &self.namespace]).args(arguments);
        command
    }
}

/// A test's own namespace, and kubectl within it. Dropping it deletes the namespace.
#[derive(Debug)]
pub struct Namespace(Kubectl);

impl Namespace {
    #[track_caller]
    pub(super) fn create(kubectl: &Kubectl) -> Self {
        let name = format!("test-{:08x}", fastrand::u32(..));
        kubectl.run(&["create", "namespace", &name]);
        Self(kubectl.within(&name))
    }

    /// Its name, which also makes the names of cluster-wide objects unique.
    pub fn name(&self) -> &str {
        &self.0.namespace
    }
}

impl Deref for Namespace {
    type Target = Kubectl;

    fn deref(&self) -> &Kubectl {
        &self.0
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = self.command(&["delete", "namespace", self.name(), "--wait=false"]).output();
    }
}
