//! `cargo xtask bench`: our release build beside HashiCorp's, kubectl and Helm. docs/performance.md has the method.

mod bundle;
mod chart;
mod contender;
pub mod meter;
mod relay;
mod report;
mod repository;
mod vendor;
mod workload;

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use testbed::{Cli, Cluster, Peer, Provider};

use self::{contender::Contender, report::Column, workload::Workload};
use crate::{binaries, cluster};

#[derive(clap::Args)]
pub struct Options {
    /// The workloads to run; all of them unless named
    workloads: Vec<Workload>,
    /// How many times to run each
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Multiplies the number of objects
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    scale: u32,
    /// Adds this many milliseconds to each round trip to the API server
    #[arg(long, value_name = "MS", default_value_t = 0)]
    rtt: u16,
    /// Gives the bundle workload this file or folder in place of generated YAML
    #[arg(long, value_name = "PATH")]
    yaml: Option<PathBuf>,
    /// Gives the chart workload this folder or archive in place of its own chart
    #[arg(long, value_name = "PATH")]
    chart: Option<PathBuf>,
    /// Measures this build of a provider, and builds none; repeat for kubernetes and helm
    #[arg(long, value_name = "PATH")]
    binary: Vec<PathBuf>,
    /// Leave HashiCorp's providers out
    #[arg(long)]
    alone: bool,
    /// Use OpenTofu in place of Terraform
    #[arg(long)]
    tofu: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let cli = if options.tofu { Cli::OpenTofu } else { Cli::Terraform };
    cli.tool().find()?;
    let mut workloads =
        if options.workloads.is_empty() { Workload::ALL.into() } else { options.workloads.clone() };
    if workloads.contains(&Workload::Chart) {
        println!("{}", chart::compare(cli, &built("helm", options)?, options)?);
        workloads.retain(|workload| *workload != Workload::Chart);
    }
    if workloads.is_empty() { Ok(()) } else { run_on_a_cluster(cli, &workloads, options) }
}

fn run_on_a_cluster(cli: Cli, workloads: &[Workload], options: &Options) -> Result<()> {
    let providers = |workload: &Workload| {
        let (name, peer) = if *workload == Workload::Releases {
            ("helm", Peer::Helm)
        } else {
            ("kubernetes", Peer::Kubernetes)
        };
        peer.find()?;
        Ok((built(name, options)?, Provider::peer(peer)))
    };
    let providers = workloads.iter().map(providers).collect::<Result<Vec<_>>>()?;
    let cluster = cluster::start()?;
    let kubeconfig = kubeconfig(&cluster, options.rtt)?;
    let distance = if options.rtt == 0 { String::new() } else { format!(", {} ms round trip", options.rtt) };

    for (workload, (ours, peer)) in workloads.iter().zip(providers) {
        let count = workload.objects(options.scale);
        let configuration = workload.configuration(options.scale);
        let mut windlass = Contender::new("Windlass", cli, Some(&ours), &configuration)?;
        if matches!(workload, Workload::Bundle) {
            let (yaml, title) = match &options.yaml {
                Some(path) => (path.canonicalize()?, path.display().to_string()),
                None => (vendor::write(cluster.dir(), options.scale)?, workload.title(count)),
            };
            let table = bundle::compare(&mut windlass, &cluster, &kubeconfig, &yaml, options.rounds)?;
            println!("\n### {title}{distance}\n\n{table}");
            continue;
        }
        let mut contenders = vec![windlass];
        if !options.alone {
            contenders.push(Contender::new("hashicorp", cli, Some(&peer), &configuration)?);
        }
        contenders.push(Contender::new("floor", cli, None, &workload::floor(count))?);
        if matches!(workload, Workload::Releases) {
            let url = repository::serve(&cluster.dir().join("charts"))?.url("");
            contenders.iter_mut().for_each(|contender| _ = contender.workspace.var("repository", &url));
        }

        let mut columns: Vec<_> = contenders.iter().map(|each| Column::new(each.name)).collect();
        // Contenders take turns, so that a change in the machine's load affects all alike.
        for round in 1..=options.rounds {
            for (contender, column) in contenders.iter_mut().zip(&mut columns) {
                eprintln!(
                    "{}, round {round} of {}: {}",
                    workload.title(count),
                    options.rounds,
                    contender.name
                );
                column.rounds.push(contender.round(&cluster, &kubeconfig)?);
            }
        }
        println!("\n### {}{distance}\n\n{}", workload.title(count), report::table(&columns));
    }
    Ok(())
}

/// One of our providers, as given or newly built. Its address is taken from the file's name.
fn built(name: &str, options: &Options) -> Result<Provider> {
    if options.binary.is_empty() {
        return Ok(Provider::built(binaries::build_one(name, &[binaries::ARCHIVE_PROFILE])?));
    }
    let file = format!("terraform-provider-{name}");
    let path = options.binary.iter().find(|path| path.ends_with(&file));
    let path = path.with_context(|| format!("these workloads need a --binary that is named {file}"))?;
    ensure!(path.is_file(), "there is no file {}", path.display());
    Ok(Provider::built(path))
}

/// The cluster's kubeconfig, or with a round-trip time a copy that leads through a relay.
fn kubeconfig(cluster: &Cluster, rtt_ms: u16) -> Result<PathBuf> {
    if rtt_ms == 0 {
        return Ok(cluster.kubeconfig());
    }
    let port = relay::start(cluster.port(), Duration::from_millis(rtt_ms.into()))?;
    let text = fs::read_to_string(cluster.kubeconfig())?;
    ensure!(text.contains(&cluster.server()), "the cluster's kubeconfig does not name {}", cluster.server());
    let path = cluster.dir().join("distant.kubeconfig");
    fs::write(&path, text.replace(&cluster.server(), &format!("https://127.0.0.1:{port}")))?;
    Ok(path)
}
