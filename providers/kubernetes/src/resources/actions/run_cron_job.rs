//! `kubernetes_run_cron_job`.

use k8s::core::handover::Offer;
use k8s::core::json::name;
use k8s::core::managers::TYPED;
use k8s::core::readiness::WaitEnd;
use k8s::manager::{Created, ManualJob};
use k8s_terraform::connection::Connection;
use k8s_terraform::wait_report;
use tfplugin::{Action, Attribute, Block, Call, Diagnostic, OnProgress, Type, Value, async_trait};

use crate::resources::shared::{cron_job, handover, job_outputs};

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
        let fingerprint = handover::fingerprint(&config);
        let created = manager.create_or_claim(job.create(), &fingerprint).await;
        let Created { live, is_claimed } = created.map_err(|error| cron_job::not_started(&source, &error))?;
        let object = ManualJob::job(cron_job::namespace(&config), name(&live));
        progress(&format!("{object}: {}", if is_claimed { "resumed" } else { "started" }));
        if is_claimed {
            let detail = "An earlier invocation started it and did not see it end, so this one started no other. To \
                          run the CronJob anew, invoke the action again.";
            call.report(Diagnostic::warning(format!("Resumed {object}"), detail));
        }
        if !job_outputs::is_awaited(&config) {
            return Ok(());
        }
        let Err(failure) = manager.wait_for_job(&object, &live).await else {
            progress(&format!("{object}: succeeded"));
            return Ok(());
        };
        let is_going = matches!(failure.end, WaitEnd::TimedOut | WaitEnd::Interrupted | WaitEnd::WatchFailed);
        let offer = Offer::new(&fingerprint).forgotten();
        if is_going && manager.offer(&object, &failure.last, offer, TYPED).await.is_ok() {
            let advice = "The run goes on. The next invocation waits for this same run.";
            return Err(wait_report(*failure).advice(advice).into());
        }
        Err(super::failed_wait(*failure, "run"))
    }
}
