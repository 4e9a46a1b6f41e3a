//! Throttling, outages and foreign answers.

use std::time::Duration;

use futures_util::future::join_all;
use k8s::client::{Apply, Delete, Selection};
use k8s::core::ApiKind;
use operation::{Deadline, Stop};
use serde_json::json;
use testbed::Cluster;

use super::{Client, MANAGER, assert_says, config_map, config_maps, namespaces};
use crate::gateway::{Fault, Gateway, once};

const APPLY: Apply = Apply { manager: MANAGER, force: false, dry_run: false };

#[tokio::test]
async fn a_read_costs_one_request_and_a_throttled_one_waits_as_asked() {
    let gateway = Gateway::start(|_| Fault::None);
    let client = Client::through(&gateway);
    client.probe().await.unwrap();
    assert_eq!(client.get(&config_maps().object("default", "absent")).await.unwrap(), None);
    assert_eq!(gateway.requests().len(), 2);

    gateway.set_rule(once(|_| true, Fault::status(429)));
    client.probe().await.unwrap();
    let requests = gateway.requests();
    assert!(requests[1].arrived - requests[0].arrived >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_write_is_retried_until_its_timeout_and_then_gives_the_last_fault() {
    let gateway = Gateway::start(|_| Fault::status(503));
    let client = Client::through(&gateway);
    let (object, body) = (config_maps().object("default", "a"), config_map("default", "a", "b"));
    let deadline = Deadline::new(&client.call, Duration::from_secs(2));
    let error = client.cluster().apply(&client.call, &deadline, &object, &body, APPLY).await.unwrap_err();
    assert!(matches!(error.stop(), Some(Stop::TimedOut(_))));
    assert_says(error, &["timed out after 2s", "503"]);
    assert!((2..8).contains(&gateway.requests().len()));
}

#[tokio::test]
async fn a_cluster_that_never_answers_is_given_up_once_for_all_resources() {
    let gateway = Gateway::start(|_| Fault::Reset);
    let client = Client::through(&gateway);
    assert_says(client.probe().await.unwrap_err(), &[gateway.url(), "connection was closed"]);
    let attempts = gateway.requests().len();
    assert!(client.probe().await.is_err());
    assert!(client.create(&config_maps(), &config_map("default", "a", "b")).await.is_err());
    assert_eq!(gateway.requests().len(), attempts);
}

#[tokio::test]
async fn no_answer_but_kubernetes_own_means_that_an_object_is_gone() {
    let gateway = Gateway::start(|_| Fault::None);
    let client = Client::through(&gateway);
    let deployment = ApiKind::new("apps/v1", "Deployment", "deployments", true).object("default", "absent");
    let faults: [fn() -> Fault; 5] = [
        || Fault::Answer(404, "<html>Not Found</html>".into()),
        || Fault::Answer(404, "404 page not found".into()),
        || Fault::Answer(404, r#"{"message": "no route"}"#.into()),
        || Fault::status(404),
        || Fault::Answer(200, "{}".into()),
    ];
    for (fault, part) in faults.into_iter().flat_map(|fault| [(fault, "/namespaces/"), (fault, "/")]) {
        gateway.set_rule(move |request| if request.target.contains(part) { fault() } else { Fault::None });
        let outcome = client.get(&deployment).await;
        assert!(
            outcome.as_ref().is_err_and(|error| !error.is_not_found() && !error.is_not_served()),
            "{outcome:?}"
        );
    }
}

#[tokio::test]
async fn discovery_follows_a_definition_and_ignores_a_broken_group() {
    let namespace = Cluster::shared().namespace();
    let group = format!("{}.test", namespace.name());
    let gateway =
        Gateway::start(
            |request| if request.target.contains("/batch/") { Fault::status(503) } else { Fault::None },
        );
    let client = Client::through(&gateway);
    let (cluster, call, deadline) = (client.cluster(), &client.call, &client.deadline);

    let found = join_all((0..10).map(|_| cluster.resolve(call, deadline, "apps/v1", "Deployment"))).await;
    assert!(found.into_iter().all(|kind| kind.unwrap().unwrap().plural == "deployments"));
    assert_eq!(gateway.requests().len(), 1);

    let api_version = format!("{group}/v1");
    assert_eq!(cluster.resolve(call, deadline, &api_version, "Widget").await.unwrap(), None);
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    namespace.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {"group": group, "scope": "Cluster", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]},
    }));
    let widgets = cluster.await_kind(call, deadline, &api_version, "Widget").await.unwrap();
    client
        .create(&widgets, &json!({"apiVersion": api_version, "kind": "Widget", "metadata": {"name": "a"}}))
        .await
        .unwrap();

    let unserved = ApiKind { version: "v2".into(), ..widgets.clone() };
    assert_says(
        client.get(&unserved.object("", "a")).await.unwrap_err(),
        &[&format!("Move to {api_version}")],
    );

    namespace.run(&["delete", "customresourcedefinition", &format!("widgets.{group}")]);
    testbed::eventually("the kind is gone", || !namespace.run(&["get", "--raw", "/apis"]).contains(&group));
    assert_eq!(client.get(&widgets.object("", "a")).await.unwrap(), None);
}

