//! Everything that the stand-in remembers, and the way of a request through it.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use hyper::HeaderMap;
use serde_json::{Value, json};

use super::{discovery, executions::Execution, jobs::Operation, oauth::Grant};

pub const PROJECT: &str = "windlass-test";
pub const PROJECT_NUMBER: &str = "123456789012";
pub const REGION: &str = "europe-west1";
const REGIONS: [&str; 2] = [REGION, "us-central1"];

/// Which way to behave where Google's behaviour is not documented.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// Echoes what it is sent.
    #[default]
    Plain,
    /// Fills in, respells, refuses and lags wherever Google might.
    Awkward,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Refuses with Google's error envelope, and does nothing.
    Refuse(u16, &'static str),
    /// Answers as a proxy would, with a page of HTML.
    Page(u16),
    /// Hangs up, and does nothing.
    LoseRequest,
    /// Does the work, then hangs up.
    LoseReply,
    /// Does the work, lets someone else act, then hangs up.
    LoseReplyThen(fn(&mut World)),
    /// Lets someone else act first.
    Race(fn(&mut World)),
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// The service, its version and the rest, such as `run/v2/projects/...`.
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Request {
    /// Whether it matches a method followed by parts of the path, the last of which ends it.
    pub fn is(&self, call: &str) -> bool {
        let words: Vec<_> = call.split(' ').collect();
        self.method == words[0]
            && words[1..].iter().all(|word| self.path.contains(word))
            && self.path.ends_with(words[words.len() - 1])
    }

    /// The resource that it addresses.
    pub fn name(&self) -> &str {
        let name = self.path.splitn(3, '/').nth(2).unwrap_or_default();
        name.split(':').next().unwrap_or_default()
    }
}

pub type Answer = Result<Value, Refusal>;

#[derive(Debug)]
pub struct Refusal(pub u16, pub Value);

pub fn refusal(code: u16, status: &str, message: impl ToString) -> Refusal {
    Refusal(code, json!({"error": {"code": code, "status": status, "message": message.to_string()}}))
}

pub fn not_found(name: &str) -> Refusal {
    refusal(404, "NOT_FOUND", format!("Resource '{name}' does not exist."))
}

/// The message is generic, as Google's often is, so that only the details tell the cause.
pub fn bad_field(field: &str, description: &str) -> Refusal {
    let mut refused = refusal(400, "INVALID_ARGUMENT", "Request contains an invalid argument.");
    refused.1["error"]["details"] = json!([{
        "@type": "type.googleapis.com/google.rpc.BadRequest",
        "fieldViolations": [{"field": field, "description": description}],
    }]);
    refused
}

#[derive(Default)]
pub struct World {
    pub mode: Mode,
    pub jobs: BTreeMap<String, Value>,
    pub policies: BTreeMap<String, Value>,
    pub operations: BTreeMap<String, Operation>,
    /// Oldest first.
    pub executions: Vec<Execution>,
    /// The name of every execution that was ever started, even if its job is gone.
    pub started: Vec<String>,
    /// Lists leave out every execution, as they do with one that is new.
    pub lists_lag: bool,
    /// The caller lacks `run.jobs.runWithOverrides`.
    pub denies_overrides: bool,
    /// The caller lacks `run.jobs.setIamPolicy`.
    pub denies_grants: bool,
    /// Scheduler refuses every change as busy until then.
    pub scheduler_busy_until: Option<Instant>,
    /// How many more changes Scheduler refuses as busy.
    pub scheduler_busy_for: u32,
    /// How many more updates leave a trigger in `UPDATE_FAILED`.
    pub scheduler_fails_updates: u32,
    pub triggers: BTreeMap<String, Value>,
    pub alert_policies: Vec<Value>,
    pub log_entries: Vec<Value>,
    pub grants: HashMap<String, Grant>,
    pub faults: Vec<(String, Fault)>,
    pub requests: Vec<Request>,
    pub violations: Vec<String>,
    pub serial: u64,
}

impl World {
    pub fn is_awkward(&self) -> bool {
        self.mode == Mode::Awkward
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// The status and body, or nothing if the connection is to be cut.
    pub fn receive(&mut self, request: &Request) -> Option<(u16, String)> {
        self.requests.push(request.clone());
        let position = self.faults.iter().position(|(call, _)| request.is(call));
        let answer = match position.map(|position| self.faults.remove(position).1) {
            None => self.answer(request),
            Some(Fault::Refuse(code, status)) => Err(refusal(code, status, "An injected fault.")),
            Some(Fault::Page(code)) => {
                return Some((code, "<html><h1>Gateway says no</h1></html>".to_owned()));
            }
            Some(Fault::LoseRequest) => return None,
            Some(Fault::LoseReply) => {
                self.answer(request).unwrap();
                return None;
            }
            Some(Fault::LoseReplyThen(act)) => {
                self.answer(request).unwrap();
                act(self);
                return None;
            }
            Some(Fault::Race(act)) => {
                act(self);
                self.answer(request)
            }
        };
        Some(
            answer
                .map_or_else(|Refusal(code, body)| (code, body.to_string()), |body| (200, body.to_string())),
        )
    }

    fn answer(&mut self, request: &Request) -> Answer {
        if request.is("POST token") {
            return self.refresh_login(request);
        }
        let caller = self.authenticate(request)?;
        if request.path.starts_with("monitoring/") {
            return self.alert_policy_call(request);
        }
        self.act(request, &caller)
    }

    pub fn act(&mut self, request: &Request, caller: &str) -> Answer {
        let method = discovery::check_request(request).map_err(|violation| {
            self.violations.push(format!("{} {}: {violation}", request.method, request.path));
            refusal(400, "INVALID_ARGUMENT", violation)
        })?;
        let request = &Request { path: request.path.replace(PROJECT_NUMBER, PROJECT), ..request.clone() };
        if let ["projects", project, "locations", region, ..] =
            request.name().split('/').collect::<Vec<_>>()[..]
            && (project != PROJECT || !REGIONS.contains(&region))
        {
            return Err(refusal(
                403,
                "PERMISSION_DENIED",
                format!("Permission denied on 'locations/{region}'."),
            ));
        }
        let mut answer = self.dispatch(&method.id, request, caller)?;
        drop_zeros(&mut answer);
        self.violations.extend(method.check_answer(&answer).err());
        Ok(answer)
    }

    fn dispatch(&mut self, method: &str, request: &Request, caller: &str) -> Answer {
        let name = request.name();
        let is_busy = self.scheduler_busy_for > 0 || self.scheduler_busy_until > Some(Instant::now());
        if method.starts_with("cloudscheduler") && request.method != "GET" && is_busy {
            self.scheduler_busy_for = self.scheduler_busy_for.saturating_sub(1);
            return Err(refusal(409, "ABORTED", "sync mutate calls cannot be queued"));
        }
        match method.replace(".projects.locations", "").as_str() {
            "run.jobs.create" => self.create_job(request, caller),
            "run.jobs.get" => self.get_job(name),
            "run.jobs.patch" => self.patch_job(request, caller),
            "run.jobs.delete" => self.delete_job(request),
            "run.jobs.run" => self.run_job(request, caller),
            "run.jobs.getIamPolicy" => self.get_policy(request),
            "run.jobs.testIamPermissions" => Ok(self.test_permissions(request)),
            "run.jobs.setIamPolicy" => self.set_policy(request),
            "run.operations.get" | "run.operations.wait" => self.get_operation(name),
            "run.jobs.executions.get" => self.get_execution(name),
            "run.jobs.executions.list" => self.list_executions(request),
            "run.jobs.executions.cancel" => self.cancel_execution(name),
            "run.jobs.executions.tasks.list" => self.list_tasks(request),
            "cloudscheduler.jobs.create" => self.create_trigger(request),
            "cloudscheduler.jobs.get" => self.trigger(name).cloned(),
            "cloudscheduler.jobs.patch" => self.patch_trigger(request),
            "cloudscheduler.jobs.delete" => {
                self.triggers.remove(name).map(|_| json!({})).ok_or(not_found(name))
            }
            "cloudscheduler.jobs.pause" => self.switch_trigger(name, "ENABLED", "PAUSED"),
            "cloudscheduler.jobs.resume" => self.switch_trigger(name, "PAUSED", "ENABLED"),
            "cloudscheduler.jobs.run" => self.fire_trigger(name),
            "logging.entries.list" => self.list_log_entries(&request.body),
            "iamcredentials.projects.serviceAccounts.generateAccessToken" => self.impersonate(name),
            _ => Err(refusal(501, "UNIMPLEMENTED", method)),
        }
    }
}

/// One page of a list. Pages are tiny and the first is empty, so that every client has to page.
pub fn page(field: &str, items: &[Value], token: Option<&str>) -> Value {
    let Some(start) = token.map(|token| token.parse::<usize>().unwrap()) else {
        return json!({"nextPageToken": if items.is_empty() { "" } else { "0" }});
    };
    let end = items.len().min(start + 2);
    json!({field: items[start..end], "nextPageToken": if end < items.len() { end.to_string() } else { String::new() }})
}

pub fn now() -> String {
    jiff::Timestamp::now().to_string()
}

pub fn or_default(object: &mut Value, field: &str, default: Value) {
    if object[field].is_null() {
        object[field] = default;
    }
}

/// The items of a list that may be absent.
pub fn items<'a>(object: &'a mut Value, field: &str) -> impl Iterator<Item = &'a mut Value> {
    object.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Protobuf's JSON leaves out zero, false and empty, except in maps and in fields that track presence.
pub fn drop_zeros(value: &mut Value) {
    const MAPS: [&str; 4] = ["labels", "annotations", "limits", "headers"];
    const WITH_PRESENCE: [&str; 2] = ["maxRetries", "gpuZonalRedundancyDisabled"];
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_zeros),
        Value::Object(fields) => fields.retain(|name, value| {
            if MAPS.contains(&name.as_str()) {
                return value.as_object().is_some_and(|map| !map.is_empty());
            }
            drop_zeros(value);
            let is_zero = [json!(0), json!(false), json!(""), json!([])].contains(value);
            !value.is_null() && (!is_zero || WITH_PRESENCE.contains(&name.as_str()))
        }),
        _ => {}
    }
}
