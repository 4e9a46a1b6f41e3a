//! One provider, installed as a user would have it, with a meter around it.

use std::{
    env, fs,
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use serde_json::json;
use testbed::{Cli, Cluster, Outcome, Provider, Workspace};

use super::{
    meter,
    report::{Round, Sample},
};
use crate::dist::Platform;

/// The CLI runs this in the provider's place. The real binary lies beside it, so that the CLI's
/// checksum of the package covers it as usual.
const LAUNCHER: &str = "#!/bin/sh\nexec \"$METER\" meter \"$PROVIDER_LOG\" \"${0%/*}/real\"\n";

pub struct Contender {
    pub name: &'static str,
    pub workspace: Workspace,
}

impl Contender {
    pub fn new(
        name: &'static str,
        cli: Cli,
        provider: Option<&Provider>,
        configuration: &str,
    ) -> Result<Self> {
        let mut contender = Self { name, workspace: Workspace::bare(cli) };
        let log = contender.log("provider");
        contender.workspace.env("METER", env::current_exe()?).env("PROVIDER_LOG", log);
        contender.workspace.write("main.tf", configuration);
        if let Some(provider) = provider {
            contender.install(provider)?;
        }
        let init = contender.workspace.run(&["init"]);
        ensure!(init.succeeded(), "{init}");
        Ok(contender)
    }

    fn install(&self, provider: &Provider) -> Result<()> {
        let mirror = self.workspace.home().join(".terraform.d/plugins");
        let package = mirror.join(provider.source()).join("1.0.0").join(Platform::host()?.to_string());
        fs::create_dir_all(&package)?;
        fs::copy(provider.binary(), package.join("real"))?;
        let launcher = package.join(format!("terraform-provider-{}", provider.name()));
        fs::write(&launcher, LAUNCHER)?;
        fs::set_permissions(launcher, fs::metadata(provider.binary())?.permissions())?;
        let required =
            json!({"terraform": {"required_providers": {provider.name(): {"source": provider.source()}}}});
        self.workspace.write(Workspace::REQUIRED_PROVIDERS, required.to_string());
        Ok(())
    }

    /// Applies, plans and destroys in a new namespace.
    pub fn round(&mut self, cluster: &Cluster, kubeconfig: &Path) -> Result<Round> {
        let namespace = cluster.namespace();
        self.workspace.env("KUBE_CONFIG_PATH", kubeconfig).var("namespace", namespace.name());
        let apply = self.measure(cluster, &["apply", "-auto-approve"])?;
        let state_bytes = fs::metadata(self.workspace.dir().join("terraform.tfstate"))?.len();
        let plan = self.measure(cluster, &["plan", "-detailed-exitcode"])?;
        let destroy = self.measure(cluster, &["destroy", "-auto-approve"])?;
        Ok(Round { samples: [apply, plan, destroy], state_bytes })
    }

    pub fn measure(&self, cluster: &Cluster, arguments: &[&str]) -> Result<Sample> {
        let audit = cluster.dir().join("audit.log");
        let audited = fs::metadata(&audit).map_or(0, |file| file.len());
        let sample = self.measure_program(&self.workspace.cli().tool().find()?, arguments)?;
        Ok(Sample { requests: requests_since(&audit, audited)?, ..sample })
    }

    /// Runs any program in the CLI's place, and counts no requests.
    pub fn measure_program(&self, program: &Path, arguments: &[&str]) -> Result<Sample> {
        let mut command = self.workspace.command(env::current_exe()?);
        command.arg("meter").arg(self.log("cli")).arg(program).args(arguments);

        let start = Instant::now();
        let outcome = Outcome::of(&mut command)?;
        let wall_seconds = start.elapsed().as_secs_f64();
        ensure!(outcome.succeeded(), "{outcome}");

        let (all, provider) = (meter::take(&self.log("cli"))?, meter::take(&self.log("provider"))?);
        let cli_cpu_seconds = all.cpu_seconds - provider.cpu_seconds;
        Ok(Sample {
            wall_seconds,
            cli_cpu_seconds,
            provider,
            requests: 0,
            lines: outcome.stdout.lines().count(),
        })
    }

    fn log(&self, whose: &str) -> PathBuf {
        self.workspace.home().join(format!("{whose}.usage"))
    }
}

fn requests_since(audit_log: &Path, offset: u64) -> Result<usize> {
    let mut file = fs::File::open(audit_log)?;
    file.seek(SeekFrom::Start(offset))?;
    // A watch is logged when it starts and again when it ends.
    let lines = BufReader::new(file).lines().map_while(Result::ok);
    Ok(lines.filter(|line| !line.contains(r#""stage":"ResponseStarted""#)).count())
}
