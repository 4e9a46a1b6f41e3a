//! A configured provider, as its resources see it.

use operation::{Claims, Deadline, Protections};
use tfplugin::{Call, Diagnostic, Value};

use crate::google::{Google, READ_LIMIT};
use crate::name::{JobName, may_be_one_project};

pub struct Client {
    /// Absent while the credentials or endpoints are known only after apply.
    pub google: Option<Google>,
    /// The default `project` and `location`. Each may be null or unknown.
    pub defaults: Value,
    /// A map, which may be null or hold unknowns.
    pub default_labels: Value,
    pub adds_attribution_label: bool,
    pub shows_logs: bool,
    /// The domain of Google's APIs: `googleapis.com`, except in a sovereign cloud.
    pub universe_domain: String,
    pub claims: Claims,
    pub protections: Protections,
}

impl Client {
    pub fn google(&self) -> Result<&Google, Diagnostic> {
        self.google.as_ref().ok_or_else(not_known_yet)
    }

    /// The job that a data source or an import names, with the defaults filled into `parts`.
    pub fn resolve(&self, parts: &mut Value) -> Result<JobName, Diagnostic> {
        self.locate(parts, &Value::Null)?;
        if parts["project"].is_unknown() || parts["location"].is_unknown() {
            return Err(not_known_yet());
        }
        JobName::of(parts)
    }

    /// Fills in `project` and `location` where they are not written: from the provider, else from `prior`.
    pub fn locate(&self, value: &mut Value, prior: &Value) -> Result<(), Diagnostic> {
        for (argument, setting, variable) in
            [("project", "project", "GOOGLE_PROJECT"), ("location", "region", "GOOGLE_REGION")]
        {
            if !value[argument].is_null() {
                continue;
            }
            let (default, before) = (&self.defaults[argument], &prior[argument]);
            let found = if default.as_str().is_some() || before.is_null() { default } else { before };
            if found.is_null() {
                let detail =
                    format!("Set `{argument}` here, `{setting}` in the provider block, or {variable}.");
                return Err(Diagnostic::error(format!("No {setting} is set"), detail).at(argument));
            }
            value.set(argument, found);
        }
        Ok(())
    }

    /// Whether `project` is the job's project, by its id or by its number.
    ///
    /// Cloud Run cannot translate between the two, so this reads the job under both and compares the uids.
    pub async fn is_project_of(
        &self,
        call: &Call,
        job: &JobName,
        project: &Value,
    ) -> Result<bool, Diagnostic> {
        let Some(other) = project.as_str().filter(|other| may_be_one_project(&job.project, other)) else {
            return Ok(project.as_str() == Some(&job.project));
        };
        let respelt = JobName::new(other, &job.region, &job.job)?;
        let (google, deadline) = (self.google()?, Deadline::new(call, READ_LIMIT));
        google.is_same_job(&deadline, job, &respelt).await.map_err(|error| {
            error.diagnostic(format!("Cannot tell whether {} and {other} are one project", job.project))
        })
    }
}

fn not_known_yet() -> Diagnostic {
    let detail = "It depends on values that are known only after apply. Apply those first, with `-target`.";
    Diagnostic::error("The provider block is not known yet", detail)
}
