//! Lets the AWS SDK send its requests with our HTTP client. Its own would bring a second TLS library.

use std::time::Duration;

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;

use crate::client::auth::web;
use crate::client::endpoint::CONNECT_TIMEOUT;
use crate::client::secret_source::SecretSource;

/// Trusts the authority, or without one the system's roots.
pub(super) fn client(authority: Option<SecretSource>) -> SharedHttpClient {
    http_client_fn(move |settings, _| {
        SharedHttpConnector::new(Connector {
            authority: authority.clone(),
            connect: settings.connect_timeout(),
            read: settings.read_timeout(),
        })
    })
}

#[derive(Clone, Debug)]
struct Connector {
    authority: Option<SecretSource>,
    connect: Option<Duration>,
    read: Option<Duration>,
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let connector = self.clone();
        HttpConnectorFuture::new(async move { connector.send(request).await.map_err(ConnectorError::io) })
    }
}

impl Connector {
    async fn send(self, request: HttpRequest) -> Result<HttpResponse, BoxError> {
        let mut client =
            web::builder(request.uri(), self.authority.as_ref(), self.connect.unwrap_or(CONNECT_TIMEOUT))?;
        if let Some(limit) = self.read {
            client = client.read_timeout(limit);
        }
        let mut outgoing = client.build()?.request(request.method().parse()?, request.uri());
        for (name, value) in request.headers() {
            outgoing = outgoing.header(name, value);
        }
        let response = outgoing.body(request.body().bytes().unwrap_or_default().to_vec()).send().await?;
        let mut incoming = HttpResponse::new(response.status().as_u16().try_into()?, "".into());
        for (name, value) in response.headers() {
            incoming
                .headers_mut()
                .try_append(name.to_string(), value.to_str().unwrap_or_default().to_owned())?;
        }
        *incoming.body_mut() = net::read_body(response, web::MAX_REPLY_BYTES).await?.into();
        Ok(incoming)
    }
}
