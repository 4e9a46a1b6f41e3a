//! Which changes the API server would refuse, so that the object has to be replaced instead.

mod crd;
mod table;
#[cfg(test)]
mod tests;

use base::{Path, Step, UNKNOWN};
use serde_json::{Value as Json, json};

use self::table::{IDENTITY, KINDS, Rule};
use super::body::writable;
use super::compare::{contains, field_names, is_field_stored_alike, is_stored_alike};
use super::json::{items, quantity};
use super::pairing::counterpart;
use super::schema::{FieldSchema, KindSchema};
use super::{GroupKind, data};

/// A change that cannot be made in place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    /// Where it is in the object's JSON. Every name is a [`Step::Attribute`].
    pub path: Path,
    /// Why, as the end of a sentence that starts with the path.
    pub reason: &'static str,
}

impl std::fmt::Display for Replacement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.path, self.reason)
    }
}

/// What is known of an object when an edit to it is planned.
#[derive(Clone, Copy)]
pub(crate) struct Existing<'a> {
    /// Its kind, with a CRD's immutability rules.
    pub schema: &'a KindSchema,
    /// Its fields as far as they are known, configured or not.
    pub live: &'a Json,
    /// For a claim, the request below which it cannot shrink in place. Null stands for its present request.
    pub least_storage: &'a Json,
}

/// The changes from the configured fields `before` to those `after` that force a replacement.
///
/// An unknown value counts as a change where the field itself is immutable, but not where it merely may hold such a
/// field, and never in a block of what holds data. A claim's unknown size is taken to grow. If that guess is wrong,
/// the apply stops with nothing deleted.
pub(crate) fn replacements(existing: Existing<'_>, before: &Json, after: &Json) -> Vec<Replacement> {
    let (schema, after) = (existing.schema.root(), writable(after));
    let before = rebased(&writable(before), &after, existing.live);
    let kind = schema.group_kind();
    let mut search = Search {
        rows: rows(kind).map(|(path, rule)| (path.split('.').collect(), rule)).collect(),
        objects: (&before, &after),
        least_storage: existing.least_storage,
        holds_data: data::loss(kind).is_some(),
        found: Vec::new(),
    };
    search.visit(&Path::default(), Rule::Free, &before, &after, schema);
    if before["apiVersion"] == after["apiVersion"] {
        crd::find_refusals(&before, &after, schema, &Path::default(), &mut search.found);
    }
    search.found
}

/// Each path of a kind that has a rule, in which `*` is any index, with its [`Replacement::reason`]. A path
/// without a reason is an exception inside a fixed part.
pub fn reasons(kind: GroupKind<'_>) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    rows(kind).map(|(path, rule)| (path, rule.reason()))
}

fn rows(kind: GroupKind<'_>) -> impl Iterator<Item = (&'static str, Rule)> {
    let own = KINDS.iter().find(|row| GroupKind(row.0, row.1) == kind).map_or(&[][..], |row| row.2);
    IDENTITY.iter().chain(own).copied()
}

/// `before`, with the live value of each field that the edit touches, since the server judges by that. Writing out
/// the value that a field has anyway is then no change.
fn rebased(before: &Json, after: &Json, live: &Json) -> Json {
    match (before, after, live) {
        _ if before == after || after == UNKNOWN => before.clone(),
        (Json::Object(_) | Json::Null, Json::Object(_), Json::Object(_)) => {
            let field = |name: &str| match (&after[name], &live[name]) {
                (Json::Null, Json::Null) => None,
                (after, live) => Some((name.to_owned(), rebased(&before[name], after, live))),
            };
            let fields = field_names(before, after).into_iter().filter_map(field);
            fields.filter(|(_, value)| !value.is_null()).collect()
        }
        (Json::Array(before), Json::Array(after), Json::Array(live)) if before.len() == after.len() => {
            let item = |(index, (old, new)): (usize, (&Json, &Json))| {
                rebased(old, new, counterpart(live, old, index).map_or(&Json::Null, |found| &live[found]))
            };
            before.iter().zip(after).enumerate().map(item).collect()
        }
        // Only for a list that is new or has another length. In any other, an item may have lost a field.
        (_, Json::Array(_), Json::Array(_)) if contains(live, after) => after.clone(),
        (_, Json::Null | Json::Object(_), _) | (_, _, Json::Null) | (Json::Array(_), ..) => before.clone(),
        _ => live.clone(),
    }
}

