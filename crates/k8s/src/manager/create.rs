//! Creating an object exactly once, without marking it.
//!
//! The write is a server-side apply, so that its fields are owned as later applies need. It carries a
//! `resourceVersion` that no object has: the server ignores that when it creates, and answers 409 when the name
//! is taken. So the write can be repeated safely, and only "whose object is that?" is left to decide.

use std::time::Duration;

use base::{Backoff, Deadline};
use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::{Error, Manager, Types};
use crate::client::{self, Apply, CreateBy, GRACE, Status};
use crate::core::body::{ensure_tracked, has_only};
use crate::core::json::is_terminating;
use crate::core::{GroupKind, ObjectRef, managers, nulls};

/// An empty etcd is at revision 1, so every object's is higher.
const IMPOSSIBLE_VERSION: &str = "1";

/// A generated name looks like one of the server's: a prefix, then characters that spell no word.
const SUFFIX_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH: usize = 5;
const LONGEST_PREFIX: usize = 58;

/// How often a 409 that no object explains, or a clash of generated names, is put up with.
const CONFLICTS: usize = 8;

/// How long a watch may take to replay an object's creation, apart from the network's delay.
const REPLAY: Duration = Duration::from_secs(3);

/// An object to make.
#[derive(Clone, Copy)]
pub struct Create<'a> {
    /// Where. Its name is empty if the body has a `generateName`.
    pub object: &'a ObjectRef,
    /// Its configured fields.
    pub body: &'a Json,
    /// Whether those need converting.
    pub types: Types,
    /// The field manager.
    pub manager: &'a str,
}

impl Manager<'_> {
    /// Makes an object, and never takes over one that exists. It waits for a namesake that is being deleted.
    pub async fn create(&self, create: Create<'_>) -> Result<Json, Error> {
        self.admission_changes.note(create.body);
        self.retrying(create.object, || async {
            let (mut body, _) = self.body(create.object, create.body, create.types).await?;
            nulls::restore(&mut body);
            self.create_under_a_free_name(Create { body: &body, ..create }).await
        })
        .await
    }

    async fn create_under_a_free_name(&self, create: Create<'_>) -> Result<Json, Error> {
        let prefix =
            create.body["metadata"]["generateName"].as_str().filter(|_| create.object.name.is_empty());
        let (mut conflicts, mut backoff) = (0, Backoff::default());
        loop {
            let name = prefix.map_or_else(|| create.object.name.clone(), generate_name);
            let attempt = Attempt {
                manager: self,
                body: named(create.body, &name),
                object: ObjectRef { name, ..create.object.clone() },
                field_manager: create.manager,
                is_generated: prefix.is_some(),
            };
            match attempt.run().await {
                Err(Error::Client(error)) if conflicts < CONFLICTS && error.is_conflict() => {}
                Err(Error::AlreadyExists { .. }) if conflicts < CONFLICTS && attempt.is_generated => {}
                outcome => return outcome,
            }
            conflicts += 1;
            self.pause(backoff.pause()).await;
        }
    }
}

/// One try at one name.
struct Attempt<'a> {
    manager: &'a Manager<'a>,
    object: ObjectRef,
    field_manager: &'a str,
    body: Json,
    /// Whether the name is a random one of our own.
    is_generated: bool,
}

