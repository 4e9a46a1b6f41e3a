//! A server on loopback that serves a folder, as a static host does.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::OrFail;

/// Listens until the process ends.
pub struct StaticServer {
    /// Where.
    pub address: SocketAddr,
    /// Its certificate in PEM, which is its own issuer. It is empty for plain HTTP.
    pub certificate: String,
    requests: Arc<AtomicUsize>,
}

impl StaticServer {
    /// Speaks HTTPS.
    #[track_caller]
    pub fn start(folder: PathBuf) -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).or_fail();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().or_fail().with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![identity.cert.der().clone()], key.into()).or_fail());
        let serve =
            move |socket| answer(StreamOwned::new(ServerConnection::new(tls.clone())?, socket), &folder);
        Self { certificate: identity.cert.pem(), ..Self::listen(serve) }
    }

    /// Speaks plain HTTP.
    #[track_caller]
    pub fn plain(folder: PathBuf) -> Self {
        Self::listen(move |socket| answer(socket, &folder))
    }

    #[track_caller]
    fn listen(serve: impl Fn(TcpStream) -> Result<()> + Clone + Send + 'static) -> Self {
        let (listener, requests) =
            (TcpListener::bind("127.0.0.1:0").or_fail(), Arc::<AtomicUsize>::default());
        let server = Self {
            address: listener.local_addr().or_fail(),
            certificate: String::new(),
            requests: requests.clone(),
        };
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                requests.fetch_add(1, Ordering::Relaxed);
                let serve = serve.clone();
                thread::spawn(move || serve(socket).is_ok());
            }
        });
        server
    }

    /// The URL of a path in its folder.
    pub fn url(&self, path: &str) -> String {
        format!("{}://{}/{path}", if self.certificate.is_empty() { "http" } else { "https" }, self.address)
    }

    /// How many requests it has had.
    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }
}

fn answer(mut stream: impl Read + Write, folder: &Path) -> Result<()> {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).context("no request")?;
    let (status, body) = fs::read(folder.join(path.trim_start_matches('/')))
        .map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
    let media_type = if path.ends_with(".json") { "application/json" } else { "application/octet-stream" };
    write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Type: {media_type}\r\n")?;
    write!(stream, "Content-Length: {}\r\n\r\n", body.len())?;
    stream.write_all(&body)?;
    Ok(stream.flush()?)
}
