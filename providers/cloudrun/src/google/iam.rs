//! Single grants in a job's IAM policy. All else in the policy is written back as it was read.

use std::time::Duration;

use operation::{Backoff, Deadline, WaitLog};
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::error::Error;
use super::http::Google;
use crate::json::{items, text};
use crate::name::JobName;

/// IAM does not know a new service account at once.
const NEW_ACCOUNT_LAG: Duration = Duration::from_secs(60);

/// The permission that a grant needs.
pub const SET_POLICY: &str = "run.jobs.setIamPolicy";

/// One role for one member, without a condition.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grant {
    pub role: String,
    pub member: String,
}

impl Grant {
    pub fn is_in(&self, policy: &Json) -> bool {
        let mut bindings = items(&policy["bindings"]).iter().filter(|binding| self.belongs_in(binding));
        bindings.any(|binding| items(&binding["members"]).iter().any(|member| self.is_for(member)))
    }

    fn belongs_in(&self, binding: &Json) -> bool {
        binding["role"] == self.role && binding["condition"].is_null()
    }

    fn is_for(&self, member: &Json) -> bool {
        text(member).eq_ignore_ascii_case(&self.member)
    }

    fn add_to(&self, policy: &mut Json) {
        let mut bindings = items(&policy["bindings"]).to_vec();
        match bindings.iter_mut().find(|binding| self.belongs_in(binding)) {
            Some(binding) => {
                binding["members"] =
                    items(&binding["members"]).iter().cloned().chain([json!(self.member)]).collect();
            }
            None => bindings.push(json!({"role": self.role, "members": [self.member]})),
        }
        policy["bindings"] = bindings.into();
    }

    fn remove_from(&self, policy: &mut Json) {
        let mut bindings = items(&policy["bindings"]).to_vec();
        for binding in bindings.iter_mut().filter(|binding| self.belongs_in(binding)) {
            binding["members"] =
                items(&binding["members"]).iter().filter(|member| !self.is_for(member)).cloned().collect();
        }
        bindings.retain(|binding| !items(&binding["members"]).is_empty());
        policy["bindings"] = bindings.into();
    }
}

impl Google {
    /// Asks for version 3, since older versions hide conditions.
    pub async fn policy(&self, deadline: &Deadline, job: &JobName) -> Result<Json, Error> {
        let request = self.run(Method::GET, &format!("{job}:getIamPolicy"));
        self.send(deadline, &request.query("options.requestedPolicyVersion", "3")).await
    }

    /// Whether the caller may change the job's policy. Asking needs no permission.
    pub async fn may_set_policy(&self, deadline: &Deadline, job: &JobName) -> Result<bool, Error> {
        let request = self.run(Method::POST, &format!("{job}:testIamPermissions"));
        let answer = self.find(deadline, &request.body(json!({"permissions": [SET_POLICY]}))).await?;
        Ok(answer.is_some_and(|answer| items(&answer["permissions"]).contains(&json!(SET_POLICY))))
    }

    /// Adds a grant unless the policy has it. `is_ours` is set if this call made it, or may have.
    pub async fn grant(
        &self,
        deadline: &Deadline,
        job: &JobName,
        grant: &Grant,
        is_ours: &mut bool,
    ) -> Result<(), Error> {
        let mut backoff = Backoff::default();
        let account_deadline = deadline.capped(NEW_ACCOUNT_LAG);
        let mut progress = WaitLog::about(format!("Job {}", job.job));
        loop {
            let mut policy = self.policy(deadline, job).await?;
            if grant.is_in(&policy) {
                return Ok(());
            }
            grant.add_to(&mut policy);
            let outcome = self.set_policy(job, policy).await;
            *is_ours |= outcome.as_ref().err().is_none_or(Error::is_in_doubt);
            match outcome {
                Ok(()) => return Ok(()),
                Err(error) if error.code() == Some(400) && error.to_string().contains("does not exist") => {
                    progress.report(&format!("waiting until IAM knows {}", grant.member));
                    error.pause_regardless(&account_deadline, &mut backoff).await?;
                }
                Err(error) => error.pause(deadline, &mut backoff).await?,
            }
        }
    }

    pub async fn revoke(&self, deadline: &Deadline, job: &JobName, grant: &Grant) -> Result<(), Error> {
        let mut backoff = Backoff::default();
        loop {
            let mut policy = self.policy(deadline, job).await?;
            if !grant.is_in(&policy) {
                return Ok(());
            }
            grant.remove_from(&mut policy);
            match self.set_policy(job, policy).await {
                Ok(()) => return Ok(()),
                Err(error) => error.pause(deadline, &mut backoff).await?,
            }
        }
    }

    /// The policy's etag makes this fail with `ABORTED` if someone else wrote since it was read.
    async fn set_policy(&self, job: &JobName, mut policy: Json) -> Result<(), Error> {
        policy["version"] = 3.into();
        let request = self.run(Method::POST, &format!("{job}:setIamPolicy")).body(json!({"policy": policy}));
        self.write_once(&request).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conditional_binding_is_neither_counted_nor_touched() {
        let grant = Grant { role: "roles/run.invoker".into(), member: "serviceAccount:a@p".into() };
        let conditional =
            json!({"role": grant.role, "members": [grant.member], "condition": {"expression": "false"}});
        let before =
            json!({"etag": "e", "bindings": [conditional, {"role": grant.role, "members": ["user:b@p"]}]});
        let mut policy = before.clone();
        assert!(!grant.is_in(&policy));
        grant.add_to(&mut policy);
        assert_eq!(policy["bindings"][1]["members"], json!(["user:b@p", "serviceAccount:a@p"]));
        grant.remove_from(&mut policy);
        assert_eq!(policy, before);
    }
}
