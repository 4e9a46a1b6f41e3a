//! A cluster in memory, whose caller can be stopped for good at any request.
//!
//! Only one field manager writes an object, so an apply replaces its fields. A Job succeeds as soon as it is made.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use base::{Call, Deadline};
use serde_json::{Value as Json, json};
use tokio_util::sync::CancellationToken;

use crate::client::{Api, Apply, Changes, Create, Delete, Error, Logs, Selection};
use crate::core::json::{entries, name, text, uid};
use crate::core::schema::KindSchema;
use crate::core::{ApiKind, ObjectRef};

/// All that the cluster has.
#[derive(Clone, Default)]
pub struct World {
    /// By kind, namespace and name.
    pub objects: BTreeMap<(String, String, String), Json>,
    /// The `work` label of each Job that was made.
    pub runs: Vec<String>,
    /// The last state of each Job, by uid.
    ended: BTreeMap<String, Json>,
    version: u64,
    pub requests: usize,
    pub fails_to_list_events: bool,
}

/// When the caller stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Never,
    Before(usize),
    After(usize),
}

pub struct Fake {
    pub world: Mutex<World>,
    stop: Stop,
    /// Cancelled once the caller has to be dropped.
    pub stopped: CancellationToken,
}

impl Fake {
    pub fn new(world: World, stop: Stop) -> Self {
        Self { world: Mutex::new(World { requests: 0, ..world }), stop, stopped: CancellationToken::new() }
    }

    async fn request<T>(&self, serve: impl FnOnce(&mut World) -> Result<T, Error>) -> Result<T, Error> {
        let reply = (!self.stopped.is_cancelled()).then(|| {
            let mut world = self.world.lock().unwrap();
            world.requests += 1;
            let number = world.requests;
            let reply = (self.stop != Stop::Before(number)).then(|| serve(&mut world));
            reply.filter(|_| self.stop != Stop::After(number))
        });
        if let Some(reply) = reply.flatten() {
            return reply;
        }
        self.stopped.cancel();
        std::future::pending().await
    }
}

fn key(object: &ObjectRef) -> (String, String, String) {
    (object.kind.kind.clone(), object.namespace.clone().unwrap_or_default(), object.name.clone())
}

fn kind(api_version: &str, kind: &str) -> ApiKind {
    ApiKind::new(api_version, kind, &format!("{}s", kind.to_lowercase()), kind != "Namespace")
}

fn refusal<T>(code: u16, reason: &str) -> Result<T, Error> {
    Err(Error::refused(code, &json!({"kind": "Status", "reason": reason, "message": reason})))
}

fn fields_of(value: &Json) -> Json {
    entries(value).map(|(name, field)| (format!("f:{name}"), fields_of(field))).collect()
}

impl World {
    fn write(
        &mut self,
        object: &ObjectRef,
        body: &Json,
        manager: &str,
        dry_run: bool,
    ) -> Result<Json, Error> {
        let live = self.objects.get(&key(object)).cloned().unwrap_or_default();
        let is_stale = |field: &str| {
            !body["metadata"][field].is_null() && body["metadata"][field] != live["metadata"][field]
        };
        if is_stale("uid") || (!live.is_null() && is_stale("resourceVersion")) {
            return refusal(409, "Conflict");
        }
        if object
            .namespace
            .as_ref()
            .is_some_and(|name| !self.objects.contains_key(&key(&ApiKind::namespaces().object("", name))))
        {
            return refusal(403, "NoSuchNamespace");
        }
        let is_job = object.kind.kind == "Job";
        if is_job && !live.is_null() && live["spec"]["template"] != body["spec"]["template"] {
            return refusal(422, "Invalid");
        }
        let (mut stored, mut owned) = (body.clone(), body.clone());
        owned["metadata"] =
            json!({"labels": body["metadata"]["labels"], "annotations": body["metadata"]["annotations"]});
        let owned = fields_of(&crate::core::body::writable(&owned));
        self.version += 1;
        stored["status"] = live["status"].clone();
        stored["metadata"]["uid"] = uid(&live).map_or(format!("uid-{}", self.version), Into::into).into();
        stored["metadata"]["resourceVersion"] = (self.version + 1).to_string().into();
        stored["metadata"]["managedFields"] =
            json!([{"manager": manager, "operation": "Apply", "fieldsV1": owned}]);
        if !dry_run {
            self.objects.insert(key(object), stored.clone());
            if is_job && live.is_null() {
                self.run(object);
            }
        }
        Ok(stored)
    }

