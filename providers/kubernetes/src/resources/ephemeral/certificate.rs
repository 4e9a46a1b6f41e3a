//! The ephemeral `kubernetes_certificate_signing_request_v1`.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use k8s::core::{ApiKind, managers};
use k8s::manager::{Create, Types};
use k8s_terraform::Diagnose;
use k8s_terraform::connection::Connection;
use operation::Deadline;
use serde_json::json;
use tfplugin::{Attribute, Block, Call, Diagnostic, Ephemeral, Nested, Type, Value, async_trait};

use super::required;
use crate::resources::shared::certificate;

/// Long enough for a person to approve the request.
const TIMEOUT: Duration = Duration::from_secs(7 * 60);

pub(super) struct SigningRequest;

#[async_trait]
impl Ephemeral<Connection> for SigningRequest {
    fn schema(&self) -> Block {
        let metadata = Block::new("The request, which is deleted once it is answered.")
            .attribute("name", Attribute::required(Type::String, "Its name."));
        let spec = Block::new("The certificate to ask for.")
            .attribute("request", Attribute::required(Type::String, "A certificate request in PEM form."))
            .attribute(
                "signer_name",
                Attribute::required(Type::String, "Such as kubernetes.io/kube-apiserver-client."),
            )
            .attribute(
                "usages",
                Attribute::optional(Type::list(Type::String), "Its key usages, such as client auth."),
            )
            .attribute("expiration_seconds", Attribute::optional(Type::Number, "The lifetime to ask for."));
        Block::new("A certificate from one of the cluster's signers.")
            .attribute(
                "auto_approve",
                Attribute::optional(Type::Bool, "Whether to approve the request. Default: true."),
            )
            .attribute(
                "certificate",
                Attribute::optional_computed(Type::String, "The certificate in PEM form."),
            )
            .block("metadata", Nested::single(metadata))
            .block("spec", Nested::single(spec))
    }

    async fn open(&self, call: &Call, client: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let (metadata, spec) = (required(&config, "metadata")?, required(&config, "spec")?);
        let kind = ApiKind::new(
            "certificates.k8s.io/v1",
            "CertificateSigningRequest",
            "certificatesigningrequests",
            false,
        );
        let object = kind.object("", metadata["name"].as_str().unwrap_or_default());
        let body = json!({
            "apiVersion": kind.api_version(),
            "kind": kind.kind,
            "metadata": {"name": object.name},
            "spec": {
                "request": BASE64_STANDARD.encode(spec["request"].as_str().unwrap_or_default()),
                "signerName": spec["signer_name"].to_json(),
                "usages": spec["usages"].to_json(),
                "expirationSeconds": spec["expiration_seconds"].to_json(),
            },
        });
        let manager = client.manager(call, Deadline::new(call, TIMEOUT))?;
        let created = manager
            .create(Create { object: &object, body: &body, types: Types::Exact, manager: managers::MANIFEST })
            .await;
        let created = created.map_err(|error| error.diagnostic(format!("Cannot create {object}")))?;
        let approves = config["auto_approve"].as_bool().unwrap_or(true);
        let certificate = certificate::collect(&manager, &object, &created, approves).await?;
        Ok(config.with("certificate", certificate))
    }
}
