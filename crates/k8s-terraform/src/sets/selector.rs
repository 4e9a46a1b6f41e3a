//! How arguments pick out some of a set's objects, and fields in them.

use k8s::applier::Key;
use k8s::core::GroupKind;
use k8s::core::field_path::{expand, parse_path};
use serde_json::Value as Json;

/// `Kind`, `Kind.group`, either with `/name` or `/namespace/name` after it, or `*`.
#[derive(Clone, Debug)]
pub struct Selector(Vec<String>);

impl Selector {
    /// `None` if the text has another form.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<_> = text.split('/').map(str::to_owned).collect();
        let is_word = |part: &String| !part.is_empty() && !part.contains(char::is_whitespace);
        (parts.len() <= 3 && parts.iter().all(is_word)).then_some(Self(parts))
    }

    /// Whether it is for all objects of its kind.
    pub fn is_kind_only(&self) -> bool {
        self.0.len() == 1
    }

    /// Whether it is for any objects of this kind.
    pub fn matches_kind(&self, GroupKind(group, kind): GroupKind<'_>) -> bool {
        self.0.first().is_some_and(|text| match text.split_once('.') {
            Some((name, of_group)) => name.eq_ignore_ascii_case(kind) && of_group == group,
            None => text == "*" || text.eq_ignore_ascii_case(kind),
        })
    }

    /// Whether it is for this object.
    pub fn matches(&self, key: &Key) -> bool {
        self.matches_kind(key.group_kind())
            && match self.0.as_slice() {
                [_, name] => name == key.name(),
                [_, namespace, name] => namespace == key.namespace() && name == key.name(),
                _ => true,
            }
    }
}

/// A path such as `spec.password`, in every object or, after a [`Selector`] and a space, in some.
#[derive(Clone, Debug)]
pub struct Field {
    objects: Option<Selector>,
    steps: Vec<String>,
}

impl Field {
    /// `None` if the text has another form.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(steps) = parse_path(text) {
            return Some(Self { objects: None, steps });
        }
        let (objects, path) = text.trim().split_once(' ')?;
        Some(Self { objects: Some(Selector::parse(objects)?), steps: parse_path(path)? })
    }

    /// Each place in `object` that it stands for. A list without an index stands for all of its items.
    pub fn paths(&self, key: &Key, object: &Json) -> Vec<Vec<String>> {
        let is_selected = self.objects.as_ref().is_none_or(|objects| objects.matches(key));
        if is_selected { expand(object, &self.steps) } else { Vec::new() }
    }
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
