//! A stateful stand-in for Cloud Run, Cloud Scheduler, Cloud Logging, Cloud Monitoring and OAuth, on loopback.
//!
//! It refuses what Google's discovery documents do not allow, and holds its own answers to them too.
//! Time passes only when it is asked: each read moves an operation or an execution one stage on.

mod discovery;
mod executions;
mod iam;
mod jobs;
mod logging;
mod monitoring;
mod oauth;
mod scheduler;
mod world;

use std::sync::{Arc, Mutex, MutexGuard};

use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::runtime::Runtime;

pub use discovery::writable_fields;
pub use world::{Fault, Mode, PROJECT, PROJECT_NUMBER, REGION, Request, World};

pub struct StandIn {
    pub url: String,
    world: Arc<Mutex<World>>,
    _runtime: Runtime,
}

impl StandIn {
    pub fn start(mode: Mode) -> Self {
        discovery::load();
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let world = Arc::new(Mutex::new(World { mode, ..World::default() }));
        let served = world.clone();
        let service = service_fn(move |request| serve(served.clone(), request));
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()));
            }
        });
        Self { url, world, _runtime: runtime }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    /// Makes the next requests that match `call`, such as `POST :run`, meet these faults, one each.
    pub fn inject(&self, call: &str, faults: &[Fault]) {
        self.world().faults.extend(faults.iter().map(|fault| (call.to_owned(), *fault)));
    }

    /// The requests so far that match `call`.
    pub fn requests(&self, call: &str) -> Vec<Request> {
        self.world().requests.iter().filter(|request| request.is(call)).cloned().collect()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let world = self.world();
            assert_eq!(world.violations, [""; 0], "the discovery documents were not followed");
            assert!(world.faults.is_empty(), "these faults never struck: {:?}", world.faults);
        }
    }
}

/// An error makes hyper hang up without an answer.
async fn serve(
    world: Arc<Mutex<World>>,
    request: hyper::Request<Incoming>,
) -> Result<hyper::Response<String>, &'static str> {
    // As a proxy it refuses outright: hashicorp/google would retry a hang-up for minutes.
    if request.method() == hyper::Method::CONNECT {
        return Ok(hyper::Response::builder().status(403).body(String::new()).unwrap());
    }
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(|_| "the client left")?.to_bytes();
    let text = String::from_utf8_lossy(&body);
    let pairs = |query: &str| {
        reqwest::Url::parse(&format!("form:?{query}")).unwrap().query_pairs().into_owned().collect()
    };
    let request = Request {
        method: head.method.to_string(),
        path: head.uri.path().trim_start_matches('/').to_owned(),
        query: pairs(if head.uri.path() == "/token" { &text } else { head.uri.query().unwrap_or_default() }),
        body: serde_json::from_str(&text).unwrap_or(Value::Null),
        headers: head.headers,
    };
    let (status, body) = world.lock().unwrap().receive(&request).ok_or("the connection is cut")?;
    Ok(hyper::Response::builder().status(status).body(body).unwrap())
}
