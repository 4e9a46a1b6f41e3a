//! A create happens once, and never takes over someone else's object.

use std::time::Duration;

use k8s::manager::Error;
use operation::Deadline;
use serde_json::json;
use testbed::Cluster;

use super::{Client, MANAGER, config_map, config_maps, namespaces};
use crate::gateway::{Fault, Gateway, Request, once};

#[tokio::test]
async fn our_object_is_found_after_a_lost_reply() {
    let namespace = Cluster::shared().namespace();
    let gateway = Gateway::start(|_| Fault::None);
    let client = Client::through(&gateway);
    let named =
        config_map(namespace.name(), "named", "text that YAML would alter: \u{7f} \u{85} \u{2028} 😀");
    let mut generated = config_map(namespace.name(), "", "ours");
    generated["metadata"]["generateName"] = "run-".into();

    for body in [&named, &generated] {
        gateway.set_rule(once(Request::is_write, Fault::LoseReply));
        let created = client.create(&config_maps(), body).await.unwrap();
        let live = namespace.get(&format!("configmap/{}", created["metadata"]["name"].as_str().unwrap()));
        assert_eq!(live["metadata"]["uid"], created["metadata"]["uid"]);
        assert_eq!(live["data"], body["data"]);
        assert!(live["metadata"]["annotations"].is_null());
    }
    assert_eq!(namespace.run(&["get", "configmaps", "--output=name"]).matches("/run-").count(), 1);

    let name = format!("{}-bare", namespace.name());
    gateway.set_rule(once(Request::is_write, Fault::LoseReply));
    let bare = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let created = client.create(&namespaces(), &bare).await;
    namespace.run(&["delete", "namespace", &name, "--wait=false"]);
    assert_eq!(created.unwrap()["metadata"]["name"], name);
}

#[tokio::test]
async fn an_identical_object_of_an_earlier_run_is_not_adopted() {
    let namespace = Cluster::shared().namespace();
    let gateway = Gateway::start(|_| Fault::None);
    let (client, body) = (Client::through(&gateway), config_map(namespace.name(), "twin", "same"));
    client.create(&config_maps(), &body).await.unwrap();

    gateway.set_rule(once(|_| true, Fault::LoseReply));
    assert!(matches!(client.create(&config_maps(), &body).await, Err(Error::AlreadyExists { .. })));
    assert!(!gateway.requests().iter().any(Request::is_write));
}

#[tokio::test]
async fn an_object_that_someone_makes_while_our_request_is_lost_is_not_adopted() {
    let namespace = Cluster::shared().namespace();
    for (name, manager, value) in [("same-data", "helm", "ours"), ("same-manager", MANAGER, "theirs")] {
        let (kubectl, theirs) =
            (Cluster::shared().kubectl().within(namespace.name()), config_map(namespace.name(), name, value));
        let mut theirs = Some(theirs.to_string());
        let gateway = Gateway::start(move |request| {
            let Some(theirs) = theirs.take_if(|_| request.is_write()) else { return Fault::None };
            kubectl.run_with_input(
                &["apply", "--server-side", "--field-manager", manager, "--filename=-"],
                &theirs,
            );
            Fault::Reset
        });
        let outcome = Client::through(&gateway)
            .create(&config_maps(), &config_map(namespace.name(), name, "ours"))
            .await;
        assert!(matches!(outcome, Err(Error::AlreadyExists { .. })), "{name}");
        assert_eq!(namespace.get(&format!("configmap/{name}"))["data"]["key"], value);
    }
}

#[tokio::test]
async fn the_right_to_patch_is_not_needed() {
    let namespace = Cluster::shared().namespace();
    let account = format!("--serviceaccount={}:runner", namespace.name());
    namespace.run(&["create", "serviceaccount", "runner"]);
    namespace.run(&["create", "role", "runner", "--verb=get,create", "--resource=configmaps"]);
    namespace.run(&["create", "rolebinding", "runner", "--role=runner", &account]);
    let client = Client::with(json!({"token": namespace.run(&["create", "token", "runner"])}));
    let body = config_map(namespace.name(), "posted", "ours");
    assert_eq!(client.create(&config_maps(), &body).await.unwrap()["data"], body["data"]);
    assert!(matches!(client.create(&config_maps(), &body).await, Err(Error::AlreadyExists { .. })));
}

#[tokio::test]
async fn the_right_to_read_is_not_needed_either() {
    let namespace = Cluster::shared().namespace();
    let account = format!("--serviceaccount={}:tenant", namespace.name());
    namespace.run(&["create", "serviceaccount", "tenant"]);
    namespace.run(&["create", "role", "tenant", "--verb=create", "--resource=configmaps"]);
    namespace.run(&["create", "rolebinding", "tenant", "--role=tenant", &account]);
    let client = Client::with(json!({"token": namespace.run(&["create", "token", "tenant"])}));
    let body = config_map(namespace.name(), "unread", "ours");
    assert_eq!(client.create(&config_maps(), &body).await.unwrap()["data"], body["data"]);
    assert!(matches!(client.create(&config_maps(), &body).await, Err(Error::AlreadyExists { .. })));
}

#[tokio::test]
async fn ctrl_c_during_a_create_still_gives_the_object() {
    let namespace = Cluster::shared().namespace();
    let gateway = Gateway::start(|_| Fault::None);
    let client = Client::through(&gateway);
    let interrupt = client.call.cancellation().clone();
    gateway.set_rule(move |request| {
        if !request.is_write() {
            return Fault::None;
        }
        interrupt.cancel();
        Fault::LoseReply
    });
    let created = client.create(&config_maps(), &config_map(namespace.name(), "late", "ours")).await.unwrap();
    assert_eq!(created["metadata"]["uid"], namespace.get("configmap/late")["metadata"]["uid"]);
}

#[tokio::test]
async fn a_create_that_cannot_be_confirmed_names_the_object_for_state() {
    let namespace = Cluster::shared().namespace();
    let gateway =
        Gateway::start(once(Request::is_write, Fault::LoseReplyAndGoDown(Duration::from_secs(600))));
    let mut client = Client::through(&gateway);
    client.deadline = Deadline::new(&client.call, Duration::from_secs(3));
    let error =
        client.create(&config_maps(), &config_map(namespace.name(), "lost", "ours")).await.unwrap_err();
    assert!(matches!(&error, Error::Unconfirmed { object, .. } if object.name == "lost"), "{error}");
    assert!(namespace.exists("configmap/lost"));
}
