//! Both job APIs. A job's name scripts it: `fail` ends in failure, and `hold` runs until it is ended.

use serde_json::{Value as Json, json};

use super::{Outcome, Reply, Request, USER, World, is_listed, refuse};

/// 2024-01-02 03:04:05 UTC.
const SUBMITTED_MS: i64 = 1_704_164_645_000;
const MOST_RUNNING: usize = 10;

pub struct Job {
    pub id: String,
    pub cluster: String,
    /// The body that was submitted.
    pub request: Json,
    /// `None` while it runs.
    pub result: Option<&'static str>,
    pub deleted: bool,
    /// How many more listings leave it out.
    pub list_lag: usize,
    reads: usize,
    killed: bool,
}

impl Job {
    pub fn name(&self) -> &str {
        self.request["job_name"].as_str().unwrap()
    }

    pub fn is_v1(&self) -> bool {
        self.request["job_type"].is_number()
    }

    fn advance(&mut self) -> &Self {
        self.reads += 1;
        self.result = self.result.or(match self.name() {
            _ if self.killed => Some("KILLED"),
            name if name.contains("hold") || self.reads < 2 => None,
            name if name.contains("fail") => Some("FAILED"),
            _ => Some("SUCCEEDED"),
        });
        self
    }

    fn v2_record(&self) -> Json {
        let text = |value: &Json| value.as_str().unwrap().to_owned();
        let arguments: Vec<_> =
            self.request["arguments"].as_array().into_iter().flatten().map(text).collect();
        let properties = self.request["properties"].as_object().into_iter().flatten();
        let properties: Vec<_> = properties.map(|(key, value)| format!("{key}={}", text(value))).collect();
        json!({
            "job_id": self.id, "job_name": self.name(), "user": USER, "queue": "default", "job_progress": 100.0,
            "job_type": text(&self.request["job_type"]).replace("SparkPython", "SparkSubmit"),
            // A program that fails by itself is FINISHED all the same.
            "job_state": match self.result {
                None if self.reads == 0 => "New",
                None => "RUNNING",
                Some("KILLED") => "KILLED",
                Some(_) => "FINISHED",
            },
            "job_result": self.result.unwrap_or("UNDEFINED"),
            "app_id": "application_1_0002", "tracking_url": "https://yarn.example/application_1_0002",
            "submitted_time": SUBMITTED_MS, "started_time": SUBMITTED_MS + 1000,
            "finished_time": self.result.map_or(0, |_| SUBMITTED_MS + 60_000),
            "arguments": format!("[{}]", arguments.join(", ")),
            "properties": format!("{{{}}}", properties.join(", ")),
        })
    }

    fn v1_record(&self) -> Json {
        // The documents' own samples show the status "error" beside a running job.
        let (state, status) = match self.result {
            None => (2, 1),
            Some("SUCCEEDED") => (3, 2),
            Some("KILLED") => (-1, 3),
            Some(_) => (3, 1),
        };
        let mut record = json!({
            "id": self.id, "job_id": "", "job_state": state, "job_final_status": status, "hql": null,
            "create_at": SUBMITTED_MS, "start_time": SUBMITTED_MS + 1000,
            "end_time": self.result.map(|_| SUBMITTED_MS + 60_000),
        });
        record.as_object_mut().unwrap().extend(self.request.as_object().unwrap().clone());
        record
    }
}

impl World {
    /// Records a job as if it had been submitted with this body.
    pub fn add_job(&mut self, cluster: &str, request: Json) -> &mut Job {
        let (id, cluster) = (self.new_id(), cluster.to_owned());
        let list_lag = self.list_lag;
        self.jobs.push(Job {
            id,
            cluster,
            request,
            result: None,
            deleted: false,
            list_lag,
            reads: 0,
            killed: false,
        });
        self.jobs.last_mut().unwrap()
    }

    /// The latest job of this name.
    pub fn job(&mut self, name: &str) -> &mut Job {
        self.jobs
            .iter_mut()
            .rfind(|job| job.name() == name)
            .unwrap_or_else(|| panic!("no job is named {name}"))
    }

    /// How many jobs of this name were ever started.
    pub fn runs_of(&self, name: &str) -> usize {
        self.jobs.iter().filter(|job| job.name() == name).count()
    }

