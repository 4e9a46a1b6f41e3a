//! How arguments pick out some of a bundle's objects, and fields in them.

use k8s::core::GroupKind;
use k8s::core::field_path::parse_path;
use serde_json::Value as Json;

use super::key::Key;

/// `Kind`, `Kind.group`, either with `/name` or `/namespace/name` after it, or `*`.
#[derive(Clone, Debug)]
pub(super) struct Selector(Vec<String>);

impl Selector {
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<_> = text.split('/').map(str::to_owned).collect();
        let is_word = |part: &String| !part.is_empty() && !part.contains(char::is_whitespace);
        (parts.len() <= 3 && parts.iter().all(is_word)).then_some(Self(parts))
    }

    pub fn matches(&self, key: &Key) -> bool {
        let GroupKind(group, kind) = key.group_kind();
        let is_kind = |text: &str| match text.split_once('.') {
            Some((name, of_group)) => name.eq_ignore_ascii_case(kind) && of_group == group,
            None => text == "*" || text.eq_ignore_ascii_case(kind),
        };
        match self.0.as_slice() {
            [kind] => is_kind(kind),
            [kind, name] => is_kind(kind) && name == key.name(),
            [kind, namespace, name] => is_kind(kind) && namespace == key.namespace() && name == key.name(),
            _ => false,
        }
    }
}

/// A path such as `spec.password`, in every object or, after a [`Selector`] and a space, in some.
#[derive(Clone, Debug)]
pub(super) struct Field {
    objects: Option<Selector>,
    steps: Vec<String>,
}

impl Field {
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(steps) = parse_path(text) {
            return Some(Self { objects: None, steps });
        }
        let (objects, path) = text.trim().split_once(' ')?;
        Some(Self { objects: Some(Selector::parse(objects)?), steps: parse_path(path)? })
    }

    /// Each place in `object` that it stands for. A list without an index stands for all of its items.
    pub fn paths(&self, key: &Key, object: &Json) -> Vec<Vec<String>> {
        let mut found = Vec::new();
        if self.objects.as_ref().is_none_or(|objects| objects.matches(key)) {
            expand(object, &self.steps, Vec::new(), &mut found);
        }
        found
    }
}

fn expand(value: &Json, steps: &[String], path: Vec<String>, found: &mut Vec<Vec<String>>) {
    let Some((step, rest)) = steps.split_first() else { return found.push(path) };
    let below = |step: String| [path.as_slice(), &[step]].concat();
    match (value, step.parse::<usize>()) {
        (Json::Array(_), Ok(index)) => expand(&value[index], rest, below(step.clone()), found),
        (Json::Array(items), Err(_)) => {
            for (index, item) in items.iter().enumerate() {
                expand(item, steps, below(index.to_string()), found);
            }
        }
        _ => expand(&value[step], rest, below(step.clone()), found),
    }
}

/// The paths at which an injector writes a CA into the object.
pub(super) fn ca_bundles(key: &Key, object: &Json) -> Vec<Vec<String>> {
    let path = match key.group_kind() {
        GroupKind::CRD => "spec.conversion.webhook.clientConfig.caBundle",
        GroupKind("admissionregistration.k8s.io", _) => "webhooks.clientConfig.caBundle",
        GroupKind("apiregistration.k8s.io", _) => "spec.caBundle",
        _ => return Vec::new(),
    };
    Field::parse(path).map(|field| field.paths(key, object)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use k8s::core::ObjectId;
    use serde_json::json;

    use super::*;

    fn web() -> Key {
        Key::of(&ObjectId::parse("apiVersion=apps/v1,kind=Deployment,namespace=shop,name=web").unwrap())
    }

    #[test]
    fn a_selector_is_as_narrow_as_it_is_written() {
        let matches = |text| Selector::parse(text).unwrap().matches(&web());
        assert!(
            ["*", "deployment", "Deployment.apps", "Deployment/web", web().as_str()].into_iter().all(matches)
        );
        let matches = |text| Selector::parse(text).unwrap().matches(&web());
        assert!(!["Deploy", "Deployment.x.test", "Deployment/shop", "*/other/web"].into_iter().any(matches));
        assert!(["", "a//b", "a b", "a/b/c/d"].into_iter().all(|text| Selector::parse(text).is_none()));
    }

    #[test]
    fn a_path_passes_through_lists() {
        let object = json!({"env": [{"value": "a"}, {"value": "b"}]});
        let paths = |text| {
            let found = Field::parse(text).unwrap().paths(&web(), &object);
            found.iter().map(|steps| steps.join(".")).collect::<Vec<_>>()
        };
        assert_eq!(paths("env.value"), ["env.0.value", "env.1.value"]);
        assert_eq!(paths("Deployment/web env[1].value"), ["env.1.value"]);
        assert!(paths("Secret env").is_empty() && Field::parse("env..value").is_none());
    }
}
