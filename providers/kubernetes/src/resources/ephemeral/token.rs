//! The ephemeral `kubernetes_token_request_v1`.

use std::time::Duration;

use k8s_terraform::connection::Connection;
use operation::Deadline;
use serde_json::json;
use tfplugin::{Attribute, Block, Call, Diagnostic, Ephemeral, Nested, Type, Value, async_trait};

use super::required;
use k8s::core::ApiKind;

const TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct TokenRequest;

#[async_trait]
impl Ephemeral<Connection> for TokenRequest {
    fn schema(&self) -> Block {
        let metadata = Block::new("The service account.")
            .attribute("name", Attribute::required(Type::String, "Its name."))
            .attribute("namespace", Attribute::required(Type::String, "Its namespace."));
        let bound_object = Block::new("An object whose deletion ends the token.")
            .attribute("api_version", Attribute::optional(Type::String, "Its API version."))
            .attribute("kind", Attribute::optional(Type::String, "Pod, Secret or Node."))
            .attribute("name", Attribute::optional(Type::String, "Its name."))
            .attribute("uid", Attribute::optional(Type::String, "Its uid."));
        let spec = Block::new("What the token is for.")
            .attribute(
                "audiences",
                Attribute::optional_computed(Type::list(Type::String), "Who may accept it."),
            )
            .attribute(
                "expiration_seconds",
                Attribute::optional_computed(Type::Number, "The lifetime to ask for."),
            )
            .block("bound_object_ref", Nested::single(bound_object));
        Block::new("A short-lived token for a service account.")
            .attribute("token", Attribute::optional_computed(Type::String, "The bearer token."))
            .attribute("expiration_timestamp", Attribute::optional_computed(Type::String, "When it expires."))
            .block("metadata", Nested::single(metadata))
            .block("spec", Nested::single(spec))
    }

    async fn open(&self, call: &Call, client: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let (metadata, spec) = (required(&config, "metadata")?, &config["spec"]);
        let account = ApiKind::service_accounts().object(
            metadata["namespace"].as_text().unwrap_or("default"),
            metadata["name"].as_str().unwrap_or_default(),
        );
        let bound = Some(&spec["bound_object_ref"]).filter(|bound| !bound.is_null()).map(|bound| {
            let field = |name: &str| bound[name].as_str();
            json!({"apiVersion": field("api_version"), "kind": field("kind"), "name": field("name"), "uid": field("uid")})
        });
        let request = json!({
            "apiVersion": "authentication.k8s.io/v1",
            "kind": "TokenRequest",
            "spec": {
                "audiences": spec["audiences"].to_json(),
                "expirationSeconds": spec["expiration_seconds"].to_json(),
                "boundObjectRef": bound,
            },
        });
        let deadline = Deadline::new(call, TIMEOUT);
        let status = &client
            .cluster()?
            .post_subresource(call, &deadline, &account, "token", &request)
            .await?["status"];
        Ok(config
            .with("token", status["token"].as_str())
            .with("expiration_timestamp", status["expirationTimestamp"].as_str()))
    }
}
