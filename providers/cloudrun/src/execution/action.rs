//! `cloudrun_run_job`: one run of a job as an action, which keeps no state.

use operation::{Deadline, Report, parse_duration};
use tfplugin::{
    Action, Attribute, Block, Call, Diagnostic, Nested, OnProgress, Path, Type, Value, async_trait,
};

use super::apply::{HOUR, check_project};
use super::state::written_job;
use crate::client::Client;
use crate::json::text;
use crate::name::{Part, short};
use crate::overrides;
use crate::run::{End, Runner, Start, with_link};

const MAY_BE_GOING: &str = "The run may still be going. Invoking the action again starts another.";

pub struct RunJob;

#[async_trait]
impl Action<Client> for RunJob {
    fn schema(&self) -> Block {
        let text = |description| Attribute::optional(Type::String, description);
        let timeouts = Block::new("How long to wait.")
            .attribute("invoke", text("A duration such as `90s`. The default is `1h`."));
        Block::new("Runs a Cloud Run job once, and waits for it.")
            .attribute("job", Attribute::required(Type::String, "The job's id or name."))
            .attribute("project", text("The job's project, if `job` is a name. Defaults to the provider's."))
            .attribute("location", text("The job's region, if `job` is a name. Defaults to the provider's."))
            .attribute("wait", Attribute::optional(Type::Bool, "Whether to wait for success. On by default."))
            .block("timeouts", Nested::single(timeouts))
            .block("overrides", overrides::block())
    }

    fn validate(&self, call: &Call, config: &Value) {
        Part::Project.validate(call, config, "project");
        Part::Region.validate(call, config, "location");
        overrides::validate(call, config, &Path::new("overrides"));
        [written_job(config).err(), deadline(call, config).err()]
            .into_iter()
            .flatten()
            .for_each(|error| call.report(error));
    }

    fn plan(&self, client: &Client, config: Value) -> Result<(), Diagnostic> {
        client.locate(&mut written_job(&config)?, &Value::Null)
    }

    async fn invoke(
        &self,
        call: &Call,
        client: &Client,
        config: Value,
        progress: &OnProgress<'_>,
    ) -> Result<(), Diagnostic> {
        let (job, deadline) = (client.resolve(&mut written_job(&config)?)?, deadline(call, &config)?);
        let runner = Runner::new(call, client, &deadline, &job)?;
        check_project(call, client, &job, &config).await?;
        let overrides = overrides::encode(&config["overrides"]);
        let execution = match runner.start(&runner.read_job().await?, overrides.as_ref()).await?.1 {
            Start::Started(execution) => execution,
            Start::InDoubt(error) => {
                let report = error.report(format!("Cannot tell whether job {} was started", job.job));
                return Err(report
                    .advice("Look at the job's executions before you invoke the action again.")
                    .into());
            }
        };
        let id = text(&execution["name"]);
        let title = format!("Execution {}", short(id));
        progress(&format!("{title}: started"));
        if config["wait"].as_bool() == Some(false) {
            return Ok(());
        }
        let mut last = String::new();
        let end = runner.wait(id, |_, state| {
            if state != last {
                progress(&format!("{title}: {}", net::excerpt(state)));
                state.clone_into(&mut last);
            }
        });
        let report = match end.await {
            Ok(End::Succeeded) => return Ok(()),
            Ok(End::Failed(report)) => report,
            Ok(End::Vanished) => {
                Report::new(format!("{title} has vanished"), "It was removed before its outcome was seen.")
            }
            Err(error) => {
                let report = error.report(format!("{title} was not seen to finish"));
                with_link(report, &job, id, execution["logUri"].as_str()).advice(MAY_BE_GOING)
            }
        };
        Err(report.into())
    }
}

fn deadline(call: &Call, config: &Value) -> Result<Deadline, Diagnostic> {
    let limit = config["timeouts"]["invoke"].as_text().map_or(Ok(HOUR), parse_duration);
    let limit =
        limit.map_err(|error| Diagnostic::error("Invalid timeout", format!("{error}.")).at("timeouts"))?;
    Ok(Deadline::new(call, limit))
}
