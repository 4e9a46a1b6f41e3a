//! Jobs, their defaults and their long-running operations.
//!
//! An image or a secret whose name holds `missing` is accepted, and then fails the operation. A disk
//! volume stands for the features that need a launch stage.

use serde_json::{Value, json};

use super::world::*;

const RESERVED_PREFIXES: [&str; 4] =
    ["run.googleapis.com", "cloud.googleapis.com", "serving.knative.dev", "autoscaling.knative.dev"];

pub struct Operation {
    answer: Value,
    job: String,
    work: Work,
    polls_left: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Reconcile,
    Delete,
    /// A run's or a cancellation's. It ends with the execution.
    Execute,
}

impl World {
    pub(super) fn create_job(&mut self, request: &Request, caller: &str) -> Answer {
        let id = request.query.get("jobId").cloned().unwrap_or_else(|| format!("job-{}", self.serial));
        let name = format!("{}/{id}", request.name());
        if !request.body["name"].is_null() {
            return Err(bad_field("job.name", "must be empty on create"));
        }
        if self.jobs.contains_key(&name) {
            return Err(refusal(409, "ALREADY_EXISTS", format!("Resource '{id}' already exists.")));
        }
        let uid = format!("00000000-0000-4000-8000-{:012}", self.next_serial());
        let born = json!({"uid": uid, "generation": "0", "createTime": now(), "creator": caller, "latestCreatedExecution": {}});
        self.store_job(&name, request, &born, caller)
    }

    pub(super) fn patch_job(&mut self, request: &Request, caller: &str) -> Answer {
        let old = self.jobs.get(request.name()).ok_or(not_found(request.name()))?.clone();
        if request.body.get("etag").is_some_and(|etag| *etag != old["etag"]) {
            return Err(refusal(409, "ABORTED", "Conflict: the job was changed by someone else."));
        }
        self.store_job(request.name(), request, &old, caller)
    }

    fn store_job(&mut self, name: &str, request: &Request, old: &Value, caller: &str) -> Answer {
        let mut job = request.body.clone();
        drop_zeros(&mut job);
        validate(&job)?;
        self.fill_defaults(&mut job);
        for kept in
            ["uid", "createTime", "creator", "latestCreatedExecution", "executionCount", "observedGeneration"]
        {
            job[kept] = old[kept].clone();
        }
        let generation = old["generation"].as_str().unwrap().parse::<u64>().unwrap() + 1;
        job["name"] = json!(name);
        job["generation"] = json!(generation.to_string());
        job["etag"] = json!(format!("\"etag-{}\"", self.next_serial()));
        job["lastModifier"] = json!(caller);
        job["updateTime"] = json!(now());
        job["reconciling"] = json!(true);
        job["terminalCondition"] = json!({"type": "Ready", "state": "CONDITION_RECONCILING"});
        if request.query.get("validateOnly").is_some_and(|flag| flag == "true") {
            return Ok(json!({"metadata": job}));
        }
        let execution =
            token_execution(&job, "startExecutionToken").or(token_execution(&job, "runExecutionToken"));
        if execution.as_ref().is_some_and(|execution| self.execution(execution).is_ok()) {
            return Err(refusal(409, "ALREADY_EXISTS", "The execution already exists."));
        }
        self.jobs.insert(name.to_owned(), job.clone());
        if let Some(execution) = execution.filter(|_| !job["template"].to_string().contains("missing")) {
            self.start_execution(name, &execution, &Value::Null, caller)?;
        }
        Ok(self.begin(name, Work::Reconcile, job))
    }

