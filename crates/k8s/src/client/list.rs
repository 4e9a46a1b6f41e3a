//! Lists, page by page.

use base::{Call, Deadline};
use serde_json::Value as Json;

use super::error::Failure;
use super::request::Request;
use super::{Cluster, Error};
use crate::core::ApiKind;

/// kubectl's size.
const PAGE_SIZE: usize = 500;

/// Five million objects, in full pages.
const MAX_PAGES: usize = 10_000;

/// For a list that is held whole.
const MAX_LIST_BYTES: usize = 1 << 30;

/// How often a list starts over because its snapshot has expired.
const MAX_RESTARTS: usize = 3;

/// Which objects to list. The default is all of them, in every namespace.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// Ignored for a cluster-wide kind.
    pub namespace: Option<&'a str>,
    /// A label selector.
    pub labels: Option<&'a str>,
    /// A field selector.
    pub fields: Option<&'a str>,
    /// The most objects to return.
    pub limit: Option<usize>,
}

/// A list that is being read. It holds no objects itself.
pub struct Pages<'a> {
    cluster: &'a Cluster,
    kind: &'a ApiKind,
    selection: Selection<'a>,
    /// How many more objects are wanted, which is 0 after the last page.
    remaining: usize,
    page_size: usize,
    continue_token: Option<String>,
    pages_read: usize,
    bytes_read: usize,
}

impl Cluster {
    /// All the objects, from one snapshot. Each has its `apiVersion` and `kind`.
    pub async fn list(
        &self,
        call: &Call,
        deadline: &Deadline,
        kind: &ApiKind,
        selection: &Selection<'_>,
    ) -> Result<Vec<Json>, Error> {
        let (mut pages, mut items, mut restarts) = (self.list_pages(kind, selection), Vec::new(), 0);
        while pages.remaining > 0 {
            match pages.read(call, deadline).await {
                Err(error) if pages.has_expired(&error) && restarts < MAX_RESTARTS => {
                    (pages, items, restarts) = (self.list_pages(kind, selection), Vec::new(), restarts + 1);
                }
                page => items.extend(page?),
            }
            if pages.bytes_read > MAX_LIST_BYTES {
                return Err(pages.over_limit(format!("is larger than {} GiB in all", MAX_LIST_BYTES >> 30)));
            }
        }
        Ok(items)
    }

    /// Like [`Self::list`], but hands over one page at a time, so that memory stays level. It sends nothing yet.
    pub fn list_pages<'a>(&'a self, kind: &'a ApiKind, selection: &Selection<'a>) -> Pages<'a> {
        Pages {
            cluster: self,
            kind,
            selection: *selection,
            remaining: selection.limit.unwrap_or(usize::MAX),
            page_size: PAGE_SIZE,
            continue_token: None,
            pages_read: 0,
            bytes_read: 0,
        }
    }
}

impl Pages<'_> {
    /// The next objects, at least one, or `None` at the end. No object comes twice. If reading takes so long
    /// that the server drops its snapshot, the later pages show a later state.
    pub async fn next(&mut self, call: &Call, deadline: &Deadline) -> Result<Option<Vec<Json>>, Error> {
        while self.remaining > 0 {
            match self.read(call, deadline).await {
                Ok(items) if items.is_empty() => {}
                Err(error) if self.has_expired(&error) => {
                    let offered = error.status().and_then(|status| status.continue_token.clone());
                    let is_new = |token: &String| Some(token) != self.continue_token.as_ref();
                    self.continue_token = Some(offered.filter(is_new).ok_or(error)?);
                }
                items => return items.map(Some),
            }
        }
        Ok(None)
    }

    /// Sends one request. It may give no objects though more follow.
    async fn read(&mut self, call: &Call, deadline: &Deadline) -> Result<Vec<Json>, Error> {
        self.pages_read += 1;
        if self.pages_read > MAX_PAGES {
            return Err(self.over_limit(format!("has more than {MAX_PAGES} pages")));
        }
        let request = Request::collection("list", self.kind, self.selection.namespace)
            .query("labelSelector", self.selection.labels)
            .query("fieldSelector", self.selection.fields)
            .query("limit", Some(self.page_size.min(self.remaining)))
            .query("continue", self.continue_token.as_ref());
        let mut page = match self.cluster.reply_for_kind(call, deadline, self.kind, &request).await {
            // A full page of large objects, such as Helm's Secrets, can be too large for one reply.
            Err(error)
                if matches!(*error.failure, Failure::OverLimit { .. }) && self.page_size == PAGE_SIZE =>
            {
                self.page_size = PAGE_SIZE / 20;
                return Ok(Vec::new());
            }
            page => page?,
        };
        self.bytes_read += page.size;
        let token =
            page.json["metadata"]["continue"].as_str().filter(|token| !token.is_empty()).map(String::from);
        if token.is_some() && token == self.continue_token {
            return Err(self.over_limit("gives the same page again and again".into()));
        }
        let mut items = self.kind.take_items(&mut page.json);
        items.truncate(self.remaining);
        self.remaining = if token.is_some() { self.remaining - items.len() } else { 0 };
        self.continue_token = token;
        Ok(items)
    }

    /// Whether the snapshot that the earlier pages came from is no longer kept.
    fn has_expired(&self, error: &Error) -> bool {
        error.failure.code() == Some(410) && self.continue_token.is_some()
    }

    fn over_limit(&self, excess: String) -> Error {
        Error::new(format!("list {}", self.kind.plural), Failure::OverLimit { excess })
    }
}
