//! One real CLI in a scratch folder, cut off from the user's environment.

mod plan;
mod provider;
mod running;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use serde_json::{Value, json};
use tempfile::TempDir;

pub use plan::Plan;
pub use provider::Provider;
pub use running::Running;

use crate::{Cli, OrFail, Outcome, Warnings, dead_end};

/// A root module with its own home folder and environment. Every method fails the test if its step fails.
///
/// Providers are loaded through `dev_overrides`, so there is no `init` and no binary is copied or hashed.
/// A configuration with modules needs `run(&["get"])` first.
#[derive(Debug)]
pub struct Workspace {
    cli: Cli,
    program: PathBuf,
    scratch: TempDir,
    environment: BTreeMap<OsString, OsString>,
    /// Every provider that the CLI can load. Of two with one name, the later is the required one.
    providers: Vec<Provider>,
    warnings: Warnings,
    denies_warnings: bool,
}

impl Workspace {
    /// The file that names each provider's source. A configuration that does so itself removes it.
    pub const REQUIRED_PROVIDERS: &str = "required_providers.tf.json";

    /// A workspace that requires `provider`.
    #[track_caller]
    pub fn new(cli: Cli, provider: &Provider) -> Self {
        let mut workspace = Self::bare(cli);
        workspace.require(provider);
        workspace
    }

    /// A workspace with no CLI configuration, as a new user has. It needs `init`.
    #[track_caller]
    pub fn bare(cli: Cli) -> Self {
        let scratch = TempDir::with_prefix("windlass-").or_fail();
        let program = cli.tool().path();
        let mut workspace = Self {
            cli,
            program,
            scratch,
            environment: BTreeMap::new(),
            providers: Vec::new(),
            warnings: Warnings::default(),
            denies_warnings: false,
        };
        let home = workspace.home();
        fs::create_dir(&home).and_then(|()| fs::create_dir(workspace.dir())).or_fail();

        for name in ["PATH", "SYSTEMROOT", "TMPDIR", "TEMP"] {
            workspace.environment.extend(std::env::var_os(name).map(|value| (name.into(), value)));
        }
        if cfg!(unix) {
            workspace.env("PATH", "/usr/bin:/bin");
        }
        workspace.env("HOME", &home).env("USERPROFILE", &home).env("APPDATA", &home);
        workspace.env("CHECKPOINT_DISABLE", "1").env("TF_INPUT", "0").env("TF_IN_AUTOMATION", "1");
        // Whatever looks for a cloud machine's own identity must find none.
        workspace.env("AWS_EC2_METADATA_DISABLED", "true").env("GCE_METADATA_HOST", dead_end().to_string());
        workspace
    }

    /// Requires another provider, or another source for one. The state is left as it is.
    #[track_caller]
    pub fn require(&mut self, provider: &Provider) -> &mut Self {
        self.providers.retain(|other| other.source() != provider.source());
        self.providers.push(provider.clone());
        let configuration = provider::configure(&self.providers, self.scratch.path()).or_fail();
        let sources: BTreeMap<_, _> =
            self.providers.iter().map(|each| (each.name(), json!({"source": each.source()}))).collect();
        self.write(
            Self::REQUIRED_PROVIDERS,
            json!({"terraform": {"required_providers": sources}}).to_string(),
        );
        self.env("TF_CLI_CONFIG_FILE", configuration)
    }

    /// Hands the configuration and the state over to `provider`, from the one with the same name.
    #[track_caller]
    pub fn switch_to(&mut self, provider: &Provider) -> &mut Self {
        let current = self.providers.iter().rfind(|other| other.name() == provider.name());
        let from = current.context("no provider of that name is required").or_fail().source().to_owned();
        self.require(provider);
        self.run(&["state", "replace-provider", "-auto-approve", &from, provider.source()]).assert_success();
        self
    }

    /// Makes the test fail, at its end, if the CLI has printed a warning that the test did not expect.
    pub fn deny_warnings(&mut self) -> &mut Self {
        self.denies_warnings = true;
        self
    }

    /// Allows the warnings that have these words. [`Outcome::assert_says`] does so too.
    pub fn expect_warning(&self, words: &str) -> &Self {
        self.warnings.expect(words);
        self
    }

