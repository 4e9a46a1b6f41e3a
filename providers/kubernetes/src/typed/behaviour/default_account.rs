//! `kubernetes_default_service_account_v1`, which takes over an account that Kubernetes makes.

use runs::{Backoff, Phase};
use tfplugin::{Diagnostic, Failure, State, async_trait};

use super::{Behaviour, Context};
use crate::typed::write::Write;

pub(super) struct DefaultAccount;

#[async_trait]
impl Behaviour for DefaultAccount {
    fn has_default_name(&self) -> bool {
        true
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        if write.phase() == Phase::Update {
            return Ok(write.state(&write.send().await?));
        }
        // A new namespace gets its account a moment after it is made.
        let Context { connection, call, deadline, object } = write.context;
        let mut backoff = Backoff::default();
        loop {
            if let Some(live) = connection.cluster()?.get(call, deadline, object).await? {
                return Ok(write.state(&write.revise(&write.bodies(&live)).await?));
            }
            deadline.sleep(backoff.pause()).await.map_err(|stop| {
                Diagnostic::error(
                    format!("{object} did not appear"),
                    format!("The wait {stop}. Check that the namespace exists."),
                )
            })?;
        }
    }
}
