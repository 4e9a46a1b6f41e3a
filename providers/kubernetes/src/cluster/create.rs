//! Creating an object exactly once, without marking it.
//!
//! The write is a server-side apply, so that its fields are owned as later applies need. It carries a
//! `resourceVersion` that no object has: the server ignores that when it creates, and answers 409 when the name
//! is taken. So the write can be repeated safely, and only "whose object is that?" is left to decide.

use http::Method;
use runs::{Backoff, Deadline};
use serde_json::Value as Json;
use tfplugin::Call;

use super::error::Failure;
use super::exchange::GRACE;
use super::objects::apply_request;
use super::request::{Purpose, Request};
use super::{ApiKind, Apply, Cluster, Error, ObjectRef, Status};

/// An empty etcd is at revision 1, so every object's is higher.
const IMPOSSIBLE_VERSION: &str = "1";

/// A generated name looks like one of the server's: a prefix, then characters that spell no word.
const SUFFIX_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH: usize = 5;
const LONGEST_PREFIX: usize = 58;

/// How often a 409 that no object explains, or a clash of generated names, is put up with.
const CONFLICTS: usize = 8;

impl Cluster {
    /// Makes an object, and never takes over one that exists. The body gives the namespace, and the name
    /// or a `generateName`.
    pub async fn create(
        &self,
        call: &Call,
        deadline: &Deadline,
        kind: &ApiKind,
        body: &Json,
        manager: &str,
    ) -> Result<Json, Error> {
        let field = |name: &str| body["metadata"][name].as_str().filter(|text| !text.is_empty());
        let prefix = field("generateName").filter(|_| field("name").is_none());
        let (mut conflicts, mut backoff) = (0, Backoff::default());
        loop {
            let name = prefix.map_or_else(|| field("name").unwrap_or_default().into(), generate_name);
            let object = kind.object(field("namespace").unwrap_or_default(), &name);
            let creation = Creation {
                cluster: self,
                call,
                object: &object,
                manager,
                body: named(body, &name),
                is_generated: prefix.is_some(),
            };
            match creation.run(deadline).await {
                Err(error)
                    if conflicts < CONFLICTS
                        && (error.is_conflict() || (creation.is_generated && error.is_already_exists())) =>
                {
                    conflicts += 1;
                    deadline.sleep(backoff.pause()).await.map_err(|stop| creation.error(stop))?;
                }
                outcome => return outcome,
            }
        }
    }
}

/// One try at one name.
struct Creation<'a> {
    cluster: &'a Cluster,
    call: &'a Call,
    object: &'a ObjectRef,
    manager: &'a str,
    body: Json,
    /// Whether the name is a random one of our own.
    is_generated: bool,
}

