//! The two job APIs, behind one set of calls.

use reqwest::Method;
use serde_json::{Value as Json, json};

use super::json::Lenient;
use super::{Api, Error, Meaning, Paging, Request};

const V2_PAGES: Paging = Paging { number: "offset", size: "limit", items: "job_list", total: "total_record" };
const V1_PAGES: Paging =
    Paging { number: "current_page", size: "page_size", items: "job_executions", total: "totalRecord" };

/// Which API owns a job. Neither sees the other's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    V2,
    V1,
}

impl Version {
    pub fn name(self) -> &'static str {
        match self {
            Self::V2 => "v2",
            Self::V1 => "v1.1",
        }
    }
}

/// The service's record of a job, read in v2's terms.
#[derive(Clone)]
pub struct Job {
    pub version: Version,
    pub record: Json,
}

impl Job {
    pub fn id(&self) -> Option<String> {
        self.record.text(if self.version == Version::V2 { "job_id" } else { "id" })
    }

    pub fn state(&self) -> String {
        match (self.version, self.record.number("job_state")) {
            (Version::V2, _) => self.record.text("job_state").unwrap_or_default().to_uppercase(),
            (_, Some(-1)) => "KILLED".into(),
            (_, Some(2)) => "RUNNING".into(),
            (_, Some(3)) => "FINISHED".into(),
            (_, Some(4 | 5)) => "FAILED".into(),
            _ => "ACCEPTED".into(),
        }
    }

    /// `UNDEFINED` until the state is final. v1.1 shows "error" beside jobs that still run.
    pub fn result(&self) -> String {
        let state = self.state();
        let reported = match (self.version, self.record.number("job_final_status")) {
            (Version::V2, _) => self.record.text("job_result").unwrap_or_default().to_uppercase(),
            (_, Some(1)) => "FAILED".into(),
            (_, Some(2)) => "SUCCEEDED".into(),
            (_, Some(3)) => "KILLED".into(),
            _ => String::new(),
        };
        match (state.as_str(), reported.as_str()) {
            ("FINISHED", "SUCCEEDED" | "FAILED" | "KILLED") => reported,
            ("FAILED" | "KILLED", _) => state,
            _ => "UNDEFINED".into(),
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state().as_str(), "FINISHED" | "FAILED" | "KILLED")
    }
}

/// A submission's reply.
pub struct Submitted {
    pub id: Option<String>,
    /// The state that says it failed, if it did.
    pub failure: Option<String>,
}

/// One cluster's jobs in one API.
#[derive(Clone)]
pub struct Jobs<'a> {
    pub api: Api<'a>,
    pub cluster_id: String,
    pub version: Version,
}

impl Jobs<'_> {
    pub async fn submit(&self, body: &Json) -> Result<Submitted, Error> {
        let request = self.request((Method::POST, &[]), (Method::POST, &["jobs", "submit-job"]));
        let reply = self.api.call_once(request.body(body.clone())).await?;
        let record = reply.get("job_submit_result").or(reply.get("job_execution")).unwrap_or(&reply);
        let failure = record.text("state").filter(|state| state.contains("FAILED"));
        match (self.job(record).id(), failure) {
            (None, None) => Err(Error::Malformed("job id")),
            (id, failure) => Ok(Submitted { id, failure }),
        }
    }

    /// The jobs that have exactly this name.
    pub async fn named(&self, name: &str) -> Result<Vec<Job>, Error> {
        let mut jobs = self.list("job_name", name).await?;
        jobs.retain(|job| job.record["job_name"] == name);
        Ok(jobs)
    }

    /// The job, unless it or its cluster is gone for certain.
    pub async fn get(&self, id: &str) -> Result<Option<Job>, Error> {
        let error =
            match self.api.call(self.request((Method::GET, &[id]), (Method::GET, &["job-exes", id]))).await {
                Ok(reply) => match reply.get("job_detail").or(reply.get("job_execution")) {
                    Some(record) if record.is_object() => return Ok(Some(self.job(record))),
                    _ => Error::Malformed("job"),
                },
                Err(error) => error,
            };
        match error.meaning() {
            Some(Meaning::NoSuchJob | Meaning::NoSuchCluster) => return Ok(None),
            Some(Meaning::Other | Meaning::Fault | Meaning::V2Unavailable) => {}
            None if matches!(error, Error::Malformed(_)) => {}
            _ => return Err(error),
        }
        // No document says how a terminated cluster's job, or a missing v1.1 job, is answered.
        if matches!(self.api.cluster(&self.cluster_id).await, Ok(None)) {
            return Ok(None);
        }
        if self.version == Version::V1
            && let Ok(listed) = self.list("id", id).await
        {
            return Ok(listed.into_iter().find(|job| job.id().as_deref() == Some(id)));
        }
        Err(error)
    }

    pub async fn kill(&self, id: &str) -> Result<(), Error> {
        let request =
            self.request((Method::POST, &[id, "kill"]), (Method::GET, &["job-executions", id, "cancel"]));
        self.api.call(request).await.map(drop)
    }

    pub async fn delete(&self, id: &str) -> Result<(), Error> {
        let mut request =
            self.request((Method::POST, &["batch-delete"]), (Method::DELETE, &["job-executions", id]));
        request.body = (self.version == Version::V2).then(|| json!({"job_id_list": [id]}));
        self.api.call(request).await.map(drop)
    }

    async fn list(&self, filter: &'static str, value: &str) -> Result<Vec<Job>, Error> {
        let request = self.request((Method::GET, &[]), (Method::GET, &["job-exes"])).query(filter, value);
        let listed = match self.version {
            Version::V2 => self.api.list(request, &V2_PAGES).await?,
            Version::V1 => self.api.list(request.query("cluster_id", &self.cluster_id), &V1_PAGES).await?,
        };
        Ok(listed.iter().map(|record| self.job(record)).collect())
    }

    fn request(&self, v2: (Method, &[&str]), v1: (Method, &[&str])) -> Request {
        match self.version {
            Version::V2 => {
                Request::mrs(v2.0, "v2", &[&["clusters", &self.cluster_id, "job-executions"], v2.1].concat())
            }
            Version::V1 => Request::mrs(v1.0, "v1.1", v1.1),
        }
    }

    fn job(&self, record: &Json) -> Job {
        Job { version: self.version, record: record.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_job_that_says_so_has_succeeded() {
        for (version, state, result, expected) in [
            (Version::V2, json!("FINISHED"), json!("SUCCEEDED"), "SUCCEEDED"),
            (Version::V2, json!("FINISHED"), json!("FAILED"), "FAILED"),
            (Version::V2, json!("FINISHED"), json!(null), "UNDEFINED"),
            (Version::V2, json!("FAILED"), json!("UNDEFINED"), "FAILED"),
            (Version::V1, json!(2), json!(1), "UNDEFINED"),
            (Version::V1, json!(3), json!(2), "SUCCEEDED"),
            (Version::V1, json!(3), json!(1), "FAILED"),
            (Version::V1, json!(5), json!(0), "FAILED"),
            (Version::V1, json!(-1), json!(3), "KILLED"),
        ] {
            let record = json!({"job_state": state, "job_result": result, "job_final_status": result});
            assert_eq!(Job { version, record }.result(), expected, "{state} and {result}");
        }
    }
}