    fn fill_defaults(&self, job: &mut Value) {
        job["launchStage"] = json!("GA");
        or_default(&mut job["template"], "taskCount", json!(1));
        let task = &mut job["template"]["template"];
        or_default(task, "maxRetries", json!(3));
        or_default(task, "timeout", json!("600s"));
        or_default(
            task,
            "serviceAccount",
            json!(format!("{PROJECT_NUMBER}-compute@developer.gserviceaccount.com")),
        );
        or_default(task, "executionEnvironment", json!("EXECUTION_ENVIRONMENT_GEN2"));
        rewrite_cloud_sql(task);
        let memory = if task["containers"][1].is_null() { "512Mi" } else { "256Mi" };
        for container in items(task, "containers") {
            if container["resources"]["limits"].is_null() || self.is_awkward() {
                or_default(&mut container["resources"]["limits"], "cpu", json!("1000m"));
                or_default(&mut container["resources"]["limits"], "memory", json!(memory));
            }
            if self.is_awkward() {
                container
                    .get_mut("env")
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|env| env.reverse());
                container.pointer_mut("/sourceCode/inlinedSource").map(Value::take);
            }
        }
        if let Some(vpc) = task.get_mut("vpcAccess") {
            or_default(vpc, "egress", json!("PRIVATE_RANGES_ONLY"));
            for interface in items(vpc, "networkInterfaces").filter(|_| self.is_awkward()) {
                or_default(interface, "subnetwork", interface["network"].clone());
                or_default(interface, "network", json!("default"));
            }
        }
        if self.is_awkward() {
            let [by_id, by_number] =
                [PROJECT, PROJECT_NUMBER].map(|project| format!("projects/{project}/secrets/"));
            *task = task.to_string().replace(&by_id, &by_number).parse().unwrap();
        }
    }

    pub(super) fn get_job(&mut self, name: &str) -> Answer {
        let pending = self
            .operations
            .iter()
            .find(|(_, each)| each.job == name && each.work != Work::Execute && each.polls_left > 0);
        if let Some(operation) = pending.map(|(operation, _)| operation.clone()) {
            self.get_operation(&operation)?;
        }
        self.jobs.get(name).cloned().ok_or(not_found(name))
    }

    pub(super) fn delete_job(&mut self, request: &Request) -> Answer {
        let name = request.name();
        let job = self.jobs.get_mut(name).ok_or(not_found(name))?;
        if request.query.get("etag").is_some_and(|etag| job["etag"] != *etag) {
            return Err(refusal(409, "ABORTED", "Conflict: the job was changed by someone else."));
        }
        job["deleteTime"] = json!(now());
        let job = job.clone();
        Ok(self.begin(name, Work::Delete, job))
    }

    pub(super) fn begin(&mut self, job: &str, work: Work, mut metadata: Value) -> Value {
        let name = format!("{}/operations/{}", job.split("/jobs/").next().unwrap(), self.next_serial());
        let kind = if work == Work::Execute { "Execution" } else { "Job" };
        metadata["@type"] = json!(format!("type.googleapis.com/google.cloud.run.v2.{kind}"));
        let answer = json!({"name": name, "metadata": metadata});
        self.operations
            .insert(name, Operation { answer: answer.clone(), job: job.to_owned(), work, polls_left: 2 });
        answer
    }

    pub(super) fn get_operation(&mut self, name: &str) -> Answer {
        let mut operation = self.operations.remove(name).ok_or(not_found(name))?;
        let run = self.gating_run(&operation);
        let is_running = run.as_ref().is_some_and(|run| run["completionTime"].is_null());
        if operation.polls_left > 0 && operation.work != Work::Execute && !is_running {
            operation.polls_left -= 1;
            if operation.polls_left == 0 {
                self.finish(&mut operation, run.is_some_and(|run| run["succeededCount"] != run["taskCount"]));
            }
        }
        if operation.work == Work::Execute {
            let execution = self.get_execution(operation.answer["metadata"]["name"].as_str().unwrap())?;
            operation.answer["done"] = json!(!execution["completionTime"].is_null());
            // A run that was cancelled after it started ends its operation with no error.
            if !execution["failedCount"].is_null() {
                operation.answer["error"] = json!({"code": 10, "message": "A task failed."});
            } else if !execution["cancelledCount"].is_null() && execution["startTime"].is_null() {
                operation.answer["error"] = json!({"code": 2});
            }
        }
        let answer = operation.answer.clone();
        self.operations.insert(name.to_owned(), operation);
        Ok(answer)
    }

    /// The execution of a write's `runExecutionToken`. The job is ready only when that has succeeded.
    fn gating_run(&mut self, operation: &Operation) -> Option<Value> {
        let name = token_execution(&operation.answer["metadata"], "runExecutionToken")?;
        (operation.work == Work::Reconcile).then(|| self.get_execution(&name).ok())?
    }

    fn finish(&mut self, operation: &mut Operation, has_run_failed: bool) {
        operation.answer["done"] = json!(true);
        if !self.is_awkward() {
            operation.answer["response"] = operation.answer["metadata"].clone();
        }
        if operation.work == Work::Delete {
            self.jobs.remove(&operation.job);
            self.policies.remove(&operation.job);
            self.executions.retain(|execution| execution.job != operation.job);
        }
        let Some(job) = self.jobs.get_mut(&operation.job) else { return };
        if job["generation"] != operation.answer["metadata"]["generation"] {
            return;
        }
        let run_failure = has_run_failed.then_some(("UNKNOWN", "The execution failed."));
        job["reconciling"] = json!(false);
        job["observedGeneration"] = job["generation"].clone();
        job["terminalCondition"] = match late_failure(job).or(run_failure) {
            None => json!({"type": "Ready", "state": "CONDITION_SUCCEEDED"}),
            Some((reason, message)) => {
                operation.answer["response"] = Value::Null;
                operation.answer["error"] = json!({"code": 9, "message": message});
                json!({"type": "Ready", "state": "CONDITION_FAILED", "reason": reason, "message": message})
            }
        };
    }
}

