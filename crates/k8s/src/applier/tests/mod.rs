//! The applier against a fake cluster.

mod fake;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use base::{Call, Deadline};
use serde_json::{Value as Json, json};

use self::fake::{Fake, Stop, World};
use super::storage::is_record;
use super::*;
use crate::core::ObjectId;
use crate::core::body::writable;
use crate::core::ordering::{Placement, asks_to_be_kept};
use crate::manager::{AdmissionChanges, Settings};

const SEEDS: u64 = 3;

struct Labels;

impl Dialect for Labels {
    fn field_manager(&self) -> &str {
        "test"
    }

    fn marks(&self, id: Option<&str>) -> Json {
        writable(&json!({"metadata": {"labels": {"set": "shop", "id": id}}}))
    }

    fn orphan_marks(&self) -> Json {
        json!({"metadata": {"labels": {"left-by": "shop"}}})
    }

    fn selector(&self) -> String {
        "set=shop".into()
    }

    fn owner(&self, live: &Json, id: &str) -> Owner {
        match &live["metadata"]["labels"] {
            labels if labels["id"] == id => Owner::This,
            labels if labels["set"] == "shop" => Owner::Namesake,
            labels if labels["left-by"] == "shop" => Owner::Orphan,
            _ => Owner::Nobody,
        }
    }

    fn adopts(&self) -> bool {
        false
    }

    fn waits_for(&self, _: &Key) -> bool {
        true
    }

    fn keeps(&self, _: &Key, object: &Json) -> bool {
        asks_to_be_kept(object)
    }

    fn allows_data_loss(&self, _: &Key) -> bool {
        false
    }

    fn computed_fields(&self, _: &Key, _: &Json) -> Vec<Vec<String>> {
        Vec::new()
    }
}

/// One release of a random application. All releases of a seed have the same kinds of hook.
fn release(seed: u64, number: u64) -> Set {
    let (mut shape, mut random) =
        (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(100 * seed + number));
    let object = |kind: &str, name: &str, annotations: Json, mut body: Json| {
        body["apiVersion"] = if kind == "Job" { "batch/v1" } else { "v1" }.into();
        (body["kind"], body["metadata"]) = (kind.into(), json!({"name": name, "annotations": annotations}));
        let body = writable(&body);
        let id = ObjectId {
            namespace: if kind == "Namespace" { "" } else { "shop" }.into(),
            ..ObjectId::of(&body)
        };
        Object::new(&id, &body, Placement::of(&body).unwrap())
    };
    let job = |name: &str, annotations, work: String, has_ttl: bool| {
        let spec = json!({"template": {"metadata": {"labels": {"work": work}}}, "ttlSecondsAfterFinished": has_ttl.then_some(0)});
        object("Job", name, annotations, json!({"spec": spec}))
    };
    let mut all = vec![object("Namespace", "shop", Json::Null, json!({}))];
    for index in 0..4 {
        let (version, is_present) = (random.u64(1..=number), random.u8(..4) > 0 || index == 3);
        let annotations = json!({
            "argocd.argoproj.io/sync-wave": (index % 2).to_string(),
            "helm.sh/resource-policy": (index == 3 && seed == 1).then_some("keep"),
        });
        let body = json!({"data": {format!("key-{version}"): "x"}, "immutable": index == 0});
        all.extend(is_present.then(|| object("ConfigMap", &format!("map-{index}"), annotations, body)));
    }
    if seed == 2 {
        // Too large, even packed, for the record's own Secret.
        let noise: String = std::iter::repeat_with(|| random.alphanumeric()).take(50_000).collect();
        all.push(object("ConfigMap", "large", Json::Null, json!({"data": {"noise": noise}})));
    }
    all.push(job("seed", Json::Null, format!("seed {number}"), seed.is_multiple_of(2)));
    let policies = ["before-hook-creation", "hook-succeeded", "hook-succeeded,before-hook-creation"];
    let helm =
        |events: &str, policy: &str| json!({"helm.sh/hook": events, "helm.sh/hook-delete-policy": policy});
    all.push(object(
        "ConfigMap",
        "account",
        helm("pre-install,pre-upgrade,pre-delete", policies[shape.usize(..3)]),
        json!({}),
    ));
    for (name, events) in
        [("migrate", "pre-install,pre-upgrade,post-upgrade"), ("farewell", "pre-delete,post-delete")]
    {
        all.push(job(name, helm(events, policies[shape.usize(..3)]), name.into(), shape.bool()));
    }
    let argo = json!({"argocd.argoproj.io/hook": "PostSync", "argocd.argoproj.io/hook-delete-policy": shape.bool().then_some("HookSucceeded")});
    all.push(Object {
        generate_name: Some("verify-".into()),
        ..job("verify", argo, "verify".into(), shape.bool())
    });

    let (hooks, objects): (Vec<_>, Vec<_>) = all.into_iter().partition(|object| object.hook().is_some());
    let objects = objects.into_iter().map(|object| (object.key.clone(), object)).collect();
    Set { objects, hooks, digest: number.to_string(), ..Set::default() }
}

