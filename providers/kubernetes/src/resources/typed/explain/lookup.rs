//! From the path that a user types to what it names.

use k8s_terraform::connection::{Connection, block};
use tfplugin::{Block, Catalog, Diagnostic};

use super::{node::Node, replacement};
use crate::resources::typed::{tables::Row, user_types::rows};

/// What a configuration writes before a type that is not a managed resource.
const KEYWORDS: [&str; 4] = ["data", "ephemeral", "list", "action"];
const PROVIDER: &str = "provider";
const PREFIX: &str = "kubernetes_";

pub struct Found {
    /// In full, and without indexes.
    pub path: String,
    pub node: Node,
    /// Whether a change replaces the object.
    pub replacement: Option<String>,
    /// What to use instead of a deprecated type.
    pub successor: Option<&'static str>,
}

/// Every type, as a path begins.
pub fn addresses(catalog: &Catalog<Connection>) -> Vec<String> {
    (catalog.resources.keys().cloned())
        .chain(catalog.data_sources.keys().map(|name| format!("data.{name}")))
        .chain(catalog.ephemerals.keys().map(|name| format!("ephemeral.{name}")))
        .chain(catalog.lists.keys().map(|name| format!("list.{name}")))
        .chain(catalog.actions.keys().map(|name| format!("action.{name}")))
        .chain([PROVIDER.to_owned()])
        .collect()
}

fn schema(catalog: &Catalog<Connection>, address: &str) -> Option<(Block, Option<&'static Row>)> {
    Some(match address.split_once('.') {
        Some(("data", name)) => (catalog.data_sources.get(name)?.schema(), rows().data_sources.get(name)),
        Some(("ephemeral", name)) => (catalog.ephemerals.get(name)?.schema(), None),
        Some(("list", name)) => (catalog.lists.get(name)?.schema(), None),
        Some(("action", name)) => (catalog.actions.get(name)?.schema(), None),
        _ if address == PROVIDER => (block::schema(), None),
        _ => (catalog.resources.get(address)?.schema().block, rows().resources.get(address)),
    })
}

/// A path may have indexes, as one copied from a plan does, and may leave out `kubernetes_`.
pub fn find(catalog: &Catalog<Connection>, path: &str) -> Result<Found, Diagnostic> {
    let steps = steps(path);
    let has_keyword = steps.len() > 1 && KEYWORDS.contains(&steps[0]);
    let (typed, names) = steps.split_at(steps.len().min(1 + usize::from(has_keyword)));
    let (typed, addresses) = (typed.join("."), addresses(catalog));
    let is_it = |address: &&String| **address == typed || address.replacen(PREFIX, "", 1) == typed;
    let found = addresses.iter().find(is_it).and_then(|address| Some((address, schema(catalog, address)?)));
    let (address, (block, row)) = found.ok_or_else(|| no_such_type(&typed, &addresses))?;

    let (mut node, mut path) = (Node::root(address.clone(), block, row), address.clone());
    for name in names {
        let mut children = node.children();
        let index = children.iter().position(|child| child.name == *name);
        node = children.swap_remove(index.ok_or_else(|| no_such_field(&path, name, &children))?);
        path = format!("{path}.{name}");
    }
    let replacement =
        row.filter(|_| !has_keyword).and_then(|row| replacement::notes(row).remove(&names.join(".")));
    Ok(Found { path, node, replacement, successor: row.and_then(|row| row.successor) })
}

fn steps(path: &str) -> Vec<&str> {
    let outside_brackets = path.split('[').map(|part| part.split_once(']').map_or(part, |(_, after)| after));
    let steps = outside_brackets.flat_map(|part| part.split('.')).map(str::trim);
    steps.filter(|step| !step.chars().all(|character| character.is_ascii_digit())).collect()
}

fn no_such_type(typed: &str, addresses: &[String]) -> Diagnostic {
    let spellings = addresses.iter().flat_map(|address| {
        let name = address.rsplit('.').next().unwrap_or(address);
        [(address.as_str(), address.as_str()), (name, address.as_str())]
    });
    let advice = suggestions(typed, spellings)
        .unwrap_or_else(|| "Run `explain` with no path to list the types.".to_owned());
    Diagnostic::error(format!("There is no type {typed:?}"), advice)
}

fn no_such_field(path: &str, typed: &str, children: &[Node]) -> Diagnostic {
    let spellings = children.iter().flat_map(|child| {
        let in_the_api = child.field.and_then(|(_, field)| field.json.as_deref());
        in_the_api.into_iter().chain([child.name.as_str()]).map(|spelling| (spelling, child.name.as_str()))
    });
    let advice = suggestions(typed, spellings)
        .unwrap_or_else(|| format!("Run `explain {path}` to see what it holds."));
    Diagnostic::error(format!("{path} has no field {typed:?}"), advice)
}

/// Asks after the names with a spelling that is nearest to `typed`, or else begins with it.
fn suggestions<'a>(typed: &str, spellings: impl Iterator<Item = (&'a str, &'a str)>) -> Option<String> {
    let plain = |text: &str| text.to_lowercase().replacen(PREFIX, "", 1).replace(['_', '-'], "");
    let typed = plain(typed);
    let limit = (typed.len() / 3).min(3);
    let distance = |spelling: String| {
        let edits = Some(strsim::osa_distance(&typed, &spelling)).filter(|edits| *edits <= limit);
        edits.or((typed.len() > 2 && spelling.starts_with(&typed)).then_some(limit + 1))
    };
    let near: Vec<_> =
        spellings.filter_map(|(spelling, name)| Some((distance(plain(spelling))?, name))).collect();
    let least = near.iter().map(|(distance, _)| *distance).min()?;
    let mut names: Vec<_> =
        near.iter().filter(|(distance, _)| *distance == least).map(|(_, name)| *name).collect();
    names.dedup();
    names.truncate(4);
    Some(format!("Did you mean {}?", names.join(" or ")))
}
