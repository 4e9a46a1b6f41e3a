//! A fault proxy in front of the real API server. With rules that pass nothing on, it stands in for a cloud.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, Response, StatusCode, header};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value as Json, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::{Cluster, Workspace};

type Body = UnsyncBoxBody<Bytes, io::Error>;
type Rule = Box<dyn FnMut(&Request) -> Fault + Send>;

/// A request as the gateway saw it.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: String,
    /// When it came.
    pub arrived: Instant,
}

impl Request {
    /// A header, or nothing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Its bearer token.
    pub fn token(&self) -> &str {
        self.header("authorization").trim_start_matches("Bearer ")
    }

    /// Whether it would change something.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.target.contains("dryRun=")
    }
}

/// What the gateway does with one request.
pub enum Fault {
    /// Passes it on, as an administrator.
    None,
    /// Answers it with this code and text.
    Answer(u16, String),
    /// Answers it with this code and `Location`.
    Redirect(u16, String),
    /// Passes it on after this long.
    Delay(Duration),
    /// Hangs up without passing it on.
    Reset,
    /// Passes it on, and hangs up without answering.
    LoseReply,
    /// The same, and then drops all connections and refuses new ones for this long.
    LoseReplyAndGoDown(Duration),
    /// Passes it on, and hangs up after the first piece of the answer.
    CutShort,
}

impl Fault {
    /// A refusal in Kubernetes' own form. A 429 asks for a pause of a second.
    pub fn status(code: u16) -> Self {
        let reason = StatusCode::from_u16(code).unwrap().canonical_reason().unwrap();
        let status =
            json!({"kind": "Status", "code": code, "reason": reason.replace(' ', ""), "message": reason});
        Self::Answer(code, status.to_string())
    }

    /// What a bad network might do to a request. Writes suffer more often than reads.
    pub fn random(request: &Request, rng: &mut fastrand::Rng) -> Self {
        match rng.u8(..if request.is_write() { 14 } else { 40 }) {
            0 => Self::status(429),
            1 => Self::status(503),
            2 => Self::Reset,
            3 | 4 => Self::LoseReply,
            5 => Self::CutShort,
            6 | 7 => Self::Delay(Duration::from_millis(rng.u64(..2000))),
            _ => Self::None,
        }
    }

    /// A success with this body.
    pub fn json(body: Json) -> Self {
        Self::Answer(200, body.to_string())
    }
}

/// Listens on loopback until it is dropped.
pub struct Gateway {
    url: String,
    shared: Arc<Shared>,
    runtime: Option<Runtime>,
}

struct Shared {
    rule: Mutex<Rule>,
    requests: Mutex<Vec<Request>>,
    upstream: reqwest::Client,
    outages: mpsc::UnboundedSender<Duration>,
}

impl Gateway {
    /// Speaks HTTPS with the API server's own certificate.
    pub fn start(rule: impl FnMut(&Request) -> Fault + Send + 'static) -> Self {
        let cluster = Cluster::shared();
        let certificate = CertificateDer::from_pem_slice(cluster.read("server.crt").as_bytes()).unwrap();
        let key = PrivateKeyDer::from_pem_slice(cluster.read("server.key").as_bytes()).unwrap();
        let tls =
            rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth();
        let tls = tls.with_single_cert(vec![certificate], key);
        Self::listen(Some(Arc::new(tls.unwrap()).into()), Box::new(rule))
    }

    /// Speaks plain HTTP.
    pub fn plain(rule: impl FnMut(&Request) -> Fault + Send + 'static) -> Self {
        Self::listen(None, Box::new(rule))
    }

    fn listen(tls: Option<TlsAcceptor>, rule: Rule) -> Self {
        let authority = reqwest::Certificate::from_pem(Cluster::shared().read("ca.crt").as_bytes()).unwrap();
        let upstream = reqwest::Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap();
        let (outages, announced) = mpsc::unbounded_channel();
        let shared =
            Arc::new(Shared { rule: Mutex::new(rule), requests: Mutex::default(), upstream, outages });
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = {
            let _context = runtime.enter();
            bind(([127, 0, 0, 1], 0).into()).listen(128).unwrap()
        };
        let url =
            format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        runtime.spawn(accept(listener, tls, shared.clone(), announced));
        Self { url, shared, runtime: Some(runtime) }
    }

    /// Where it listens.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Replaces the rule, and forgets the requests so far.
    pub fn set_rule(&self, rule: impl FnMut(&Request) -> Fault + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Box::new(rule);
        self.shared.requests.lock().unwrap().clear();
    }

    /// What it has been sent, in order.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// Makes the workspace's provider reach the cluster through this gateway.
    pub fn route(&self, workspace: &mut Workspace) {
        let kubeconfig =
            workspace.write("gateway.kubeconfig", self.kubeconfig(json!({"token": "any-token"})));
        workspace.env("KUBE_CONFIG_PATH", kubeconfig);
    }

