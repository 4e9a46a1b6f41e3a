//! The plain verbs.

use base::{Call, Deadline};
use http::Method;
use serde_json::{Value as Json, json};

use super::request::{Expect, Request, RequestClass};
use super::{Cluster, Error};
use crate::core::ObjectRef;
use crate::core::json::is_terminating;

/// A log tail is cut here, however long its lines are.
const LOG_BYTES: usize = 1 << 20;

const JSON: &str = "application/json";

/// How to apply.
#[derive(Clone, Copy, Debug)]
pub struct Apply<'a> {
    /// The field manager.
    pub manager: &'a str,
    /// Takes fields from other managers instead of failing.
    pub force: bool,
    /// Has the server check everything and store nothing.
    pub dry_run: bool,
}

/// How to create.
#[derive(Clone, Copy, Debug)]
pub struct Create<'a> {
    /// The field manager.
    pub manager: &'a str,
    /// The request.
    pub by: CreateBy,
    /// Has the server check everything and store nothing.
    pub dry_run: bool,
    /// Whether the request is sent again after an attempt that may have been carried out.
    pub may_resend: bool,
}

/// The two requests that can make an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CreateBy {
    /// A server-side apply.
    Apply,
    /// A POST to the collection.
    Post,
}

/// How to delete.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delete<'a> {
    /// What becomes of the objects that it owns.
    pub propagation: Propagation,
    /// Spares an object that has since taken the same name.
    pub uid: Option<&'a str>,
}

/// What becomes of the objects that a deleted object owns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Propagation {
    /// They are deleted after it.
    #[default]
    Background,
    /// They are deleted before it.
    Foreground,
}

/// Which log lines to read.
#[derive(Clone, Copy, Debug)]
pub struct Logs<'a> {
    /// The container's name.
    pub container: &'a str,
    /// How many lines, from the end.
    pub tail_lines: u32,
    /// Reads the container's run before its last restart.
    pub previous: bool,
}

impl Cluster {
    /// `None` only if Kubernetes itself says that the object is gone, or lists its kind no more.
    pub async fn get(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
    ) -> Result<Option<Json>, Error> {
        self.find(call, deadline, object, &Request::object("read", object)).await
    }

    /// Like [`Self::get`], but asks for nothing but the object's `metadata`.
    pub async fn get_metadata(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
    ) -> Result<Option<Json>, Error> {
        self.find(call, deadline, object, &Request::object("read", object).expecting(Expect::Metadata)).await
    }

