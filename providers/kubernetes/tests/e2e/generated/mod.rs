//! Generated pairs of configurations, with the API server as the judge.
//!
//! For valid configurations A and B of every kind, as a manifest and as a typed resource:
//! 1. applying A and then B gives the same object as applying B to nothing, and the next plan is empty;
//! 2. the plan replaces exactly when the server refuses the update;
//! 3. what someone changes, adds or removes by hand shows in the plan, and one apply repairs it.
//!
//! The same holds for the types that `types add` makes of random CRDs.
//!
//! A case aims at one field, and runs up to four pairs. The first cases take one kind each, and the next take every
//! field in turn. Run with `--nocapture` to see what they covered.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `WINDLASS_SEED` | A number that chooses the cases. |
//! | `WINDLASS_CASES` | How many to run, or `all` for every field. A list such as `7,12,` repeats those cases. |

mod case;
mod checks;
mod cli;
mod configuration;
mod crds;
mod exceptions;
mod mutation;
mod objects;
mod openapi;
mod pairs;
mod report;
mod seeds;
mod server;

use std::collections::BTreeMap;
use std::process::Command;

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use serde_json::{Value as Json, json};
use terraform_provider_kubernetes::{Kubernetes, catalog_of_types};
use testbed::{Cluster, Outcome};
use tfplugin::Provider;

use self::case::Run;
use self::configuration::Tables;
use self::pairs::Target;
use self::seeds::{Kind, Seeds};
use self::server::Server;
use crate::support::provider;

const SAMPLE: usize = 120;
const CRD_SAMPLE: usize = 40;
/// Cases spend much of their time waiting for controllers.
const CONCURRENCY: usize = 16;
/// How often a run of every field goes back to those that no pair has changed.
const RETRIES: usize = 3;

#[tokio::test]
async fn edits_replacements_and_drift_agree_with_the_server() {
    // The seeds use fields that an older server drops.
    if !testbed::needs_kubernetes(34) {
        return;
    }
    let cluster = Cluster::shared();
    let (server, [workloads, pods, limits]) = (Server::new(cluster), [(); 3].map(|()| cluster.namespace()));
    let group = format!("{}.test", workloads.name());
    let seeds = Seeds::load(&group);
    let _crd = Definition::create(&seeds.crd(&group));
    prepare(&server, workloads.name(), pods.name()).await;
    let namespaces = [("workloads", workloads.name()), ("pods", pods.name()), ("limits", limits.name())];
    let kinds = seeds.kinds(&server, &BTreeMap::from(namespaces)).await;
    let tables = Tables::load();
    expect_every_kind(&server, &tables, &kinds).await;

    let places: Vec<_> = kinds.iter().map(|kind| pairs::places(&seeds, kind)).collect();
    let run = Run {
        seed: seed(),
        prefix: &workloads.name().replace("test-", "g"),
        seeds: &seeds,
        places: &places,
        server: &server,
        tables,
        catalog: Kubernetes.catalog(),
        connections: cli::Connections::new(cluster),
        services: Default::default(),
        report: Default::default(),
    };
    check(run, SAMPLE).await;
}

#[tokio::test]
async fn types_from_generated_crds_agree_with_the_server() {
    let cluster = Cluster::shared();
    let (server, namespace) = (Server::new(cluster), cluster.namespace());
    let (group, mut rng) = (format!("{}.test", namespace.name()), Rng::with_seed(seed()));
    let crds = ["Anvil", "Bolt", "Clamp", "Drill"].map(|kind| crds::random(&mut rng, &group, kind));
    let _definitions = crds.each_ref().map(Definition::create);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("crds.json"), json!({"kind": "List", "items": crds}).to_string())
        .unwrap();
    let mut add = Command::new(provider().binary());
    Outcome::of(add.env_clear().current_dir(&folder).args(["types", "add", "crds.json"]))
        .unwrap()
        .assert_success();
    let file = folder.path().join("kubernetes.types.json");

    let seeds = Seeds::of_crds(&crds);
    let kinds = seeds.kinds(&server, &BTreeMap::from([("workloads", namespace.name())])).await;
    let places: Vec<_> = kinds.iter().map(|kind| pairs::places(&seeds, kind)).collect();
    let run = Run {
        seed: seed(),
        prefix: &namespace.name().replace("test-", "g"),
        seeds: &seeds,
        places: &places,
        server: &server,
        tables: Tables::of_added_types(&file),
        catalog: Kubernetes.catalog().and(catalog_of_types(&file).unwrap()),
        connections: cli::Connections::new(cluster),
        services: Default::default(),
        report: Default::default(),
    };
    check(run, CRD_SAMPLE).await;
}

