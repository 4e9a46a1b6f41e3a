//! The Google that a test runs against.
//!
//! That is the stand-in, unless `WINDLASS_GOOGLE_PROJECT` names a real project. Then the tests that need
//! no faults run there instead, as docs/cloud-run.md describes.

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};
use testbed::{Cli, Provider, Workspace, eventually, on_both_clis};

use crate::stand_in::{Mode, PROJECT, REGION, StandIn};

const IMAGE: &str = "mirror.gcr.io/library/busybox:1.37";

/// A workspace, and the Google that it talks to.
pub struct Scene {
    workspace: Workspace,
    stand_in: Option<StandIn>,
    pub project: String,
    /// A service account in the project.
    pub account: String,
    /// Starts every name, so that runs against one project do not collide.
    prefix: String,
    token: String,
}

/// Runs a scenario that a real project can run too. Such a test has `anywhere` in its name.
pub fn anywhere(scenario: impl Fn(&mut Scene)) {
    match std::env::var("WINDLASS_GOOGLE_PROJECT").ok().filter(|project| !project.is_empty()) {
        Some(project) => on_both_clis(|cli| scenario(&mut Scene::real(cli, &project))),
        None => on_stand_in(scenario),
    }
}

/// Terraform meets the plain stand-in and OpenTofu the awkward one, which covers both at no extra cost.
pub fn on_stand_in(scenario: impl Fn(&mut Scene)) {
    on_both_clis(|cli| {
        scenario(&mut Scene::simulated(cli, if cli == Cli::Terraform { Mode::Plain } else { Mode::Awkward }));
    });
}

fn workspace(cli: Cli, project: &str, token: &str) -> Workspace {
    let mut workspace =
        Workspace::new(cli, &Provider::built(env!("CARGO_BIN_EXE_terraform-provider-cloudrun")));
    workspace
        .env("GOOGLE_PROJECT", project)
        .env("GOOGLE_REGION", REGION)
        .env("GOOGLE_OAUTH_ACCESS_TOKEN", token);
    workspace
}

impl Scene {
    fn simulated(cli: Cli, mode: Mode) -> Self {
        let stand_in = StandIn::start(mode);
        let token = stand_in.world().issue("deployer@example.test");
        let mut workspace = workspace(cli, PROJECT, &token);
        for (service, path) in [
            ("CLOUD_RUN_V2", "run/v2"),
            ("CLOUD_SCHEDULER", "cloudscheduler/v1"),
            ("LOGGING", "logging/v2"),
            ("MONITORING", "monitoring"),
            ("IAM_CREDENTIALS", "iamcredentials/v1"),
        ] {
            workspace.env(&format!("GOOGLE_{service}_CUSTOM_ENDPOINT"), format!("{}/{path}/", stand_in.url));
        }
        // The stand-in speaks plain HTTP, so this stops only what would have gone to Google.
        workspace.env("HTTPS_PROXY", &stand_in.url);
        let account = format!("cron@{PROJECT}.iam.gserviceaccount.com");
        Self {
            workspace,
            stand_in: Some(stand_in),
            project: PROJECT.into(),
            account,
            prefix: String::new(),
            token,
        }
    }

    fn real(cli: Cli, project: &str) -> Self {
        let variable = |name| std::env::var(name).unwrap_or_else(|_| panic!("a real project needs {name}"));
        let (token, account) =
            (variable("WINDLASS_GOOGLE_TOKEN"), variable("WINDLASS_GOOGLE_SERVICE_ACCOUNT"));
        let prefix = format!("windlass-{:06x}-", fastrand::u32(..1 << 24));
        Self {
            workspace: workspace(cli, project, &token),
            stand_in: None,
            project: project.into(),
            account,
            prefix,
            token,
        }
    }

    pub fn google(&self) -> &StandIn {
        self.stand_in.as_ref().unwrap()
    }

    /// Writes main.tf. `@name` is a job's name, `@account` the service account and `@shell` the arguments
    /// of a container that runs its `args` as a script.
    pub fn configure(&self, configuration: &str) {
        let text = configuration
            .replace("@shell", &format!("image = \"{IMAGE}\"\ncommand = [\"sh\", \"-c\"]"))
            .replace("@account", &self.account)
            .replace("\"@", &format!("\"{}", self.prefix));
        self.write("main.tf", text);
    }

