//! Replies that are redirected, compressed, huge, deep, endless or about something else.

use std::collections::BTreeSet;

use k8s::client::{Apply, Delete, Error, Selection};
use k8s::core::ApiKind;
use serde_json::{Value as Json, json};
use testbed::Cluster;

use super::{Client, MANAGER, assert_says, config_map, config_maps};
use crate::gateway::{Fault, Gateway};

const APPLY: Apply = Apply { manager: MANAGER, force: false, dry_run: false };

impl Client {
    async fn write(&self, kind: &ApiKind, body: &Json) -> Result<Json, Error> {
        let field = |name: &str| body["metadata"][name].as_str().unwrap();
        let object = kind.object(field("namespace"), field("name"));
        self.cluster().apply(&self.call, &self.deadline, &object, body, APPLY).await
    }

    async fn list_config_maps(&self, namespace: &str) -> Result<Vec<Json>, Error> {
        let selection = Selection { namespace: Some(namespace), ..Selection::default() };
        self.cluster().list(&self.call, &self.deadline, &config_maps(), &selection).await
    }
}

#[tokio::test]
async fn a_redirect_is_followed_and_credentials_stay_with_their_host() {
    let namespace = Cluster::shared().namespace();
    let gateway = Gateway::start(|request| match request.target.ends_with("moved") {
        true => Fault::None,
        false if request.target.contains('?') => Fault::Redirect(307, format!("{}&moved", request.target)),
        false => Fault::Redirect(308, format!("{}?moved", request.target)),
    });
    let client = Client::through(&gateway);
    let body = config_map(namespace.name(), "redirected", "value");
    assert_eq!(client.write(&config_maps(), &body).await.unwrap()["data"], body["data"]);
    client.probe().await.unwrap();
    assert!(gateway.requests().iter().all(|request| request.token() == "any-token"));

    let other = Gateway::start(|_| Fault::None);
    let url = other.url().to_owned();
    gateway.set_rule(move |request| Fault::Redirect(307, format!("{url}{}", request.target)));
    client.probe().await.unwrap();
    assert_says(client.write(&config_maps(), &body).await.unwrap_err(), &[other.url(), "not followed"]);
    assert_eq!(other.requests().iter().map(|request| request.token()).collect::<Vec<_>>(), [""]);
    other.set_rule(|_| Fault::status(401));
    assert_says(client.probe().await.unwrap_err(), &[other.url(), "gets no credentials", "401"]);

    gateway.set_rule(|request| Fault::Redirect(307, request.target.clone()));
    assert_says(client.probe().await.unwrap_err(), &["more than 10 redirects"]);
}

