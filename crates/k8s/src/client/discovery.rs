//! Which kinds the cluster serves. Only the group in question is asked, so a broken API harms no other.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base::{Backoff, Call, Deadline};
use futures_util::future::join_all;
use serde_json::Value as Json;
use tokio::time::Instant;

use super::error::Failure;
use super::reply::Reply;
use super::request::{Expect, Request, RequestClass};
use super::{Cluster, Error, retry_policy};
use crate::core::ApiKind;
use crate::core::group_kind::split_api_version;
use crate::core::json::items;
use crate::core::reference::group_version_path;

/// How long a new CustomResourceDefinition may take to be served. With several API servers it takes five seconds.
const CRD_SERVED_WITHIN: Duration = Duration::from_secs(15);

/// How long the list of groups may run ahead of a group's own list.
const GROUP_LISTED_WITHIN: Duration = Duration::from_secs(2);

/// The last answer for each API version. Its lock makes parallel resources share one request.
#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Answer>>>>>);

impl Cache {
    fn slot(&self, api_version: &str) -> Arc<tokio::sync::Mutex<Option<Answer>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(api_version.into()).or_default().clone()
    }
}

struct Answer {
    asked: Instant,
    answered: Instant,
    kinds: Result<Vec<ApiKind>, Error>,
}