struct Search<'a> {
    rows: Vec<(Vec<&'static str>, Rule)>,
    objects: (&'a Json, &'a Json),
    least_storage: &'a Json,
    holds_data: bool,
    found: Vec<Replacement>,
}

impl Search<'_> {
    /// A field follows the rule of its nearest ancestor that has a row.
    fn visit(&mut self, path: &Path, mut rule: Rule, before: &Json, after: &Json, schema: FieldSchema<'_>) {
        let mut has_rows_below = false;
        for (pattern, row_rule) in self.rows.iter().filter(|(pattern, _)| leads_to(path, pattern)) {
            if pattern.len() == path.steps().len() {
                rule = *row_rule;
            } else {
                has_rows_below = true;
            }
        }
        match (before, after) {
            _ if !has_rows_below && matches!(rule, Rule::Free) => {}
            _ if has_rows_below && after == UNKNOWN && (self.holds_data || matches!(rule, Rule::Free)) => {}
            (Json::Object(_) | Json::Null, Json::Object(_) | Json::Null) if has_rows_below => {
                for name in field_names(before, after) {
                    if !is_field_stored_alike(before, after, name, schema) {
                        self.visit(
                            &path.attribute(name),
                            rule,
                            &before[name],
                            &after[name],
                            schema.field(name),
                        );
                    }
                }
            }
            (Json::Array(before), Json::Array(after)) if has_rows_below && before.len() == after.len() => {
                for (index, (before, after)) in before.iter().zip(after).enumerate() {
                    if !is_stored_alike(before, after, schema.item()) {
                        self.visit(&path.index(index), rule, before, after, schema.item());
                    }
                }
            }
            _ => {
                let reason = self.refusal(rule, before, after, schema);
                self.found.extend(reason.map(|reason| Replacement { path: path.clone(), reason }));
            }
        }
    }

    fn refusal(
        &self,
        rule: Rule,
        before: &Json,
        after: &Json,
        schema: FieldSchema<'_>,
    ) -> Option<&'static str> {
        let has_all = |list: &Json, of: &Json| {
            let is_same = |one, other| is_stored_alike(&fixed_part(one), &fixed_part(other), schema.item());
            items(of).iter().all(|wanted| items(list).iter().any(|item| is_same(item, wanted)))
        };
        let is_less = |one: &Json, other: &Json| {
            quantity(one).zip(quantity(other)).is_some_and(|(one, other)| one < other)
        };
        let is_refused = match rule {
            Rule::Free => false,
            Rule::Fixed => true,
            Rule::FixedSet => !has_all(after, before) || !has_all(before, after),
            Rule::FixedWhen(holds, _) => holds(self.objects.0, self.objects.1),
            Rule::SetOnce => !before.is_null() && !schema.is_dropped(before),
            Rule::Assigned => {
                let is_set = |value: &Json| !value.is_null() && !schema.is_dropped(value);
                is_set(before) && is_set(after)
            }
            Rule::OnlyGrows => {
                let is_too_small = self.least_storage.is_null() || is_less(after, self.least_storage);
                is_less(after, before) && is_too_small
            }
            Rule::OnlyShrinks => after.is_null() || is_less(before, after),
            Rule::OnlyGains => !has_all(after, before),
            Rule::OnlyLoses => !has_all(before, after),
        };
        rule.reason().filter(|_| is_refused)
    }
}

/// A list's item, less the one field that a Pod's existing toleration may change.
fn fixed_part(item: &Json) -> Json {
    let mut item = item.clone();
    if item.is_object() {
        item["tolerationSeconds"] = json!(null);
    }
    item
}

fn leads_to(path: &Path, pattern: &[&str]) -> bool {
    let matches = |(step, wanted): (&Step, &&str)| match step {
        Step::Attribute(name) | Step::Key(name) => name == wanted,
        Step::Index(_) => *wanted == "*",
    };
    path.steps().len() <= pattern.len() && path.steps().iter().zip(pattern).all(matches)
}
