//! The gRPC service: each call is decoded, handed to the provider, and answered with whatever
//! diagnostics it gathered.

mod actions;
mod convert;
mod lists;
mod registry;
mod resources;
mod schemas;
mod service;
#[cfg(test)]
mod tests;

use std::sync::{Arc, PoisonError, RwLock};

use tokio_util::sync::CancellationToken;

use self::registry::{Layout, Registry};
use crate::{Call, Diagnostic, FunctionError, Provider, Value};

#[allow(missing_docs, clippy::all, clippy::unwrap_used, reason = "generated code")]
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/protocol.rs"));
    protocol!();
}

type Reply<T> = Result<T, Diagnostic>;

/// A provider as the CLI sees it.
pub struct Server<P: Provider> {
    provider: P,
    registry: Arc<Registry<P::Client>>,
    client: RwLock<Option<Arc<P::Client>>>,
    stop: RwLock<CancellationToken>,
}

impl<P: Provider> Server<P> {
    pub fn new(provider: P) -> Self {
        let registry = Arc::new(Registry::new(provider.catalog()));
        Self { provider, registry, client: RwLock::default(), stop: RwLock::default() }
    }

    fn begin(&self) -> Call {
        Call::new(self.stop.read().unwrap_or_else(PoisonError::into_inner).clone())
    }

    fn client(&self) -> Reply<Arc<P::Client>> {
        let client = self.client.read().unwrap_or_else(PoisonError::into_inner).clone();
        client.ok_or_else(|| {
            Diagnostic::error("The provider is not configured", "Fix the error in the provider block first.")
        })
    }

    fn schemas(&self) -> proto::SchemaReply {
        let mut encoder = schemas::Encoder::default();
        let actions = self.registry.actions.schemas(&mut encoder).into_iter();
        proto::SchemaReply {
            provider: Some(encoder.schema(&self.provider.schema().into())),
            resources: self.registry.resources.schemas(&mut encoder),
            data_sources: self.registry.data_sources.schemas(&mut encoder),
            ephemerals: self.registry.ephemerals.schemas(&mut encoder),
            lists: self.registry.lists.schemas(&mut encoder),
            actions: actions
                .map(|(name, schema)| (name, proto::ActionSchema { schema: Some(schema) }))
                .collect(),
            functions: self.registry.signatures(),
            capabilities: Some(proto::ServerCapabilities {
                plan_destroy: true,
                schema_call_optional: true,
                moves: true,
                generates_config: self.registry.lists.iter().next().is_some(),
            }),
            diagnostics: Vec::new(),
        }
    }

    fn provider_block(&self, call: &Call, config: Option<proto::Encoded>) -> Reply<Value> {
        Layout::new(self.provider.schema().into()).config(call, config)
    }

    /// A debugger may configure one process many times, so this also forgets an earlier Ctrl-C.
    async fn configure(&self, call: &Call, request: proto::ConfigureRequest) -> Reply<proto::Verdict> {
        let client = self.provider.configure(call, self.provider_block(call, request.config)?).await?;
        let earlier = self.client.write().unwrap_or_else(PoisonError::into_inner).replace(Arc::new(client));
        if earlier.is_some() {
            *self.stop.write().unwrap_or_else(PoisonError::into_inner) = CancellationToken::new();
        }
        Ok(proto::Verdict::default())
    }

    fn validate_data_source(&self, call: &Call, request: proto::ConfigRequest) -> Reply<proto::Verdict> {
        let (source, layout) = self.registry.data_sources.get(&request.type_name)?;
        source.validate(call, &layout.config(call, request.config)?);
        Ok(proto::Verdict::default())
    }

    async fn read_data(&self, call: &Call, request: proto::ConfigRequest) -> Reply<proto::ValueReply> {
        let (source, layout) = self.registry.data_sources.get(&request.type_name)?;
        let value = source.read(call, &*self.client()?, layout.config(call, request.config)?).await?;
        Ok(proto::ValueReply { value: layout.encode_known(value)?, diagnostics: Vec::new() })
    }

    fn validate_ephemeral(&self, call: &Call, request: proto::ConfigRequest) -> Reply<proto::Verdict> {
        let (ephemeral, layout) = self.registry.ephemerals.get(&request.type_name)?;
        ephemeral.validate(call, &layout.config(call, request.config)?);
        Ok(proto::Verdict::default())
    }

    async fn open(&self, call: &Call, request: proto::ConfigRequest) -> Reply<proto::OpenReply> {
        let (ephemeral, layout) = self.registry.ephemerals.get(&request.type_name)?;
        let value = ephemeral.open(call, &*self.client()?, layout.config(call, request.config)?).await?;
        Ok(proto::OpenReply { result: layout.encode_opened(value)?, diagnostics: Vec::new() })
    }

    fn evaluate(&self, request: proto::CallRequest) -> Result<proto::Encoded, FunctionError> {
        let failure = |text: String, argument| FunctionError { text, argument };
        let function = (self.registry.functions.get(&request.name))
            .ok_or_else(|| failure(format!("there is no function {}", request.name), None))?;
        let signature = function.signature();
        if request.arguments.len() != signature.parameters.len() {
            return Err(failure(format!("it takes {} arguments", signature.parameters.len()), None));
        }
        let arguments = (request.arguments.iter().zip(&signature.parameters).enumerate())
            .map(|(position, (argument, parameter))| {
                convert::decode(argument, &parameter.ty)
                    .map_err(|error| failure(error.to_string(), Some(position)))
            })
            .collect::<Result<Vec<_>, _>>()?;
        Ok(proto::Encoded {
            msgpack: function.call(&arguments)?.into_msgpack(&signature.returns),
            json: Vec::new(),
        })
    }
}