#[tokio::test]
async fn a_watch_gives_every_state_across_cut_streams_and_polls_if_it_is_forbidden() {
    let namespace = Cluster::shared().namespace();
    let gateway =
        Gateway::start(
            |request| if request.target.contains("watch=") { Fault::CutShort } else { Fault::None },
        );
    let client = Client::through(&gateway);
    let (cluster, call, deadline) = (client.cluster(), &client.call, &client.deadline);
    let object = config_maps().object(namespace.name(), "followed");
    let body = |value| config_map(namespace.name(), "followed", value);

    let created = client.create(&config_maps(), &body("1")).await.unwrap();
    let mut watch = cluster.watch(&object, Some(&created));
    for value in ["2", "3", "4"] {
        cluster.apply(call, deadline, &object, &body(value), APPLY).await.unwrap();
        assert_eq!(watch.next(call, deadline).await.unwrap().unwrap()["data"]["key"], value);
    }

    gateway.set_rule(
        |request| if request.target.contains("fieldSelector") { Fault::status(403) } else { Fault::None },
    );
    let mut polling = cluster.watch(&object, Some(&created));
    assert_eq!(polling.next(call, deadline).await.unwrap().unwrap()["data"]["key"], "4");
    assert_eq!(cluster.delete(call, deadline, &object, Delete::default()).await.unwrap(), None);
    assert_eq!(polling.next(call, deadline).await.unwrap(), None);

    gateway.set_rule(|_| Fault::None);
    assert_eq!(watch.next(call, deadline).await.unwrap().unwrap()["data"]["key"], "4");
    assert_eq!(watch.next(call, deadline).await.unwrap(), None);
}

#[tokio::test]
async fn a_watch_polls_behind_a_gateway_that_carries_no_streams() {
    let namespace = Cluster::shared().namespace();
    let gateway =
        Gateway::start(
            |request| if request.target.contains("watch=") { Fault::status(502) } else { Fault::None },
        );
    let client = Client::through(&gateway);
    let created =
        client.create(&config_maps(), &config_map(namespace.name(), "followed", "1")).await.unwrap();
    namespace.patch("configmap/followed", &json!({"data": {"key": "2"}}));
    let mut watch =
        client.cluster().watch(&config_maps().object(namespace.name(), "followed"), Some(&created));
    assert_eq!(watch.next(&client.call, &client.deadline).await.unwrap().unwrap()["data"]["key"], "2");
}

#[tokio::test]
async fn a_delete_sent_twice_spares_a_successor() {
    let namespace = Cluster::shared().namespace();
    let client = Client::with(json!({"token": Cluster::shared().token()}));
    client.create(&config_maps(), &config_map(namespace.name(), "successor", "theirs")).await.unwrap();
    let (object, options) = (
        config_maps().object(namespace.name(), "successor"),
        Delete { uid: Some("old"), ..Delete::default() },
    );
    assert_eq!(
        client.cluster().delete(&client.call, &client.deadline, &object, options).await.unwrap(),
        None
    );
    assert!(namespace.exists("configmap/successor"));
}

#[tokio::test]
async fn a_list_whose_snapshot_expires_starts_over() {
    let page = |name: &str, next: &str| {
        Fault::json(
            json!({"kind": "NamespaceList", "metadata": {"continue": next}, "items": [{"metadata": {"name": name}}]}),
        )
    };
    let mut pages = [page("stale", "a"), Fault::status(410), page("one", "b"), page("two", "")].into_iter();
    let gateway = Gateway::start(move |_| pages.next().unwrap());
    let client = Client::through(&gateway);
    let listed = client
        .cluster()
        .list(&client.call, &client.deadline, &namespaces(), &Selection::default())
        .await
        .unwrap();
    assert_eq!(listed.iter().map(|item| &item["metadata"]["name"]).collect::<Vec<_>>(), ["one", "two"]);
}

#[tokio::test]
async fn a_refusal_does_not_quote_a_secrets_values() {
    let client = Client::with(json!({"token": Cluster::shared().token()}));
    let object = ApiKind::new("v1", "Secret", "secrets", true).object("default", "refused");
    let data = json!({"pin": 73_310_001, "nested": {"password": "hunter2"}});
    let body = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "refused"}, "data": data});
    let error =
        client.cluster().apply(&client.call, &client.deadline, &object, &body, APPLY).await.unwrap_err();
    assert!(error.is_invalid());
    assert_says(&error, &[".data.pin", "(sensitive value)"]);
    assert!(
        !format!("{error:?}").contains("hunter2") && !format!("{error:?}").contains("73310001"),
        "{error}"
    );
}
