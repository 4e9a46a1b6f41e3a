//! Cloud Scheduler's jobs, called triggers here to tell them from Cloud Run's.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use super::world::*;

impl World {
    pub(super) fn trigger(&mut self, name: &str) -> Result<&mut Value, Refusal> {
        self.triggers.get_mut(name).ok_or(not_found(name))
    }

    pub(super) fn create_trigger(&mut self, request: &Request) -> Answer {
        let mut trigger = request.body.clone();
        let name = trigger["name"].as_str().unwrap_or_default().replace(PROJECT_NUMBER, PROJECT);
        if !name.starts_with(request.name()) {
            return Err(bad_field("job.name", "must lie under the parent"));
        }
        if self.triggers.contains_key(&name) {
            return Err(refusal(409, "ALREADY_EXISTS", format!("Job {name} already exists.")));
        }
        trigger["state"] = json!("ENABLED");
        self.store_trigger(&name, trigger)
    }

    pub(super) fn patch_trigger(&mut self, request: &Request) -> Answer {
        let mut trigger = self.trigger(request.name())?.clone();
        if self.scheduler_fails_updates > 0 {
            self.scheduler_fails_updates -= 1;
            trigger["state"] = json!("UPDATE_FAILED");
            return self.store_trigger(request.name(), trigger);
        }
        if trigger["state"] == "PAUSED" && self.is_awkward() {
            return Err(refusal(400, "FAILED_PRECONDITION", "Job.state must be ENABLED for UpdateJob."));
        }
        for field in request.query.get("updateMask").ok_or(bad_field("updateMask", "is required"))?.split(',')
        {
            trigger[field] = request.body[field].clone();
        }
        if trigger["state"] == "UPDATE_FAILED" {
            trigger["state"] = json!("ENABLED");
        }
        self.store_trigger(request.name(), trigger)
    }

    fn store_trigger(&mut self, name: &str, mut trigger: Value) -> Answer {
        drop_zeros(&mut trigger);
        or_default(&mut trigger, "timeZone", json!("Etc/UTC"));
        or_default(&mut trigger, "attemptDeadline", json!("180s"));
        if !trigger["retryConfig"].is_null() || self.is_awkward() {
            let defaults = json!({"maxRetryDuration": "0s", "minBackoffDuration": "5s", "maxBackoffDuration": "3600s", "maxDoublings": 5});
            for (field, default) in defaults.as_object().unwrap() {
                or_default(&mut trigger["retryConfig"], field, default.clone());
            }
        }
        let is_awkward = self.is_awkward();
        let target = &mut trigger["httpTarget"];
        if !target["oauthToken"]["serviceAccountEmail"].to_string().contains(PROJECT) {
            return Err(bad_field("job.http_target.oauth_token", "the account must be in the job's project"));
        }
        or_default(
            &mut target["oauthToken"],
            "scope",
            json!("https://www.googleapis.com/auth/cloud-platform"),
        );
        target["headers"]["User-Agent"] = json!("Google-Cloud-Scheduler");
        if !target["body"].is_null() {
            or_default(&mut target["headers"], "Content-Type", json!("application/octet-stream"));
        }
        if is_awkward {
            target["headers"]["Authorization"] = json!("Bearer");
        }
        self.triggers.insert(name.to_owned(), trigger.clone());
        Ok(trigger)
    }

    pub(super) fn switch_trigger(&mut self, name: &str, from: &str, to: &str) -> Answer {
        let trigger = self.trigger(name)?;
        // hashicorp/google resumes each job that it has just created, so Google must allow that.
        if trigger["state"] != from && !(to == "ENABLED" && trigger["state"] == to) {
            return Err(refusal(400, "FAILED_PRECONDITION", format!("Job.state must be {from}.")));
        }
        trigger["state"] = json!(to);
        Ok(trigger.clone())
    }

    /// Calls the target as its service account. As on Google, a refusal shows only in the trigger's `status`.
    pub(super) fn fire_trigger(&mut self, name: &str) -> Answer {
        let target = self.trigger(name)?["httpTarget"].clone();
        let body = STANDARD.decode(target["body"].as_str().unwrap_or_default()).unwrap();
        let is_json = target["headers"]["Content-Type"] == "application/json";
        let request = Request {
            method: target["httpMethod"].as_str().unwrap().to_owned(),
            path: target["uri"].as_str().unwrap().replace("https://run.googleapis.com", "run"),
            body: serde_json::from_slice(&body).ok().filter(|_| is_json).unwrap_or_default(),
            ..Request::default()
        };
        let account = target["oauthToken"]["serviceAccountEmail"].as_str().unwrap();
        let has_run = self.may_run(request.name(), account, !request.body["overrides"].is_null())
            && self.act(&request, account).is_ok();
        let trigger = self.trigger(name)?;
        trigger["status"] = json!({"code": if has_run { 0 } else { 7 }});
        Ok(trigger.clone())
    }
}