    pub(super) fn v2_jobs(&mut self, request: &Request, cluster_id: &str, path: &[&str]) -> Outcome {
        let cluster = self.live_cluster(cluster_id)?;
        if !cluster.has_v2_jobs {
            return refuse("0167", "The v2 job API cannot be accessed.");
        }
        match (request.method.as_str(), path) {
            ("POST", []) if cluster.has_kerberos() && !cluster.synced_users.contains(&USER.to_owned()) => {
                refuse("0192", "The current user does not exist on MRS Manager.")
            }
            ("POST", []) => {
                let id = &self.submit(cluster_id, request, "0177")?.id;
                Ok(Reply::new(200, json!({"job_submit_result": {"job_id": id, "state": "COMPLETE"}})))
            }
            ("GET", []) => {
                let all: Vec<_> = self.listed(cluster_id, request, false).map(Job::v2_record).collect();
                let page = request.page("offset", "limit", &all);
                Ok(Reply::new(202, json!({"total_record": all.len(), "job_list": page})))
            }
            ("GET", [id]) => {
                Ok(Reply::new(202, json!({"job_detail": self.v2_job(id)?.advance().v2_record()})))
            }
            ("POST", [id, "kill"]) => match self.v2_job(id)? {
                job if job.request["job_type"] == "SparkSql" => refuse("0175", "Failed to kill the job."),
                job => {
                    job.killed = true;
                    Ok(Reply::new(202, Json::Null))
                }
            },
            ("POST", ["batch-delete"]) => {
                let job = self.v2_job(request.json()["job_id_list"][0].as_str().unwrap())?;
                delete(job).map(|()| Reply::new(202, Json::Null))
            }
            _ => Err(Reply::no_route()),
        }
    }

    pub(super) fn v1_jobs(&mut self, request: &Request, path: &[&str]) -> Outcome {
        match (request.method.as_str(), path) {
            ("POST", ["jobs", "submit-job"]) => {
                let cluster_id = request.json()["cluster_id"].as_str().unwrap().to_owned();
                self.check_v1(&cluster_id)?;
                let record = self.submit(&cluster_id, request, "12000060")?.v1_record();
                // The documents wrap this reply and the SDK does not.
                Ok(Reply::new(
                    200,
                    if record["job_type"] == 1 { record } else { json!({"job_execution": record}) },
                ))
            }
            ("GET", ["job-exes"]) => {
                let cluster_id = request.parameter("cluster_id").unwrap();
                self.check_v1(cluster_id)?;
                let all: Vec<_> = self.listed(cluster_id, request, true).map(Job::v1_record).collect();
                let page = request.page("current_page", "page_size", &all);
                Ok(Reply::new(200, json!({"totalRecord": all.len(), "job_executions": page})))
            }
            ("GET", ["job-exes", id]) => {
                Ok(Reply::new(200, json!({"job_execution": self.v1_job(id)?.advance().v1_record()})))
            }
            ("GET", ["job-executions", id, "cancel"]) => {
                self.v1_job(id)?.killed = true;
                Ok(Reply::new(200, Json::Null))
            }
            ("DELETE", ["job-executions", id]) => {
                delete(self.v1_job(id)?).map(|()| Reply::new(204, Json::Null))
            }
            _ => Err(Reply::no_route()),
        }
    }

    fn check_v1(&mut self, cluster_id: &str) -> Result<(), Reply> {
        match self.live_cluster(cluster_id)? {
            cluster if !cluster.has_v1_jobs => refuse("12000085", "The API is unavailable in this version."),
            cluster if cluster.has_kerberos() => {
                refuse("12000064", "Security clusters do not support this API.")
            }
            _ => Ok(()),
        }
    }

    fn submit(&mut self, cluster_id: &str, request: &Request, cap_code: &str) -> Result<&mut Job, Reply> {
        if self.jobs.iter().filter(|job| job.cluster == cluster_id && job.result.is_none()).count()
            >= MOST_RUNNING
        {
            return Err(Reply::error(500, cap_code, "The number of running jobs cannot exceed 10."));
        }
        Ok(self.add_job(cluster_id, request.json()))
    }

    /// Newest first. The name filter also matches longer names.
    fn listed(&mut self, cluster_id: &str, request: &Request, v1: bool) -> impl Iterator<Item = &Job> {
        let matching = self.jobs.iter_mut().rev().filter(move |job| {
            job.cluster == cluster_id
                && !job.deleted
                && job.is_v1() == v1
                && job.name().contains(request.parameter("job_name").unwrap_or_default())
                && request.parameter("id").is_none_or(|id| id == job.id)
        });
        matching.filter_map(|job| is_listed(&mut job.list_lag).then_some(&*job))
    }

    fn v2_job(&mut self, id: &str) -> Result<&mut Job, Reply> {
        let job = self.jobs.iter_mut().find(|job| job.id == id && !job.deleted && !job.is_v1());
        job.ok_or(Reply::error(400, "0176", "The job does not exist."))
    }

    fn v1_job(&mut self, id: &str) -> Result<&mut Job, Reply> {
        let job = self.jobs.iter_mut().find(|job| job.id == id && !job.deleted && job.is_v1());
        job.ok_or(Reply::new(404, Json::Null))
    }
}

fn delete(job: &mut Job) -> Result<(), Reply> {
    if job.result.is_none() {
        return refuse("0183", "The job is running.");
    }
    job.deleted = true;
    Ok(())
}
