//! The applier's record, from the revisions since the last one that succeeded.

use std::collections::BTreeMap;

use k8s::applier::{Applied, Content, Entry, Key, Object, Outcome, Pending, Progress, Run, Set, digest};
use k8s::core::ordering::Phase;

use super::revision::Written;
use super::{Loaded, Status};
use crate::release::dialect::marks;

/// The progress of a release that Helm or hashicorp/helm wrote last.
pub fn progress(loaded: &Loaded) -> Progress {
    let Loaded { revisions, sets, .. } = loaded;
    let Some(newest) = revisions.last() else { return Progress::default() };
    let deployed = loaded.deployed();
    let mut entries = BTreeMap::<Key, Entry>::new();
    for object in sets.iter().flat_map(|set| set.objects.values()) {
        let is_deployed = deployed
            .and_then(|(_, set)| set.objects.get(&object.key))
            .is_some_and(|it| it.json == object.json);
        let is_in_doubt = !is_deployed || entries.get(&object.key).is_some_and(|entry| entry.is_in_doubt);
        entries.insert(object.key.clone(), Entry { is_in_doubt, ..entry(object, is_deployed) });
    }
    Progress {
        id: format!("{}/{}", newest.namespace(), newest.name()),
        is_created: deployed.is_some(),
        revision: newest.number().try_into().unwrap_or_default(),
        marks: marks(newest.namespace(), newest.name()),
        pending: (newest.status() != Status::Deployed).then(Pending::default),
        // Helm's only lock never changes, so it expires as the lease of a dead run does.
        lease: newest.status().is_pending().then(|| format!("helm {}", newest.number())),
        entries,
        ..Progress::default()
    }
}

/// A Job of a revision that succeeded has been made, and must not run again for having expired.
fn entry(object: &Object, is_deployed: bool) -> Entry {
    let stage = object.placement.stages(None).pop().unwrap_or_else(|| object.placement.stage_in(Phase::Main));
    let run = Run { digest: object.run_digest(), outcome: Outcome::Unawaited, ..Run::default() };
    Entry {
        run: (is_deployed && object.is_run()).then_some(run),
        ..Entry::new(&object.api_version, None, stage)
    }
}

/// The fields that were last written to each object. Without an annotation, those are the last ones that succeeded.
pub fn content(loaded: &Loaded) -> Content {
    let Loaded { revisions, sets, .. } = loaded;
    let objects = match revisions.last().and_then(|newest| newest.annotation.as_ref()) {
        Some(annotation) => annotation
            .written
            .iter()
            .filter_map(|(key, written)| Some((key.clone(), applied(key, written, sets)?)))
            .collect(),
        None => {
            let deployed = loaded.deployed();
            let objects = deployed.into_iter().flat_map(|(_, set)| set.objects.values());
            objects.map(|object| (object.key.clone(), object.clone().into())).collect()
        }
    };
    Content { objects, hooks: sets.last().map(|set| set.hooks.clone()).unwrap_or_default() }
}

/// A cluster-wide object whose kind is no longer served has been given a namespace.
fn applied(key: &Key, written: &Written, sets: &[Set]) -> Option<Applied> {
    let is_written = |object: &&Object| digest(&[&object.json]) == written.digest;
    let by_key = sets.iter().rev().filter_map(|set| set.objects.get(key));
    let by_name = sets
        .iter()
        .rev()
        .flat_map(|set| set.objects.values())
        .filter(|object| object.key.name() == key.name());
    let object = by_key.chain(by_name).find(is_written)?;
    let Written { observed, adjustments, fingerprint, .. } = written.clone();
    Some(Applied {
        object: Object { key: key.clone(), ..object.clone() },
        observed,
        adjustments,
        fingerprint,
    })
}

/// What an annotation keeps of the content.
pub fn written(content: &Content) -> BTreeMap<Key, Written> {
    let written = |(key, applied): (&Key, &Applied)| {
        let Applied { object, observed, adjustments, fingerprint } = applied.clone();
        (key.clone(), Written { digest: digest(&[&object.json]), observed, adjustments, fingerprint })
    };
    content.objects.iter().map(written).collect()
}
