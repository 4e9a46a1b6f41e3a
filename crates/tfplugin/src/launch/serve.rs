//! The handshake, and serving the CLI until it says to stop.

use std::{
    env,
    io::{self, Write},
    time::Duration,
};

use hyper::{
    server::conn::http2,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    service::TowerToHyperService,
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

use super::{listener::Listener, tls};
use crate::{
    Provider,
    rpc::{
        Server,
        proto::{
            Empty,
            grpc_controller_server::{GrpcController, GrpcControllerServer},
            provider_server::ProviderServer,
        },
    },
};

/// What Go providers accept.
const MAX_MESSAGE_BYTES: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this provider speaks plugin protocol 6, which needs Terraform 1.0 or any OpenTofu")]
    Protocol,
    #[error("cannot listen for the CLI: {0}")]
    Listen(#[from] io::Error),
    #[error("cannot set up TLS with the CLI: {0}")]
    Tls(#[from] tls::Error),
}

pub fn run<P: Provider>(provider: P) -> Result<(), Error> {
    if !env::var("PLUGIN_PROTOCOL_VERSIONS").unwrap_or_default().split(',').any(|version| version == "6") {
        return Err(Error::Protocol);
    }
    let runtime = super::runtime()?;
    let outcome = runtime.block_on(serve(provider));
    runtime.shutdown_background();
    outcome
}

async fn serve<P: Provider>(provider: P) -> Result<(), Error> {
    // Ctrl-C reaches the whole process group, and so does the SIGTERM of a cancelled CI job. The CLI takes both
    // alike: it tells us to stop, and waits for our state.
    #[cfg(unix)]
    let _ignored = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let _ignored = tokio::signal::windows::ctrl_c()?;

    let listener = Listener::bind().await?;
    let client_certificate = env::var("PLUGIN_CLIENT_CERT").ok().filter(|pem| !pem.is_empty());
    let tls = client_certificate.map(|pem| tls::Mutual::new(&pem)).transpose()?;
    let certificate = tls.as_ref().map_or("", |tls| &tls.certificate);
    writeln!(io::stdout(), "1|6|{}|grpc|{certificate}", listener.address)?;

    let provider = ProviderServer::new(Server::new(provider)).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let shutdown = CancellationToken::new();
    let orphaned = orphaned();
    tokio::pin!(orphaned);
    loop {
        let stream = tokio::select! {
            stream = listener.accept() => stream?,
            () = shutdown.cancelled() => break,
            () = &mut orphaned => break,
        };
        let (acceptor, provider, shutdown) =
            (tls.as_ref().map(|tls| tls.acceptor.clone()), provider.clone(), shutdown.clone());
        tokio::spawn(async move {
            let Some(acceptor) = acceptor else { return serve_connection(stream, provider, shutdown).await };
            match acceptor.accept(stream).await {
                Ok(stream) => serve_connection(stream, provider, shutdown).await,
                Err(error) => log::warn!("refused a connection: {error}"),
            }
        });
    }
    Ok(())
}

async fn serve_connection<P: Provider>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    provider: ProviderServer<Server<P>>,
    shutdown: CancellationToken,
) {
    let asked_to_end = CancellationToken::new();
    let provider = TowerToHyperService::new(provider);
    let controller = TowerToHyperService::new(GrpcControllerServer::new(Controller(asked_to_end.clone())));
    let route = service_fn(move |request: hyper::Request<hyper::body::Incoming>| {
        use futures_util::future::Either;
        // The controller answers go-plugin's other services as unimplemented, which they may be.
        if request.uri().path().starts_with("/plugin.") {
            Either::Left(controller.call(request))
        } else {
            Either::Right(provider.call(request))
        }
    });
    let connection = http2::Builder::new(TokioExecutor::new())
        .max_concurrent_streams(None)
        .serve_connection(TokioIo::new(stream), route);
    // The CLI hangs up once it has our answer to Shutdown, and kills us two seconds later.
    let lingered = async {
        asked_to_end.cancelled().await;
        tokio::time::sleep(Duration::from_millis(500)).await;
    };
    tokio::select! {
        _ = connection => {}
        () = lingered => {}
    }
    if asked_to_end.is_cancelled() {
        shutdown.cancel();
    }
}

/// Ends when the CLI has died without a word, so that no credentials outlive it.
async fn orphaned() {
    #[cfg(unix)]
    {
        let parent = std::os::unix::process::parent_id();
        while std::os::unix::process::parent_id() == parent {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
    #[cfg(not(unix))]
    std::future::pending::<()>().await;
}

struct Controller(CancellationToken);

#[tonic::async_trait]
impl GrpcController for Controller {
    async fn shutdown(&self, _: tonic::Request<Empty>) -> Result<tonic::Response<Empty>, tonic::Status> {
        self.0.cancel();
        Ok(tonic::Response::new(Empty {}))
    }
}