    /// Sends a request for an object that may not exist.
    pub(super) async fn find(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
        request: &Request<'_>,
    ) -> Result<Option<Json>, Error> {
        match self.send_for_kind(call, deadline, &object.kind, request).await {
            Ok(live) => Ok(Some(live)),
            Err(error) if error.is_not_found() || error.is_kind_gone() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A server-side apply that refuses unknown fields. It makes the object if that is absent, unless the
    /// body has a `metadata.uid`.
    pub async fn apply(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
        body: &Json,
        options: Apply<'_>,
    ) -> Result<Json, Error> {
        self.send_for_kind(call, deadline, &object.kind, &apply_request("apply", object, body, options)).await
    }

    /// Sends one request to make an object. Whether one exists already is the caller's concern.
    pub(crate) async fn create(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
        body: &Json,
        Create { manager, by, dry_run, may_resend }: Create<'_>,
    ) -> Result<Json, Error> {
        let mut request = match by {
            CreateBy::Apply => {
                apply_request("create", object, body, Apply { manager, force: false, dry_run })
            }
            CreateBy::Post => Request::collection("create", &object.kind, object.namespace.as_deref())
                .query("fieldManager", Some(manager))
                .query("fieldValidation", Some("Strict"))
                .query("dryRun", dry_run.then_some("All"))
                .sending(Method::POST, JSON, body)
                .class(if dry_run { RequestClass::DryRun } else { RequestClass::Write }),
        };
        (request.action, request.may_resend) = (format!("create {object}"), may_resend);
        self.send_for_kind(call, deadline, &object.kind, &request).await
    }

    /// Like [`Self::get`], but a create cannot do without it, so it outlasts an outage.
    pub(crate) async fn get_for_create(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
    ) -> Result<Option<Json>, Error> {
        self.find(
            call,
            deadline,
            object,
            &Request::object("create", object).class(RequestClass::RequiredRead),
        )
        .await
    }

    /// A `resourceVersion` from which a watch sees all that happens to the object from now on.
    pub(crate) async fn resource_version(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
    ) -> Result<String, Error> {
        let request =
            Request::collection("list", &object.kind, object.namespace.as_deref()).query("limit", Some(1));
        let list = self.send_for_kind(call, deadline, &object.kind, &request).await?;
        Ok(list["metadata"]["resourceVersion"].as_str().unwrap_or_default().into())
    }

    /// A JSON merge patch (RFC 7386). It is sent again if its reply is lost, so it must be guarded or mean the same twice.
    pub async fn merge_patch(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
        patch: &Json,
        manager: &str,
    ) -> Result<Json, Error> {
        let request = Request::object("patch", object).query("fieldManager", Some(manager));
        let request = request.sending(Method::PATCH, "application/merge-patch+json", patch);
        self.send_for_kind(call, deadline, &object.kind, &request).await
    }

    /// Writes a whole object, guarded by its `resourceVersion`.
    pub async fn replace(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
        body: &Json,
        manager: &str,
    ) -> Result<Json, Error> {
        let request = Request::object("update", object)
            .query("fieldManager", Some(manager))
            .query("fieldValidation", Some("Strict"));
        self.send_for_kind(call, deadline, &object.kind, &request.sending(Method::PUT, JSON, body)).await
    }

    /// Asks for deletion. Gives the object if it may still be there, and `None` if it is gone.
    pub async fn delete(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
        options: Delete<'_>,
    ) -> Result<Option<Json>, Error> {
        let preconditions = options.uid.map(|uid| json!({"uid": uid}));
        let body = json!({"propagationPolicy": options.propagation, "preconditions": preconditions});
        let request = Request::object("delete", object).sending(Method::DELETE, JSON, &body);
        match self.find(call, deadline, object, &request).await {
            // Kubernetes' own Status names the object. OpenShift's may not, but nor may a gateway's, so look.
            Ok(Some(answer)) if answer["kind"] == "Status" && answer["details"]["name"] != *object.name => {
                self.get(call, deadline, object).await
            }
            Ok(answer) => Ok(answer.filter(is_terminating)),
            // Another object has the name now, or this one is already on its way out.
            Err(error) if error.is_conflict() => match self.get(call, deadline, object).await? {
                Some(live) if options.uid.is_some_and(|uid| live["metadata"]["uid"] != uid) => Ok(None),
                Some(live) if !is_terminating(&live) => Err(error),
                live => Ok(live),
            },
            Err(error) => Err(error),
        }
    }

    /// Creates through a subresource, such as a service account's `token`.
    pub async fn post_subresource(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
        subresource: &str,
        body: &Json,
    ) -> Result<Json, Error> {
        let request =
            Request::object(&format!("create a {subresource} for"), object).subresource(subresource);
        self.send_for_kind(call, deadline, &object.kind, &request.sending(Method::POST, JSON, body)).await
    }

    /// Replaces a subresource, such as a signing request's `approval`.
    pub async fn put_subresource(
        &self,
        call: &Call,
        deadline: &Deadline,
        object: &ObjectRef,
        subresource: &str,
        body: &Json,
    ) -> Result<Json, Error> {
        let request =
            Request::object(&format!("update the {subresource} of"), object).subresource(subresource);
        self.send_for_kind(call, deadline, &object.kind, &request.sending(Method::PUT, JSON, body)).await
    }

    /// The end of a container's log.
    pub async fn logs(
        &self,
        call: &Call,
        deadline: &Deadline,
        pod: &ObjectRef,
        logs: Logs<'_>,
    ) -> Result<String, Error> {
        let request = Request::object("read the log of", pod)
            .subresource("log")
            .query("container", Some(logs.container))
            .query("tailLines", Some(logs.tail_lines))
            .query("limitBytes", Some(LOG_BYTES))
            .query("previous", logs.previous.then_some(true))
            .class(RequestClass::BestEffort)
            .expecting(Expect::Text);
        Ok(self.send(call, deadline, &request).await?.json.as_str().unwrap_or_default().into())
    }

    /// What the server says of its own build.
    pub async fn version(&self, call: &Call, deadline: &Deadline) -> Result<Json, Error> {
        self.get_path(call, deadline, "/version").await
    }

    /// The JSON at any path, which must be escaped already.
    pub(super) async fn get_path(&self, call: &Call, deadline: &Deadline, path: &str) -> Result<Json, Error> {
        let request = Request::path(format!("read {path}"), path.into());
        Ok(self.send(call, deadline, &request).await?.json)
    }
}

fn apply_request<'a>(verb: &str, object: &'a ObjectRef, body: &'a Json, options: Apply<'_>) -> Request<'a> {
    Request::object(verb, object)
        .query("fieldManager", Some(options.manager))
        .query("fieldValidation", Some("Strict"))
        .query("force", options.force.then_some(true))
        .query("dryRun", options.dry_run.then_some("All"))
        .sending(Method::PATCH, "application/apply-patch+yaml", body)
        .class(if options.dry_run { RequestClass::DryRun } else { RequestClass::Write })
}
