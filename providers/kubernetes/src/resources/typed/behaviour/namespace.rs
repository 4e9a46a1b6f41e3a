//! Namespaces, in which no pod can be made until Kubernetes has given them their default account.

use k8s::core::ApiKind;
use k8s::core::json::name;
use k8s_terraform::outcome;
use operation::Phase;
use tfplugin::{Failure, State, async_trait};

use super::Behaviour;
use crate::resources::typed::write::Write;

pub(super) struct Namespace;

#[async_trait]
impl Behaviour for Namespace {
    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        let waits = write.change.planned["wait_for_default_service_account"].as_bool() == Some(true)
            && (write.phase() == Phase::Create || write.has_unfinished_wait());
        let written = write.send(waits).await?;
        let (state, account) =
            (write.state(&written), ApiKind::service_accounts().object(name(&written), "default"));
        if waits && let Err(failure) = write.manager.wait_until_present(&account).await {
            return outcome::after_wait(write.manager.call, &account, write.phase(), *failure, state);
        }
        Ok(state)
    }
}
