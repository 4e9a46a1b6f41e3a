//! The stand-in's HTTP and TLS.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
use tokio_rustls::TlsAcceptor;

use super::{Reply, Request};

/// Gives no reply to close the connection.
type Handler = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

pub struct Server {
    pub url: String,
    pub certificate: String,
    _runtime: Runtime,
}

impl Server {
    pub fn start(tls: bool, handler: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("{}://{}", if tls { "https" } else { "http" }, listener.local_addr().unwrap());
        let (certificate, acceptor) = self_signed();
        let handler: Handler = Arc::new(handler);
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (handler, acceptor) = (Arc::clone(&handler), acceptor.clone());
                tokio::spawn(async move {
                    if !tls {
                        serve(stream, handler).await;
                    } else if let Ok(stream) = acceptor.accept(stream).await {
                        serve(stream, handler).await;
                    }
                });
            }
        });
        Self { url, certificate, _runtime: runtime }
    }
}

fn self_signed() -> (String, TlsAcceptor) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let config =
        rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key.into())
            .unwrap();
    (made.cert.pem(), Arc::new(config).into())
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin, handler: Handler) {
    let service = service_fn(|request| answer(request, Arc::clone(&handler)));
    // An error here is a reply lost on purpose, or a client that left.
    http1::Builder::new().serve_connection(TokioIo::new(stream), service).await.ok();
}

async fn answer(
    request: hyper::Request<Incoming>,
    handler: Handler,
) -> io::Result<hyper::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = head.uri.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    let request = Request {
        method: head.method.to_string(),
        path: decode(head.uri.path()),
        query: pairs.map(|(key, value)| (decode(key), decode(value))).collect(),
        headers: head
            .headers
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()))
            .collect(),
        body: body.collect().await.map_err(io::Error::other)?.to_bytes().into(),
    };
    let reply = handler(&request).ok_or(io::ErrorKind::ConnectionAborted)?;

    let mut response =
        hyper::Response::builder().status(reply.status).header("content-type", "application/json");
    if let Some(token) = reply.token {
        response = response.header("x-subject-token", token);
    }
    let body = if reply.body.is_null() { String::new() } else { reply.body.to_string() };
    response.body(body.into()).map_err(io::Error::other)
}
