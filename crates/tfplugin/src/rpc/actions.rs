//! The calls on actions.

use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use super::proto::action_event::{Completed, Kind, Progress};
use super::service::{Events, report_failure};
use super::{Reply, Server, convert, proto};
use crate::{Call, Provider};

impl<P: Provider> Server<P> {
    pub(super) fn validate_action(
        &self,
        call: &Call,
        request: proto::ConfigRequest,
    ) -> Reply<proto::Verdict> {
        let (action, layout) = self.registry.actions.get(&request.type_name)?;
        action.validate(call, &layout.config(call, request.config)?);
        Ok(proto::Verdict::default())
    }

    pub(super) fn check_action(&self, call: &Call, request: proto::ConfigRequest) -> Reply<proto::Verdict> {
        let (action, layout) = self.registry.actions.get(&request.type_name)?;
        let config = layout.config(call, request.config)?;
        action.validate(call, &config);
        action.plan(&*self.client()?, config)?;
        Ok(proto::Verdict::default())
    }

    /// The last event is always `Completed`, which the CLI demands.
    pub(super) fn invoke(&self, request: proto::ConfigRequest) -> Events<proto::ActionEvent> {
        let (registry, client, call) = (self.registry.clone(), self.client(), self.begin());
        let (sender, mut receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let progress =
                |line: &str| _ = sender.send(Kind::Progress(Progress { message: line.to_owned() }));
            let work = async {
                let (action, layout) = registry.actions.get(&request.type_name)?;
                let config = layout.config(&call, request.config)?;
                // Values that were unknown in the plan have not been checked yet.
                action.validate(&call, &config);
                if call.has_failed() {
                    Ok(())
                } else {
                    action.invoke(&call, &*client?, config, &progress).await
                }
            };
            report_failure("invoke_action", &call, work).await;
            _ = sender.send(Kind::Completed(Completed { diagnostics: convert::diagnostics(&call) }));
        });
        let kinds = stream::poll_fn(move |context| receiver.poll_recv(context));
        kinds.map(|kind| Ok(proto::ActionEvent { kind: Some(kind) })).boxed()
    }
}
