//! The blocks that set a cluster up as it is created: scripts, component settings and metadata databases.

use serde_json::{Value as Json, json};
use tfplugin::{Attribute, Block, Nested, Path, Type, Value, nfc};

use crate::api::json::Lenient;

pub const SCRIPTS: &str = "bootstrap_scripts";
pub const CONFIGS: &str = "component_configs";
pub const DATASOURCES: &str = "external_datasources";
pub const BLOCKS: [&str; 3] = [SCRIPTS, CONFIGS, DATASOURCES];

const SCRIPT_FLAGS: [(&str, &str); 3] = [
    ("active_master", "Whether, of the masters, only the active one runs it. False by default."),
    ("before_component_start", "Whether it runs before the components start. False by default."),
    ("execute_need_sudo_root", "Whether it runs as root. False by default."),
];

pub fn add_to_schema(cluster: Block) -> Block {
    let required = |text: &'static str| Attribute::required(Type::String, text);
    let script = Block::new("A script that nodes run when they are made. Scripts run in the order written.")
        .attribute("name", required("A name that is unique in the cluster."))
        .attribute("uri", required("The script's path, in OBS or on the node."))
        .attribute("nodes", Attribute::required(Type::list(Type::String), "The node groups that run it."))
        .attribute("fail_action", required("What follows its failure: continue or errorout."))
        .attribute("parameters", Attribute::optional(Type::String, "The script's arguments."));
    let script = SCRIPT_FLAGS.into_iter().fold(script, |script, (name, text)| {
        script.attribute(name, Attribute::optional_computed(Type::Bool, text))
    });
    let setting = Block::new("One setting.")
        .attribute("key", required("The setting's name."))
        .attribute("value", required("Its value."))
        .attribute("config_file_name", required("The file that holds it, such as hive-site.xml."));
    let component = Block::new("Settings that a component is installed with.")
        .attribute("name", required("The component, such as Hive."))
        .block("configs", Nested::list(setting).required());
    let datasource = Block::new("Where a component keeps its metadata.")
        .attribute("component_name", required("The component: Hive or Ranger."))
        .attribute("role_type", required("Its role, such as hive_metastore or ranger_data."))
        .attribute("source_type", required("LOCAL_DB, RDS_POSTGRES, RDS_MYSQL or gaussdb-mysql."))
        .attribute(
            "data_connection_id",
            Attribute::optional(Type::String, "The data connection. Every type but LOCAL_DB needs one."),
        );
    cluster
        .block(SCRIPTS, Nested::list(script))
        .block(CONFIGS, Nested::list(component))
        .block(DATASOURCES, Nested::list(datasource))
}

/// Plans false for each flag of a script that is not written.
pub fn set_defaults(cluster: &mut Value) {
    for script in blocks_mut(cluster, SCRIPTS) {
        for (flag, _) in SCRIPT_FLAGS {
            if script[flag].is_null() {
                script.set(flag, false);
            }
        }
    }
}

/// Huawei Cloud's provider stores `""` for a data source that has no connection.
pub fn drop_empty_connections(cluster: &mut Value) {
    for datasource in blocks_mut(cluster, DATASOURCES) {
        let connection = Value::from(datasource["data_connection_id"].as_text());
        datasource.set("data_connection_id", connection);
    }
}

fn blocks_mut<'a>(cluster: &'a mut Value, name: &str) -> impl Iterator<Item = &'a mut Value> {
    let blocks = match cluster.at_mut(&Path::new(name)) {
        Some(Value::List(blocks)) => blocks.as_mut_slice(),
        _ => &mut [],
    };
    blocks.iter_mut().filter(|block| !block.is_unknown())
}

/// The blocks of one type as the items of a create request, whose field has the same name.
pub fn request(cluster: &Value, name: &str) -> Vec<Json> {
    let item = |block: &Value| {
        let mut item = match name {
            CONFIGS => {
                json!({"component_name": block["name"].to_json(), "configs": block["configs"].to_json()})
            }
            _ => block.to_json(),
        };
        if let Some(fields) = item.as_object_mut() {
            let connection = fields.remove("data_connection_id");
            fields.extend(connection.map(|id| ("connector_id".to_owned(), id)));
            // Only Huawei's Go client knows this flag, so it is sent only when it is asked for.
            fields.retain(|key, field| key != "execute_need_sudo_root" || *field == true);
            fields.retain(|_, field| !field.is_null() && *field != "");
        }
        item
    };
    cluster[name].items().iter().map(item).collect()
}

/// The scripts in the service's record of a cluster. It does not report the other two blocks.
/// Their arguments may hold keys, and are masked.
pub fn describe_scripts(cluster: &Json) -> Value {
    Value::list(cluster.items("bootstrapScripts").iter().map(|script| {
        let texts = ["name", "uri", "fail_action"]
            .map(|name| (name, Value::from(script.text(name).map(|text| nfc(&text).into_owned()))));
        let flags = SCRIPT_FLAGS.map(|(name, _)| (name, Value::from(script.field(name) == true)));
        let nodes = Value::list(script.items("nodes").iter().filter_map(Json::as_str));
        Value::object(texts.into_iter().chain(flags))
            .with("nodes", nodes)
            .with("parameters", script.text("parameters").map(|_| net::MASK))
    }))
}

/// Gives a plan's scripts the masked arguments that `prior` has from an import.
pub fn keep_masks(cluster: &mut Value, prior: &Value) {
    for (script, old) in blocks_mut(cluster, SCRIPTS).zip(prior[SCRIPTS].items()) {
        if old["parameters"].as_str() == Some(net::MASK) && script["parameters"].as_text().is_some() {
            script.set("parameters", net::MASK);
        }
    }
}

/// The values that may hold keys: scripts' arguments, and settings that are named like a secret.
pub fn secrets(cluster: &Value) -> impl Iterator<Item = &str> {
    let is_secret = |setting: &&Value| {
        let key = setting["key"].as_str().unwrap_or_default().to_lowercase();
        ["password", "secret", "token", "access.key"].iter().any(|word| key.contains(word))
    };
    let settings = cluster[CONFIGS].items().iter().flat_map(|component| component["configs"].items());
    let arguments = cluster[SCRIPTS].items().iter().map(|script| &script["parameters"]);
    settings.filter(is_secret).map(|setting| &setting["value"]).chain(arguments).filter_map(Value::as_str)
}
