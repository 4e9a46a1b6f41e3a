//! Import and `moved`. Both give only the object's name, and leave the rest to the refresh that follows.

use tfplugin::{Diagnostic, Import, Moved, Value};

use super::target::Target;

pub(super) fn target(import: &Import) -> Result<Target, Diagnostic> {
    let invalid = |problem: String| {
        let form = "Write it as apiVersion=apps/v1,kind=Deployment,namespace=shop,name=web, and leave the namespace \
                    out for a cluster-wide kind.";
        Diagnostic::error("Invalid import id", format!("{problem}. {form}"))
    };
    let parts: Vec<_> = match import {
        Import::Identity(identity) => identity.string_entries().collect(),
        Import::Id(id) => (id.split(','))
            .map(|part| {
                part.split_once('=').ok_or_else(|| invalid(format!("{part:?} is not a key and a value")))
            })
            .collect::<Result<_, _>>()?,
    };
    let mut target = Target::default();
    for (key, value) in parts {
        let part = match key.trim() {
            "apiVersion" | "api_version" => &mut target.api_version,
            "kind" => &mut target.kind,
            "namespace" => &mut target.namespace,
            "name" => &mut target.name,
            other => return Err(invalid(format!("The key {other:?} is unknown"))),
        };
        *part = value.trim().into();
    }
    let needed = [("apiVersion", &target.api_version), ("kind", &target.kind), ("name", &target.name)];
    match needed.iter().find(|(_, value)| value.is_empty()) {
        Some((key, _)) => Err(invalid(format!("It has no {key}"))),
        None => Ok(target),
    }
}

pub(super) fn moved_target(source: &Moved) -> Result<Target, Diagnostic> {
    let object = crate::typed::moved_object(source).ok_or_else(|| source.refusal())?;
    let (api_version, namespace) = (object.kind.api_version(), object.namespace.unwrap_or_default());
    Ok(Target { api_version, kind: object.kind.kind, namespace, name: object.name })
}

pub(super) fn state(target: &Target) -> Value {
    let stub = Value::from_json(&target.stub());
    Value::object([("manifest", stub.clone()), ("object", stub), ("imported", true.into())])
}

/// Whether the state's `manifest` is a copy of the object, not a configuration. hashicorp/kubernetes leaves it null.
pub(super) fn is_imported(state: &Value) -> bool {
    state["imported"].as_bool() == Some(true) || state["manifest"].is_null()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_read_in_any_order_and_a_bad_one_is_explained() {
        let parse = |id: &str| target(&Import::Id(id.into())).map_err(|diagnostic| diagnostic.detail);
        let found = parse("name=a:b=c, kind=ClusterRole,apiVersion=rbac.authorization.k8s.io/v1").unwrap();
        assert_eq!((found.name.as_str(), found.group()), ("a:b=c", "rbac.authorization.k8s.io"));
        assert!(parse("shop/web").unwrap_err().starts_with("\"shop/web\" is not a key and a value"));
        assert!(parse("apiVersion=v1,name=a").unwrap_err().starts_with("It has no kind"));
        assert!(parse("ns=a").unwrap_err().starts_with("The key \"ns\" is unknown"));
    }
}
