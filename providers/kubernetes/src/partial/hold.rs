//! Takes fields of someone else's object, changes them, and gives them up.

use std::collections::BTreeMap;
use std::time::Duration;

use runs::Deadline;
use serde_json::{Map, Value as Json, json};
use tfplugin::{Call, Diagnostic};

use super::address::{Address, at, put};
use crate::cluster::{self, Apply, Cluster, ObjectRef, Patch};
use crate::provider::Connection;
use crate::update::{self, Change, Conflicts, Removal, Writer};

const TIMEOUT: Duration = Duration::from_mins(20);

/// Holds the fields that an object cannot lose, for the moment in which ours are released.
const CARETAKER: &str = "windlass-release";

/// Maps that may have entries with no manager, such as a Secret's that came through `stringData`.
const SHARED_MAPS: [&[&str]; 4] =
    [&["data"], &["binaryData"], &["metadata", "labels"], &["metadata", "annotations"]];

/// The fields that one resource holds, or is to hold.
#[derive(Clone)]
pub(super) struct Hold {
    pub address: Address,
    /// A partial object, without its name.
    pub fields: Json,
    /// What is applied in order to give them up.
    pub released: Json,
    pub manager: String,
    /// Whether fields are taken from other managers.
    pub force: bool,
}

/// What one call works with.
pub(super) struct Editor<'a> {
    cluster: &'a Cluster,
    call: &'a Call,
    pub deadline: Deadline,
}

impl<'a> Editor<'a> {
    pub fn new(call: &'a Call, connection: &'a Connection) -> Result<Self, Diagnostic> {
        Ok(Self { cluster: connection.cluster()?, call, deadline: Deadline::new(call, TIMEOUT) })
    }

    /// The object, if it exists, in another API version if its own is served no more.
    pub async fn find(&self, address: &Address) -> Result<Option<(ObjectRef, Json)>, Diagnostic> {
        let Self { cluster, call, deadline } = self;
        let kind = match cluster.resolve(call, deadline, &address.api_version, &address.kind).await? {
            Some(kind) => Some(kind),
            None => cluster.resolve_any_version(call, deadline, address.group(), &address.kind).await?,
        };
        let Some(object) = kind.map(|kind| object_of(&kind, address)) else { return Ok(None) };
        Ok(cluster.get(call, deadline, &object).await?.map(|live| (object, live)))
    }

    /// The object, which must exist.
    pub async fn require(&self, address: &Address) -> Result<(ObjectRef, Json), Diagnostic> {
        let Self { cluster, call, deadline } = self;
        let object = object_of(
            &cluster.await_kind(call, deadline, &address.api_version, &address.kind).await?,
            address,
        );
        let live = cluster.get(call, deadline, &object).await?.ok_or_else(|| {
            let detail = "This resource changes an object that something else makes. Check the name and the \
                          namespace, and add `depends_on` if the object is made in this apply.";
            Diagnostic::error(format!("{object} does not exist"), detail)
        })?;
        Ok((object, live))
    }

    /// Goes from the `old` hold, if there is one, to the `new` one on an object that was just read.
    pub async fn take(
        &self,
        (object, live): &(ObjectRef, Json),
        old: Option<&Hold>,
        new: &Hold,
    ) -> Result<(), Diagnostic> {
        let is_here = |old: &&Hold| {
            let there = object_of(&object.kind, &old.address);
            there == *object
                && (old.address.group(), &old.address.kind) == (&object.kind.group, &object.kind.kind)
        };
        let (kept, left) = (old.filter(is_here), old.filter(|old| !is_here(old)));
        let before = kept.map_or(json!({}), |old| old.fields.clone());
        let predecessors: Vec<_> = kept.iter().map(|old| old.manager.as_str()).collect();
        let after = with_places(&new.fields, &before, live);
        let change = Change {
            object,
            before: &before,
            after: &after,
            writer: new.writer(&predecessors),
            removal: Removal::Release,
        };
        self.write(change).await.map_err(|error| failure(object, &error))?;
        match left {
            Some(old) => self.release(old).await,
            None => Ok(()),
        }
    }

