//! Routes each gRPC call to its handler, and turns errors and panics into diagnostics.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::PoisonError,
    time::Instant,
};

use futures_util::{FutureExt, stream::BoxStream};
use tonic::{Request, Response, Status};

use super::{Reply, Server, convert, proto};
use crate::{Call, Diagnostic, FunctionError, Provider};

// A panic's message may quote a secret, so only the log tells of it, and only its place.
const PANICKED: &str = "The provider panicked. TF_LOG=ERROR shows where.";

/// The reply of a call that streams.
pub type Events<T> = BoxStream<'static, Result<T, Status>>;

/// Runs `work`. If it fails or panics, that is reported to `call`, and the reply is empty.
pub async fn report_failure<R: Default>(name: &str, call: &Call, work: impl Future<Output = Reply<R>>) -> R {
    let started = Instant::now();
    let outcome =
        AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err(Diagnostic::bug(PANICKED)));
    log::debug!("{name} took {:.1?}", started.elapsed());
    outcome.unwrap_or_else(|diagnostic| {
        call.report(diagnostic);
        R::default()
    })
}

/// Implements the service. Each line is a call whose reply carries diagnostics.
macro_rules! service {
    (|$server:ident, $call:ident, $request:ident| $($name:ident($input:ident) -> $output:ident = $work:expr;)*) => {
        #[tonic::async_trait]
        impl<P: Provider> proto::provider_server::Provider for Server<P> {
            $(async fn $name(&self, request: Request<proto::$input>) -> Result<Response<proto::$output>, Status> {
                #[allow(unused_variables, reason = "not every call uses all three")]
                let ($server, $call, $request) = (self, &self.begin(), request.into_inner());
                let mut reply: proto::$output = report_failure(stringify!($name), $call, async { $work }).await;
                reply.diagnostics = convert::diagnostics($call);
                Ok(Response::new(reply))
            })*

            type ListResourceStream = Events<proto::ListEvent>;

            async fn list_resource(&self, request: Request<proto::ListRequest>) -> Result<Response<Self::ListResourceStream>, Status> {
                Ok(Response::new(self.list(request.into_inner())))
            }

            type InvokeActionStream = Events<proto::ActionEvent>;

            async fn invoke_action(&self, request: Request<proto::ConfigRequest>) -> Result<Response<Self::InvokeActionStream>, Status> {
                Ok(Response::new(self.invoke(request.into_inner())))
            }

            async fn stop_provider(&self, _: Request<proto::Nothing>) -> Result<Response<proto::Nothing>, Status> {
                log::info!("interrupted");
                self.stop.read().unwrap_or_else(PoisonError::into_inner).cancel();
                Ok(Response::new(proto::Nothing {}))
            }

            async fn call_function(&self, request: Request<proto::CallRequest>) -> Result<Response<proto::CallReply>, Status> {
                let outcome = catch_unwind(AssertUnwindSafe(|| self.evaluate(request.into_inner())));
                Ok(Response::new(function_reply(outcome.ok())))
            }
        }
    };
}

service! { |server, call, request|
    get_provider_schema(Nothing) -> SchemaReply = server.registry.error.clone().map_or_else(|| Ok(server.schemas()), Err);
    get_resource_identity_schemas(Nothing) -> IdentitySchemasReply = Ok(server.identity_schemas());
    get_functions(Nothing) -> FunctionsReply =
        Ok(proto::FunctionsReply { functions: server.registry.signatures(), diagnostics: Vec::new() });
    validate_provider_config(ValidateProviderRequest) -> ValidateProviderReply = {
        server.provider.validate(call, &server.provider_block(call, request.config)?);
        Ok(proto::ValidateProviderReply::default())
    };
    configure_provider(ConfigureRequest) -> Verdict = server.configure(call, request).await;

    validate_resource_config(ConfigRequest) -> Verdict = server.validate_resource(call, request);
    upgrade_resource_state(UpgradeRequest) -> ValueReply = server.upgrade_state(request);
    upgrade_resource_identity(UpgradeRequest) -> IdentityReply = server.upgrade_identity(request);
    read_resource(ReadRequest) -> ReadReply = server.read(call, request).await;
    plan_resource_change(ChangeRequest) -> PlanReply = server.plan(call, request).await;
    apply_resource_change(ChangeRequest) -> ApplyReply = server.apply(call, request).await;
    import_resource_state(ImportRequest) -> ImportReply = server.import(call, request).await;
    move_resource_state(MoveRequest) -> MoveReply = server.move_state(request);

    validate_data_resource_config(ConfigRequest) -> Verdict = server.validate_data_source(call, request);
    read_data_source(ConfigRequest) -> ValueReply = server.read_data(call, request).await;

    validate_ephemeral_resource_config(ConfigRequest) -> Verdict = server.validate_ephemeral(call, request);
    open_ephemeral_resource(ConfigRequest) -> OpenReply = server.open(call, request).await;
    close_ephemeral_resource(Nothing) -> Verdict = Ok(proto::Verdict::default());

    validate_list_resource_config(ConfigRequest) -> Verdict = server.validate_list(call, request);
    generate_resource_config(ConfigRequest) -> ValueReply = server.generate_config(call, request).await;

    validate_action_config(ConfigRequest) -> Verdict = server.validate_action(call, request);
    plan_action(ConfigRequest) -> Verdict = server.check_action(call, request);
}

/// `outcome` is `None` after a panic.
fn function_reply(outcome: Option<Result<proto::Encoded, FunctionError>>) -> proto::CallReply {
    match outcome.unwrap_or_else(|| Err(FunctionError { text: PANICKED.to_owned(), argument: None })) {
        Ok(result) => proto::CallReply { result: Some(result), error: None },
        Err(FunctionError { text, argument }) => {
            let error = proto::call_reply::Error { text, argument: argument.map(|position| position as i64) };
            proto::CallReply { result: None, error: Some(error) }
        }
    }
}
