//! How connections are shared, waited on and replaced.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use testbed::Cluster;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use super::{Client, config_map, config_maps};
use crate::gateway::{Fault, Gateway};

/// Carries TCP to the API server, as a NAT gateway does.
#[derive(Default)]
struct Relay {
    connections: AtomicUsize,
    /// Makes the open connections drop all their bytes, without closing.
    forget: Notify,
}

impl Relay {
    async fn start() -> (Arc<Self>, Client) {
        let (relay, listener) = (Arc::new(Self::default()), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let host = listener.local_addr().unwrap().to_string();
        let accepting = relay.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(accepting.clone().carry(client));
            }
        });
        let client = Client::with(json!({"host": host, "token": Cluster::shared().token()}));
        client.probe().await.unwrap();
        (relay, client)
    }

    async fn carry(self: Arc<Self>, mut client: TcpStream) {
        self.connections.fetch_add(1, SeqCst);
        let mut server = TcpStream::connect(("127.0.0.1", Cluster::shared().port())).await.unwrap();
        tokio::select! {
            _ = tokio::io::copy_bidirectional(&mut client, &mut server) => {}
            () = self.forget.notified() => std::future::pending().await,
        }
    }
}

#[tokio::test]
async fn watches_share_a_connection_until_it_is_full() {
    let namespace = Cluster::shared().namespace();
    let (relay, client) = Relay::start().await;
    let created = client.create(&config_maps(), &config_map(namespace.name(), "a", "1")).await.unwrap();
    namespace.patch("configmap/a", &json!({"data": {"key": "2"}}));
    let object = config_maps().object(namespace.name(), "a");
    let mut watches: Vec<_> = (0..91).map(|_| client.cluster().watch(&object, Some(&created))).collect();
    let (first, last) = watches.split_at_mut(90);
    for (batch, connections) in [(first, 1), (last, 2)] {
        for state in join_all(batch.iter_mut().map(|watch| watch.next(&client.call, &client.deadline))).await
        {
            assert_eq!(state.unwrap().unwrap()["data"]["key"], "2");
        }
        assert_eq!(relay.connections.load(SeqCst), connections);
    }
}

/// Both take real time, so they run side by side.
#[tokio::test]
async fn a_slow_first_reply_is_waited_for_and_a_dead_connection_is_replaced() {
    let slow = async {
        let gateway = Gateway::start(|_| Fault::Delay(Duration::from_secs(15)));
        Client::through(&gateway).probe().await.unwrap();
        assert_eq!(gateway.requests().len(), 1);
    };
    let dead = async {
        let namespace = Cluster::shared().namespace();
        let (relay, client) = Relay::start().await;
        let created = client.create(&config_maps(), &config_map(namespace.name(), "a", "1")).await.unwrap();
        let mut watch = client.cluster().watch(&config_maps().object(namespace.name(), "a"), Some(&created));
        namespace.patch("configmap/a", &json!({"data": {"key": "2"}}));
        watch.next(&client.call, &client.deadline).await.unwrap();

        relay.forget.notify_waiters();
        tokio::task::yield_now().await;
        namespace.patch("configmap/a", &json!({"data": {"key": "3"}}));
        // Without pings, only the watch's own 55 seconds would end it.
        let state = watch.next(&client.call, &client.deadline.capped(Duration::from_secs(45))).await;
        assert_eq!(state.unwrap().unwrap()["data"]["key"], "3");
        assert_eq!(relay.connections.load(SeqCst), 2);
    };
    tokio::join!(slow, dead);
}
