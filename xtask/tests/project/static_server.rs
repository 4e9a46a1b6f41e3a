//! An HTTPS server on loopback that serves a folder, as a static host does.

use std::{
    error::Error,
    fs,
    io::{BufRead, BufReader, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivatePkcs8KeyDer};

pub struct StaticServer {
    pub address: SocketAddr,
    /// Its certificate in PEM, which is its own issuer.
    pub certificate: String,
}

impl StaticServer {
    pub fn start(folder: PathBuf) -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, folder) = (tls.clone(), folder.clone());
                thread::spawn(move || answer(socket, tls, &folder).is_ok());
            }
        });
        Self { address, certificate: identity.cert.pem() }
    }

    pub fn url(&self, path: &str) -> String {
        format!("https://{}/{path}", self.address)
    }
}

fn answer(socket: TcpStream, tls: Arc<ServerConfig>, folder: &Path) -> Result<(), Box<dyn Error>> {
    let mut stream = StreamOwned::new(ServerConnection::new(tls)?, socket);
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).ok_or("no request")?;
    let (status, body) = fs::read(folder.join(path.trim_start_matches('/')))
        .map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
    let media_type = if path.ends_with(".json") { "application/json" } else { "application/octet-stream" };
    write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Type: {media_type}\r\n")?;
    write!(stream, "Content-Length: {}\r\n\r\n", body.len())?;
    stream.write_all(&body)?;
    Ok(stream.flush()?)
}
