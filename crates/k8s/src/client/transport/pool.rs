//! Keeps connections to one server open: HTTP/2 where the server offers it, else HTTP/1.1.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::Uri;
use http_body_util::Full;
use hyper_rustls::MaybeHttpsStream;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use tower::BoxError;
use tower::util::BoxCloneSyncService;

use super::proxy::Stream;

pub(super) type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Stream>, BoxError>;

/// A share in a client, held for as long as a request and its reply last.
pub(super) type Lease = Arc<legacy::Client<Connector, Full<Bytes>>>;

/// Shorter than the time after which load balancers silently forget an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(50);

/// A connection that is silent for this long gets a ping, and is dead if that goes unanswered for as long again.
const PING_INTERVAL: Duration = Duration::from_secs(10);

/// hyper keeps one HTTP/2 connection for each client, and queues what exceeds the server's limit on streams,
/// where it would wait behind watches. Servers allow at least 100.
const REQUESTS_PER_CLIENT: usize = 90;

/// Go's sizes. A watch that nobody is reading fills its own window, and must not fill the connection's.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 1 << 30;

/// Each of the server's warnings is a header.
const MAX_HEADERS: usize = 1000;
const MAX_HEADER_BYTES: u32 = 1 << 20;

pub(super) struct Pool {
    connector: Connector,
    clients: Mutex<Vec<Lease>>,
}

impl Pool {
    pub fn new(connector: Connector) -> Self {
        Self { connector, clients: Mutex::default() }
    }

    pub fn lease(&self) -> Lease {
        let mut clients = self.clients();
        if let Some(client) = clients.iter().find(|client| Arc::strong_count(client) <= REQUESTS_PER_CLIENT) {
            return client.clone();
        }
        let client = legacy::Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_max_headers(MAX_HEADERS)
            .http2_max_header_list_size(MAX_HEADER_BYTES)
            .http2_keep_alive_interval(PING_INTERVAL)
            .http2_keep_alive_timeout(PING_INTERVAL)
            .http2_initial_stream_window_size(STREAM_WINDOW)
            .http2_initial_connection_window_size(CONNECTION_WINDOW)
            .build(self.connector.clone());
        let client = Arc::new(client);
        clients.push(client.clone());
        client
    }

    /// Sends no new request over this client's connections. Those under way go on.
    pub fn retire(&self, lease: &Lease) {
        self.clients().retain(|client| !Arc::ptr_eq(client, lease));
    }

    fn clients(&self) -> MutexGuard<'_, Vec<Lease>> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
