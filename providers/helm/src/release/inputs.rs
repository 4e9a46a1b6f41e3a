//! The values that a revision is rendered with: the configured ones, and those that it keeps from an earlier one.

use std::collections::BTreeMap;

use chart::{Values, ValuesError, merge_values};
use k8s::core::json::{at, entries, put};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tfplugin::{Diagnostic, Value};

use super::record::{Loaded, Revision};
use super::secrets::Secrets;
use crate::schema::is_set;
use crate::values;

/// Each write-only argument, in the order in which they merge, with the one that says when it is read.
pub const WRITE_ONLY: [(&str, &str); 2] =
    [("values_wo", "values_wo_revision"), ("set_wo", "set_wo_revision")];

/// It has no `Debug`, since it holds secrets.
#[derive(Clone)]
pub struct Inputs {
    pub sources: Vec<Values>,
    /// All of those merged, as the record stores them.
    pub config: Json,
    /// With `reuse_values`, what takes the place of the chart's defaults.
    pub defaults: Option<Json>,
    pub secrets: Secrets,
    /// By argument.
    pub declared: BTreeMap<String, Declared>,
    /// The part of `config` that is write-only.
    write_only: Json,
}

/// Where one argument has put secrets among a revision's values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declared {
    /// The argument's `_revision`.
    revision: Option<i64>,
    paths: Vec<Vec<String>>,
}

impl Declared {
    fn new(values: &Json, revision: Option<i64>) -> Self {
        Self {
            revision,
            paths: leaves(values)
                .into_iter()
                .map(|path| path.into_iter().map(Into::into).collect())
                .collect(),
        }
    }
}

/// What a new revision starts from.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    /// The state; null for a new resource.
    pub state: &'a Value,
    pub loaded: &'a Loaded,
    /// The values of the last revision that was made from this resource, which a change by hand may have dropped.
    pub config: &'a Json,
    /// Whether any of those were write-only.
    pub has_write_only: bool,
}

impl Earlier<'_> {
    /// Gives a write-only argument's values the ones that were read under the same `_revision`, if any were.
    fn keep_write_only(self, (argument, name): (&str, &str), arguments: &Value, given: &mut Json) {
        let Some(number) = arguments[name].as_i64() else { return };
        let read_then = |revision: &Revision| {
            let declared = revision.settings()?.declared.remove(argument)?;
            (declared.revision == Some(number)).then(|| picked(revision.config(), &declared.paths))
        };
        match self.loaded.revisions.iter().rev().find_map(read_then) {
            Some(recorded) => {
                leaves(&recorded).iter().for_each(|path| put(given, path, at(&recorded, path).clone()))
            }
            None if self.state[name].as_i64() == Some(number) => keep_recorded(given, self.config),
            None => {}
        }
    }

    /// The secrets among a revision's values, as far as it or the state tells.
    fn secrets_of(self, revision: &Revision) -> Result<Json, Diagnostic> {
        let declared = match revision.settings() {
            Some(settings) => settings.declared,
            None => Inputs::recorded(self.state, revision, self.has_write_only)?.declared,
        };
        Ok(picked(
            revision.config(),
            &declared.into_values().flat_map(|declared| declared.paths).collect::<Vec<_>>(),
        ))
    }
}

impl Inputs {
    /// `arguments` has the write-only values, and defaults.
    pub fn new(arguments: &Value, earlier: Option<Earlier<'_>>) -> Result<Self, Diagnostic> {
        let (mut sources, configured) =
            (values::sources(arguments, values::STORED), merged(arguments, values::STORED)?);
        let (mut write_only, mut sensitive, mut defaults) =
            (json!({}), merged(arguments, &["set_sensitive"])?, None);
        let mut declared = BTreeMap::new();
        for (argument, revision) in WRITE_ONLY {
            let mut given = merged(arguments, &[argument])?;
            earlier.inspect(|earlier| earlier.keep_write_only((argument, revision), arguments, &mut given));
            declared.insert(argument.into(), Declared::new(&given, arguments[revision].as_i64()));
            sources.push(if argument == "set_wo" {
                Values::Typed(given.clone())
            } else {
                Values::Json(given.clone())
            });
            write_only = merge(&[Values::Typed(write_only), Values::Typed(given)])?;
        }
        let deployed = earlier.and_then(|earlier| Some((earlier, earlier.loaded.deployed()?.0)));
        if let Some((earlier, revision)) = deployed.filter(|_| !is_set(arguments, "reset_values")) {
            // Helm keeps the values of an upgrade that has none. Here those that the user takes away do go.
            let has_none = is_empty(&configured)
                && is_empty(&write_only)
                && merged(earlier.state, values::STORED).is_ok_and(|values| is_empty(&values))
                && !earlier.has_write_only;
            if is_set(arguments, "reuse_values") {
                let reused = Values::Json(revision.config().clone());
                defaults = Some(merge(&[Values::Json(revision.defaults().clone()), reused.clone()])?);
                sources.insert(0, reused);
                sensitive = merge(&[Values::Typed(earlier.secrets_of(revision)?), Values::Typed(sensitive)])?;
            } else if has_none {
                sources.insert(0, Values::Json(earlier.config.clone()));
            }
        }
        declared.insert("set_sensitive".into(), Declared::new(&sensitive, None));
        let config = merge(&sources)?;
        let secrets = Secrets::new(&config, &sensitive, &write_only, !is_empty(&write_only));
        Ok(Self { sources, config, defaults, secrets, declared, write_only })
    }