impl Creation<'_> {
    async fn run(&self, deadline: &Deadline) -> Result<Json, Error> {
        self.ensure_absent(deadline).await?;
        let (mut outcome, mut operation) = (self.apply(deadline).await, "Apply");
        let cannot_apply = |status: &Status| status.mentions(&["cannot patch"]) || status.finds_twins();
        if outcome.as_ref().is_err_and(|error| error.status().is_some_and(cannot_apply)) {
            (outcome, operation) = (self.post(deadline).await, "Update");
        }
        let error = match outcome {
            Err(error) if error.in_doubt || error.is_conflict() => error,
            outcome => return outcome,
        };

        let mut deadline = deadline.clone();
        let mut found = self.cluster.find(self.call, &deadline, self.object, &self.look()).await;
        if found.as_ref().is_err_and(|error| error.stop().is_some()) {
            deadline = Deadline::grace(GRACE);
            found = self.cluster.find(self.call, &deadline, self.object, &self.look()).await;
        }
        match found {
            Ok(Some(live)) if error.in_doubt && self.made(&deadline, &live, operation).await => Ok(live),
            Ok(Some(_)) => Err(self.error(Failure::AlreadyExists)),
            Err(_) if error.in_doubt => {
                Err(self
                    .error(Failure::Unconfirmed { object: self.object.clone().into(), cause: error.failure }))
            }
            // A quota that two creates race for also answers 409.
            Ok(None) | Err(_) => Err(error),
        }
    }

    async fn apply(&self, deadline: &Deadline) -> Result<Json, Error> {
        let mut guarded = self.body.clone();
        guarded["metadata"]["resourceVersion"] = IMPOSSIBLE_VERSION.into();
        let options = Apply { manager: self.manager, force: false, dry_run: false };
        let request = apply_request("create", self.object, &guarded, options);
        self.cluster.send_for_kind(self.call, deadline, &self.object.kind, &request).await
    }

    /// For a user who may create but not patch, as roles for running Jobs often are, and for a body
    /// that an apply cannot express.
    async fn post(&self, deadline: &Deadline) -> Result<Json, Error> {
        let mut request = Request::collection("create", &self.object.kind, self.object.namespace.as_deref())
            .query("fieldManager", Some(self.manager))
            .query("fieldValidation", Some("Strict"))
            .sending(Method::POST, "application/json", &self.body);
        request.action = format!("create {}", self.object);
        self.cluster.send_for_kind(self.call, deadline, &self.object.kind, &request).await
    }

    /// After a lost reply, this is the proof that what is found is no older than our request.
    async fn ensure_absent(&self, deadline: &Deadline) -> Result<(), Error> {
        let kind = &self.object.kind;
        match self.cluster.send_for_kind(self.call, deadline, kind, &self.look()).await {
            Ok(_) => Err(self.error(Failure::AlreadyExists)),
            Err(error) if error.is_not_found() => Ok(()),
            Err(error) if error.is_not_served() => {
                self.cluster.await_kind(self.call, deadline, &kind.api_version(), &kind.kind).await.map(drop)
            }
            Err(error) => Err(error),
        }
    }

    /// Whether an object that has appeared since is the one that we sent. Another Terraform run has our
    /// manager's name too, so the server is asked whether our body would change it.
    async fn made(&self, deadline: &Deadline, live: &Json, operation: &str) -> bool {
        if self.is_generated {
            return true;
        }
        if !was_written_by(live, (self.manager, operation), &self.body) {
            return false;
        }
        let options = Apply { manager: self.manager, force: false, dry_run: true };
        match self.cluster.apply(self.call, deadline, self.object, &self.body, options).await {
            Ok(reapplied) => agree_on(&self.body, live, &reapplied),
            Err(error) => !error.is_invalid() || error.status().is_some_and(Status::finds_twins),
        }
    }

    fn look(&self) -> Request<'_> {
        Request::object("create", self.object).purpose(Purpose::Follow)
    }

    fn error(&self, failure: impl Into<Failure>) -> Error {
        Error::new(format!("create {}", self.object), failure)
    }
}

fn generate_name(prefix: &str) -> String {
    let suffix =
        std::iter::repeat_with(|| fastrand::choice(SUFFIX_ALPHABET)).flatten().map(|&byte| char::from(byte));
    prefix.chars().take(LONGEST_PREFIX).chain(suffix.take(SUFFIX_LENGTH)).collect()
}

fn named(body: &Json, name: &str) -> Json {
    let mut body = body.clone();
    if let Some(metadata) = body.get_mut("metadata").and_then(Json::as_object_mut) {
        metadata.insert("name".into(), name.into());
        // Pasted from another object, these would turn the write into an update.
        metadata.remove("uid");
        metadata.remove("resourceVersion");
    }
    body
}

fn was_written_by(live: &Json, (manager, operation): (&str, &str), body: &Json) -> bool {
    let mut entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    if entries.clone().any(|entry| entry["manager"] == manager && entry["operation"] == operation) {
        return true;
    }
    // A body that is only a name owns no field and leaves no entry. Any other maker would have left one.
    let has_only = |object: &Json, names: &[&str]| {
        let is_blank =
            |value: &Json| value.is_null() || value.as_object().is_some_and(|fields| fields.is_empty());
        object
            .as_object()
            .into_iter()
            .flatten()
            .all(|(name, value)| names.contains(&name.as_str()) || is_blank(value))
    };
    has_only(body, &["apiVersion", "kind", "metadata"])
        && has_only(&body["metadata"], &["name", "namespace"])
        && entries.all(|entry| entry["subresource"].is_string())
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
    use serde_json::json;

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
