//! The ephemeral `kubernetes_secret_v1`.

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s::core::json::{entries, text};
use k8s::core::{ApiKind, ObjectId, ObjectRef};
use k8s_terraform::connection::Connection;
use tfplugin::{Attribute, Block, Call, Diagnostic, Ephemeral, Nested, Type, Value, async_trait, nfc};

use super::required;
use crate::resources::shared::lookup;

pub(super) struct Secret;

#[async_trait]
impl Ephemeral<Connection> for Secret {
    fn schema(&self) -> Block {
        let metadata = Block::new("Which Secret to read.")
            .attribute("name", Attribute::required(Type::String, "Its name."))
            .attribute("namespace", Attribute::optional(Type::String, "Its namespace, if not `default`."));
        let values = |description| Attribute::computed(Type::map(Type::String), description).sensitive();
        lookup::with_wait(Block::new("Reads a Secret without putting it in a plan or in state."))
            .attribute("data", values("The values that are UTF-8 text, decoded."))
            .attribute("binary_data", values("Every value, in base64."))
            .attribute("type", Attribute::computed(Type::String, "Such as `Opaque`."))
            .attribute("immutable", Attribute::computed(Type::Bool, "Whether its data is frozen."))
            .block("metadata", Nested::single(metadata))
    }

    fn validate(&self, call: &Call, config: &Value) {
        lookup::validate(call, config, &ObjectId::from(&secret(&config["metadata"])));
    }

    async fn open(&self, call: &Call, connection: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let object = secret(required(&config, "metadata")?);
        // Terraform opens this while planning, whatever its `depends_on`, and again during apply.
        if connection.run.creates.contains(&ObjectId::from(&object)) && !connection.run.is_applying() {
            let outputs = ["data", "binary_data", "type", "immutable"];
            return Ok(outputs.into_iter().fold(config, |value, name| value.with(name, Value::Unknown)));
        }
        let Some(live) = lookup::read(&lookup::manager(call, connection, &config)?, &object, &config).await?
        else {
            let detail = "Check its name and namespace. If a resource of this provider creates it, refer to that \
                          resource. If something else does, add a `wait {}` block, and if that happens in this run, \
                          take the name from a value that is unknown until apply.";
            return Err(Diagnostic::error(format!("{object} does not exist"), detail).at("metadata"));
        };
        let encoded = || entries(&live["data"]).map(|(key, value)| (key, text(value)));
        let decoded = encoded().filter_map(|(key, value)| {
            let text = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
            Some((key, nfc(&text).into_owned()))
        });
        Ok(config
            .with("data", Value::object(decoded))
            .with("binary_data", Value::object(encoded()))
            .with("type", live["type"].as_str())
            .with("immutable", live["immutable"] == true))
    }
}

fn secret(metadata: &Value) -> ObjectRef {
    ApiKind::secrets().object(
        metadata["namespace"].as_text().unwrap_or("default"),
        metadata["name"].as_str().unwrap_or_default(),
    )
}