    fn run(&mut self, object: &ObjectRef) {
        let mut job = self.objects.remove(&key(object)).unwrap();
        job["status"] = json!({"conditions": [{"type": "Complete", "status": "True"}]});
        let uid = uid(&job).unwrap().to_owned();
        self.runs.push(text(&job["spec"]["template"]["metadata"]["labels"]["work"]).into());
        let event = json!({"reason": "Completed", "involvedObject": {"name": name(&job), "uid": uid}});
        self.objects.insert(("Event".into(), key(object).1, uid.clone()), event);
        if job["spec"]["ttlSecondsAfterFinished"].is_null() {
            self.objects.insert(key(object), job.clone());
        }
        self.ended.insert(uid, job);
    }
}

#[async_trait]
impl Api for Fake {
    async fn resolve(
        &self,
        _: &Call,
        _: &Deadline,
        api_version: &str,
        name: &str,
    ) -> Result<Option<ApiKind>, Error> {
        Ok(Some(kind(api_version, name)))
    }

    async fn resolve_any_version(
        &self,
        _: &Call,
        _: &Deadline,
        _: &str,
        _: &str,
    ) -> Result<Option<ApiKind>, Error> {
        Ok(None)
    }

    async fn known_kinds(&self, _: &Call, _: &Deadline, _: &str) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    async fn await_kind(
        &self,
        _: &Call,
        _: &Deadline,
        api_version: &str,
        name: &str,
    ) -> Result<ApiKind, Error> {
        Ok(kind(api_version, name))
    }

    async fn kinds_allowing(
        &self,
        _: &Call,
        _: &Deadline,
        _: &[&str],
    ) -> Result<(Vec<ApiKind>, Vec<Error>), Error> {
        Ok((vec![kind("v1", "ConfigMap"), kind("v1", "Secret"), kind("batch/v1", "Job")], Vec::new()))
    }

    async fn schema(&self, _: &Call, _: &Deadline, kind: &ApiKind) -> Result<KindSchema, Error> {
        Ok(KindSchema::unpublished(kind.group_kind()))
    }

    async fn get(&self, _: &Call, _: &Deadline, object: &ObjectRef) -> Result<Option<Json>, Error> {
        self.request(|world| Ok(world.objects.get(&key(object)).cloned())).await
    }

    async fn get_metadata(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
    ) -> Result<Option<Json>, Error> {
        self.get(call, deadline, object).await
    }

    async fn get_for_create(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
    ) -> Result<Option<Json>, Error> {
        self.get(call, deadline, object).await
    }

    /// Of the selectors, it honours only that for the events of one object.
    async fn list(
        &self,
        _: &Call,
        _: &Deadline,
        kind: &ApiKind,
        selection: &Selection<'_>,
    ) -> Result<Vec<Json>, Error> {
        let subject = selection
            .fields
            .and_then(|fields| fields.split_once("involvedObject.name="))
            .map(|(_, name)| name);
        let is_selected = |((of_kind, ..), object): &(&(String, String, String), &Json)| {
            *of_kind == kind.kind && subject.is_none_or(|name| object["involvedObject"]["name"] == name)
        };
        self.request(|world| {
            if world.fails_to_list_events && kind.kind == "Event" {
                return refusal(500, "InternalError");
            }
            Ok(world.objects.iter().filter(is_selected).map(|(_, object)| object.clone()).collect())
        })
        .await
    }

    async fn resource_version(&self, _: &Call, _: &Deadline, _: &ObjectRef) -> Result<String, Error> {
        self.request(|world| Ok(world.version.to_string())).await
    }