fn token_execution(job: &Value, field: &str) -> Option<String> {
    let name = job["name"].as_str()?;
    Some(format!("{name}/executions/{}-{}", name.rsplit('/').next()?, job[field].as_str()?))
}

/// Google keeps Cloud SQL apart from the other volumes, and builds its volume and its mount anew for each reply.
/// The path is rewritten in GoogleCloudPlatform/k8s-config-connector's recording `runjobsql`, at 5752d6c554.
fn rewrite_cloud_sql(task: &mut Value) {
    let Some(volumes) = task.get_mut("volumes").and_then(Value::as_array_mut) else { return };
    volumes.sort_by_key(|volume| volume["cloudSqlInstance"].is_object());
    let Some(volume) = volumes.last().filter(|volume| volume["cloudSqlInstance"].is_object()) else { return };
    let name = volume["name"].clone();
    let container = &mut task["containers"][0];
    let others: Vec<_> =
        items(container, "volumeMounts").filter(|it| it["name"] != name).map(Value::take).collect();
    container["volumeMounts"] =
        others.into_iter().chain([json!({"name": name, "mountPath": "/cloudsql"})]).collect();
}

fn late_failure(job: &Value) -> Option<(&'static str, &'static str)> {
    let task = &job["template"]["template"];
    if task["containers"][0]["image"].to_string().contains("missing") {
        Some(("CONTAINER_MISSING", "The image was not found."))
    } else if task["volumes"].to_string().contains("missing") {
        Some(("SECRETS_ACCESS_CHECK_FAILED", "The secret was not found."))
    } else {
        None
    }
}

fn validate(job: &Value) -> Result<(), Refusal> {
    for (owner, map) in
        [job, &job["template"]].into_iter().flat_map(|owner| [(owner, "labels"), (owner, "annotations")])
    {
        let mut keys = owner[map].as_object().into_iter().flat_map(|map| map.keys());
        if keys.any(|key| RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix))) {
            return Err(bad_field(&format!("job.{map}"), "system keys are not supported"));
        }
    }
    let task = &job["template"]["template"];
    let vpc = &task["vpcAccess"];
    if task["containers"][0]["image"].is_null() {
        Err(bad_field("job.template.template.containers[0].image", "an image is required"))
    } else if task["maxRetries"].as_i64().is_some_and(|retries| retries > 10) {
        Err(bad_field("job.template.template.max_retries", "must be between 0 and 10"))
    } else if task["volumes"].to_string().contains("\"DISK\"") && job["launchStage"] != "BETA" {
        Err(refusal(400, "FAILED_PRECONDITION", "Precondition check failed."))
    } else if !job["startExecutionToken"].is_null() && !job["runExecutionToken"].is_null() {
        Err(bad_field("job", "give one execution token, not both"))
    } else if !vpc["connector"].is_null() && !vpc["networkInterfaces"].is_null() {
        Err(bad_field(
            "job.template.template.vpc_access",
            "give a connector or a network interface, not both",
        ))
    } else {
        Ok(())
    }
}