    /// The values of a revision that something else has made. State has no write-only value, so if the resource has
    /// any, all that its arguments do not explain is taken to be one.
    pub fn recorded(state: &Value, revision: &Revision, has_write_only: bool) -> Result<Self, Diagnostic> {
        let (config, configured) =
            (merge(&[Values::Json(revision.config().clone())])?, merged(state, values::STORED)?);
        let mut sensitive = merged(state, &["set_sensitive"])?;
        keep_recorded(&mut sensitive, &config);
        let (mut unexplained, mut sources) = (json!({}), values::sources(state, values::STORED));
        for path in leaves(&config) {
            if !is_same(at(&config, &path), at(&configured, &path)) {
                put(&mut unexplained, &path, at(&config, &path).clone());
            }
        }
        // The arguments keep whole numbers whole, which the record does not.
        if !is_same(&config, &configured) {
            sources = vec![Values::Json(config.clone())];
        }
        let write_only = if has_write_only { unexplained } else { json!({}) };
        let secrets = Secrets::new(&config, &sensitive, &write_only, has_write_only);
        let declared = [("set_sensitive", &sensitive), ("set_wo", &write_only)];
        let declared =
            declared.map(|(argument, values)| (argument.into(), Declared::new(values, None))).into();
        Ok(Self { sources, config, defaults: None, secrets, declared, write_only })
    }

    /// Whether a revision has these values. hashicorp/helm loses write-only ones in an upgrade, so those can be left out.
    pub fn are_in(&self, revision: &Revision, with_write_only: bool) -> bool {
        let ignored = if with_write_only { Vec::new() } else { leaves(&self.write_only) };
        let paths = leaves(&self.config).into_iter().chain(leaves(revision.config()));
        paths
            .filter(|path| !ignored.iter().any(|ignored| ignored.starts_with(path)))
            .all(|path| is_same(at(&self.config, &path), at(revision.config(), &path)))
    }
}

/// Whether a configuration gives any write-only value.
pub fn has_write_only(config: &Value) -> bool {
    WRITE_ONLY.iter().any(|(name, _)| !config[*name].items().is_empty())
}

/// The values that some arguments give.
pub fn merged(arguments: &Value, names: &[&'static str]) -> Result<Json, Diagnostic> {
    merge_values(&values::sources(arguments, names))
        .map_err(|error| values::diagnose(arguments, names, &error))
}

fn merge(sources: &[Values]) -> Result<Json, Diagnostic> {
    merge_values(sources)
        .map_err(|error: ValuesError| Diagnostic::error("Invalid values", format!("{error}.")))
}

/// Gives each value the one that is recorded in its place, if any is.
fn keep_recorded(values: &mut Json, recorded: &Json) {
    let given = values.clone();
    for path in leaves(&given).into_iter().filter(|path| !at(recorded, path).is_null()) {
        put(values, &path, at(recorded, &path).clone());
    }
}

/// The part of `values` that is at these paths.
fn picked(values: &Json, paths: &[Vec<String>]) -> Json {
    let mut part = json!({});
    for path in paths.iter().map(|path| path.iter().map(String::as_str).collect::<Vec<_>>()) {
        put(&mut part, &path, at(values, &path).clone());
    }
    part
}

/// The paths of all that is no map with entries. A list is replaced whole, and so is one value.
fn leaves(values: &Json) -> Vec<Vec<&str>> {
    entries(values)
        .flat_map(|(key, value)| {
            let below = if value.is_object() && !is_empty(value) { leaves(value) } else { vec![Vec::new()] };
            below.into_iter().map(|path| [vec![key.as_str()], path].concat())
        })
        .collect()
}

fn is_empty(values: &Json) -> bool {
    values.as_object().is_some_and(|map| map.is_empty())
}

/// Go and Rust spell some numbers differently.
fn is_same(one: &Json, other: &Json) -> bool {
    match (one, other) {
        (Json::Number(one), Json::Number(other)) => one.as_f64() == other.as_f64(),
        (Json::Array(one), Json::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Json::Object(first), Json::Object(second)) => {
            first.len() == second.len() && first.iter().all(|(key, value)| is_same(value, &other[key]))
        }
        _ => one == other,
    }
}
