//! `helm_template` beside `helm template` and hashicorp/helm, on the same chart. It needs no cluster.

use anyhow::Result;
use testbed::{Cli, Peer, Provider, Tool};

use super::{
    Options,
    contender::Contender,
    report::{Sample, median},
    workload::Workload,
};
use crate::root;

/// The medians of some rounds, as a Markdown section.
pub fn compare(cli: Cli, ours: &Provider, options: &Options) -> Result<String> {
    let chart =
        options.chart.clone().unwrap_or_else(|| root().join("xtask/src/bench/shop")).canonicalize()?;
    let (chart, count) = (chart.display().to_string(), Workload::Chart.objects(options.scale));
    let contender = |name, provider: &Provider| -> Result<_> {
        let mut contender =
            Contender::new(name, cli, Some(provider), &Workload::Chart.configuration(options.scale))?;
        contender.workspace.var("chart", &chart).var("namespace", "shop");
        Ok((contender, Vec::<Sample>::new()))
    };
    let mut providers = vec![contender("Windlass", ours)?];
    if !options.alone {
        providers.push(contender("hashicorp/helm", &Provider::peer(Peer::Helm))?);
    }

    let (program, helm, mut helm_rounds) = (cli.tool().find()?, Tool::HELM.find()?, Vec::new());
    let template = ["template", "shop-0", &chart, "--namespace=shop", "--kube-version=1.34.3"];
    for round in 1..=options.rounds {
        eprintln!("{}, round {round} of {}", Workload::Chart.title(count), options.rounds);
        for (contender, samples) in &mut providers {
            samples.push(contender.measure_program(&program, &["plan"])?);
        }
        let runs = (0..count).map(|_| Ok(providers[0].0.measure_program(&helm, &template)?.cli_cpu_seconds));
        helm_rounds.push(runs.sum::<Result<f64>>()?);
    }

    let helm_seconds = median(helm_rounds.into_iter());
    let mut text = format!(
        "\n### {}\n\n| Median of | CPU, s | Helm's CPU over this | Plan, s | Peak, MiB |\n|---|--:|--:|--:|--:|\n\
         | `helm template` | {helm_seconds:.3} | | | |\n",
        Workload::Chart.title(count)
    );
    for (contender, samples) in &providers {
        let of = |read: fn(&Sample) -> f64| median(samples.iter().map(read));
        let (cpu, wall, peak) =
            (of(|it| it.provider.cpu_seconds), of(|it| it.wall_seconds), of(|it| it.provider.peak_mib));
        text += &format!(
            "| {} | {cpu:.3} | {:.2} | {wall:.2} | {peak:.1} |\n",
            contender.name,
            helm_seconds / cpu
        );
    }
    Ok(text)
}
