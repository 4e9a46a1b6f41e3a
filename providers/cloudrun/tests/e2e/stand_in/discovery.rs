//! Checks requests and answers against Google's discovery documents.

use std::collections::HashMap;
use std::sync::LazyLock;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;

use super::Request;

static DOCUMENTS: LazyLock<HashMap<&str, Value>> = LazyLock::new(|| {
    let apis = [("run", "v2"), ("cloudscheduler", "v1"), ("logging", "v2"), ("iamcredentials", "v1")];
    apis.into_iter().map(|(api, version)| (api, testbed::google_discovery(api, version))).collect()
});

pub fn load() {
    LazyLock::force(&DOCUMENTS);
}

pub struct Method {
    pub id: String,
    definition: &'static Value,
    schemas: &'static Value,
}

impl Method {
    pub fn check_answer(&self, answer: &Value) -> Result<(), String> {
        check(answer, &self.definition["response"], self.schemas, &format!("the answer to {}", self.id))
    }
}

pub fn check_request(request: &Request) -> Result<Method, String> {
    let (api, path) = request.path.split_once('/').ok_or("no such API")?;
    let document = DOCUMENTS.get(api).ok_or("no such API")?;
    let definition = find_method(document, &request.method, path).ok_or("no such method")?;
    for name in request.query.keys() {
        if definition["parameters"][name]["location"] != "query" && document["parameters"][name].is_null() {
            return Err(format!("unknown query parameter {name}"));
        }
    }
    let schemas = &document["schemas"];
    match (&definition["request"], &request.body) {
        (_, Value::Null) => {}
        (Value::Null, _) => return Err("this method takes no body".to_owned()),
        (schema, body) => check(body, schema, schemas, "body")?,
    }
    Ok(Method { id: definition["id"].as_str().unwrap().to_owned(), definition, schemas })
}

fn find_method<'a>(resource: &'a Value, verb: &str, path: &str) -> Option<&'a Value> {
    let values = |field: &str| resource[field].as_object().into_iter().flat_map(|object| object.values());
    values("methods")
        .find(|method| method["httpMethod"] == verb && fits(path, method["flatPath"].as_str().unwrap()))
        .or_else(|| values("resources").find_map(|inner| find_method(inner, verb, path)))
}

fn fits(path: &str, template: &str) -> bool {
    let (path, action) = path.split_once(':').unwrap_or((path, ""));
    let (template, wanted_action) = template.split_once(':').unwrap_or((template, ""));
    action == wanted_action
        && path.split('/').count() == template.split('/').count()
        && path
            .split('/')
            .zip(template.split('/'))
            .all(|(part, wanted)| part == wanted || (wanted.starts_with('{') && !part.is_empty()))
}

fn resolve<'a>(schema: &'a Value, schemas: &'a Value) -> &'a Value {
    schema["$ref"].as_str().map_or(schema, |name| &schemas[name])
}

fn check(value: &Value, schema: &Value, schemas: &Value, at: &str) -> Result<(), String> {
    let schema = resolve(schema, schemas);
    let is_valid = match (schema["type"].as_str().unwrap(), value) {
        ("object", Value::Object(fields)) => {
            for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                let field = schema["properties"].get(name).or(schema.get("additionalProperties"));
                check(
                    value,
                    field.ok_or(format!("unknown field {at}.{name}"))?,
                    schemas,
                    &format!("{at}.{name}"),
                )?;
            }
            true
        }
        ("array", Value::Array(items)) => {
            return items.iter().try_for_each(|item| check(item, &schema["items"], schemas, at));
        }
        ("string", Value::String(text)) => {
            schema["enum"].as_array().is_none_or(|names| names.contains(value))
                && has_format(text, schema["format"].as_str().unwrap_or_default())
        }
        ("integer", Value::Number(number)) => {
            number.as_i64().is_some_and(|number| i32::try_from(number).is_ok())
        }
        ("boolean", Value::Bool(_)) | ("any", _) => true,
        _ => false,
    };
    if is_valid { Ok(()) } else { Err(format!("invalid value {value} at {at}")) }
}

fn has_format(text: &str, format: &str) -> bool {
    match format {
        "google-duration" => text.strip_suffix('s').is_some_and(|seconds| seconds.parse::<f64>().is_ok()),
        "google-datetime" => text.parse::<jiff::Timestamp>().is_ok(),
        "int64" => text.parse::<i64>().is_ok(),
        "byte" => STANDARD.decode(text).is_ok(),
        _ => true,
    }
}

/// The dotted path of every field of a Job that a client may write.
pub fn writable_fields() -> Vec<String> {
    fn walk(schema: &Value, schemas: &Value, prefix: &str) -> Vec<String> {
        let fields = resolve(schema.get("items").unwrap_or(schema), schemas)["properties"].as_object();
        let writable = fields.into_iter().flatten().filter(|(_, field)| field["readOnly"] != true);
        writable
            .flat_map(|(name, field)| {
                let path = format!("{prefix}{name}");
                walk(field, schemas, &format!("{path}.")).into_iter().chain([path])
            })
            .collect()
    }
    let schemas = &DOCUMENTS["run"]["schemas"];
    walk(&schemas["GoogleCloudRunV2Job"], schemas, "")
}

#[test]
fn what_the_documents_do_not_allow_is_refused() {
    use serde_json::json;
    let job = "run/v2/projects/p/locations/r/jobs/j";
    let patch = |body| Request { method: "PATCH".into(), path: job.into(), body, ..Request::default() };
    assert!(check_request(&patch(json!({"template": {"taskCount": 2}}))).is_ok());
    for (request, violation) in [
        (patch(json!({"template": {"task_count": 2}})), "unknown field body.template.task_count"),
        (patch(json!({"template": {"taskCount": "2"}})), "invalid value \"2\" at body.template.taskCount"),
        (patch(json!({"launchStage": "beta"})), "invalid value \"beta\" at body.launchStage"),
        (patch(json!({"template": {"template": {"timeout": "1m"}}})), "invalid value \"1m\""),
        (Request { query: [("updateMask".into(), "x".into())].into(), ..patch(json!({})) }, "updateMask"),
        (Request { method: "PUT".into(), ..patch(json!({})) }, "no such method"),
    ] {
        assert!(check_request(&request).err().unwrap().contains(violation), "{violation}");
    }
}
