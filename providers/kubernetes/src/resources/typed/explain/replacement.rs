//! Which arguments replace the object when they change, by the rules that a plan follows.

use std::collections::BTreeMap;

use k8s::core::{immutable, schema::forbids_changes};
use shape::{Field, Mode, Shape, Table};

use crate::resources::typed::tables::Row;

/// The reason that holds whatever the old and new values are.
const ALWAYS: &str = "cannot be changed";

/// A sentence for each such argument or block of a resource, by its dotted path.
pub fn notes(row: &Row) -> BTreeMap<String, String> {
    let mut rules = BTreeMap::new();
    for (path, reason) in immutable::reasons(row.group_kind()) {
        rules.entry(path.replace(".*", "")).or_insert(reason);
    }
    let mut search = Search { table: row.table(), rules, notes: BTreeMap::new() };
    search.visit(row.table().shape(row.shape), &[], &[], None);
    search.notes
}

struct Search {
    table: &'static Table,
    /// By the path in the API's JSON, without indexes.
    rules: BTreeMap<String, Option<&'static str>>,
    notes: BTreeMap<String, String>,
}

impl Search {
    /// A field follows the rule of its nearest ancestor that has one.
    fn visit(&mut self, shape: &Shape, path: &[&str], json_path: &[&str], inherited: Option<&'static str>) {
        let is_sent = |field: &&Field| {
            field.mode != Mode::Computed && (field.json.is_some() || field.shape().is_some())
        };
        for field in shape.fields.iter().filter(is_sent) {
            let path = [path, &[&field.name]].concat();
            let json_path = [json_path, field.json.as_deref().as_slice()].concat();
            let key = json_path.join(".");
            let reason = if field.replaces {
                Some(ALWAYS)
            } else if field.schema.as_ref().is_some_and(forbids_changes) {
                Some("is immutable by its CRD's rules")
            } else {
                self.rules.get(&key).copied().unwrap_or(inherited)
            };
            self.notes.extend(self.note(field, &key, reason).map(|note| (path.join("."), note)));
            if let Some(inner) = field.shape() {
                self.visit(self.table.shape(inner), &path, &json_path, reason);
            }
        }
    }

    fn note(&self, field: &Field, key: &str, reason: Option<&str>) -> Option<String> {
        let prefix = format!("{key}.");
        let rule_inside =
            self.rules.iter().find_map(|(path, reason)| Some((path.strip_prefix(&prefix)?, *reason)));
        Some(match (reason, rule_inside) {
            (_, Some((entry, Some(reason)))) if field.shape().is_none() => {
                format!("A change may replace the object, since `{entry}` {reason}.")
            }
            (None, _) => return None,
            (Some(ALWAYS), Some(_)) => "Most changes in it replace the object.".to_owned(),
            (Some(ALWAYS), None) => "A change replaces the object.".to_owned(),
            (Some(reason), _) => format!("A change may replace the object, since it {reason}."),
        })
    }
}
