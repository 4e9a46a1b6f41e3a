//! `kubernetes_default_service_account_v1`, which takes over an account that Kubernetes makes.

use k8s::core::readiness::Goal;
use k8s_terraform::wait_report;
use operation::Phase;
use tfplugin::{Diagnostic, Failure, State, async_trait};

use super::Behaviour;
use crate::resources::typed::write::Write;

pub(super) struct DefaultAccount;

#[async_trait]
impl Behaviour for DefaultAccount {
    fn has_default_name(&self) -> bool {
        true
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        if write.phase() == Phase::Update {
            return write.send_and_wait(&Goal::default()).await;
        }
        // A new namespace gets its account a moment after it is made.
        let found = write.manager.wait_until_present(&write.object).await;
        let live = found.map_err(|failure| {
            Diagnostic::from(wait_report(*failure).advice("Check that the namespace exists."))
        })?;
        match write.edit(&live).await {
            Ok(written) => Ok(write.state(&written)),
            Err(error) => Err(write.refusals().of_write(&error).await.into()),
        }
    }
}
