//! A `schedule` block as a Cloud Scheduler job, and back.

use base64::{Engine, engine::general_purpose::STANDARD};
use reqwest::Url;
use serde_json::{Value as Json, json};
use tfplugin::{Value, nfc};

use crate::check::seconds;
use crate::json::text;
use crate::name::{JobName, may_be_one_project};
use crate::overrides;

pub const DEFAULT_TIME_ZONE: &str = "Etc/UTC";
pub const DEFAULT_ATTEMPT_DEADLINE: &str = "180s";
const OWNER_HEADER: &str = "X-Windlass-Job";
const MANAGED: &str = "Managed by its cloudrun_job resource.";

pub struct RetrySetting {
    pub name: &'static str,
    field: &'static str,
    pub default: &'static str,
    /// The largest value of a count. Durations have none.
    pub max: i32,
}

pub const RETRY_SETTINGS: [RetrySetting; 5] = [
    RetrySetting { name: "retry_count", field: "retryCount", default: "0", max: 5 },
    RetrySetting { name: "max_doublings", field: "maxDoublings", default: "5", max: i32::MAX },
    RetrySetting { name: "max_retry_duration", field: "maxRetryDuration", default: "0s", max: 0 },
    RetrySetting { name: "min_backoff_duration", field: "minBackoffDuration", default: "5s", max: 0 },
    RetrySetting { name: "max_backoff_duration", field: "maxBackoffDuration", default: "3600s", max: 0 },
];

impl RetrySetting {
    pub fn is_duration(&self) -> bool {
        self.default.ends_with('s')
    }

    /// The number that Scheduler goes by. To Scheduler, zero is the same as unset.
    fn effective(&self, setting: &Json) -> Option<f64> {
        let given = setting.as_f64().or(seconds(text(setting))).filter(|number| *number != 0.0);
        given.or(self.default.trim_end_matches('s').parse().ok())
    }
}

/// Scheduler has no labels, so this description marks a trigger as its job's own. A trigger with the user's
/// description has [`OWNER_HEADER`] instead.
fn default_description(job: &JobName) -> String {
    format!("Runs the Cloud Run job {}. {MANAGED}", owner(job))
}

fn owner(job: &JobName) -> String {
    format!("{}/{}", job.region, job.job)
}

fn owner_header(trigger: &Json) -> Option<&str> {
    let mut headers = trigger["httpTarget"]["headers"].as_object()?.iter();
    headers.find(|(name, _)| name.eq_ignore_ascii_case(OWNER_HEADER))?.1.as_str()
}

/// Whether this job's `schedule` block wrote the trigger.
pub fn belongs_to(trigger: &Json, job: &JobName) -> bool {
    trigger["description"] == default_description(job) || owner_header(trigger) == Some(&owner(job))
}

/// Whether any job's `schedule` block wrote the trigger.
pub fn has_owner(trigger: &Json) -> bool {
    text(&trigger["description"]).ends_with(MANAGED) || owner_header(trigger).is_some()
}

/// Whether the trigger calls this job's run URI, in any of the forms that Google has documented.
pub fn runs(trigger: &Json, job: &JobName, universe_domain: &str) -> bool {
    let Ok(uri) = Url::parse(text(&trigger["httpTarget"]["uri"])) else { return false };
    let service = format!("run.{universe_domain}");
    let Some(host_prefix) = uri.host_str().and_then(|host| host.strip_suffix(&service)) else {
        return false;
    };
    let (project, region, call) = match uri.path().split('/').collect::<Vec<_>>()[..] {
        ["", "v2", "projects", project, "locations", region, "jobs", call] => (project, region, call),
        ["", "apis", _, "v1", "namespaces", project, "jobs", call] => {
            (project, host_prefix.trim_end_matches('-'), call)
        }
        _ => return false,
    };
    (project == job.project || may_be_one_project(project, &job.project))
        && region == job.region
        && call.strip_suffix(":run") == Some(&job.job)
}

