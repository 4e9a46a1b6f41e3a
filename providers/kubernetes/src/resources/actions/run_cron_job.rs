//! `kubernetes_run_cron_job`.

use k8s::core::json::name;
use k8s::manager::ManualJob;
use k8s_terraform::connection::Connection;
use tfplugin::{Action, Attribute, Block, Call, Diagnostic, OnProgress, Type, Value, async_trait};

use crate::resources::shared::{cron_job, job_outputs};

pub(super) struct RunCronJob;

#[async_trait]
impl Action<Connection> for RunCronJob {
    fn schema(&self) -> Block {
        super::block("Runs a CronJob once, and waits for the Job.")
            .attribute("cron_job", Attribute::required(Type::String, "The CronJob's name."))
            .attribute(job_outputs::WAIT, job_outputs::wait_attribute())
    }

    fn validate(&self, call: &Call, config: &Value) {
        super::timeout(config).err().into_iter().for_each(|error| call.report(error));
    }

    async fn invoke(
        &self,
        call: &Call,
        connection: &Connection,
        config: Value,
        progress: &OnProgress<'_>,
    ) -> Result<(), Diagnostic> {
        let manager = super::manager(call, connection, &config, progress)?;
        let (source, live) = cron_job::find(&manager, &config).await?;
        let job = ManualJob::of(&live).owned_by(&live);
        let written =
            manager.create(job.create()).await.map_err(|error| cron_job::not_started(&source, &error))?;
        let object = ManualJob::job(super::namespace(&config), name(&written));
        progress(&format!("{object}: started"));
        if job_outputs::is_awaited(&config) {
            let waited = manager.wait_for_job(&object, &written).await;
            waited.map_err(|failure| super::failed_wait(*failure, "run"))?;
            progress(&format!("{object}: succeeded"));
        }
        Ok(())
    }
}