impl Cluster {
    /// `None` if the cluster does not serve the kind in that version now. A kind that was found is remembered.
    pub async fn resolve(
        &self,
        call: &Call,
        deadline: &Deadline,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<ApiKind>, Error> {
        let arrived = Instant::now();
        let slot = self.kinds.slot(api_version);
        let mut slot =
            deadline.bound(slot.lock()).await.map_err(|stop| Error::new(action(api_version), stop))?;
        let pick = |kinds: &[ApiKind]| kinds.iter().find(|served| served.kind == kind).cloned();
        if let Some(answer) = &*slot {
            match answer.kinds.as_deref().map(pick) {
                Ok(found) if found.is_some() || answer.asked > arrived => return Ok(found),
                Err(error) if answer.answered > arrived && error.stop().is_none() => {
                    return Err(error.clone());
                }
                _ => {}
            }
        }
        let asked = Instant::now();
        let kinds = self.kinds_in(call, deadline, api_version).await;
        let answer = slot.insert(Answer { asked, answered: Instant::now(), kinds });
        answer.kinds.as_deref().map(pick).map_err(Error::clone)
    }

    /// The kinds that [`Self::resolve`] last saw in an API version. It sends nothing.
    pub async fn known_kinds(
        &self,
        _: &Call,
        deadline: &Deadline,
        api_version: &str,
    ) -> Result<Vec<String>, Error> {
        let slot = self.kinds.slot(api_version);
        let slot = deadline.bound(slot.lock()).await.map_err(|stop| Error::new(action(api_version), stop))?;
        let kinds = slot.iter().flat_map(|answer| answer.kinds.iter().flatten());
        Ok(kinds.map(|kind| kind.kind.clone()).collect())
    }

    /// Whether the cluster serves the kind in that version, asked afresh.
    async fn serves(
        &self,
        call: &Call,
        deadline: &Deadline,
        api_version: &str,
        kind: &str,
    ) -> Result<bool, Error> {
        Ok(self.kinds_in(call, deadline, api_version).await?.iter().any(|served| served.kind == kind))
    }

    /// Like [`Self::resolve`], but waits a little for a definition that was just made.
    pub async fn await_kind(
        &self,
        call: &Call,
        deadline: &Deadline,
        api_version: &str,
        kind: &str,
    ) -> Result<ApiKind, Error> {
        let action = || format!("find the kind {kind}");
        let (began, mut backoff) = (Instant::now(), quick_backoff());
        loop {
            let outcome = self.resolve(call, deadline, api_version, kind).await;
            let is_late = began.elapsed() > CRD_SERVED_WITHIN.min(deadline.remaining());
            match outcome {
                Ok(Some(found)) => return Ok(found),
                Ok(None) if is_late => {
                    let group = split_api_version(api_version).0;
                    let other = self.resolve_any_version(call, deadline, group, kind).await?;
                    return Err(Error::new(action(), not_served(api_version, kind, other)));
                }
                // A busy server lists a new group well before it serves the group's own list.
                Err(error) if is_late || !error.is_path_missing() => return Err(error),
                _ => {}
            }
            deadline.sleep(backoff.pause()).await.map_err(|stop| Error::new(action(), stop))?;
        }
    }

    /// The kind in the best version that has it, asked afresh. `None` means that no such object exists.
    pub async fn resolve_any_version(
        &self,
        call: &Call,
        deadline: &Deadline,
        group: &str,
        kind: &str,
    ) -> Result<Option<ApiKind>, Error> {
        let mut outcome = Ok(None);
        for api_version in self.versions_of(call, deadline, group).await? {
            match self
                .kinds_in(call, deadline, &api_version)
                .await
                .map(|kinds| kinds.into_iter().find(|k| k.kind == kind))
            {
                Ok(None) => {}
                Ok(found) => return Ok(found),
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    /// Sends a request about objects of a kind, and finds out what is behind a 404 that names no object.
    pub(super) async fn send_for_kind(
        &self,
        call: &Call,
        deadline: &Deadline,
        kind: &ApiKind,
        request: &Request<'_>,
    ) -> Result<Json, Error> {
        Ok(self.reply_for_kind(call, deadline, kind, request).await?.json)
    }

    /// Like [`Self::send_for_kind`], but also gives the reply's size.
    pub(super) async fn reply_for_kind(
        &self,
        call: &Call,
        deadline: &Deadline,
        kind: &ApiKind,
        request: &Request<'_>,
    ) -> Result<Reply, Error> {
        let (mut first_refusal, mut backoff, mut in_doubt) = (None, quick_backoff(), false);
        loop {
            let mut error = match self.send(call, deadline, request).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            in_doubt |= error.in_doubt;
            error.in_doubt = in_doubt;
            if !error.failure.is_unknown_path() {
                return Err(error);
            }
            if let Ok(Some(failure)) = self.why_not_served(call, deadline, kind).await {
                return Err(Error { failure: failure.into(), ..error });
            }
            // A gateway, or an API server that has yet to hear of the kind.
            let waited = first_refusal.get_or_insert_with(Instant::now).elapsed();
            let is_applying = matches!(request.class, RequestClass::Write | RequestClass::RequiredRead);
            if !is_applying
                || waited > retry_policy::BRIEF_RETRY
                || deadline.sleep(backoff.pause()).await.is_err()
            {
                return Err(error);
            }
        }
    }

    async fn why_not_served(
        &self,
        call: &Call,
        deadline: &Deadline,
        kind: &ApiKind,
    ) -> Result<Option<Failure>, Error> {
        let api_version = kind.api_version();
        if self.serves(call, deadline, &api_version, &kind.kind).await? {
            return Ok(None);
        }
        self.kinds.0.lock().unwrap_or_else(PoisonError::into_inner).remove(&api_version);
        let other = self.resolve_any_version(call, deadline, &kind.group, &kind.kind).await?;
        let has_just_appeared = other.as_ref().is_some_and(|other| other.version == kind.version);
        Ok((!has_just_appeared).then(|| not_served(&api_version, &kind.kind, other)))
    }

    /// Empty only if the API server says so. Its own 404 for an unknown group is plain text, like a
    /// gateway's, so the list of groups must bear it out.
    async fn kinds_in(
        &self,
        call: &Call,
        deadline: &Deadline,
        api_version: &str,
    ) -> Result<Vec<ApiKind>, Error> {
        let (group, version) = split_api_version(api_version);
        if version.is_empty()
            || [group, version].iter().any(|part| part.starts_with('.') || part.contains('/'))
        {
            return Ok(Vec::new());
        }
        let request = resources_request(api_version);
        let (began, mut backoff) = (Instant::now(), quick_backoff());
        loop {
            let error = match self.send(call, deadline, &request).await {
                Ok(reply) => return Ok(parse_kinds(api_version, &reply.json, &[])),
                Err(error) if error.is_path_missing() => error,
                Err(error) => return Err(error),
            };
            if !self.versions_of(call, deadline, group).await?.iter().any(|served| served == api_version) {
                return Ok(Vec::new());
            }
            if began.elapsed() > GROUP_LISTED_WITHIN || deadline.sleep(backoff.pause()).await.is_err() {
                return Err(error);
            }
        }
    }

    /// A group's API versions, the preferred one first.
    pub(super) async fn versions_of(
        &self,
        call: &Call,
        deadline: &Deadline,
        group: &str,
    ) -> Result<Vec<String>, Error> {
        if group.is_empty() {
            return Ok(vec!["v1".into()]);
        }
        let mut versions = self.group_versions(call, deadline).await?;
        versions.retain(|version| split_api_version(version).0 == group);
        Ok(versions)
    }

    /// The same for every group but the core one.
    async fn group_versions(&self, call: &Call, deadline: &Deadline) -> Result<Vec<String>, Error> {
        let request = Request::path("list the cluster's APIs".into(), "/apis".into())
            .expecting(Expect::Kind("APIGroupList"));
        let list = self.send(call, deadline, &request).await?.json;
        let versions = items(&list["groups"]).iter().flat_map(|group| items(&group["versions"]));
        Ok(versions.filter_map(|version| version["groupVersion"].as_str().map(Into::into)).collect())
    }

    /// Each API version, and each of its kinds as in `apps/v1/Deployment`, with those of subresources. An API that is
    /// broken is given without its kinds.
    pub async fn served_apis(&self, call: &Call, deadline: &Deadline) -> Result<BTreeSet<String>, Error> {
        let mut versions = self.group_versions(call, deadline).await?;
        versions.push("v1".into());
        let requests: Vec<_> = versions.iter().map(|version| resources_request(version)).collect();
        let replies = join_all(requests.iter().map(|request| self.send(call, deadline, request))).await;
        let mut served = BTreeSet::new();
        for (version, reply) in versions.iter().zip(replies) {
            let list = match reply {
                Err(error) if error.stop().is_some() => return Err(error),
                reply => reply.map(|reply| reply.json).unwrap_or_default(),
            };
            let kinds = items(&list["resources"]).iter().filter_map(|resource| resource["kind"].as_str());
            served.extend(kinds.map(|kind| format!("{version}/{kind}")).chain([version.clone()]));
        }
        Ok(served)
    }

    /// Each kind that allows all these verbs, in the best version that has it, and the error of each API that is broken.
    pub async fn kinds_allowing(
        &self,
        call: &Call,
        deadline: &Deadline,
        verbs: &[&str],
    ) -> Result<(Vec<ApiKind>, Vec<Error>), Error> {
        let (mut kinds, mut errors) = (Vec::<ApiKind>::new(), Vec::new());
        for api_version in self.group_versions(call, deadline).await?.iter().map(String::as_str).chain(["v1"])
        {
            match self.kinds_of_version(call, deadline, api_version, verbs).await {
                Ok(mut found) => {
                    found.retain(|kind| kinds.iter().all(|known| known.group_kind() != kind.group_kind()));
                    kinds.extend(found);
                }
                Err(error) if error.stop().is_some() => return Err(error),
                Err(error) => errors.push(error),
            }
        }
        Ok((kinds, errors))
    }

    /// The kinds that allow all these verbs, in an API version that the cluster is known to have.
    pub(super) async fn kinds_of_version(
        &self,
        call: &Call,
        deadline: &Deadline,
        api_version: &str,
        verbs: &[&str],
    ) -> Result<Vec<ApiKind>, Error> {
        let reply = self.send(call, deadline, &resources_request(api_version)).await?;
        Ok(parse_kinds(api_version, &reply.json, verbs))
    }
}

fn resources_request(api_version: &str) -> Request<'static> {
    let (group, version) = split_api_version(api_version);
    Request::path(action(api_version), group_version_path(group, version))
        .expecting(Expect::Kind("APIResourceList"))
}

fn action(api_version: &str) -> String {
    format!("list the kinds in {api_version}")
}

fn not_served(api_version: &str, kind: &str, other: Option<ApiKind>) -> Failure {
    let other_version = other.as_ref().map(ApiKind::api_version);
    Failure::NotServed { api_version: api_version.into(), kind: kind.into(), other_version }
}

fn quick_backoff() -> Backoff {
    Backoff::new(Duration::from_millis(100), Duration::from_secs(1))
}

/// The kinds that allow all these verbs.
fn parse_kinds(api_version: &str, list: &Json, verbs: &[&str]) -> Vec<ApiKind> {
    let allows =
        |resource: &&Json| verbs.iter().all(|verb| items(&resource["verbs"]).iter().any(|it| it == verb));
    let kind = |resource: &Json| {
        let plural = resource["name"].as_str().filter(|name| !name.contains('/'))?;
        Some(ApiKind::new(api_version, resource["kind"].as_str()?, plural, resource["namespaced"] == true))
    };
    items(&list["resources"]).iter().filter(allows).filter_map(kind).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_subresource_is_not_a_kind() {
        let list = json!({"resources": [
            {"name": "jobs/status", "kind": "Job", "namespaced": true},
            {"name": "jobs", "kind": "Job", "namespaced": true},
        ]});
        assert_eq!(parse_kinds("batch/v1", &list, &[]), [ApiKind::new("batch/v1", "Job", "jobs", true)]);
    }
}