/// What a manager borrows from its provider.
#[derive(Default)]
struct Process {
    call: Call,
    settings: Settings,
    admission_changes: AdmissionChanges,
}

impl Process {
    fn manager<'a>(&'a self, cluster: &'a Fake) -> Manager<'a> {
        let Self { call, settings, admission_changes } = self;
        let deadline = Deadline::new(call, Duration::from_secs(600));
        Manager {
            cluster,
            call,
            deadline,
            has_timeout: false,
            settings,
            admission_changes,
            on_progress: None,
        }
    }
}

/// What a caller does: an apply of a set, or without one a destroy of what it `remembers`.
async fn run(cluster: &Fake, set: Option<&Set>, remembers: &Progress) -> ChangeSet {
    let process = Process::default();
    let manager = &process.manager(cluster);
    let (applier, storage) = (
        Applier { manager, dialect: &Labels, transfers: &Transfers::default() },
        &SecretStorage::new("shop", "record"),
    );
    let stored = match applier.open(storage).await {
        Ok(stored) => stored,
        Err(error) => return Error::from(error).into(),
    };
    let has_record = stored.is_some();
    let record = &mut stored.unwrap_or_else(|| Record { progress: remembers.clone(), ..Record::default() });
    let Some(set) = set else {
        return applier.destroy(has_record.then_some(storage), record, Reason::Destroy).await;
    };
    let drifted = applier.inspect(record).await.unwrap().0.into_keys().collect();
    let (plan, event) =
        (applier.plan(record, set, &drifted).await.unwrap(), record.progress.event_for(&set.digest));
    applier.apply(Some(storage), record, set, plan, event).await
}

/// The world after a run, which must succeed unless it is stopped.
async fn after(world: &World, stop: Stop, set: Option<&Set>, remembers: &Progress) -> World {
    let cluster = Fake::new(world.clone(), stop);
    if let Some(changes) = cluster.stopped.run_until_cancelled(run(&cluster, set, remembers)).await {
        assert!(changes.errors.is_empty(), "{stop:?}: {:?}", changes.errors);
    }
    cluster.world.into_inner().unwrap()
}

async fn progress_in(world: &World) -> Option<Progress> {
    let (process, cluster) = (Process::default(), &Fake::new(world.clone(), Stop::Never));
    let manager = &process.manager(cluster);
    SecretStorage::new("shop", "record").load(manager).await.unwrap().map(|record| record.progress)
}

/// All of a world that must not depend on where a run was stopped.
async fn outcome(world: &World) -> impl PartialEq + std::fmt::Debug + use<> {
    let (records, objects): (Vec<_>, Vec<_>) =
        world.objects.iter().filter(|(key, _)| key.0 != "Event").partition(|(_, live)| is_record(live));
    let objects: BTreeMap<_, _> =
        objects.into_iter().map(|(key, live)| (key.clone(), writable(live))).collect();
    let progress = progress_in(world).await.map(|progress| {
        let ordinary = progress.entries.iter().filter(|(_, entry)| !entry.is_hook);
        let keys: BTreeSet<_> =
            ordinary.map(|(key, entry)| (key.clone(), entry.is_in_doubt, entry.is_awaited)).collect();
        (progress.revision, progress.is_unfinished(), progress.lease, keys)
    });
    (world.runs.clone(), objects, records.len(), progress)
}