pub fn encode(id: &str, job: &JobName, block: &Value, universe_domain: &str) -> Json {
    let run =
        overrides::encode(&block["overrides"]).map_or(json!({}), |overrides| json!({"overrides": overrides}));
    let mut trigger = json!({
        "name": id,
        "description": default_description(job),
        "schedule": block["cron"].as_str().map(tidy),
        "timeZone": block["time_zone"].as_str(),
        "attemptDeadline": block["attempt_deadline"].as_text().unwrap_or(DEFAULT_ATTEMPT_DEADLINE),
        "httpTarget": {
            "uri": job.run_uri(universe_domain),
            "httpMethod": "POST",
            "headers": {"Content-Type": "application/json"},
            "body": STANDARD.encode(run.to_string()),
            "oauthToken": {"serviceAccountEmail": block["service_account"].as_str()},
        },
    });
    if let Some(description) = block["description"].as_text() {
        trigger["description"] = description.into();
        trigger["httpTarget"]["headers"][OWNER_HEADER] = owner(job).into();
    }
    for setting in &RETRY_SETTINGS {
        let written = block["retry_config"][0][setting.name].to_json();
        if !written.is_null() && written != "" {
            trigger["retryConfig"][setting.field] = written;
        }
    }
    trigger
}

/// A heredoc ends in a line break, and people line fields up with spaces.
fn tidy(cron: &str) -> String {
    cron.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The block that describes a live trigger. Whatever means the same as in `prior` is spelt as it is there.
pub fn decode(trigger: &Json, job: &JobName, prior: &Value) -> Value {
    let target = &trigger["httpTarget"];
    let mut block = prior.clone();
    let mut observe = |name: &str, live: &str, is_same: fn(&str, &str) -> bool| {
        if !prior[name].as_str().is_some_and(|before| is_same(before, live)) {
            block.set(name, live);
        }
    };
    observe("cron", text(&trigger["schedule"]), |one, other| tidy(one) == tidy(other));
    observe("time_zone", trigger["timeZone"].as_str().unwrap_or(DEFAULT_TIME_ZONE), str::eq);
    observe("service_account", text(&target["oauthToken"]["serviceAccountEmail"]), str::eq_ignore_ascii_case);
    let deadline = trigger["attemptDeadline"].as_str().unwrap_or(DEFAULT_ATTEMPT_DEADLINE);
    observe("attempt_deadline", deadline, |one, other| {
        seconds(one).or(seconds(DEFAULT_ATTEMPT_DEADLINE)) == seconds(other)
    });
    let description = nfc(text(&trigger["description"]));
    if description != prior["description"].as_text().unwrap_or(&default_description(job)) {
        block.set("description", (description != default_description(job)).then_some(&*description));
    }

    let body = STANDARD.decode(text(&target["body"])).unwrap_or_default();
    let run = if body.is_empty() { json!({}) } else { serde_json::from_slice(&body).unwrap_or_default() };
    let live_overrides = overrides::decode(&run["overrides"]);
    if overrides::encode(&live_overrides) != overrides::encode(&prior["overrides"]) {
        block.set("overrides", live_overrides);
    }
    block
        .with("target", describe(target, &body, &run))
        .with("paused", trigger["state"] == "PAUSED")
        .with("state", trigger["state"].as_str().unwrap_or("ENABLED"))
        .with("retry_config", decode_retries(&trigger["retryConfig"], &prior["retry_config"]))
}

/// The method and URI, and anything else about the request that would keep it from starting a run.
fn describe(target: &Json, body: &[u8], run: &Json) -> String {
    let mut headers = target["headers"].as_object().into_iter().flatten();
    let is_json = headers
        .any(|(name, value)| name.eq_ignore_ascii_case("content-type") && text(value).contains("json"));
    let is_a_run = run.as_object().is_some_and(|run| run.keys().all(|field| field == "overrides"));
    let has_scope =
        target["oauthToken"]["scope"].as_str().is_none_or(|scope| scope.contains("/auth/cloud-platform"));
    let mut names = target["headers"].as_object().into_iter().flatten().map(|(name, _)| name);
    let overrides_method = names.any(|name| name.eq_ignore_ascii_case("x-http-method-override"));
    let faults = [
        (overrides_method, "method"),
        (!is_json && !body.is_empty(), "Content-Type"),
        (!is_a_run, "body"),
        (!has_scope, "OAuth scope"),
    ];
    let request = format!("{} {}", target["httpMethod"].as_str().unwrap_or("POST"), text(&target["uri"]));
    faults
        .into_iter()
        .filter(|(is_at_fault, _)| *is_at_fault)
        .fold(request, |all, (_, part)| format!("{all} (wrong {part})"))
}

fn decode_retries(live: &Json, prior: &Value) -> Value {
    let mut block = prior[0].clone();
    for setting in &RETRY_SETTINGS {
        if setting.effective(&live[setting.field]) != setting.effective(&block[setting.name].to_json()) {
            block.set(setting.name, Value::from_json(&live[setting.field]));
        }
    }
    Value::list((!block.is_null()).then_some(block))
}

#[cfg(test)]
mod tests {
    use google_auth::DEFAULT_UNIVERSE_DOMAIN as GOOGLE;

    use super::*;

    fn job() -> JobName {
        JobName::new("p", "r", "j").unwrap()
    }

    fn written_and_sent() -> (Value, Json) {
        let block = json!({
            "cron": "0  3 * * *\n", "service_account": "A@p", "overrides": [{"task_count": 2}],
            "retry_config": [{"max_doublings": 0, "min_backoff_duration": "7.0s"}],
        });
        let job_value = Value::object([("project", "p"), ("location", "r"), ("name", "j")]);
        let block = crate::schedule::block::with_defaults(&Value::from_json(&block), &job_value, 1, GOOGLE);
        let sent = encode("id", &job(), &block, GOOGLE);
        (block, sent)
    }

    #[test]
    fn what_scheduler_adds_or_respells_is_not_drift() {
        let (block, mut live) = written_and_sent();
        live["retryConfig"] =
            json!({"maxDoublings": 5, "minBackoffDuration": "7s", "maxBackoffDuration": "3600s"});
        live["httpTarget"]["headers"]["User-Agent"] = json!("Google-Cloud-Scheduler");
        live["httpTarget"]["oauthToken"] =
            json!({"serviceAccountEmail": "a@p", "scope": "https://www.googleapis.com/auth/cloud-platform"});
        assert_eq!(decode(&live, &job(), &block), block);
    }

    #[test]
    fn a_trigger_with_the_users_description_is_still_known_as_ours() {
        let block = written_and_sent().0.with("description", "Nightly");
        let sent = encode("id", &job(), &block, GOOGLE);
        assert_eq!(decode(&sent, &job(), &block), block);
        assert!(belongs_to(&sent, &job()) && !belongs_to(&sent, &JobName::new("p", "r", "other").unwrap()));
    }

    #[test]
    fn only_a_trigger_that_runs_this_job_can_be_adopted() {
        for (uri, expected) in [
            (job().run_uri(GOOGLE), true),
            (job().run_uri_v1(GOOGLE), true),
            (job().run_uri_v1(GOOGLE).replace("/p/", "/123/"), true),
            (job().run_uri(GOOGLE).replace("//run", "//r-run"), true),
            (job().run_uri(GOOGLE).replace("/p/", "/q/"), false),
            (job().run_uri(GOOGLE).replace("/j:", "/jj:"), false),
            (job().run_uri_v1(GOOGLE).replace("//r-", "//s-"), false),
            (job().run_uri(GOOGLE).replace("googleapis", "example"), false),
            (String::new(), false),
        ] {
            assert_eq!(runs(&json!({"httpTarget": {"uri": uri}}), &job(), GOOGLE), expected, "{uri}");
        }
    }

    #[test]
    fn each_edit_shows() {
        let (block, sent) = written_and_sent();
        for (pointer, edit, argument) in [
            ("/schedule", json!("0 4 * * *"), "cron"),
            ("/description", json!("Edited"), "description"),
            ("/timeZone", json!("Asia/Tokyo"), "time_zone"),
            ("/attemptDeadline", json!("20s"), "attempt_deadline"),
            ("/retryConfig", json!({"retryCount": 1}), "retry_config"),
            ("/httpTarget/oauthToken", Json::Null, "service_account"),
            ("/httpTarget/body", json!(STANDARD.encode(r#"{"overrides": {"taskCount": []}}"#)), "overrides"),
            ("/httpTarget/body", json!(STANDARD.encode("not JSON")), "target"),
            ("/httpTarget/headers", json!({}), "target"),
            ("/httpTarget/httpMethod", json!("GET"), "target"),
            ("/httpTarget/uri", json!("https://example.com/"), "target"),
        ] {
            let mut live = sent.clone();
            *live.pointer_mut(pointer).unwrap() = edit;
            assert_ne!(decode(&live, &job(), &block)[argument], block[argument], "{pointer}");
        }
    }
}
