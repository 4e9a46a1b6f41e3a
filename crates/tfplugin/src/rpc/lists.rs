//! The calls on list resources, and the configuration that is generated for what they find.

use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use super::registry::Registry;
use super::resources::identity_of;
use super::service::{Events, report_failure};
use super::{Reply, Server, convert, proto};
use crate::{Call, Diagnostic, ListRequest, Listed, Provider, Results};

/// How many results may wait for the CLI. This is what keeps memory level.
const BACKLOG: usize = 16;

impl<P: Provider> Server<P> {
    pub(super) fn validate_list(&self, call: &Call, request: proto::ConfigRequest) -> Reply<proto::Verdict> {
        let (list, layout) = self.registry.lists.get(&request.type_name)?;
        list.validate(call, &layout.config(call, request.config)?);
        Ok(proto::Verdict::default())
    }

    pub(super) fn list(&self, request: proto::ListRequest) -> Events<proto::ListEvent> {
        let (registry, client, call) = (self.registry.clone(), self.client(), self.begin());
        let (sender, mut receiver) = mpsc::channel(BACKLOG);
        tokio::spawn(async move {
            let work = async { send_results(&registry, &call, &*client?, request, &sender).await };
            report_failure("list_resource", &call, work).await;
            let diagnostics = convert::diagnostics(&call);
            if !diagnostics.is_empty() {
                _ = sender.send(proto::ListEvent { diagnostics, ..proto::ListEvent::default() }).await;
            }
        });
        stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok).boxed()
    }

    pub(super) async fn generate_config(
        &self,
        call: &Call,
        request: proto::ConfigRequest,
    ) -> Reply<proto::ValueReply> {
        let (_, layout) = self.registry.resources.get(&request.type_name)?;
        let mut state = layout.decode(request.config)?;
        let generated = match self.registry.lists.get(&request.type_name) {
            Ok((list, _)) => list.generate_config(call, &*self.client()?, &state).await?,
            Err(_) => None,
        };
        let config = generated.unwrap_or_else(|| {
            layout.schema.block.retain_arguments(&mut state);
            state
        });
        Ok(proto::ValueReply { value: layout.encode_known(config)?, diagnostics: Vec::new() })
    }
}

async fn send_results<C: Send + Sync>(
    registry: &Registry<C>,
    call: &Call,
    client: &C,
    proto::ListRequest { type_name, config, includes_state, limit }: proto::ListRequest,
    sender: &mpsc::Sender<proto::ListEvent>,
) -> Reply<()> {
    let (list, list_layout) = registry.lists.get(&type_name)?;
    let (resource, layout) = registry.resources.get(&type_name)?;
    let request = ListRequest { config: list_layout.config(call, config)?, includes_state };
    let (results, mut found) = mpsc::channel(1);
    let forward = async move {
        for position in 1..=limit {
            let Some(Listed { display_name, state }) = found.recv().await else { break };
            // The CLI reads nothing past its limit, and does not say that there was more.
            if position == limit && found.recv().await.is_some() {
                let detail = format!("Only the first {limit} are shown. Raise `limit` in the `list` block.");
                call.report(Diagnostic::warning(format!("There are more objects of {type_name}"), detail));
            }
            let event = proto::ListEvent {
                identity: identity_of(resource, &state)?,
                display_name,
                state: if includes_state { layout.encode_known(state)? } else { None },
                diagnostics: convert::diagnostics(call),
            };
            if sender.send(event).await.is_err() {
                break;
            }
        }
        Ok(())
    };
    tokio::try_join!(list.list(call, client, request, Results(results)), forward).map(drop)
}