    /// Replaces text in main.tf.
    pub fn change(&self, from: &str, to: &str) {
        self.edit("main.tf", from, to);
    }

    /// The full name of a job, or of its trigger.
    pub fn id(&self, name: &str) -> String {
        format!("projects/{}/locations/{REGION}/jobs/{}{name}", self.project, self.prefix)
    }

    /// Calls Cloud Run as someone else. A 404 gives null.
    pub fn cloud_run(&self, method: &str, path: &str, body: Value) -> Value {
        self.call("run", method, &format!("v2/{path}"), body)
    }

    pub fn scheduler(&self, method: &str, path: &str, body: Value) -> Value {
        self.call("cloudscheduler", method, &format!("v1/{path}"), body)
    }

    pub fn job(&self, name: &str) -> Value {
        self.cloud_run("GET", &self.id(name), Value::Null)
    }

    pub fn trigger(&self, name: &str) -> Value {
        self.scheduler("GET", &self.id(name), Value::Null)
    }

    /// Changes a job as gcloud would, and waits for that to take effect.
    pub fn edit_job(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut job = self.job(name);
        edit(&mut job);
        self.cloud_run("PATCH", &self.id(name), job);
        eventually("the job settles", || self.job(name)["reconciling"] != true);
    }

    pub fn policy(&self, name: &str) -> Value {
        self.cloud_run(
            "GET",
            &format!("{}:getIamPolicy?options.requestedPolicyVersion=3", self.id(name)),
            Value::Null,
        )
    }

    pub fn set_bindings(&self, name: &str, bindings: Value) {
        let policy = json!({"policy": {"version": 3, "bindings": bindings}});
        self.cloud_run("POST", &format!("{}:setIamPolicy", self.id(name)), policy);
    }

    /// The binding that gives the scene's account a role.
    pub fn binding(&self, role: &str) -> Value {
        json!({"role": format!("roles/run.{role}"), "members": [format!("serviceAccount:{}", self.account)]})
    }

    /// The execution that a `cloudrun_job_execution` stands for.
    pub fn execution(&self, resource: &str) -> Value {
        let state = self.attributes(&format!("cloudrun_job_execution.{resource}"));
        self.cloud_run("GET", state["id"].as_str().unwrap(), Value::Null)
    }

    fn call(&self, service: &str, method: &str, path: &str, body: Value) -> Value {
        let url = match &self.stand_in {
            Some(stand_in) => format!("{}/{service}/{path}", stand_in.url),
            None => format!("https://{service}.googleapis.com/{path}"),
        };
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let client = reqwest::Client::builder();
            let client = if self.stand_in.is_some() { client.no_proxy().tls_certs_only([]) } else { client };
            let request =
                client.build().unwrap().request(method.parse().unwrap(), url).bearer_auth(&self.token);
            let response = if body.is_null() { request } else { request.json(&body) }.send().await.unwrap();
            let (status, answer) = (response.status(), response.json::<Value>().await.unwrap());
            assert!(status.is_success() || status == 404, "{method} {path}: {answer}");
            if status == 404 { Value::Null } else { answer }
        })
    }
}

impl Deref for Scene {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut Workspace {
        &mut self.workspace
    }
}

impl Drop for Scene {
    /// A failed test must leave nothing behind in a real project.
    fn drop(&mut self) {
        if self.stand_in.is_none() {
            self.run(&["destroy", "-auto-approve"]);
        }
    }
}

/// An unprotected job that runs `script`, with `more` among its arguments.
pub fn job(name: &str, script: &str, more: &str) -> String {
    format!(
        r#"
        resource "cloudrun_job" "{name}" {{
          name                = "@{name}"
          deletion_protection = false
          template {{
            template {{
              max_retries = 0
              containers {{
                @shell
                args = ["{script}"]
              }}
            }}
          }}
          {more}
        }}
        "#
    )
}

/// A `schedule` block that fires once a year, with `more` among its arguments.
pub fn schedule(more: &str) -> String {
    format!("schedule {{\ncron = \"0 3 1 1 *\"\nservice_account = \"@account\"\n{more}\n}}")
}

/// A run of a job that `job` declared, with `more` among its arguments.
pub fn execution(name: &str, job: &str, more: &str) -> String {
    format!("resource \"cloudrun_job_execution\" \"{name}\" {{\njob = cloudrun_job.{job}.id\n{more}\n}}\n")
}