    /// Sets an environment variable for the CLI and its providers.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment.insert(name.into(), value.as_ref().into());
        self
    }

    /// Takes an environment variable away.
    pub fn unset_env(&mut self, name: &str) -> &mut Self {
        self.environment.remove(OsStr::new(name));
        self
    }

    /// Sets an input variable.
    pub fn var(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env(&format!("TF_VAR_{name}"), value)
    }

    /// The input variables that are set.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.environment.iter();
        all.filter_map(|(name, value)| Some((name.to_str()?.strip_prefix("TF_VAR_")?, value.to_str()?)))
    }

    /// The CLI that it runs.
    pub fn cli(&self) -> Cli {
        self.cli
    }

    /// The root module's folder.
    pub fn dir(&self) -> PathBuf {
        self.scratch.path().join("module")
    }

    /// The home folder that the CLI sees.
    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    /// Writes a file, with its folders, and gives its full path.
    #[track_caller]
    pub fn write(&self, file: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir().join(file);
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content)).or_fail();
        path
    }

    /// Reads a file.
    #[track_caller]
    pub fn read(&self, file: impl AsRef<Path>) -> String {
        let path = self.dir().join(file);
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display())).or_fail()
    }

    /// Replaces every `from` in a file, which must hold at least one.
    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert!(text.contains(from), "{file} has no {from:?}");
        self.write(file, text.replace(from, to));
    }

    /// Deletes a file.
    #[track_caller]
    pub fn remove(&self, file: impl AsRef<Path>) {
        fs::remove_file(self.dir().join(file)).or_fail();
    }

    /// Any program, set to run in this folder and environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir()).env_clear().envs(&self.environment);
        command
    }

    /// Runs the CLI without colour, whatever comes of it.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        provider::with_warnings(Outcome::of(&mut self.cli_command(arguments)).or_fail(), &self.warnings)
    }

    /// Starts the CLI in the background, to be interrupted or awaited.
    #[track_caller]
    pub fn spawn(&self, arguments: &[&str]) -> Running {
        Running::start(self.cli_command(arguments), self.warnings.clone()).or_fail()
    }

    /// Applies, which must succeed.
    #[track_caller]
    pub fn apply(&self) -> Outcome {
        self.run(&["apply", "-auto-approve"]).assert_success()
    }

    /// Applies, which must fail.
    #[track_caller]
    pub fn apply_fails(&self) -> Outcome {
        self.run(&["apply", "-auto-approve"]).assert_failure()
    }

    /// Plans, which must succeed.
    #[track_caller]
    pub fn plan(&self) -> Plan {
        let outcome = self.run(&["plan", "-out=../plan"]).assert_success();
        Plan { outcome, json: self.run(&["show", "-json", "../plan"]).assert_success().json() }
    }

    /// Plans, which must fail.
    #[track_caller]
    pub fn plan_fails(&self) -> Outcome {
        self.run(&["plan"]).assert_failure()
    }

    /// Asserts that a plan finds nothing to do.
    #[track_caller]
    pub fn assert_empty_plan(&self) -> Outcome {
        let outcome = self.run(&["plan", "-detailed-exitcode"]);
        assert!(outcome.succeeded(), "expected an empty plan, but {outcome}");
        outcome
    }

    /// Imports one resource, which must succeed.
    #[track_caller]
    pub fn import(&self, address: &str, id: &str) -> Outcome {
        self.run(&["import", address, id]).assert_success()
    }

    /// Destroys everything, which must succeed.
    #[track_caller]
    pub fn destroy(&self) -> Outcome {
        self.run(&["destroy", "-auto-approve"]).assert_success()
    }

    /// The state file, or null before there is one.
    #[track_caller]
    pub fn state(&self) -> Value {
        match fs::read(self.dir().join("terraform.tfstate")) {
            Ok(bytes) if !bytes.is_empty() => serde_json::from_slice(&bytes).or_fail(),
            _ => Value::Null,
        }
    }

    /// An output's value in the state.
    #[track_caller]
    pub fn output(&self, name: &str) -> Value {
        self.state()["outputs"].get(name).with_context(|| format!("no output {name}")).or_fail()["value"]
            .clone()
    }

    /// The state's entry for an address such as `type.name`, `data.type.name` or `type.name["key"]`, if any.
    #[track_caller]
    pub fn instance(&self, address: &str) -> Option<Value> {
        let state = self.state();
        let mut instances = state["resources"].as_array()?.iter().flat_map(|resource| {
            resource["instances"].as_array().into_iter().flatten().map(move |instance| (resource, instance))
        });
        instances
            .find(|(resource, instance)| address_of(resource, instance) == address)
            .map(|found| found.1.clone())
    }

    /// A resource's attributes in the state.
    #[track_caller]
    pub fn attributes(&self, address: &str) -> Value {
        self.existing(address)["attributes"].take()
    }

    /// Whether a resource is tainted.
    #[track_caller]
    pub fn is_tainted(&self, address: &str) -> bool {
        self.existing(address)["status"] == "tainted"
    }

    #[track_caller]
    fn existing(&self, address: &str) -> Value {
        self.instance(address).with_context(|| format!("{address} is not in the state")).or_fail()
    }

    fn cli_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&self.program);
        command.args(arguments).env("TF_CLI_ARGS", "-no-color");
        command
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let unexpected = self.warnings.unexpected();
        let fails = self.denies_warnings && !unexpected.is_empty() && !std::thread::panicking();
        assert!(
            !fails,
            "{} printed warnings that no `assert_says` or `expect_warning` has words of: {unexpected:#?}",
            self.cli
        );
    }
}

fn address_of(resource: &Value, instance: &Value) -> String {
    let mode = (resource["mode"] == "data").then_some("data");
    let parts = [resource["module"].as_str(), mode, resource["type"].as_str(), resource["name"].as_str()];
    let index = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
    parts.into_iter().flatten().collect::<Vec<_>>().join(".") + &index
}