    /// Gives the fields up. The server removes those that nobody else holds.
    pub async fn release(&self, hold: &Hold) -> Result<(), Diagnostic> {
        let Some((object, live)) = self.find(&hold.address).await? else { return Ok(()) };
        let after = with_places(&hold.released, &hold.fields, &live);
        let change = Change {
            object: &object,
            before: &hold.fields,
            after: &after,
            writer: hold.writer(&[]),
            removal: Removal::Release,
        };
        let released = match self.write(change).await {
            Err(update::Error::Cluster(error)) if error.is_invalid() => {
                self.release_in_place(change, error).await
            }
            other => other,
        };
        match released {
            Ok(()) | Err(update::Error::Gone(_)) => Ok(()),
            Err(error) => Err(failure(&object, &error)),
        }
    }

    async fn write(&self, change: Change<'_>) -> Result<(), update::Error> {
        let contested = self.contested(change).await;
        if !contested.is_empty() {
            return Err(update::Error::Conflict(contested));
        }
        update::update(self.cluster, self.call, &self.deadline, change).await.map(drop)
    }

    /// The changed fields that others hold. `update` would take kubectl's, but these resources take
    /// nobody's without `force`. Any other fault of the dry run is left for the real write to find.
    async fn contested(
        &self,
        Change { object, before, after, writer, .. }: Change<'_>,
    ) -> BTreeMap<String, String> {
        let Some(changed) = changed(before, after).filter(|_| writer.conflicts == Conflicts::Refuse) else {
            return BTreeMap::new();
        };
        let options = Apply { manager: writer.manager, force: false, dry_run: true };
        let rehearsal =
            self.cluster.apply(self.call, &self.deadline, object, &named(changed, object), options).await;
        let causes = rehearsal
            .as_ref()
            .err()
            .and_then(cluster::Error::status)
            .into_iter()
            .flat_map(|status| &status.causes);
        causes
            .filter(|cause| cause.reason == "FieldManagerConflict")
            .filter_map(|cause| Some((cause.field.clone(), cause.message.split('"').nth(1)?.to_owned())))
            .filter(|(_, manager)| !writer.predecessors.contains(&manager.as_str()))
            .collect()
    }

    /// Releases fields although the object cannot do without some, such as an image. Those keep their values.
    async fn release_in_place(
        &self,
        change: Change<'_>,
        refusal: cluster::Error,
    ) -> Result<(), update::Error> {
        let Self { cluster, call, deadline } = self;
        let causes = refusal.status().map_or(&[][..], |status| &status.causes);
        let paths: Vec<Vec<&str>> = causes.iter().map(|cause| steps(&cause.field)).collect();
        let needed = select(change.before, &paths.iter().map(Vec::as_slice).collect::<Vec<_>>());

        let mut outcome = Err(refusal.clone().into());
        for staying in needed.iter().chain([change.before]) {
            let writer = Writer { manager: CARETAKER, predecessors: &[], conflicts: Conflicts::Take };
            update::update(
                cluster,
                call,
                deadline,
                Change { before: &json!({}), after: staying, writer, ..change },
            )
            .await?;
            outcome = update::update(cluster, call, deadline, change).await.map(drop);
            if outcome.is_ok() {
                break;
            }
        }
        self.dismiss_caretaker(change.object).await?;
        if outcome.is_ok() {
            let fields: String = causes.iter().map(|cause| format!("  {}\n", cause.field)).collect();
            let detail = format!(
                "They are no longer managed here, but the object would be invalid without:\n\n{fields}"
            );
            call.report(Diagnostic::warning(
                format!("Some fields keep their values in {}", change.object),
                detail,
            ));
        }
        outcome
    }

    async fn dismiss_caretaker(&self, object: &ObjectRef) -> Result<(), cluster::Error> {
        let Self { cluster, call, deadline } = self;
        while let Some(live) = cluster.get(call, deadline, object).await? {
            let mut others: Vec<_> =
                managers(&live).filter(|entry| entry["manager"] != CARETAKER).cloned().collect();
            if others.is_empty() {
                // The server ignores an empty list, and takes this to mean one.
                others.push(json!({}));
            }
            let patch = json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": others}});
            match cluster.patch(call, deadline, object, Patch::Merge(&patch), CARETAKER).await {
                Err(error) if error.is_conflict() => {}
                outcome => return outcome.map(drop),
            }
        }
        Ok(())
    }
}

impl Hold {
    fn writer<'a>(&'a self, predecessors: &'a [&'a str]) -> Writer<'a> {
        let conflicts = if self.force { Conflicts::Take } else { Conflicts::Refuse };
        Writer { manager: &self.manager, predecessors, conflicts }
    }
}

