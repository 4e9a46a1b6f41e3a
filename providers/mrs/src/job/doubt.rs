//! A submission that may or may not have started a job, kept in private state for the next apply.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tfplugin::{Private, State};

use super::spec::Spec;
use crate::api::jobs::{Job, Jobs};
use crate::api::{Error, SentAt};

const IN_DOUBT: &str = "in_doubt";

/// A submission whose reply was lost. The job is recognised by its name and its arguments.
#[derive(Serialize, Deserialize)]
pub struct Doubt {
    /// The ids of the jobs that had this name before, unless MRS refused to list them.
    pub earlier: Option<BTreeSet<String>>,
    pub sent_at: SentAt,
}

/// What became of a submission.
#[derive(Debug, PartialEq, Eq)]
pub enum Finding {
    /// It started the job with this id.
    Started(String),
    NotStarted,
    /// It is still in doubt, for this reason.
    Unclear(String),
}

impl Doubt {
    fn saved(private: &Private) -> Option<Self> {
        private.get(IN_DOUBT)
    }

    pub fn save(&self, private: &mut Private) {
        private.set(IN_DOUBT, self);
    }

    pub fn summary(title: &str) -> String {
        format!("{title} may or may not have started")
    }

    /// Looks for the job until MRS has had time to list it.
    pub async fn resolve(&self, jobs: &Jobs<'_>, spec: &Spec) -> Finding {
        log::info!("Looking for MRS job {}, whose submission got no clear reply", spec.name);
        // Someone else's job of this name may be listed before ours is, so only a match ends the search.
        let started = || async {
            Ok(Some(self.look(jobs, spec).await?).filter(|finding| matches!(finding, Finding::Started(_))))
        };
        let finding = match jobs.api.find_write(self.sent_at, started).await {
            Ok(Some(finding)) => Ok(finding),
            Ok(None) => self.look(jobs, spec).await,
            Err(error) => Err(error),
        };
        finding.unwrap_or_else(|error| Finding::Unclear(format!("Looking for the job failed: {error}")))
    }

    /// What the list shows at this moment.
    pub async fn look(&self, jobs: &Jobs<'_>, spec: &Spec) -> Result<Finding, Error> {
        Ok(self.judge(&jobs.named(&spec.name).await?, spec))
    }

    fn judge(&self, listed: &[Job], spec: &Spec) -> Finding {
        let is_new = |id: &String| self.earlier.as_ref().is_none_or(|earlier| !earlier.contains(id));
        let new: Vec<_> = listed.iter().filter_map(|job| Some((job.id().filter(is_new)?, job))).collect();
        match new.iter().filter(|(_, job)| could_be_ours(job, spec)).collect::<Vec<_>>().as_slice() {
            [(id, _)] if self.earlier.is_some() => Finding::Started(id.clone()),
            _ if new.is_empty() => Finding::NotStarted,
            _ => {
                let ids: Vec<_> = new.iter().map(|(id, _)| id.as_str()).collect();
                Finding::Unclear(format!("It may be one of these jobs: {}", ids.join(", ")))
            }
        }
    }
}

/// False only if the job's record shows other arguments.
fn could_be_ours(job: &Job, spec: &Spec) -> bool {
    match Spec::from_record(&job.record) {
        Some(readback) if !(readback.program.is_empty() && readback.arguments.is_empty()) => {
            spec.could_be(&Spec { properties: spec.properties.clone(), ..readback })
        }
        _ => true,
    }
}

/// Resolves the doubt of a job that has no id in `state`, and writes the answer there.
pub async fn resolve_saved(jobs: &Jobs<'_>, state: &mut State) -> Finding {
    let id = state.value["id"].as_str();
    let (None, Some(spec)) = (id, Spec::from_value(&state.value)) else {
        return Finding::Started(id.unwrap_or_default().to_owned());
    };
    // A replacement's delete gets its successor's private data, not this state's.
    let doubt = Doubt::saved(&state.private).unwrap_or(Doubt { earlier: None, sent_at: SentAt::now() });
    let finding = match doubt.resolve(jobs, &spec).await {
        // A deleted cluster refuses to list its jobs, and none of them runs.
        Finding::Unclear(_) if matches!(jobs.api.cluster(&jobs.cluster_id).await, Ok(None)) => {
            Finding::NotStarted
        }
        finding => finding,
    };
    if let Finding::Started(id) = &finding {
        state.value.set("id", id.as_str());
    }
    if !matches!(finding, Finding::Unclear(_)) {
        state.private.set(IN_DOUBT, None::<Doubt>);
    }
    finding
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::spec::{JobType, tests::spec};
    use super::*;
    use crate::api::jobs::Version;

    #[test]
    fn only_one_new_job_with_our_arguments_is_ours() {
        let job = |id: &str| {
            let arguments = if id == "other" { "[/b.jar]" } else { "[/a.jar]" };
            let record =
                json!({"job_id": id, "job_name": "etl", "job_type": "MapReduce", "arguments": arguments});
            Job { version: Version::V2, record }
        };
        let unclear = |ids: &str| Finding::Unclear(format!("It may be one of these jobs: {ids}"));
        for (was_listed, listed, finding) in [
            (true, &["old"][..], Finding::NotStarted),
            (true, &["old", "other", "new"], Finding::Started("new".into())),
            (true, &["new", "twin"], unclear("new, twin")),
            (true, &["other"], unclear("other")),
            (false, &["old"], unclear("old")),
            (false, &[], Finding::NotStarted),
        ] {
            let doubt = Doubt { earlier: was_listed.then(|| ["old".into()].into()), sent_at: SentAt::now() };
            let listed: Vec<_> = listed.iter().copied().map(job).collect();
            assert_eq!(doubt.judge(&listed, &spec(JobType::MapReduce, &[], "/a.jar", &[])), finding);
        }
    }
}