impl Attempt<'_> {
    async fn run(&self) -> Result<Json, Error> {
        let (absent, has_earlier_pods, since) =
            tokio::join!(self.ensure_absent(), self.has_earlier_pods(), self.version_before_a_fleeting_job());
        absent?;
        if has_earlier_pods {
            self.manager.await_pods_of_earlier_job(&self.object).await?;
        }
        let mut by = CreateBy::Apply;
        let error = loop {
            match self.send(by, since.is_none()).await {
                Ok(created) => return Ok(created),
                // Roles for running Jobs often allow creating but not patching, and an apply refuses duplicate keys.
                Err(error) if by == CreateBy::Apply && error.status().is_some_and(Status::calls_for_post) => {
                    by = CreateBy::Post;
                }
                Err(error) if error.is_not_served() && !error.is_in_doubt() => self.await_kind().await?,
                Err(error) if error.is_in_doubt() && error.stop().is_none() && since.is_some() => {
                    if let Some(created) = self.replay(since.as_deref(), &error).await? {
                        return self.ours_or_taken(self.manager, created, by).await;
                    }
                }
                Err(error) if error.is_in_doubt() || error.is_conflict() => break error,
                Err(error) => return Err(error.into()),
            }
        };
        self.find_out(error, by).await
    }

    async fn send(&self, by: CreateBy, may_resend: bool) -> Result<Json, client::Error> {
        let Manager { cluster, call, deadline, .. } = self.manager;
        let mut body = self.body.clone();
        if by == CreateBy::Apply && body["metadata"].is_object() {
            body["metadata"]["resourceVersion"] = IMPOSSIBLE_VERSION.into();
            ensure_tracked(&mut body);
        }
        let options = client::Create { manager: self.field_manager, by, dry_run: false, may_resend };
        cluster.create(call, deadline, &self.object, &body, options).await
    }

    /// After a lost reply, this is the proof that what is found is no older than our request.
    async fn ensure_absent(&self) -> Result<(), Error> {
        match self.look(self.manager).await {
            Ok(Some(live)) if is_terminating(&live) => {
                self.manager.await_predecessor(&self.object, live).await?
            }
            Ok(Some(live)) => return Err(self.already_exists(&live)),
            Ok(None) => {}
            // Rancher and Capsule let a tenant read a namespace only once it is theirs. The write itself is guarded.
            Err(error) if error.is_forbidden() => {}
            Err(error) if error.is_not_served() => self.await_kind().await?,
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    async fn has_earlier_pods(&self) -> bool {
        self.object.kind.group_kind() == GroupKind::JOB
            && !self.is_generated
            && self.manager.pod_of_earlier_job(&self.object).await.is_some()
    }

    async fn await_kind(&self) -> Result<(), client::Error> {
        let (Manager { cluster, call, deadline, .. }, kind) = (self.manager, &self.object.kind);
        cluster.await_kind(call, deadline, &kind.api_version(), &kind.kind).await.map(drop)
    }

    /// A Job with a TTL, or under a CronJob's history limits, can run and vanish within one outage. A request that is
    /// sent again would then run it again.
    /// Only a watch from before the first request can tell. `None` for any other object, or without the right.
    async fn version_before_a_fleeting_job(&self) -> Option<String> {
        let Manager { cluster, call, deadline, .. } = self.manager;
        let is_fleeting = self.body["spec"].get("ttlSecondsAfterFinished").is_some()
            || self.body["metadata"].get("ownerReferences").is_some();
        if !is_fleeting || self.object.kind.group_kind() != GroupKind::JOB {
            return None;
        }
        cluster.resource_version(call, deadline, &self.object).await.ok()
    }

    /// The object as it was created after version `since`, if it was.
    async fn replay(&self, since: Option<&str>, doubt: &client::Error) -> Result<Option<Json>, Error> {
        let unconfirmed = |cause| Error::Unconfirmed { object: self.object.clone().into(), cause };
        // This waits for the cluster to be back.
        self.look(self.manager).await.map_err(unconfirmed)?;
        // Silence from the watch means that nothing was made, but only once a reply has had time to arrive.
        let asked = Instant::now();
        let present = self.look(self.manager).await.map_err(unconfirmed)?;
        let silence = REPLAY + 3 * asked.elapsed();
        let Manager { cluster, call, deadline, .. } = self.manager;
        let mut watch = cluster.watch(&self.object, Some(&json!({"metadata": {"resourceVersion": since}})));
        match watch.next(call, &deadline.capped(silence)).await {
            Ok(Some(created)) if !is_terminating(&created) => Ok(Some(created)),
            _ if present.is_none() && deadline.check().is_err() => Err(unconfirmed(doubt.clone())),
            _ => Ok(present),
        }
    }

    /// Looks for the object after a conflict, or after a request that may have been carried out.
    async fn find_out(&self, error: client::Error, by: CreateBy) -> Result<Json, Error> {
        let mut manager = self.manager.clone();
        let mut found = self.look(&manager).await;
        let stopped = found.as_ref().err().filter(|error| error.stop().is_some()).cloned();
        if stopped.is_some() {
            manager = manager.until(Deadline::grace(GRACE));
            found = self.look(&manager).await;
        }
        // A request that was cut off may still arrive. One that was answered in the end has done all that it will.
        let may_exist = error.is_in_doubt() && (found.is_err() || error.status().is_none());
        match found {
            Ok(Some(live)) if error.is_in_doubt() => self.ours_or_taken(&manager, live, by).await,
            Ok(Some(live)) if !is_terminating(&live) => Err(self.already_exists(&live)),
            _ if may_exist => {
                let cause = stopped.filter(|_| error.stop().is_none()).unwrap_or(error);
                Err(Error::Unconfirmed { object: self.object.clone().into(), cause })
            }
            Err(look) if look.is_forbidden() => {
                Err(Error::AlreadyExists { object: self.object.clone().into(), may_be_ours: false })
            }
            // A quota that two creates race for also answers 409.
            _ => Err(error.into()),
        }
    }

    /// Whether an object that has appeared since is the one that we sent. Another Terraform run has our
    /// manager's name too, so the server is asked whether our body would change it.
    async fn ours_or_taken(&self, manager: &Manager<'_>, live: Json, by: CreateBy) -> Result<Json, Error> {
        let operation = if by == CreateBy::Apply { "Apply" } else { "Update" };
        let options = Apply { manager: self.field_manager, force: false, dry_run: true };
        let is_ours = self.is_generated
            || was_written_by(&live, (self.field_manager, operation), &self.body)
                && match manager
                    .cluster
                    .apply(manager.call, &manager.deadline, &self.object, &self.body, options)
                    .await
                {
                    Ok(reapplied) => {
                        reapplied["metadata"]["uid"] != live["metadata"]["uid"]
                            || agree_on(&self.body, &live, &reapplied)
                    }
                    Err(error) => {
                        !error.is_invalid() || error.status().is_some_and(Status::has_duplicate_keys)
                    }
                };
        if is_ours { Ok(live) } else { Err(self.already_exists(&live)) }
    }

    async fn look(&self, manager: &Manager<'_>) -> Result<Option<Json>, client::Error> {
        manager.cluster.get_for_create(manager.call, &manager.deadline, &self.object).await
    }

    fn already_exists(&self, live: &Json) -> Error {
        let may_be_ours = managers::may_have_made(self.field_manager, live);
        Error::AlreadyExists { object: self.object.clone().into(), may_be_ours }
    }
}

fn generate_name(prefix: &str) -> String {
    generated_name(prefix, fastrand::u64(..))
}

/// A name such as the server makes of a `generateName`. The same seed gives the same name.
pub(crate) fn generated_name(prefix: &str, seed: u64) -> String {
    let bytes = seed.to_le_bytes().into_iter();
    let suffix = bytes.map(|byte| char::from(SUFFIX_ALPHABET[usize::from(byte) % SUFFIX_ALPHABET.len()]));
    prefix.chars().take(LONGEST_PREFIX).chain(suffix.take(SUFFIX_LENGTH)).collect()
}

fn named(body: &Json, name: &str) -> Json {
    let mut body = body.clone();
    if let Some(metadata) = body.get_mut("metadata").and_then(Json::as_object_mut) {
        metadata.insert("name".into(), name.into());
    }
    body
}

fn was_written_by(live: &Json, (manager, operation): (&str, &str), body: &Json) -> bool {
    let managed = managers::entries(live);
    if managed.iter().any(|entry| entry["manager"] == manager && entry["operation"] == operation) {
        return true;
    }
    // A body that is only a name owns no field and leaves no entry. Any other maker would have left one.
    has_only(body, &["apiVersion", "kind", "metadata"])
        && has_only(&body["metadata"], &["name", "namespace"])
        && managed.iter().all(managers::is_of_subresource)
}

/// Whether two objects have the same values in the fields that `body` sets.
fn agree_on(body: &Json, one: &Json, other: &Json) -> bool {
    match body.as_object() {
        Some(fields) => {
            fields.iter().all(|(name, body)| name == "status" || agree_on(body, &one[name], &other[name]))
        }
        None => one == other,
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    fn managed_by(entries: Json) -> Json {
        json!({"metadata": {"managedFields": entries}})
    }

    #[test]
    fn only_our_own_apply_counts_as_ours() {
        let body = json!({"metadata": {"name": "a"}, "data": {"b": "c"}});
        assert!(was_written_by(
            &managed_by(json!([{"manager": "us", "operation": "Apply"}])),
            ("us", "Apply"),
            &body
        ));
        assert!(!was_written_by(
            &managed_by(json!([{"manager": "us", "operation": "Update"}])),
            ("us", "Apply"),
            &body
        ));
        assert!(!was_written_by(
            &managed_by(json!([{"manager": "helm", "operation": "Apply"}])),
            ("us", "Apply"),
            &body
        ));
        assert!(!was_written_by(&managed_by(Json::Null), ("us", "Apply"), &body));
    }

    #[test]
    fn a_bare_name_is_ours_only_if_nobody_else_has_written_it() {
        let body = json!({"kind": "Namespace", "metadata": {"name": "a", "labels": {}}});
        assert!(was_written_by(&managed_by(Json::Null), ("us", "Apply"), &body));
        assert!(!was_written_by(&managed_by(json!([{"manager": "kubectl-create"}])), ("us", "Apply"), &body));
    }

    #[test]
    fn a_generated_name_fits_a_label() {
        assert!(generate_name("job-").starts_with("job-"));
        assert_eq!(generate_name("job-").len(), 9);
        assert_eq!(generate_name(&"x".repeat(100)).len(), 63);
    }
}
