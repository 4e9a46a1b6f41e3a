//! Executions and their tasks.
//!
//! A container's last argument is read as a shell script of `echo`, `sleep` and `exit`, so that one
//! configuration behaves alike here and on Google. `sleep` lasts until the test calls `wake`.

use serde_json::{Value, json};

use super::jobs::Work;
use super::world::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Accepted,
    Running,
    Cancelling { had_started: bool },
    Ended,
}

pub struct Execution {
    pub job: String,
    pub object: Value,
    stage: Stage,
    is_asleep: bool,
    exit_code: i64,
}

impl Execution {
    fn enter(&mut self, stage: Stage, mut completed: Value) {
        self.stage = stage;
        completed["type"] = json!("Completed");
        let retry = json!({"type": "Retry", "state": "CONDITION_SUCCEEDED", "severity": "INFO"});
        self.object["conditions"] =
            json!([{"type": "Started", "state": "CONDITION_SUCCEEDED"}, completed, retry]);
        self.object["runningCount"] = json!(i32::from(stage == Stage::Running));
        if stage == Stage::Ended {
            self.object["reconciling"] = json!(false);
            self.object["completionTime"] = json!(now());
        }
    }

    fn advance(&mut self) {
        let tasks = self.object["taskCount"].as_i64().unwrap();
        match self.stage {
            Stage::Accepted => {
                self.object["startTime"] = json!(now());
                // A passing fault of Google's own, which a client must not take for the outcome.
                let reason = "JOB_STATUS_SERVICE_POLLING_ERROR";
                self.enter(
                    Stage::Running,
                    json!({"state": "CONDITION_RECONCILING", "executionReason": reason}),
                );
            }
            Stage::Running if self.is_asleep => {}
            Stage::Running if self.exit_code == 0 => {
                self.object["succeededCount"] = json!(tasks);
                self.enter(Stage::Ended, json!({"state": "CONDITION_SUCCEEDED"}));
            }
            Stage::Running => {
                self.object["succeededCount"] = json!(tasks - 1);
                self.object["failedCount"] = json!(1);
                let failed = json!({"state": "CONDITION_FAILED", "executionReason": "NON_ZERO_EXIT_CODE", "message": "A task failed."});
                self.enter(Stage::Ended, failed);
            }
            Stage::Cancelling { had_started } => {
                self.object["cancelledCount"] = json!(tasks);
                let reason = had_started.then_some("CANCELLED");
                self.enter(Stage::Ended, json!({"state": "CONDITION_FAILED", "executionReason": reason}));
            }
            Stage::Ended => {}
        }
    }
}

impl World {
    pub(super) fn run_job(&mut self, request: &Request, caller: &str) -> Answer {
        let job = request.name();
        if self.denies_overrides && !request.body["overrides"].is_null() {
            return Err(refusal(403, "PERMISSION_DENIED", "Permission 'run.jobs.runWithOverrides' denied."));
        }
        let stored = self.jobs.get_mut(job).ok_or(not_found(job))?;
        if stored["terminalCondition"]["state"] == "CONDITION_FAILED" {
            return Err(refusal(400, "FAILED_PRECONDITION", "The job is not ready."));
        }
        stored["startExecutionToken"] = Value::Null;
        stored["runExecutionToken"] = Value::Null;
        let name = format!("{job}/executions/{}-{:05}", job.rsplit('/').next().unwrap(), self.next_serial());
        let execution = self.start_execution(job, &name, &request.body["overrides"], caller)?;
        Ok(self.begin(job, Work::Execute, execution))
    }

    pub fn start_execution(&mut self, job: &str, name: &str, overrides: &Value, caller: &str) -> Answer {
        let uid = format!("00000000-0000-4000-9000-{:012}", self.next_serial());
        let stored = self.jobs.get_mut(job).unwrap();
        let short_name = name.rsplit('/').next().unwrap();
        let task = overridden(&stored["template"]["template"], overrides)?;
        let task_count = overrides.get("taskCount").unwrap_or(&stored["template"]["taskCount"]).clone();
        stored["executionCount"] = json!(stored["executionCount"].as_i64().unwrap_or(0) + 1);
        stored["latestCreatedExecution"] =
            json!({"name": short_name, "createTime": now(), "completionStatus": "EXECUTION_PENDING"});

        let script = Script::of(&task["containers"][0]);
        let object = json!({
            "name": name, "uid": uid, "job": job.rsplit('/').next(), "creator": caller, "createTime": now(),
            "template": task, "taskCount": task_count, "parallelism": task_count, "reconciling": true,
            "conditions": [{"type": "Completed", "state": "CONDITION_PENDING"}],
            "logUri": format!("https://console.cloud.google.com/logs/viewer?execution={short_name}"),
        });
        script.lines.iter().for_each(|line| self.log(name, task_count.as_i64().unwrap() - 1, line));
        self.started.push(name.to_owned());
        self.executions.push(Execution {
            job: job.to_owned(),
            object: object.clone(),
            stage: Stage::Accepted,
            is_asleep: script.sleeps,
            exit_code: script.exit_code,
        });
        Ok(object)
    }