fn object_of(kind: &cluster::ApiKind, address: &Address) -> ObjectRef {
    kind.object(if address.namespace.is_empty() { "default" } else { &address.namespace }, &address.name)
}

/// The part of `after` that is not in `before`. A list counts as one value.
fn changed(before: &Json, after: &Json) -> Option<Json> {
    let Json::Object(fields) = after else { return (before != after).then(|| after.clone()) };
    let part = |(name, field): (&String, _)| Some((name.clone(), changed(&before[name], field)?));
    let parts: Map<_, _> = fields.iter().filter_map(part).collect();
    (!parts.is_empty()).then(|| parts.into())
}

fn named(mut body: Json, object: &ObjectRef) -> Json {
    put(&mut body, &["apiVersion"], json!(object.kind.api_version()));
    put(&mut body, &["kind"], json!(object.kind.kind));
    put(&mut body, &["metadata", "name"], json!(object.name));
    body
}

fn managers(live: &Json) -> impl Iterator<Item = &Json> {
    live["metadata"]["managedFields"].as_array().into_iter().flatten()
}

/// `after`, with `{}` for each map that we leave while it has entries that nobody holds. Otherwise the
/// server would drop those with ours.
fn with_places(after: &Json, before: &Json, live: &Json) -> Json {
    let mut after = after.clone();
    for path in SHARED_MAPS {
        let is_held = |key: &str| {
            let held_by = |entry: &Json| {
                path.iter()
                    .chain([&key])
                    .fold(&entry["fieldsV1"], |set, step| &set[format!("f:{step}")])
                    .is_object()
            };
            managers(live).any(held_by)
        };
        let has_unheld = at(live, path).as_object().is_some_and(|map| !map.keys().all(|key| is_held(key)));
        if has_unheld && at(before, path).is_object() && at(&after, path).is_null() {
            put(&mut after, path, json!({}));
        }
    }
    after
}

/// The names in a field such as `spec.containers[0].image`.
fn steps(field: &str) -> Vec<&str> {
    field.split('.').filter_map(|step| step.split('[').next()).collect()
}

/// The part of `fields` that lies on any of `paths`, which pass through every item of a list.
fn select(fields: &Json, paths: &[&[&str]]) -> Option<Json> {
    match fields {
        _ if paths.is_empty() => None,
        _ if paths.iter().any(|path| path.is_empty()) => Some(fields.clone()),
        Json::Array(items) => {
            // An item with no name has other keys, or none, and can only be kept whole.
            let part = |item: &Json| {
                let mut part = select(item, paths)?;
                let Some(name) = item.get("name") else { return Some(item.clone()) };
                put(&mut part, &["name"], name.clone());
                Some(part)
            };
            let parts: Vec<_> = items.iter().filter_map(part).collect();
            (!parts.is_empty()).then(|| parts.into())
        }
        Json::Object(entries) => {
            let part = |(name, field): (&String, _)| {
                let below: Vec<_> =
                    paths.iter().filter_map(|path| path.strip_prefix(&[name.as_str()])).collect();
                Some((name.clone(), select(field, &below)?))
            };
            let parts: Map<_, _> = entries.iter().filter_map(part).collect();
            (!parts.is_empty()).then(|| parts.into())
        }
        _ => None,
    }
}

fn failure(object: &ObjectRef, error: &update::Error) -> Diagnostic {
    let update::Error::Conflict(contested) = error else {
        return error.diagnostic(format!("Cannot change {object}"));
    };
    let fields: String =
        contested.iter().map(|(field, manager)| format!("  {field} is held by {manager:?}\n")).collect();
    let detail = format!(
        "Other field managers hold fields of {object} that would change:\n\n{fields}\nTo take those fields over, set force = true."
    );
    Diagnostic::error("Field manager conflict", detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_fields_that_the_server_names_are_selected() {
        let containers = json!([{"name": "a", "image": "x", "args": ["y"]}, {"name": "b", "tty": true}]);
        let fields = json!({"spec": {"replicas": 2, "containers": containers}});
        let selected = select(&fields, &[&steps("spec.containers[3].image")]);
        assert_eq!(selected, Some(json!({"spec": {"containers": [{"name": "a", "image": "x"}]}})));
        assert_eq!(select(&fields, &[&steps("spec.selector")]), None);
    }
}
