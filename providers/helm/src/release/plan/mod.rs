//! Planning a create or an update.
//!
//! The CLI plans again during apply, and refuses any known value that has changed. So planned values come only from the
//! arguments, the chart, the state and the record. Whatever else the cluster says gives [diagnostics](review) only.

mod decide;
mod preview;
mod review;

use k8s_terraform::outcome::UNFINISHED;
use operation::Operation;
use serde::{Deserialize, Serialize};
use tfplugin::{Call, Diagnostic, Path, Plan, PlanRequest, Private, State, Value};

use self::decide::{Comparison, Edit};
pub use self::decide::{inputs, inputs_digest, unfinished};
use super::context::{Context, fetch};
use super::inputs::{Inputs, WRITE_ONLY};
use super::schema::{self, OUTPUTS};
use super::state::{self, Known};
use crate::client::Client;
use crate::schema::is_set;
use crate::source;

const INTENT: &str = "windlass_intent";

/// What a plan tells its apply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intent {
    pub work: Work,
    /// The version or range that the chart was fetched by.
    pub version: String,
}

/// What an apply has to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// `id` is `namespace/name`, if that is known.
    Install { id: Option<String> },
    /// A new revision.
    Upgrade,
    /// No revision. Objects that have drifted get the newest one's fields again, and state gets the arguments.
    Repair,
}

impl Intent {
    pub fn load(private: &Private) -> Option<Self> {
        private.get(INTENT)
    }

    fn plan(self, value: Value, mut private: Private) -> Plan {
        private.set(INTENT, self);
        Plan { private: Some(private), ..value.into() }
    }
}

pub async fn plan(call: &Call, client: &Client, request: &PlanRequest) -> Result<Plan, Diagnostic> {
    let arguments = &schema::with_defaults(request.config.clone(), &client.default_namespace);
    let unknown = with_unknown_outputs(
        arguments,
        request.prior.as_ref().map_or(&Value::Null, |prior| &prior.value),
        client,
    );
    let Some(prior) = &request.prior else { return install(call, client, arguments, unknown).await };
    let replace: Vec<_> = ["name", "namespace"]
        .into_iter()
        .filter(|name| arguments[*name] != prior.value[*name])
        .map(Path::new)
        .collect();
    if replace.is_empty() {
        update(call, client, arguments, prior, unknown).await
    } else {
        Ok(Plan { replace, ..unknown.into() })
    }
}

async fn install(
    call: &Call,
    client: &Client,
    arguments: &Value,
    mut planned: Value,
) -> Result<Plan, Diagnostic> {
    let id = (!arguments["name"].is_unknown() && !arguments["namespace"].is_unknown())
        .then(|| schema::qualified_name(arguments));
    let mut version = arguments["version"].as_str().unwrap_or_default().to_owned();
    let manager = client.manager(call, arguments, Operation::Read).ok().filter(|_| id.is_some());
    let mut context = manager.as_ref().map(|manager| Context::new(client, manager, arguments));
    // As in hashicorp/helm, a release that exists keeps its version. Only the cluster can tell which that is.
    let may_keep_version = version.is_empty() && is_set(arguments, "upgrade_install");
    if let Some(found) = context.as_ref().filter(|_| may_keep_version) {
        match found.load().await {
            Ok((_, loaded)) => version = loaded.chart_version(),
            // The same run may be making the cluster. The apply looks again.
            Err(_) => context = None,
        }
    }
    if source::is_known(arguments) && !client.has_unknown_logins && (context.is_some() || !may_keep_version) {
        let chart = &fetch(call, client, arguments, &version).await?;
        planned = preview::with_chart(planned, chart)?;
        if is_known(arguments) {
            let inputs = &Inputs::new(arguments, None)?;
            review::lint(arguments, chart, inputs).await?;
            if let Some(context) = &context {
                planned = preview::install(context, chart, inputs, planned).await?;
            }
        }
    }
    Ok(Intent { work: Work::Install { id }, version }.plan(planned, Private::default()))
}