fn first_progress() -> Progress {
    Progress { id: "1".into(), ..Progress::default() }
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_stopped_at_any_request_is_finished_by_the_next() {
    for seed in 0..SEEDS {
        let (mut world, mut remembers) = (World::default(), first_progress());
        let (install, upgrade) = (release(seed, 1), release(seed, 2));
        let steps = [
            (Some(&install), &["migrate", "seed 1", "verify"][..]),
            (Some(&upgrade), &["migrate", "seed 2", "verify", "migrate"]),
            (None, &["farewell", "farewell"]),
        ];
        for (set, runs) in steps {
            let unstopped = after(&world, Stop::Never, set, &remembers).await;
            assert_eq!(&unstopped.runs[world.runs.len()..], runs);
            let expected = outcome(&unstopped).await;
            for stop in
                (1..=unstopped.requests).flat_map(|request| [Stop::Before(request), Stop::After(request)])
            {
                let resumed =
                    after(&after(&world, stop, set, &remembers).await, Stop::Never, set, &remembers).await;
                assert_eq!(outcome(&resumed).await, expected, "seed {seed}, {runs:?}, {stop:?}");
            }
            remembers = progress_in(&unstopped).await.unwrap_or(remembers);
            world = unstopped;
        }
        let left: Vec<_> =
            world.objects.keys().filter(|key| key.0 != "Event").map(|key| key.2.as_str()).collect();
        assert_eq!(left, if seed == 1 { &["map-3", "shop"][..] } else { &[] });
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_run_is_refused_while_the_first_lives() {
    let (cluster, set, remembers) =
        (Fake::new(World::default(), Stop::Never), release(0, 1), first_progress());
    let second = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        run(&cluster, Some(&set), &remembers).await
    };
    let (first, second) = tokio::join!(run(&cluster, Some(&set), &remembers), second);
    assert!(
        first.errors.is_empty() && matches!(second.errors[..], [Error::Storage(StorageError::Locked)]),
        "{first:?} {second:?}"
    );
    assert_eq!(cluster.world.lock().unwrap().runs.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_has_lost_its_lease_leaves_the_parts_of_the_next_alone() {
    let remembers = first_progress();
    let world = after(&World::default(), Stop::Never, Some(&release(2, 1)), &remembers).await;
    let (process, cluster) = (Process::default(), &Fake::new(world, Stop::Never));
    let (manager, outdated) = (&process.manager(cluster), SecretStorage::new("shop", "record"));
    let record = outdated.load(manager).await.unwrap().unwrap();
    assert!(run(cluster, Some(&release(2, 2)), &remembers).await.errors.is_empty());

    let before = cluster.world.lock().unwrap().objects.clone();
    let saved = outdated.save(manager, &record.progress, Some(&record.content)).await;
    assert!(matches!(saved, Err(StorageError::Locked)), "{saved:?}");
    assert!(cluster.world.lock().unwrap().objects == before);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_gone_without_a_trace_fails_once_and_then_runs_again() {
    let (set, remembers) = (release(0, 1), first_progress());
    for request in 1.. {
        let mut world = after(&World::default(), Stop::After(request), Some(&set), &remembers).await;
        if world.runs.last().is_none_or(|run| run != "seed 1") {
            continue;
        }
        // An event that says only that the Job was there.
        world
            .objects
            .values_mut()
            .filter(|event| event["involvedObject"]["name"] == "seed")
            .for_each(|event| event["reason"] = "Suspended".into());
        let cluster = Fake::new(world, Stop::Never);
        let errors = run(&cluster, Some(&set), &remembers).await.errors;
        assert!(matches!(&errors[..], [Error::Vanished(key)] if key.name() == "seed"), "{errors:?}");
        assert!(run(&cluster, Some(&set), &remembers).await.errors.is_empty());
        return assert_eq!(cluster.world.lock().unwrap().runs, ["migrate", "seed 1", "seed 1", "verify"]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_events_of_an_earlier_job_never_count_for_one_that_was_not_made() {
    let (mut world, remembers) = (World::default(), first_progress());
    for number in [1, 2] {
        world = after(&world, Stop::Never, Some(&release(0, number)), &remembers).await;
    }
    world.fails_to_list_events = true;
    let set = release(0, 3);
    for request in 1.. {
        let cluster = Fake::new(world.clone(), Stop::Before(request));
        let ended = cluster.stopped.run_until_cancelled(run(&cluster, Some(&set), &remembers)).await;
        let mut stopped = cluster.world.into_inner().unwrap();
        stopped.fails_to_list_events = false;
        let resumed = after(&stopped, Stop::Never, Some(&set), &remembers).await;
        assert_eq!(resumed.runs[world.runs.len()..], ["migrate", "seed 3", "verify", "migrate"], "{request}");
        if ended.is_some() {
            break;
        }
    }
}
