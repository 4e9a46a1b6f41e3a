//! A job's IAM policy.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use super::world::*;

impl World {
    fn policy(&self, job: &str) -> Answer {
        self.jobs.get(job).ok_or(not_found(job))?;
        Ok(self.policies.get(job).cloned().unwrap_or(json!({"etag": "ACAB"})))
    }

    /// A reader that does not ask for version 3 is not shown conditions.
    pub(super) fn get_policy(&self, request: &Request) -> Answer {
        let mut policy = self.policy(request.name())?;
        if request.query.get("options.requestedPolicyVersion").is_none_or(|version| version != "3") {
            items(&mut policy, "bindings").for_each(|binding| binding["condition"] = Value::Null);
        }
        Ok(policy)
    }

    /// IAM gives no permissions on a job that does not exist, and no error.
    pub(super) fn test_permissions(&self, request: &Request) -> Value {
        if self.denies_grants || !self.jobs.contains_key(request.name()) {
            return json!({});
        }
        json!({"permissions": request.body["permissions"]})
    }

    pub(super) fn set_policy(&mut self, request: &Request) -> Answer {
        let current = self.policy(request.name())?;
        if self.denies_grants {
            return Err(refusal(403, "PERMISSION_DENIED", "Permission 'run.jobs.setIamPolicy' denied."));
        }
        let mut policy = request.body["policy"].clone();
        if policy.get("etag").is_some_and(|etag| *etag != current["etag"]) {
            return Err(refusal(409, "ABORTED", "There were concurrent policy changes."));
        }
        let keeps_conditions = policy["version"] == 3;
        for binding in items(&mut policy, "bindings") {
            if binding["members"][0].is_null() {
                return Err(bad_field("policy.bindings", "a binding needs a member"));
            }
            if !keeps_conditions {
                binding["condition"] = Value::Null;
            }
        }
        Ok(self.store_policy(request.name(), policy))
    }

    pub fn store_policy(&mut self, job: &str, mut policy: Value) -> Value {
        policy["etag"] = json!(STANDARD.encode(self.next_serial().to_string()));
        self.policies.insert(job.to_owned(), policy.clone());
        policy
    }

    pub(super) fn may_run(&self, job: &str, account: &str, with_overrides: bool) -> bool {
        let member = json!(format!("serviceAccount:{account}"));
        let Ok(mut policy) = self.policy(job) else { return false };
        items(&mut policy, "bindings").any(|binding| {
            let suffices = binding["role"] == "roles/run.jobsExecutorWithOverrides"
                || (binding["role"] == "roles/run.invoker" && !with_overrides);
            suffices
                && binding["condition"].is_null()
                && binding["members"].as_array().unwrap().contains(&member)
        })
    }
}
