//! The ephemeral `kubernetes_certificate_signing_request_v1`.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use runs::Deadline;
use serde_json::{Value as Json, json};
use tfplugin::{Attribute, Block, Call, Diagnostic, Ephemeral, Nested, Type, Value, async_trait};

use super::required;
use crate::cluster::{ApiKind, Cluster, Delete, ObjectRef};
use crate::provider::Connection;

/// Long enough for a person to approve the request.
const TIMEOUT: Duration = Duration::from_secs(7 * 60);
const CLEAN_UP_TIME: Duration = Duration::from_secs(10);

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
        let (cluster, deadline) = (client.cluster()?, Deadline::new(call, TIMEOUT));
        let created = cluster.create(call, &deadline, &kind, &body, "Terraform").await?;
        let approves = config["auto_approve"].as_bool().unwrap_or(true);
        let certificate = collect_certificate(call, &deadline, cluster, &object, &created, approves).await?;
        Ok(config.with("certificate", certificate))
    }
}

/// Waits for the answer to the request that was `created`, then deletes it whatever has happened,
/// so that its name is free to ask again.
pub(crate) async fn collect_certificate(
    call: &Call,
    deadline: &Deadline,
    cluster: &Cluster,
    object: &ObjectRef,
    created: &Json,
    approves: bool,
) -> Result<String, Diagnostic> {
    let certificate = await_certificate(call, deadline, cluster, object, approves).await;
    let delete = Delete { uid: created["metadata"]["uid"].as_str(), ..Delete::default() };
    if let Err(error) = cluster.delete(call, &Deadline::grace(CLEAN_UP_TIME), object, delete).await {
        call.report(Diagnostic::warning(format!("{object} was left behind"), error.to_string()));
    }
    certificate
}

async fn await_certificate(
    call: &Call,
    deadline: &Deadline,
    cluster: &Cluster,
    object: &ObjectRef,
    approves: bool,
) -> Result<String, Diagnostic> {
    if approves {
        cluster.approve_certificate(call, deadline, object).await?;
    }
    let failed =
        |detail: String| Diagnostic::error(format!("No certificate was issued for {object}"), detail);
    let advice = "Check that it gets approved, and that a controller serves its `signer_name`.";
    let mut watch = cluster.watch(object, None);
    while let Some(live) =
        watch.next(call, deadline).await.map_err(|error| failed(format!("{error}\n\n{advice}")))?
    {
        if let Some(outcome) = outcome(&live["status"]) {
            return outcome.map_err(failed);
        }
    }
    Err(failed("The request was deleted before it was answered.".into()))
}

/// The certificate, or why there will be none. `None` while the request is pending.
fn outcome(status: &Json) -> Option<Result<String, String>> {
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    if let Some(refusal) =
        conditions.find(|condition| condition["type"] == "Denied" || condition["type"] == "Failed")
    {
        let parts: Vec<_> =
            ["type", "reason", "message"].iter().filter_map(|field| refusal[field].as_str()).collect();
        return Some(Err(parts.join(": ")));
    }
    let pem = BASE64_STANDARD.decode(status["certificate"].as_str()?).ok()?;
    Some(Ok(String::from_utf8_lossy(&pem).into()))
}