async fn update(
    call: &Call,
    client: &Client,
    arguments: &Value,
    prior: &State,
    unknown: Value,
) -> Result<Plan, Diagnostic> {
    let known = &Known::load(&prior.private);
    let edit = Edit::new(arguments, &prior.value, known);
    let (version, unknown) = (edit.version(), edit.with_prior_spelling(unknown));
    let intend = |work, value| Intent { work, version: version.clone() }.plan(value, prior.private.clone());
    if !source::is_known(arguments) || (client.has_unknown_logins && !edit.is_settled()) {
        return Ok(intend(Work::Upgrade, unknown));
    }
    let chart = match edit.needs_chart() {
        true => Some(fetch(call, client, arguments, &version).await?),
        false => None,
    };
    let has_same_chart = chart
        .as_ref()
        .is_none_or(|chart| known.chart.as_ref().is_none_or(|digest| *digest == chart.digest()));
    let is_unchanged = edit.is_settled() && has_same_chart;
    let can_read_record = client.connection.known_cluster().is_some() && is_known(arguments);
    if is_unchanged && !(can_read_record && edit.needs_record()) {
        return Ok(prior.value.clone().into());
    }
    if !can_read_record {
        return Ok(intend(Work::Upgrade, unknown));
    }

    let manager = &client.manager(call, arguments, Operation::Read)?;
    let context = &Context::new(client, manager, arguments);
    let (record, loaded) = context.load().await?;
    let Some(record) =
        record.filter(|_| loaded.newest().is_some_and(|(newest, _)| state::describes(&prior.value, newest)))
    else {
        return Err(changed_meanwhile());
    };
    let update = preview::Update { context, prior, known, record: &record, loaded: &loaded };
    match edit.compare(context, &loaded, chart.as_deref()).await? {
        Comparison::Same if is_unchanged => Ok(prior.value.clone().into()),
        Comparison::Same => Ok(intend(Work::Repair, update.repair(unknown, chart.as_ref()).await?)),
        Comparison::Differs(inputs) => {
            let chart = &context.fetch(&version).await?;
            review::lint(arguments, chart, &inputs).await?;
            Ok(intend(
                Work::Upgrade,
                update.upgrade(chart, &inputs, preview::with_chart(unknown, chart)?).await?,
            ))
        }
    }
}

pub fn changed_meanwhile() -> Diagnostic {
    let detail =
        "Its newest revision is not the one in state. Nothing was written. Plan again, with a refresh.";
    Diagnostic::error("The release has changed since it was last read", detail)
}

/// Whether all that can decide the objects is known.
fn is_known(arguments: &Value) -> bool {
    arguments.entries().iter().all(|(name, value)| name == "timeouts" || !value.has_unknown())
}

/// The plan while nothing is known of the next revision.
fn with_unknown_outputs(arguments: &Value, prior: &Value, client: &Client) -> Value {
    let mut planned =
        OUTPUTS.into_iter().fold(arguments.clone(), |value, name| value.with(name, Value::Unknown));
    if !client.shows_manifest {
        planned = state::with_experiment(planned, None).with("resources", &prior["resources"]);
    }
    let unknown =
        ["revision", "chart", "version", "app_version", "values", "notes", "first_deployed", "last_deployed"];
    let mut metadata = Value::object(unknown.map(|name| (name, Value::Unknown)));
    if prior["metadata"]["first_deployed"].as_number().is_some() {
        metadata.set("first_deployed", &prior["metadata"]["first_deployed"]);
    }
    for (name, otherwise) in [("version", &Value::Unknown), ("description", &prior["description"])] {
        if arguments[name].is_null() {
            planned.set(name, otherwise);
        }
    }
    WRITE_ONLY.into_iter().for_each(|(name, _)| planned.set(name, Value::Null));
    planned.with("id", &arguments["name"]).with("status", "deployed").with(UNFINISHED, Value::Null).with(
        "metadata",
        metadata.with("name", &arguments["name"]).with("namespace", &arguments["namespace"]),
    )
}
