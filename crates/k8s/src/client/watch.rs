//! Following objects as they change, across broken streams and outages.

use std::collections::VecDeque;
use std::time::Duration;

use base::{Backoff, Call, Deadline};
use serde_json::Value as Json;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::reply::MAX_OBJECT_BYTES;
use super::request::{Expect, Request, RequestClass};
use super::transport::Body;
use super::{Cluster, Error, Selection};
use crate::core::deep_json;
use crate::core::{ApiKind, ObjectRef};

/// The server is asked to end each stream after this long, so one that outlives it is dead.
const STREAM_LIFE: Duration = Duration::from_secs(45);
const STREAM_OVERTIME: Duration = Duration::from_secs(10);

/// How many streams in a row may fail to open while other requests are answered.
const STREAM_ATTEMPTS: u32 = 3;

/// The states of one object, in order.
pub struct Watch<'a> {
    object: ObjectRef,
    feed: Feed<'a>,
    may_list: bool,
    was_deleted: bool,
}

/// The states of the objects in a selection.
pub struct WatchAll<'a> {
    feed: Feed<'a>,
    listed: VecDeque<Json>,
}

impl Cluster {
    /// Follows an object from the state after `last_seen`, or without that from its present state.
    pub fn watch(&self, object: &ObjectRef, last_seen: Option<&Json>) -> Watch<'_> {
        let fields = format!(
            "metadata.name={}",
            object.name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=")
        );
        let selection = Selection {
            namespace: object.namespace.as_deref(),
            fields: Some(&fields),
            ..Selection::default()
        };
        let feed = Feed::new(self, &object.kind, &selection, last_seen.and_then(version_of));
        Watch { object: object.clone(), feed, may_list: true, was_deleted: false }
    }

    /// Follows a selection from a `resourceVersion`, or without one from the objects that are there now.
    pub fn watch_all(&self, kind: &ApiKind, selection: &Selection<'_>, since: Option<&str>) -> WatchAll<'_> {
        WatchAll { feed: Feed::new(self, kind, selection, since), listed: VecDeque::new() }
    }
}

impl Watch<'_> {
    /// The next state, which may repeat the last. A deleted object gives its final state, then `None`.
    /// Dropping the future loses nothing. For a user who may only get the object, this polls.
    pub async fn next(&mut self, call: &Call, deadline: &Deadline) -> Result<Option<Json>, Error> {
        if self.was_deleted {
            return Ok(None);
        }
        let is_it = |state: &Json| state["metadata"]["name"] == self.object.name.as_str();
        while let Some(event) = self.feed.next(call, deadline).await? {
            if is_it(&event.object) {
                self.was_deleted = event.is_deletion;
                return Ok(Some(event.object));
            }
        }
        if self.may_list {
            match self.feed.list(call, deadline).await {
                Ok(listed) => return Ok(listed.into_iter().find(is_it)),
                Err(error) if error.stop().is_some() => return Err(error),
                Err(_) => self.may_list = false,
            }
        }
        let request = Request::object("read", &self.object).class(RequestClass::RequiredRead);
        let state = self.feed.cluster.find(call, deadline, &self.object, &request).await;
        self.feed.pause();
        state
    }
}

impl WatchAll<'_> {
    /// The next object that was added, changed or deleted. After a gap, all that exist come again.
    /// Dropping the future loses nothing.
    pub async fn next(&mut self, call: &Call, deadline: &Deadline) -> Result<Json, Error> {
        loop {
            if let Some(object) = self.listed.pop_front() {
                return Ok(object);
            }
            match self.feed.next(call, deadline).await? {
                Some(event) => return Ok(event.object),
                None => self.listed = self.feed.list(call, deadline).await?.into(),
            }
        }
    }
}

struct Event {
    object: Json,
    is_deletion: bool,
}

/// A watch stream that is reopened where it ended. All its progress is in its fields.
struct Feed<'a> {
    cluster: &'a Cluster,
    kind: ApiKind,
    namespace: Option<String>,
    labels: Option<String>,
    fields: Option<String>,
    /// Where to go on from. `None` calls for a fresh read.
    version: Option<String>,
    may_watch: bool,
    failed_streams: u32,
    stream: Option<Stream>,
    backoff: Backoff,
    not_before: Instant,
}

struct Stream {
    body: Body,
    unread: Vec<u8>,
    /// How much of `unread` is known to hold no line break.
    searched: usize,
    overdue: Instant,
}

impl<'a> Feed<'a> {
    fn new(cluster: &'a Cluster, kind: &ApiKind, selection: &Selection<'_>, version: Option<&str>) -> Self {
        Self {
            cluster,
            kind: kind.clone(),
            namespace: selection.namespace.map(Into::into),
            labels: selection.labels.map(Into::into),
            fields: selection.fields.map(Into::into),
            version: version.map(Into::into),
            may_watch: true,
            failed_streams: 0,
            stream: None,
            backoff: Backoff::new(Duration::from_millis(100), Duration::from_secs(2)),
            not_before: Instant::now(),
        }
    }

