//! A job's name, and the addresses made from it.

use std::fmt;

use tfplugin::{Call, Diagnostic, Path, Value};

/// One part of a name. Each is checked before use, so that none can alter a URL or a log filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Project,
    Region,
    Job,
    Trigger,
}

impl Part {
    pub fn check(self, text: &str) -> Result<(), Diagnostic> {
        let only = |extra: &str| {
            text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || extra.contains(c))
        };
        let is_label =
            only("-") && text.starts_with(|c: char| c.is_ascii_lowercase()) && !text.ends_with('-');
        let (is_valid, what, rule) = match self {
            Self::Project => (
                only("-.:") && text.starts_with(|c: char| c.is_ascii_alphanumeric()),
                "project",
                "Give the project's id or number, not its display name",
            ),
            Self::Region => (is_label, "region", "Give a region such as \"europe-west1\""),
            Self::Job => (
                is_label && text.len() <= 63,
                "job name",
                "Use at most 63 lowercase letters, digits and hyphens; start with a letter, and end with no hyphen",
            ),
            Self::Trigger => (
                (1..=500).contains(&text.len())
                    && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
                "schedule name",
                "Use at most 500 letters, digits, hyphens and underscores",
            ),
        };
        if is_valid {
            Ok(())
        } else {
            Err(Diagnostic::error(format!("Invalid {what}"), format!("{text:?} is not a {what}. {rule}.")))
        }
    }

    /// Reports the argument at `path` if it is set and invalid.
    pub fn validate(self, call: &Call, config: &Value, path: impl Into<Path>) {
        let path = path.into();
        if let Some(Err(error)) = config.at(&path).as_str().map(|text| self.check(text)) {
            call.report(error.at(path));
        }
    }
}

/// A job's project, region and name. It displays as the job's id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobName {
    pub project: String,
    pub region: String,
    pub job: String,
}

impl JobName {
    pub fn new(project: &str, region: &str, job: &str) -> Result<Self, Diagnostic> {
        Part::Project.check(project)?;
        Part::Region.check(region)?;
        Part::Job.check(job)?;
        Ok(Self { project: project.to_owned(), region: region.to_owned(), job: job.to_owned() })
    }

    /// The job that a `cloudrun_job`'s state or plan describes.
    pub fn of(job: &Value) -> Result<Self, Diagnostic> {
        let part = |name: &str| job[name].as_str().unwrap_or_default();
        Self::new(part("project"), part("location"), part("name"))
    }

    pub fn parent(&self) -> String {
        format!("projects/{}/locations/{}", self.project, self.region)
    }

    /// The full name of one of its executions.
    pub fn execution(&self, short_name: &str) -> String {
        format!("{self}/executions/{short_name}")
    }

    /// Google's own services call this, so it ignores any custom endpoint.
    pub fn run_uri(&self, universe_domain: &str) -> String {
        format!("https://run.{universe_domain}/v2/{self}:run")
    }

    pub fn run_uri_v1(&self, universe_domain: &str) -> String {
        let Self { project, region, job } = self;
        format!(
            "https://{region}-run.{universe_domain}/apis/run.googleapis.com/v1/namespaces/{project}/jobs/{job}:run"
        )
    }

    /// A Cloud Monitoring filter. Its label has the project's id, so a project's number cannot narrow it.
    pub fn failure_metric_filter(&self) -> String {
        let metric = r#"metric.type="run.googleapis.com/job/completed_execution_count""#;
        let mut filter = format!(r#"{metric} AND metric.labels.result="failed" AND {}"#, self.log_filter());
        if !is_project_number(&self.project) {
            filter += &format!(r#" AND resource.labels.project_id="{}""#, self.project);
        }
        filter
    }

    pub fn log_filter(&self) -> String {
        let Self { region, job, .. } = self;
        format!(
            r#"resource.type="cloud_run_job" AND resource.labels.job_name="{job}" AND resource.labels.location="{region}""#
        )
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/jobs/{}", self.parent(), self.job)
    }
}

/// Reads a job's id, or any of the shorter forms that hashicorp/google imports, as the `project`,
/// `location` and `name` of a job. The parts that it lacks are null.
pub fn parse_reference(text: &str) -> Result<Value, Diagnostic> {
    let (project, region, job) = match text.split('/').collect::<Vec<_>>()[..] {
        ["projects", project, "locations", region, "jobs", job] | [project, region, job] => {
            (Some(project), Some(region), job)
        }
        [region, job] => (None, Some(region), job),
        [job] => (None, None, job),
        _ => {
            let forms =
                "projects/PROJECT/locations/REGION/jobs/NAME, PROJECT/REGION/NAME, REGION/NAME or NAME";
            return Err(Diagnostic::error(
                "Invalid job id",
                format!("{text:?} names no job. Write {forms}."),
            ));
        }
    };
    project.map_or(Ok(()), |project| Part::Project.check(project))?;
    region.map_or(Ok(()), |region| Part::Region.check(region))?;
    Part::Job.check(job)?;
    Ok(Value::object([("project", project), ("location", region), ("name", Some(job))]))
}

pub fn is_project_number(project: &str) -> bool {
    project.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether one is a project's number and the other an id, so that only Google can tell if they differ.
pub fn may_be_one_project(one: &str, other: &str) -> bool {
    is_project_number(one) != is_project_number(other)
}

/// The end of a full resource name.
pub fn short(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_run_uris_are_googles() {
        let name = JobName::of(&parse_reference("example.com:shop/europe-west1/migrate").unwrap()).unwrap();
        assert_eq!(
            name.run_uri("googleapis.com"),
            "https://run.googleapis.com/v2/projects/example.com:shop/locations/europe-west1/jobs/migrate:run"
        );
        assert_eq!(
            name.run_uri_v1("googleapis.com"),
            "https://europe-west1-run.googleapis.com/apis/run.googleapis.com/v1/namespaces/example.com:shop/jobs/migrate:run"
        );
        assert_eq!(JobName::of(&parse_reference(&name.to_string()).unwrap()).unwrap(), name);
    }

    #[test]
    fn no_accepted_name_can_alter_a_url() {
        let pieces = ["a", "b1", "a", "-", "/", "/", "..", "?", "#", "%2f", "\"", " ", "é", ":"];
        let mut random = fastrand::Rng::with_seed(7);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let mut part =
                || (0..random.usize(..3)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
            let text = [part(), part(), part()].join("/");
            if let Ok(name) = parse_reference(&text).and_then(|parts| JobName::of(&parts)) {
                let url = reqwest::Url::parse(&name.run_uri("googleapis.com")).unwrap();
                assert_eq!(url.path(), format!("/v2/{name}:run"));
                assert_eq!(url.path().split('/').count(), 8);
                accepted += 1;
            }
        }
        assert!(accepted > 10);
    }
}