    /// Ends the `sleep` of every execution.
    pub fn wake(&mut self) {
        self.executions.iter_mut().for_each(|execution| execution.is_asleep = false);
    }

    pub(super) fn execution(&mut self, name: &str) -> Result<&mut Execution, Refusal> {
        self.executions.iter_mut().find(|execution| execution.object["name"] == name).ok_or(not_found(name))
    }

    pub(super) fn get_execution(&mut self, name: &str) -> Answer {
        let execution = self.execution(name)?;
        execution.advance();
        Ok(execution.object.clone())
    }

    pub fn cancel_execution(&mut self, name: &str) -> Answer {
        let execution = self.execution(name)?;
        if execution.stage == Stage::Ended {
            return Err(refusal(400, "FAILED_PRECONDITION", "The execution is not running."));
        }
        let stage = Stage::Cancelling { had_started: execution.stage != Stage::Accepted };
        execution.enter(stage, json!({"state": "CONDITION_RECONCILING", "executionReason": "CANCELLING"}));
        let (job, object) = (execution.job.clone(), execution.object.clone());
        Ok(self.begin(&job, Work::Execute, object))
    }

    pub(super) fn list_executions(&self, request: &Request) -> Answer {
        let job = request.name().trim_end_matches("/executions");
        self.jobs.get(job).ok_or(not_found(job))?;
        let newest_first =
            self.executions.iter().rev().filter(|execution| execution.job == job && !self.lists_lag);
        let objects: Vec<_> = newest_first.map(|execution| execution.object.clone()).collect();
        Ok(page("executions", &objects, request.query.get("pageToken").map(String::as_str)))
    }

    /// Only the last task fails.
    pub(super) fn list_tasks(&mut self, request: &Request) -> Answer {
        let name = request.name().trim_end_matches("/tasks");
        let execution = self.execution(name)?;
        let count = execution.object["taskCount"].as_i64().unwrap();
        let tasks = (0..count).map(|index| {
            let mut task = json!({"name": format!("{name}/tasks/{}-task{index}", name.rsplit('/').next().unwrap()), "index": index});
            if index == count - 1 && execution.object["failedCount"] == 1 {
                task["retried"] = execution.object["template"]["maxRetries"].clone();
                task["lastAttemptResult"] = json!({"exitCode": execution.exit_code, "status": {"code": 10, "message": "The container exited with an error."}});
            }
            task
        });
        Ok(page("tasks", &tasks.collect::<Vec<_>>(), request.query.get("pageToken").map(String::as_str)))
    }
}

/// Arguments replace, and variables merge.
fn overridden(task: &Value, overrides: &Value) -> Answer {
    let (mut task, mut overrides) = (task.clone(), overrides.clone());
    task["timeout"] = overrides.get("timeout").unwrap_or(&task["timeout"]).clone();
    for change in items(&mut overrides, "containerOverrides") {
        let container = items(&mut task, "containers")
            .find(|container| change["name"].is_null() || container["name"] == change["name"])
            .ok_or(bad_field("overrides.container_overrides", "no container has that name"))?;
        if change["clearArgs"] == true || !change["args"].is_null() {
            container["args"] = change["args"].clone();
        }
        let added: Vec<_> = items(change, "env").map(|variable| variable.clone()).collect();
        let kept = items(container, "env").filter(|old| added.iter().all(|new| new["name"] != old["name"]));
        container["env"] = kept.map(|old| old.clone()).chain(added.iter().cloned()).collect();
    }
    Ok(task)
}

#[derive(Default)]
struct Script {
    lines: Vec<String>,
    sleeps: bool,
    exit_code: i64,
}

impl Script {
    fn of(container: &Value) -> Self {
        let last_argument = container["args"].as_array().and_then(|args| args.last()?.as_str());
        let variables = container["env"].as_array().into_iter().flatten();
        let text = variables.fold(last_argument.unwrap_or_default().to_owned(), |text, variable| {
            let name = format!("${}", variable["name"].as_str().unwrap());
            text.replace(&name, variable["value"].as_str().unwrap_or_default())
        });
        let mut script = Self::default();
        for command in text.split(';') {
            match command.trim().split_once(' ') {
                Some(("echo", line)) => script.lines.push(line.to_owned()),
                Some(("sleep", _)) => script.sleeps = true,
                Some(("exit", code)) => script.exit_code = code.parse().unwrap(),
                _ => {}
            }
        }
        script
    }
}