    /// `None` when the events since the last one cannot be had, so that the present state must be read.
    async fn next(&mut self, call: &Call, deadline: &Deadline) -> Result<Option<Event>, Error> {
        let action = format!("watch {}", self.kind.plural);
        let stopped = |stop| Error::new(&action, stop);
        loop {
            let Some(stream) = &mut self.stream else {
                deadline.bound(sleep_until(self.not_before)).await.map_err(stopped)?;
                if self.version.is_none() || !self.may_watch {
                    return Ok(None);
                }
                self.open(call, deadline).await?;
                continue;
            };
            let Some(line) = deadline.bound(stream.line()).await.map_err(stopped)? else {
                self.pause();
                continue;
            };
            let is_of_kind = |event: &Json| event["object"]["kind"] == *self.kind.kind;
            let mut event = deep_json::parse(&line).filter(is_of_kind).unwrap_or_default();
            self.version = version_of(&event["object"]).map(Into::into);
            match event["type"].as_str() {
                Some("BOOKMARK") => {}
                Some(change @ ("ADDED" | "MODIFIED" | "DELETED")) => {
                    let is_deletion = change == "DELETED";
                    return Ok(Some(Event { object: event["object"].take(), is_deletion }));
                }
                // Most often the server says that it no longer keeps events so old.
                _ => {
                    self.version = None;
                    self.pause();
                }
            }
        }
    }

    async fn open(&mut self, call: &Call, deadline: &Deadline) -> Result<(), Error> {
        let request = self
            .request("watch")
            .query("watch", Some(true))
            .query("resourceVersion", self.version.as_ref())
            .query("allowWatchBookmarks", Some(true))
            .query("timeoutSeconds", Some(STREAM_LIFE.as_secs()))
            .class(RequestClass::BestEffort)
            .expecting(Expect::Stream);
        match self.cluster.send(call, deadline, &request).await {
            Ok(reply) => {
                self.failed_streams = 0;
                let overdue = Instant::now() + STREAM_LIFE + STREAM_OVERTIME;
                self.stream =
                    reply.stream.map(|body| Stream { body, unread: Vec::new(), searched: 0, overdue });
            }
            Err(error) if error.stop().is_some() => return Err(error),
            Err(error) => {
                match error.failure.code() {
                    Some(404 | 410) => self.version = None,
                    Some(..429) => self.may_watch = false,
                    _ => self.wait_for_recovery(call, deadline).await?,
                }
                self.pause();
            }
        }
        Ok(())
    }

    /// Waits until the cluster answers a plain request. If streams alone keep failing, something in
    /// between does not carry them, and polling must do.
    async fn wait_for_recovery(&mut self, call: &Call, deadline: &Deadline) -> Result<(), Error> {
        match self.cluster.send(call, deadline, &self.request("list").query("limit", Some(1))).await {
            Err(error) if error.failure.code().is_none() => return Err(error),
            _ => self.failed_streams += 1,
        }
        self.may_watch = self.failed_streams < STREAM_ATTEMPTS;
        Ok(())
    }

    /// Reads the present state, and goes on from there.
    async fn list(&mut self, call: &Call, deadline: &Deadline) -> Result<Vec<Json>, Error> {
        let mut list = self.cluster.send_for_kind(call, deadline, &self.kind, &self.request("list")).await?;
        self.version = version_of(&list).map(Into::into);
        if self.version.is_none() || !self.may_watch {
            self.pause();
        }
        Ok(self.kind.take_items(&mut list))
    }

    fn request(&self, verb: &str) -> Request<'_> {
        Request::collection(verb, &self.kind, self.namespace.as_deref())
            .query("labelSelector", self.labels.as_ref())
            .query("fieldSelector", self.fields.as_ref())
            .class(RequestClass::RequiredRead)
    }

    /// Closes the stream, and holds back the next request.
    fn pause(&mut self) {
        self.stream = None;
        self.not_before = Instant::now() + self.backoff.pause();
    }
}

impl Stream {
    /// `None` once the stream has ended, in whatever way. A line that is too long comes out empty, which like any
    /// other malformed event leads to a fresh read.
    async fn line(&mut self) -> Option<Vec<u8>> {
        while self.unread.len() <= MAX_OBJECT_BYTES {
            if let Some(at) = self.unread[self.searched..].iter().position(|&byte| byte == b'\n') {
                let end = std::mem::take(&mut self.searched) + at;
                return Some(self.unread.drain(..=end).collect());
            }
            self.searched = self.unread.len();
            self.unread.extend_from_slice(&timeout_at(self.overdue, self.body.chunk()).await.ok()??);
        }
        Some(Vec::new())
    }
}

fn version_of(object: &Json) -> Option<&str> {
    object["metadata"]["resourceVersion"].as_str().filter(|version| !version.is_empty())
}