fn seed() -> u64 {
    std::env::var("WINDLASS_SEED").map_or(1, |seed| seed.parse().unwrap())
}

async fn check(run: Run<'_>, sample: usize) {
    let targets = pairs::targets(run.places, &mut Rng::with_seed(run.seed));
    println!("Every field takes {} cases.", targets.len());
    run_chosen_cases(&run, &targets, sample).await;

    let report = run.report.into_inner();
    println!("{report}");
    assert!(report.failures.is_empty(), "{} failures with seed {}", report.failures.len(), run.seed);
    assert!(report.manifests.pairs > 0 && report.typed.pairs > 0);
}

async fn run_chosen_cases<'a>(run: &Run<'a>, targets: &[Target<'a>], sample: usize) {
    let run_cases = async |numbers: Vec<usize>| {
        let case = |number: usize| run.case(number, &targets[number % targets.len()]);
        stream::iter(numbers).for_each_concurrent(CONCURRENCY, case).await;
    };
    match std::env::var("WINDLASS_CASES").as_deref() {
        Err(_) => run_cases((0..sample).collect()).await,
        Ok("all") => {
            run_cases((0..targets.len()).collect()).await;
            for round in 1..=RETRIES {
                let is_missed = |index: &usize| run.report.borrow().has_missed(&targets[*index][0].field);
                run_cases(
                    (0..targets.len()).filter(is_missed).map(|index| index + round * targets.len()).collect(),
                )
                .await;
            }
        }
        Ok(list) if list.contains(',') => {
            run_cases(list.split_terminator(',').map(|number| number.parse().unwrap()).collect()).await;
        }
        Ok(count) => run_cases((0..count.parse().unwrap()).collect()).await,
    }
}

/// Keeps workloads from making pods, and gives Pods the accounts that they may name.
async fn prepare(server: &Server, workloads: &str, pods: &str) {
    let quota = json!({"metadata": {"name": "no-pods"}, "spec": {"hard": {"pods": "0"}}});
    server.create(&format!("/api/v1/namespaces/{workloads}/resourcequotas"), &quota).await.unwrap();
    let accounts = format!("/api/v1/namespaces/{pods}/serviceaccounts");
    for name in ["a", "b"] {
        server.create(&accounts, &json!({"metadata": {"name": name}})).await.unwrap();
    }
    server.await_path(&format!("{accounts}/default")).await;
}

/// The kinds that users manage are those with a typed resource.
async fn expect_every_kind(server: &Server, tables: &Tables, kinds: &[Kind]) {
    for (name, api_version, kind) in tables.types() {
        // Other tests install the CRDs of Google's kinds as they go.
        let is_built_in = k8s::core::GroupKind::new(api_version, kind).is_built_in();
        let has_seed = kinds.iter().any(|each| (each.api_version(), each.name()) == (api_version, kind));
        assert!(
            has_seed || !is_built_in || server.resource(api_version, kind).await.is_none(),
            "seeds.yaml has no object for {name}"
        );
    }
}

/// A CRD, which is deleted when dropped.
struct Definition(String);

impl Definition {
    fn create(crd: &Json) -> Self {
        let (kubectl, name) = (Cluster::shared().kubectl(), format!("crd/{}", k8s::core::json::name(crd)));
        kubectl.apply(crd);
        kubectl.run(&["wait", "--for=condition=Established", &name]);
        Self(name)
    }
}

impl Drop for Definition {
    fn drop(&mut self) {
        Cluster::shared().kubectl().try_run(&["delete", "--wait=false", &self.0]);
    }
}