#[tokio::test]
async fn an_answer_about_something_else_is_an_error_for_every_verb() {
    let gateway = Gateway::start(|_| Fault::None);
    let client = Client::through(&gateway);
    let (object, body) = (config_maps().object("default", "a"), config_map("default", "a", "b"));
    let not_found = |kind: &str, name: &str| json!({"kind": "Status", "reason": "NotFound", "details": {"kind": kind, "name": name}});
    for (code, answer) in [
        (200, json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"})),
        (200, config_map("default", "other", "b")),
        (200, config_map("other", "a", "b")),
        (200, json!({"apiVersion": "v1", "kind": "Secret", "metadata": body["metadata"]})),
        (200, json!({"apiVersion": "x.test/v1", "kind": "ConfigMap", "metadata": body["metadata"]})),
        (200, json!({"apiVersion": "v1", "kind": "PodList", "items": []})),
        (404, not_found("configmaps", "other")),
        (404, not_found("clusters", "a")),
    ] {
        let text = answer.to_string();
        gateway.set_rule(move |_| Fault::Answer(code, text.clone()));
        let outcomes = [
            client.get(&object).await.map(drop),
            client.write(&config_maps(), &body).await.map(drop),
            client.list_config_maps("default").await.map(drop),
            client
                .cluster()
                .delete(&client.call, &client.deadline, &object, Delete::default())
                .await
                .map(drop),
        ];
        for outcome in outcomes {
            assert!(outcome.as_ref().is_err_and(|error| !error.is_not_found()), "{answer}: {outcome:?}");
        }
    }
}

#[tokio::test]
async fn a_large_object_comes_compressed_and_a_deep_one_is_read_watched_and_listed() {
    let namespace = Cluster::shared().namespace();
    let gateway = Gateway::start(|_| Fault::None);
    let client = Client::through(&gateway);
    // The server compresses from 128 KiB.
    let large = config_map(namespace.name(), "large", &"value ".repeat(50_000));
    assert_eq!(client.write(&config_maps(), &large).await.unwrap()["data"], large["data"]);
    assert_eq!(gateway.requests()[0].header("accept-encoding"), "gzip");

    let (cluster, call, deadline) = (client.cluster(), &client.call, &client.deadline);
    let kind = ApiKind::new("apps/v1", "ControllerRevision", "controllerrevisions", true);
    let data = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    let metadata = json!({"namespace": namespace.name(), "name": "deep"});
    let mut deep = json!({"apiVersion": "apps/v1", "kind": kind.kind, "metadata": metadata, "revision": 1, "data": data});
    let created = client.write(&kind, &deep).await.unwrap();
    deep["revision"] = 2.into();
    client.write(&kind, &deep).await.unwrap();
    let mut watch = cluster.watch(&kind.object(namespace.name(), "deep"), Some(&created));
    assert_eq!(watch.next(call, deadline).await.unwrap().unwrap()["data"], data);
    assert_says(&gateway.requests().pop().unwrap().target, &["watch=true"]);
    let selection = Selection { namespace: Some(namespace.name()), ..Selection::default() };
    assert_eq!(cluster.list(call, deadline, &kind, &selection).await.unwrap()[0]["data"], data);
}

#[tokio::test]
async fn a_reply_past_a_limit_is_refused_and_a_message_is_cut_to_a_screen() {
    let gateway = Gateway::start(|_| Fault::Answer(200, " ".repeat(33 << 20)));
    let client = Client::through(&gateway);
    assert_says(client.probe().await.unwrap_err(), &["larger than 32 MiB"]);
    assert_eq!(gateway.requests().len(), 1);
    gateway.set_rule(|_| Fault::Answer(200, "[".repeat(100_000)));
    assert_says(client.probe().await.unwrap_err(), &["nested more than 2000 levels"]);
    gateway.set_rule(|_| {
        Fault::json(json!({"kind": "ConfigMapList", "metadata": {"continue": "a"}, "items": []}))
    });
    assert_says(client.list_config_maps("default").await.unwrap_err(), &["the same page again"]);

    let message = format!("\u{1b}[2J{}", "x".repeat(1 << 20));
    let status = json!({"kind": "Status", "reason": "\u{7}", "message": message}).to_string();
    gateway.set_rule(move |_| Fault::Answer(422, status.clone()));
    let error = client.probe().await.unwrap_err();
    assert!(error.len() < 5000 && !error.contains(char::is_control), "{error}");
}

#[tokio::test]
async fn pages_come_one_at_a_time_and_go_on_after_their_snapshot_expires() {
    let page = |names: &[&str], next: &str| {
        let items: Json = names.iter().map(|name| json!({"metadata": {"name": name}})).collect();
        Fault::json(json!({"kind": "ConfigMapList", "metadata": {"continue": next}, "items": items}))
    };
    let expired = json!({"kind": "Status", "reason": "Expired", "metadata": {"continue": "fresh"}});
    let mut replies =
        [page(&["a"], "1"), page(&[], "2"), Fault::Answer(410, expired.to_string()), page(&["b", "c"], "3")]
            .into_iter();
    let gateway = Gateway::start(move |_| replies.next().unwrap());
    let (client, kind) = (Client::through(&gateway), config_maps());
    let mut pages = client.cluster().list_pages(&kind, &Selection { limit: Some(3), ..Selection::default() });
    let mut next = async || {
        let items = pages.next(&client.call, &client.deadline).await.unwrap()?;
        Some(
            items
                .iter()
                .map(|item| item["metadata"]["name"].as_str().unwrap().to_owned())
                .collect::<BTreeSet<_>>(),
        )
    };
    assert_eq!((next().await.unwrap().len(), gateway.requests().len()), (1, 1));
    assert_eq!(next().await.unwrap(), ["b".into(), "c".into()].into());
    assert_eq!(next().await, None);
    assert_says(&gateway.requests()[3].target, &["limit=2&continue=fresh"]);
}
