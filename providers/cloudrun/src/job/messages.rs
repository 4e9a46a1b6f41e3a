//! The wording of errors about a job.

use operation::Report;
use tfplugin::Diagnostic;

use crate::google::Error;
use crate::name::JobName;

pub fn absent(name: &JobName) -> Diagnostic {
    let detail = format!("{name} does not exist. Check its name, project and region.");
    Diagnostic::error(format!("There is no job {}", name.job), detail)
}

pub fn exists(name: &JobName) -> Diagnostic {
    let detail = format!(
        "An earlier apply that was killed may have created it. To manage it here, add this block, with the \
         resource's address. Otherwise choose another name.\n\n  import {{\n    to = cloudrun_job.NAME\n    \
         id = \"{name}\"\n  }}"
    );
    Diagnostic::error(format!("Job {} exists already", name.job), detail).at("name")
}

pub fn cannot(action: &str, name: &JobName, error: &Error) -> Report {
    let report = error.report(format!("Cannot {action} job {}", name.job));
    match error {
        // https://github.com/hashicorp/terraform-provider-google/issues/14010
        Error::Refused { code: 400, explanation, .. }
            if explanation.trim_end_matches('.') == "Precondition check failed" =>
        {
            report.advice(
                "Cloud Run answers so when a job uses a preview feature without declaring it. Try \
                 `launch_stage = \"BETA\"`. An organization policy can be the cause too.",
            )
        }
        _ => report,
    }
}
