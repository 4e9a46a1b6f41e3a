//! What someone has undone of a write, and who.

use base::{Path, Step};
use serde_json::Value as Json;

use super::differences::differences;
use crate::core::field_set::{FieldSet, field_step};
use crate::core::json::text;
use crate::core::schema::KindSchema;
use crate::core::{GroupKind, managers};

/// The fields of a write from `before` to `after` that have changed between its reply, `written`, and `now`, each
/// with the manager that seems to have done it.
pub(crate) fn overwritten(
    [before, after]: [&Json; 2],
    written: &Json,
    now: &Json,
) -> Vec<(Path, Option<String>)> {
    let generation = |object: &Json| object["metadata"]["generation"].as_i64();
    if generation(written).is_some() && generation(written) == generation(now) {
        return Vec::new();
    }
    let schema = KindSchema::unpublished(GroupKind::of(written));
    // Controllers rewrite metadata as they go, and an autoscaler is meant to change the replicas.
    let mut exempt = vec![vec!["metadata".to_owned()]];
    if before["spec"]["replicas"] == after["spec"]["replicas"] || !has_edited_replicas(now) {
        exempt.push(vec!["spec".to_owned(), "replicas".to_owned()]);
    }
    let compare = |fields, object| differences(fields, object, schema.root(), &exempt);

    let (at_first, restored) = (compare(after, written), compare(before, now));
    let changed = compare(after, now).into_iter().filter(|difference| !at_first.contains(difference));
    let removed = compare(before, written).into_iter().filter(|difference| difference.live.is_null());
    let is_back = |path: &Path| !restored.iter().any(|other| path.steps().starts_with(other.path.steps()));
    let paths = changed.map(|each| each.path).chain(removed.map(|each| each.path).filter(is_back));
    paths.map(|path| (path.clone(), writer_of(&path, written, now))).collect()
}

/// Whether a person's tool has written the replicas, other than through the `scale` subresource.
fn has_edited_replicas(object: &Json) -> bool {
    let entries = managers::entries(object).iter().filter(|entry| !managers::is_of_subresource(entry));
    let mut owners = entries.filter(|entry| !entry["fieldsV1"]["f:spec"]["f:replicas"].is_null());
    owners.any(|entry| managers::is_manual(text(&entry["manager"])))
}

/// Of the managers that have written since, the one that owns the field. A removed field has no owner.
fn writer_of(path: &Path, written: &Json, now: &Json) -> Option<String> {
    let has_written = |entry: &&Json| {
        !managers::is_of_subresource(entry)
            && !managers::entries(written)
                .iter()
                .any(|old| old["manager"] == entry["manager"] && old["time"] == entry["time"])
    };
    let writers: Vec<_> = managers::entries(now).iter().filter(has_written).collect();
    let owner = writers.iter().find(|entry| covers(&FieldSet::of_entry(entry), path.steps()));
    let other = || writers.iter().find(|entry| !managers::is_system(text(&entry["manager"])));
    owner.or_else(other).map(|entry| text(&entry["manager"]).to_owned())
}

fn covers(fields: &FieldSet, steps: &[Step]) -> bool {
    match steps.split_first() {
        _ if fields.is_leaf() => true,
        None => !fields.is_empty(),
        Some((Step::Index(_), rest)) => fields.children.values().any(|item| covers(item, rest)),
        Some((Step::Attribute(name) | Step::Key(name), rest)) => covers(fields.at(&[field_step(name)]), rest),
    }
}
