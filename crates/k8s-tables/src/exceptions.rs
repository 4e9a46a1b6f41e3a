//! The hand-kept table of what no input says.

use std::cell::Cell;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value as Json, json};
use shape::{Field, Mode};

/// One fact: the things that `selector` picks have `value` as their `property`.
struct Rule {
    property: String,
    selector: String,
    value: Json,
    used: Cell<bool>,
}

/// The rows of `exceptions.yaml`.
#[derive(Default)]
pub struct Exceptions {
    types: Vec<Rule>,
    fields: Vec<Rule>,
}

/// Where a field is.
pub(crate) struct Place<'a> {
    /// The words that a selector may put before the field, outermost first: the Terraform type,
    /// each API type and `Type.field` on the way down, and `root`.
    pub context: &'a [String],
    /// The API type that has the field.
    pub owner: &'a str,
    /// Its names, in the API and in Terraform.
    pub names: [&'a str; 2],
}

impl Exceptions {
    /// Reads the lists `types` and `fields`.
    pub fn new(document: Json) -> Result<Self> {
        Ok(Self { types: rules(&document["types"])?, fields: rules(&document["fields"])? })
    }

    /// A property of a Terraform type or an API kind.
    pub fn of_type(&self, property: &str, name: &str) -> Option<&Json> {
        let rule = self.types.iter().find(|rule| rule.property == property && rule.selector == name)?;
        rule.used.set(true);
        Some(&rule.value)
    }

    /// A property of a field. Of several rules, the last counts.
    pub(crate) fn of_field(&self, property: &str, place: &Place<'_>) -> Option<&Json> {
        let rule = self.fields.iter().rfind(|rule| rule.property == property && rule.selects(place))?;
        rule.used.set(true);
        Some(&rule.value)
    }

    /// Sets every property of a field that a rule gives.
    pub(crate) fn amend(&self, field: &mut Field, place: &Place<'_>) -> Result<()> {
        for rule in self.fields.iter().filter(|rule| rule.selects(place)) {
            match rule.property.as_str() {
                "skip" | "add" | "name" | "level" | "local" | "json" => continue,
                "optional" => field.mode = Mode::Optional,
                "computed" => field.mode = Mode::OptionalComputed,
                "made" if field.mode == Mode::Required || field.shape().is_none() => continue,
                "made" => field.server_default = Some(json!({})),
                "default" if field.mode == Mode::Required => continue,
                property => {
                    let mut row = serde_json::to_value(&*field)?;
                    row[property] = rule.value.clone();
                    *field = serde_json::from_value(row)
                        .with_context(|| format!("bad exception for {}", rule.selector))?;
                }
            }
            rule.used.set(true);
        }
        Ok(())
    }

    /// A complaint for each rule that picked nothing: a typo, or a field that has been renamed.
    pub fn unused(&self) -> Vec<String> {
        let unused = self.types.iter().chain(&self.fields).filter(|rule| !rule.used.get());
        unused
            .map(|rule| format!("the exception `{}: {}` matches nothing", rule.property, rule.selector))
            .collect()
    }
}

fn rules(rows: &Json) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for row in rows.as_array().context("the exceptions need the lists `types` and `fields`")? {
        ensure!(row["why"].is_string(), "an exception has no `why`: {row}");
        for (property, targets) in row.as_object().into_iter().flatten().filter(|(key, _)| *key != "why") {
            let mut pairs: Vec<(&str, Json)> = match targets {
                Json::Array(selectors) => {
                    selectors.iter().filter_map(Json::as_str).map(|it| (it, true.into())).collect()
                }
                Json::Object(values) => {
                    values.iter().map(|(it, value)| (it.as_str(), value.clone())).collect()
                }
                _ => bail!("`{property}` needs a list of selectors, or a map from selectors to values"),
            };
            // Within a row the more exact selector comes later, and so counts.
            pairs.sort_by_key(|(selector, _)| {
                (selector.matches(' ').count(), !selector.contains('*'), selector.len())
            });
            let rule = |(selector, value): (&str, Json)| Rule {
                property: property.clone(),
                selector: selector.to_owned(),
                value,
                used: Cell::new(false),
            };
            rules.extend(pairs.into_iter().map(rule));
        }
    }
    Ok(rules)
}

impl Rule {
    fn selects(&self, place: &Place<'_>) -> bool {
        let (before, last) = self.selector.rsplit_once(' ').unwrap_or(("", &self.selector));
        let Some((owner, field)) = last.split_once('.') else { return false };
        let mut context = place.context.iter();
        matches(owner, place.owner)
            && place.names.iter().any(|name| matches(field, name))
            && before.split_whitespace().all(|word| context.any(|step| matches(word, step)))
    }
}

/// Whether `name` fits a pattern with at most one `*`.
fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}
