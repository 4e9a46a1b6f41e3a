//! A loopback stand-in for Google's token services, which records what it is sent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use google_auth::{Environment, Settings, Tokens};
use http_body_util::BodyExt;
use hyper::{HeaderMap, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;

#[derive(Clone)]
pub struct Request {
    pub target: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    pub fn form(&self) -> HashMap<String, String> {
        let url = reqwest::Url::parse(&format!("form:?{}", self.body)).unwrap();
        url.query_pairs().into_owned().collect()
    }
}

pub struct Server {
    pub host: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// The usual answer to the request with this number, from 1, in the shapes of both token services.
pub fn granted(number: usize) -> (u16, Value) {
    let token = format!("token-{number}");
    (
        200,
        json!({"access_token": token, "expires_in": 3600, "accessToken": token, "expireTime": "2999-01-01T00:00:00Z"}),
    )
}

impl Server {
    pub async fn start(answer: fn(usize) -> (u16, Value)) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { host: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let requests = server.requests.clone();
        let service = service_fn(move |request: hyper::Request<Incoming>| {
            let requests = requests.clone();
            async move {
                let (head, body) = request.into_parts();
                let body = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
                let mut requests = requests.lock().unwrap();
                requests.push(Request { target: head.uri.to_string(), headers: head.headers, body });
                let (status, body) = answer(requests.len());
                hyper::Response::builder().status(status).body(body.to_string())
            }
        });
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.host)
    }

    pub fn login(&self, refresh_token: &str) -> Value {
        json!({
            "type": "authorized_user",
            "client_id": "id",
            "client_secret": "client-secret",
            "refresh_token": refresh_token,
            "token_uri": self.url("token"),
        })
    }

    /// Every default address is replaced by this server's.
    pub fn tokens(&self, settings: Settings, variables: &[(&str, &str)]) -> Tokens {
        let iam = self.url("v1/");
        let fenced = [("GCE_METADATA_HOST", &*self.host), ("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT", &iam)];
        Tokens::new(settings, fenced.iter().chain(variables).copied().collect::<Environment>())
    }

    pub fn tokens_from(&self, credentials: &impl ToString, variables: &[(&str, &str)]) -> Tokens {
        self.tokens(Settings { credentials: Some(credentials.to_string()), ..Settings::default() }, variables)
    }
}
