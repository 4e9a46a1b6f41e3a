//! A stateful MRS, IAM and VPC on loopback, written from the service's documents.
//!
//! Things move on when they are read, not with the clock, so no test depends on the machine's speed.

mod clusters;
mod gateway;
mod groups;
mod jobs;
mod scaling;
mod server;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value as Json, json};

pub use self::clusters::Cluster;
pub use self::gateway::Gateway;
pub use self::jobs::Job;
use self::server::Server;

pub const REGION: &str = "eu-west-0";
pub const PROJECT: &str = "5f0c2b1d9e8a47c3b6d4e2f1a0987654";
pub const ACCESS_KEY: &str = "STANDINACCESSKEY";
pub const SECRET_KEY: &str = "stand-in-secret-key";
pub const SECURITY_TOKEN: &str = "stand-in/security+token==";
pub const USER: &str = "etl-user";
pub const ACCOUNT: &str = "etl-account";
pub const PASSWORD: &str = "Stand-in-Passw0rd";

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn json(&self) -> Json {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Whether every word of `pattern` occurs in the method, the path, the query or the body.
    pub fn matches(&self, pattern: &str) -> bool {
        let text = format!("{} {} {:?} {}", self.method, self.path, self.query, self.json());
        pattern.split(' ').all(|word| text.contains(word))
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// One page of `items`. Pages count from 1.
    fn page(&self, number: &str, size: &str, items: &[Json]) -> Vec<Json> {
        let read = |name, default| self.parameter(name).map_or(default, |text| text.parse().unwrap());
        let size: usize = read(size, 10).min(100);
        items.iter().skip((read(number, 1) - 1) * size).take(size).cloned().collect()
    }
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    body: Json,
    token: Option<String>,
}

impl Reply {
    fn new(status: u16, body: Json) -> Self {
        Self { status, body, token: None }
    }

    /// Eight-digit codes come in one spelling and the rest in another, even from a single route.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        match code.starts_with("1200") {
            true => Self::new(status, json!({"errorCode": code, "errorMsg": message})),
            false => Self::new(status, json!({"error_code": code, "error_msg": message})),
        }
    }

    /// As Open Telekom Cloud's table of errors has it.
    pub fn missing_policy() -> Self {
        Self::error(
            401,
            "12000136",
            "Permission denied. Policy doesn't allow mrs:cluster:list to be performed.",
        )
    }

    pub fn no_route() -> Self {
        Self::error(404, "APIGW.0101", "The API does not exist or has not been published.")
    }
}

/// Counts one listing against an item's lag, and tells whether the listing has the item.
fn is_listed(lag: &mut usize) -> bool {
    std::mem::replace(lag, lag.saturating_sub(1)) == 0
}

/// An answer, or a refusal.
type Outcome = Result<Reply, Reply>;

fn refuse<T>(code: &str, message: &str) -> Result<T, Reply> {
    Err(Reply::error(400, code, message))
}

/// What goes wrong with a request.
#[derive(Clone)]
pub enum Fault {
    /// Nothing, so that a later fault for the same pattern hits the request after it.
    None,
    /// It is not carried out, and gets this answer.
    Answer(Reply),
    /// It is carried out, and the connection closes with no answer.
    LoseReply,
    /// It is carried out, and gets this answer all the same.
    Misreport(Reply),
    /// Its reply is lost, and from then on requests that match the pattern get this answer.
    LoseReplyThenFail(String, Reply),
}

#[derive(Default)]
pub struct World {
    pub gateway: Gateway,
    pub clusters: Vec<Cluster>,
    pub jobs: Vec<Job>,
    pub requests: Vec<Request>,
    /// Each pattern, with the answer that every request which matches it gets.
    pub outages: Vec<(String, Reply)>,
    /// How many of the listings that would have a new job or cluster leave it out.
    pub list_lag: usize,
    faults: Vec<(String, Fault)>,
    ids: usize,
}

impl World {
    /// Makes the next request that matches `pattern` go wrong.
    pub fn fail_once(&mut self, pattern: &str, fault: Fault) {
        self.faults.push((pattern.to_owned(), fault));
    }

    pub fn count(&self, pattern: &str) -> usize {
        self.requests.iter().filter(|request| request.matches(pattern)).count()
    }

    fn new_id(&mut self) -> String {
        self.ids += 1;
        format!("00000000-0000-4000-8000-{:012}", self.ids)
    }

    fn handle(&mut self, request: &Request) -> Option<Reply> {
        self.requests.push(request.clone());
        if let Some(reply) = self.gateway.intercept(request) {
            return Some(reply);
        }
        if let Some((_, reply)) = self.outages.iter().find(|(pattern, _)| request.matches(pattern)) {
            return Some(reply.clone());
        }
        let fault = self.faults.iter().position(|(pattern, _)| request.matches(pattern));
        match fault.map(|index| self.faults.remove(index).1) {
            Some(Fault::Answer(reply)) => Some(reply),
            Some(fault @ (Fault::LoseReply | Fault::LoseReplyThenFail(..))) => {
                if let Fault::LoseReplyThenFail(pattern, reply) = fault {
                    self.outages.push((pattern, reply));
                }
                assert!(self.route(request).is_ok(), "the reply to be lost was a refusal");
                None
            }
            Some(Fault::Misreport(reply)) => {
                Some(self.route(request).map_or_else(|refusal| refusal, |_| reply))
            }
            None | Some(Fault::None) => Some(self.route(request).unwrap_or_else(|refusal| refusal)),
        }
    }

    fn route(&mut self, request: &Request) -> Outcome {
        let path: Vec<&str> = request.path.split('/').skip(1).collect();
        match (request.method.as_str(), path.as_slice()) {
            (_, ["v2", PROJECT, "clusters", cluster, "job-executions", rest @ ..]) => {
                self.v2_jobs(request, cluster, rest)
            }
            (_, ["v1.1", PROJECT, rest @ ..])
                if rest.first().is_some_and(|first| first.starts_with("job")) =>
            {
                self.v1_jobs(request, rest)
            }
            ("GET", ["v1", PROJECT, "vpcs", id]) => {
                Ok(Reply::new(200, json!({"vpc": {"name": format!("{id}-name")}})))
            }
            ("GET", ["v1", PROJECT, "subnets", id]) => {
                Ok(Reply::new(200, json!({"subnet": {"name": format!("{id}-name")}})))
            }
            ("GET", ["v1", PROJECT, "publicips"]) => {
                Ok(Reply::new(200, json!({"publicips": [{"id": "eip-1", "public_ip_address": "192.0.2.7"}]})))
            }
            (_, [version, PROJECT, rest @ ..]) => self.cluster_calls(request, version, rest),
            _ => Err(Reply::no_route()),
        }
    }
}

/// The running stand-in. It stops when dropped.
pub struct Cloud {
    world: Arc<Mutex<World>>,
    server: Server,
}

impl Cloud {
    pub fn start() -> Self {
        Self::serve(false)
    }

    pub fn start_with_tls() -> Self {
        Self::serve(true)
    }

    fn serve(tls: bool) -> Self {
        let world = Arc::new(Mutex::new(World::default()));
        let shared = Arc::clone(&world);
        Self { world, server: Server::start(tls, move |request| shared.lock().unwrap().handle(request)) }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// The certificate to trust, in PEM.
    pub fn certificate(&self) -> &str {
        &self.server.certificate
    }
}
