//! An HTTP server on loopback, whose answers a test scripts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Request {
    pub host: String,
    /// With its query.
    pub path: String,
    pub authorization: String,
    pub body: String,
    /// How many requests for this path came before it.
    pub repeats: usize,
}

#[derive(Default)]
pub struct Reply {
    pub status: u16,
    pub header: String,
    pub body: Vec<u8>,
    pub delivery: Delivery,
}

#[derive(Default)]
pub enum Delivery {
    #[default]
    Whole,
    Slow,
    CutShort,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, body: body.into(), ..Self::default() }
    }

    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn redirect(url: &str) -> Self {
        Self::status(307).with("Location", url)
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        Self { header: format!("{name}: {value}\r\n"), ..self }
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(mut request) = read(&stream) else {
                    _ = write(&mut stream, &Reply::status(400));
                    continue;
                };
                request.repeats =
                    requests.lock().unwrap().iter().filter(|earlier| earlier.path == request.path).count();
                requests.lock().unwrap().push(request.clone());
                _ = write(&mut stream, &answer(&request));
            }
        });
        server
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    pub fn take_paths(&self) -> Vec<String> {
        self.take().into_iter().map(|request| request.path).collect()
    }

    pub fn take_authorizations(&self) -> Vec<String> {
        self.take().into_iter().map(|request| request.authorization).collect()
    }
}

/// `None` for what is not HTTP, such as a TLS handshake.
fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    reader.fill_buf().ok()?.first().filter(|byte| byte.is_ascii_uppercase())?;
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        headers
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map_or(String::new(), |(_, value)| value.into())
    };
    let mut body = String::new();
    reader.take(header("content-length").parse().unwrap_or(0)).read_to_string(&mut body).ok()?;
    let path = head[0].split(' ').nth(1)?.into();
    Some(Request { host: header("host"), path, authorization: header("authorization"), body, repeats: 0 })
}

fn write(stream: &mut TcpStream, Reply { status, header, body, delivery }: &Reply) -> std::io::Result<()> {
    let head =
        format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{header}Content-Length: {}\r\n\r\n", body.len());
    stream.write_all(head.as_bytes())?;
    match delivery {
        Delivery::Whole => stream.write_all(body),
        Delivery::CutShort => stream.write_all(&body[..body.len() / 2]),
        Delivery::Slow => body.chunks(body.len() / 10 + 1).try_for_each(|chunk| {
            thread::sleep(Duration::from_millis(30));
            stream.write_all(chunk)
        }),
    }
}
