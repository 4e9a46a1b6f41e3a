//! Which changes the API server would refuse, so that the object has to be replaced instead.

mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tfplugin::{Path, Step, UNKNOWN};

use self::table::{DATA_LOSS, DEFAULTS, IDENTITY, KEPT_WHEN_EMPTY, KINDS, QUANTITY_MAPS, Rule};
use crate::update::{quantity, spelling, writable};

/// A change that cannot be made in place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    /// Where it is in the object's JSON. Every name is a [`Step::Attribute`].
    pub path: Path,
    /// Why, as the end of a sentence that starts with the path.
    pub reason: &'static str,
}

/// The changes from `before` to `after` that force a replacement. The core group is `""`.
///
/// An unknown value counts as a change where the field itself is immutable, but not where it merely may hold such a
/// field, and never in a block of what holds data. A claim's unknown size is taken to grow. If that guess is wrong, the apply stops with nothing deleted.
pub fn replacements(group: &str, kind: &str, before: &Json, after: &Json) -> Vec<Replacement> {
    let rows = KINDS.iter().find(|row| (row.0, row.1) == (group, kind)).map_or(&[][..], |row| row.2);
    let rows: Vec<_> =
        IDENTITY.iter().chain(rows).map(|(path, rule)| (path.split('.').collect(), *rule)).collect();
    let objects = (&writable(before), &writable(after));
    let mut search =
        Search { rows, objects, holds_data: data_loss(group, kind).is_some(), found: Vec::new() };
    search.visit(&Path::default(), Rule::Free, objects.0, objects.1);
    search.found
}

/// What is lost, or left behind, when an object of this kind is replaced: a warning for the plan.
pub fn data_loss(group: &str, kind: &str) -> Option<&'static str> {
    DATA_LOSS.iter().find(|row| (row.0, row.1) == (group, kind)).map(|row| row.2)
}

/// Whether a built-in field of this name is known to mean the same with this value as when it is left out.
pub fn is_default(name: &str, value: &Json) -> bool {
    DEFAULTS.contains(&(name, &spelling(value)))
}

struct Search<'a> {
    rows: Vec<(Vec<&'static str>, Rule)>,
    objects: (&'a Json, &'a Json),
    holds_data: bool,
    found: Vec<Replacement>,
}

impl Search<'_> {
    /// A field follows the rule of its nearest ancestor that has a row.
    fn visit(&mut self, path: &Path, mut rule: Rule, before: &Json, after: &Json) {
        if before == after {
            return;
        }
        let mut has_rows_below = false;
        for (pattern, row_rule) in self.rows.iter().filter(|(pattern, _)| leads_to(path, pattern)) {
            if pattern.len() == path.steps().len() {
                rule = *row_rule;
            } else {
                has_rows_below = true;
            }
        }
        match (before, after) {
            (_, Json::String(text))
                if has_rows_below && text == UNKNOWN && (self.holds_data || matches!(rule, Rule::Free)) => {}
            (Json::Object(_) | Json::Null, Json::Object(_) | Json::Null) if has_rows_below => {
                for name in names(before, after) {
                    self.visit(&path.attribute(name), rule, &before[name], &after[name]);
                }
            }
            (Json::Array(before), Json::Array(after)) if has_rows_below && before.len() == after.len() => {
                for (index, (before, after)) in before.iter().zip(after).enumerate() {
                    self.visit(&path.index(index), rule, before, after);
                }
            }
            _ => {
                let mut names = path.steps().iter().rev().map(name_of);
                let (name, parent) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
                if !is_same(parent, name, before, after) {
                    let reason = self.refusal(rule, before, after);
                    self.found.extend(reason.map(|reason| Replacement { path: path.clone(), reason }));
                }
            }
        }
    }

    fn refusal(&self, rule: Rule, before: &Json, after: &Json) -> Option<&'static str> {
        let has_all = |list: &Json, of: &Json| {
            items(of).iter().all(|wanted| items(list).iter().any(|item| is_same("", "", item, wanted)))
        };
        let amounts = quantity(before).zip(quantity(after));
        let (is_refused, reason) = match rule {
            Rule::Free => return None,
            Rule::Fixed => (true, "cannot be changed"),
            Rule::FixedWhen(holds, reason) => (holds(self.objects.0, self.objects.1), reason),
            Rule::SetOnce => (!is_blank(before), "cannot be changed once it is set"),
            Rule::Assigned => {
                (!is_blank(before) && !is_blank(after), "cannot be changed once it is assigned")
            }
            Rule::OnlyGrows => (amounts.is_some_and(|(old, new)| new < old), "can grow but not shrink"),
            Rule::OnlyShrinks => {
                (after.is_null() || amounts.is_some_and(|(old, new)| new > old), "can only be lowered")
            }
            Rule::OnlyGains => (!has_all(after, before), "can only be added to"),
            Rule::OnlyLoses => (!has_all(before, after), "can only be removed from"),
        };
        is_refused.then_some(reason)
    }
}

fn name_of(step: &Step) -> &str {
    match step {
        Step::Attribute(name) | Step::Key(name) => name,
        Step::Index(_) => "*",
    }
}

fn leads_to(path: &Path, pattern: &[&str]) -> bool {
    path.steps().len() <= pattern.len()
        && path.steps().iter().zip(pattern).all(|(step, name)| name_of(step) == *name)
}

fn names<'a>(before: &'a Json, after: &'a Json) -> BTreeSet<&'a str> {
    [before, after]
        .into_iter()
        .filter_map(Json::as_object)
        .flat_map(|map| map.keys().map(String::as_str))
        .collect()
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_blank(value: &Json) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Whether the server would store the two alike. Mere spelling must never delete an object.
fn is_same(parent: &str, name: &str, before: &Json, after: &Json) -> bool {
    let holds_user_keys = matches!(
        parent,
        "data" | "binaryData" | "labels" | "matchLabels" | "annotations" | "parameters" | "nodeSelector"
    );
    let counts_when_empty = KEPT_WHEN_EMPTY.contains(&name) || name == "securityContext" && parent != "spec";
    match (before, after) {
        (Json::Object(_), Json::Null) | (Json::Null, Json::Object(_)) if counts_when_empty => false,
        (Json::Object(_) | Json::Null, Json::Object(_) | Json::Null) => {
            names(before, after).into_iter().all(|field| {
                // A claim template, unlike the object around it, may bring these along.
                (name == "volumeClaimTemplates" && matches!(field, "apiVersion" | "kind" | "status"))
                    || is_same(name, field, &before[field], &after[field])
            })
        }
        (Json::Array(before), Json::Array(after)) => {
            before.len() == after.len()
                && before.iter().zip(after).all(|(old, new)| is_same(parent, name, old, new))
        }
        (Json::Null, value) | (value, Json::Null) => {
            // An empty class means "none", and an absent one "the default".
            let is_empty = is_blank(value) && name != "storageClassName";
            !holds_user_keys && (is_empty || is_default(name, value))
        }
        _ if QUANTITY_MAPS.contains(&parent) || matches!(name, "sizeLimit" | "divisor") => {
            before == after
                || quantity(before).zip(quantity(after)).is_some_and(|(old, new)| new.is_stored_as(&old))
        }
        _ => spelling(before) == spelling(after),
    }
}