    async fn create(
        &self,
        _: &Call,
        _: &Deadline,
        object: &ObjectRef,
        body: &Json,
        options: Create<'_>,
    ) -> Result<Json, Error> {
        self.request(|world| match world.objects.contains_key(&key(object)) {
            true => refusal(409, "AlreadyExists"),
            false => world.write(object, body, options.manager, options.dry_run),
        })
        .await
    }

    async fn apply(
        &self,
        _: &Call,
        _: &Deadline,
        object: &ObjectRef,
        body: &Json,
        options: Apply<'_>,
    ) -> Result<Json, Error> {
        self.request(|world| world.write(object, body, options.manager, options.dry_run)).await
    }

    async fn replace(
        &self,
        _: &Call,
        _: &Deadline,
        object: &ObjectRef,
        body: &Json,
        manager: &str,
    ) -> Result<Json, Error> {
        self.request(|world| world.write(object, body, manager, false)).await
    }

    /// The manager patches only `managedFields`, which the next apply writes anew.
    async fn merge_patch(
        &self,
        _: &Call,
        _: &Deadline,
        object: &ObjectRef,
        _: &Json,
        _: &str,
    ) -> Result<Json, Error> {
        self.request(|world| Ok(world.objects[&key(object)].clone())).await
    }

    async fn delete(
        &self,
        _: &Call,
        _: &Deadline,
        object: &ObjectRef,
        options: Delete<'_>,
    ) -> Result<Option<Json>, Error> {
        self.request(|world| {
            if world.objects.get(&key(object)).is_some_and(|live| uid(live) == options.uid) {
                world.objects.retain(|each, _| {
                    *each != key(object) && !(object.namespace.is_none() && each.1 == object.name)
                });
            }
            Ok(None)
        })
        .await
    }

    async fn version(&self, _: &Call, _: &Deadline) -> Result<Json, Error> {
        refusal(501, "NotImplemented")
    }

    async fn logs(&self, _: &Call, _: &Deadline, _: &ObjectRef, _: Logs<'_>) -> Result<String, Error> {
        refusal(501, "NotImplemented")
    }

    async fn post_subresource(
        &self,
        _: &Call,
        _: &Deadline,
        _: &ObjectRef,
        _: &str,
        _: &Json,
    ) -> Result<Json, Error> {
        refusal(501, "NotImplemented")
    }

    async fn put_subresource(
        &self,
        _: &Call,
        _: &Deadline,
        _: &ObjectRef,
        _: &str,
        _: &Json,
    ) -> Result<Json, Error> {
        refusal(501, "NotImplemented")
    }

    async fn default_namespace(&self) -> Result<String, Error> {
        Ok("default".into())
    }

    fn forget_schema(&self, _: &ApiKind) {}

    fn watch(&self, _: &ObjectRef, last_seen: Option<&Json>) -> Box<dyn Changes<Option<Json>> + '_> {
        Box::new(JobWatch { cluster: self, uid: last_seen.and_then(uid).unwrap_or_default().into() })
    }

    fn watch_all(&self, _: &ApiKind, _: &Selection<'_>, _: Option<&str>) -> Box<dyn Changes<Json> + '_> {
        Box::new(NoPods)
    }
}

struct JobWatch<'a> {
    cluster: &'a Fake,
    uid: String,
}

#[async_trait]
impl Changes<Option<Json>> for JobWatch<'_> {
    async fn next(&mut self, _: &Call, _: &Deadline) -> Result<Option<Json>, Error> {
        // Long enough for the lease to be renewed meanwhile.
        tokio::time::sleep(Duration::from_secs(4)).await;
        self.cluster.request(|world| Ok(world.ended.get(&self.uid).cloned())).await
    }
}

struct NoPods;

#[async_trait]
impl Changes<Json> for NoPods {
    async fn next(&mut self, _: &Call, deadline: &Deadline) -> Result<Json, Error> {
        deadline.bound(std::future::pending()).await.map_err(Error::stopped)
    }
}
