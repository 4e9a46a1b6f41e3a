//! The Kubernetes objects in a YAML document, which may be a list of them.

use kubeyaml::Node;

/// Why a value is no object. Each has what to call the value.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum NotAnObject {
    #[error("{0} is not a Kubernetes manifest: it is not a map")]
    NotAMap(String),
    #[error("{0} is not a Kubernetes manifest: missing field {1:?}")]
    Missing(String, &'static str),
}

impl From<NotAnObject> for String {
    fn from(error: NotAnObject) -> Self {
        format!("{error}.")
    }
}

/// Whether a document is `{}`, which kubectl skips.
pub fn is_empty(document: &Node) -> bool {
    matches!(document, Node::Map(fields) if fields.is_empty())
}

/// For a list, the kind of its items, which is empty if they may be of any.
fn item_kind(object: &Node) -> Option<&str> {
    let has_items = matches!(object.get("items"), Some(Node::List(_) | Node::Null));
    object.get("kind")?.as_str()?.strip_suffix("List").filter(|kind| has_items || kind.is_empty())
}

/// Demands the fields that every object or list has.
pub fn check(place: &str, object: &Node) -> Result<(), NotAnObject> {
    if !matches!(object, Node::Map(_)) {
        return Err(NotAnObject::NotAMap(place.into()));
    }
    let is_missing =
        |name: &&str| object.get(name).is_none() && (*name != "metadata" || item_kind(object).is_none());
    let missing = ["apiVersion", "kind", "metadata"].into_iter().find(is_missing);
    missing.map_or(Ok(()), |name| Err(NotAnObject::Missing(place.into(), name)))
}

/// Gives `take` the object, or each item if it is a list, and what to call it in an error.
pub fn flatten<E: From<NotAnObject>>(
    place: &str,
    object: &Node,
    take: &mut impl FnMut(&str, &Node) -> Result<(), E>,
) -> Result<(), E> {
    check(place, object)?;
    let Some(kind) = item_kind(object) else { return take(place, object) };
    let Some(Node::List(items)) = object.get("items") else { return Ok(()) };
    for (index, item) in items.iter().enumerate().filter(|(_, item)| **item != Node::Null) {
        let place = format!("{place}, items[{index}]");
        match item {
            // The API leaves these out of the items of a list of one kind.
            Node::Map(fields) if !kind.is_empty() => {
                let api_version = object.get("apiVersion").cloned().unwrap_or_default();
                let implied =
                    [("apiVersion".into(), api_version), ("kind".into(), Node::String(kind.into()))];
                flatten(&place, &Node::map([&implied[..], fields].concat()), take)?;
            }
            _ => flatten(&place, item, take)?,
        }
    }
    Ok(())
}