    /// The text of a kubeconfig that leads here, with `user` as its user's fields.
    pub fn kubeconfig(&self, user: Json) -> String {
        let cluster =
            json!({"server": self.url, "certificate-authority": Cluster::shared().dir().join("ca.crt")});
        let config = json!({
            "clusters": [{"name": "gateway", "cluster": cluster}],
            "users": [{"name": "ann", "user": user}],
            "contexts": [{"name": "gateway", "context": {"cluster": "gateway", "user": "ann"}}],
            "current-context": "gateway",
        });
        kubeyaml::write(&config)
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// A rule that does `fault` to the first request that is `chosen`, and passes on all others.
pub fn once(chosen: fn(&Request) -> bool, fault: Fault) -> impl FnMut(&Request) -> Fault + Send {
    let mut fault = Some(fault);
    move |request| fault.take_if(|_| chosen(request)).unwrap_or(Fault::None)
}

fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).and_then(|()| socket.bind(address)).unwrap();
    socket
}

async fn accept(
    mut listener: TcpListener,
    tls: Option<TlsAcceptor>,
    shared: Arc<Shared>,
    mut outages: mpsc::UnboundedReceiver<Duration>,
) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Ok((tcp, _)) = listener.accept() => {
                let (tls, shared) = (tls.clone(), shared.clone());
                connections.spawn(async move {
                    tcp.set_nodelay(true)?;
                    match tls {
                        Some(tls) => serve(tls.accept(tcp).await?, shared).await,
                        None => serve(tcp, shared).await,
                    }
                });
            }
            Some(outage) = outages.recv() => {
                let address = listener.local_addr().unwrap();
                drop(listener);
                // Bound but not listening, the port refuses connections and stays ours.
                let socket = bind(address);
                connections.abort_all();
                tokio::time::sleep(outage).await;
                listener = socket.listen(128).unwrap();
            }
        }
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin, shared: Arc<Shared>) -> io::Result<()> {
    let service = service_fn(|request| handle(request, &shared));
    http1::Builder::new().serve_connection(TokioIo::new(stream), service).await.map_err(io::Error::other)
}

async fn handle(request: http::Request<Incoming>, shared: &Shared) -> io::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let request = Request {
        method: head.method.to_string(),
        target: head.uri.to_string(),
        headers: head.headers,
        body: String::from_utf8_lossy(&body).into(),
        arrived: Instant::now(),
    };
    shared.requests.lock().unwrap().push(request.clone());
    let fault = shared.rule.lock().unwrap()(&request);
    let hang_up = Err(io::ErrorKind::ConnectionReset.into());
    match fault {
        Fault::None => forward(request, shared, usize::MAX).await,
        Fault::CutShort => forward(request, shared, 1).await,
        Fault::Delay(pause) => {
            tokio::time::sleep(pause).await;
            forward(request, shared, usize::MAX).await
        }
        Fault::Redirect(code, location) => Ok(Response::builder()
            .status(code)
            .header(header::LOCATION, location)
            .body(Body::default())
            .unwrap()),
        Fault::Reset => hang_up,
        Fault::LoseReply => forward(request, shared, 0).await.and(hang_up),
        Fault::LoseReplyAndGoDown(outage) => {
            forward(request, shared, 0).await?;
            shared.outages.send(outage).unwrap();
            std::future::pending().await
        }
        Fault::Answer(code, text) => {
            let content_type = if text.starts_with('{') { "application/json" } else { "text/html" };
            let mut response = Response::builder().status(code).header(header::CONTENT_TYPE, content_type);
            if code == 429 {
                response = response.header(header::RETRY_AFTER, "1");
            }
            Ok(response.body(Full::from(text).map_err(io::Error::other).boxed_unsync()).unwrap())
        }
    }
}

/// The answer breaks off if it has more than so many `pieces`.
async fn forward(mut request: Request, shared: &Shared, pieces: usize) -> io::Result<Response<Body>> {
    let cluster = Cluster::shared();
    request.headers.remove(header::HOST);
    request.headers.remove(header::AUTHORIZATION);
    let outgoing =
        shared.upstream.request(request.method.parse().unwrap(), cluster.server() + &request.target);
    let outgoing = outgoing.headers(request.headers).bearer_auth(cluster.token()).body(request.body);
    let answer = outgoing.send().await.map_err(io::Error::other)?;
    let mut response = Response::builder().status(answer.status());
    *response.headers_mut().unwrap() = answer.headers().clone();
    let frames = stream::unfold((answer, pieces), |(mut answer, left)| async move {
        let piece = answer.chunk().await.map_err(io::Error::other).transpose()?;
        if left == 0 {
            // Lets what went before reach the client.
            tokio::time::sleep(Duration::from_millis(20)).await;
            return Some((Err(io::ErrorKind::ConnectionReset.into()), (answer, 0)));
        }
        Some((piece.map(Frame::data), (answer, left - 1)))
    });
    Ok(response.body(StreamBody::new(frames.boxed()).boxed_unsync()).unwrap())
}
