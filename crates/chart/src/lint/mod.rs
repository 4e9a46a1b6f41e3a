//! The errors of `helm lint`. Its warnings and hints fail nothing, so they are left out.

mod addresses;
mod metadata;
mod templates;

use std::fmt;

use crate::subcharts::Node;
use crate::values::coalesce::{Nulls, fill};
use crate::values::{self, schema};
use crate::{Chart, Metadata, RenderError, Values};

/// One error. It displays as `FILE: PROBLEM`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The path in the chart, such as `Chart.yaml`. It is `templates/` if the chart does not render.
    pub file: String,
    /// What is wrong there.
    pub problem: String,
}

impl Finding {
    fn new(file: &str, problem: impl ToString) -> Self {
        Self { file: file.into(), problem: problem.to_string() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.problem)
    }
}

/// What fails `helm lint`, and so a plan of hashicorp/helm with `lint = true`. This blocks, as rendering does.
///
/// Templates see Kubernetes 1.20, no objects, and a release named `test-release`. hashicorp/helm gives them an empty
/// `namespace`. `fail` and `required` are no findings.
pub fn lint(chart: &Chart, values: &[Values], namespace: &str) -> Vec<Finding> {
    let mut findings: Vec<_> =
        metadata::problems(chart).into_iter().map(|problem| Finding::new("Chart.yaml", problem)).collect();
    findings.extend(check_own_values(chart, values).err().map(|error| Finding::new("values.yaml", error)));
    findings.extend(templates::findings(chart, values, namespace));
    findings
}

/// Helm holds `values.yaml` and the user's values to the schema here without the defaults of any subchart.
fn check_own_values(chart: &Chart, sources: &[Values]) -> Result<(), RenderError> {
    let values = values::merge(sources)?;
    if chart.values.is_empty() {
        return Ok(());
    }
    let alone = Chart {
        metadata: Metadata { dependencies: None, ..chart.metadata.clone() },
        values: chart.values.clone(),
        schema: chart.schema.clone(),
        ..Chart::default()
    };
    let node = Node::resolve(&alone, &values)?;
    fill(&values, &node.defaults, Nulls::Delete);
    schema::validate(&node, &values)
}
