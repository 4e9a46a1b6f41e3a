//! What plans and state may show of a revision.
//!
//! A template can do anything to a value, so a search for secrets would miss some. Instead the chart is rendered a
//! second time, as a *probe*: with other random values, another time, and every secret scrambled. Whatever differs
//! depends on one of those, and is masked.

mod scramble;
mod shown;

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s::applier::Set;
use k8s::core::GroupKind;
use k8s::core::credentials::{self, is_credential_name};
use k8s::core::json::{entries, items};
use net::Redactor;
use serde_json::Value as Json;

pub use self::scramble::scramble_data;
pub use self::shown::{Output, Shown, is_rendered_alike, varying_places};

/// Shorter text turns up by chance, so only a probe can tell where it has gone.
const SHORTEST_SEARCHED: usize = 4;

/// Shorter text in a Secret is mostly the name of a user or a database, which a failure needs to show.
const SHORTEST_STORED: usize = 10;
/// A line of a key, which a template may have indented.
const SHORTEST_LINE: usize = 32;

/// The text in a user's values, by how secret it is.
#[derive(Clone, Default)]
pub struct Secrets {
    /// What `set_sensitive` or a write-only argument gives.
    declared: BTreeSet<String>,
    /// What is under a key that is named like a credential, or looks like one within a text.
    credentials: BTreeSet<String>,
    /// All of it, since any may have come from a sensitive variable.
    given: BTreeSet<String>,
    has_write_only: bool,
}

impl Secrets {
    /// `sensitive` and `write_only` are parts of `config`.
    pub fn new(config: &Json, sensitive: &Json, write_only: &Json, has_write_only: bool) -> Self {
        let mut secrets = Self { has_write_only, ..Self::default() };
        for values in [sensitive, write_only] {
            visit_scalars(values, false, &mut |text, _| _ = secrets.declared.insert(text));
        }
        visit_scalars(config, false, &mut |text, is_credential| {
            secrets.credentials.extend(is_credential.then(|| text.clone()));
            secrets.credentials.extend(credentials::within(&text).map(Into::into));
            secrets.given.insert(text);
        });
        secrets
    }

    /// All that a container might log of them, or of a set's Secrets.
    pub fn texts(&self, set: &Set) -> BTreeSet<String> {
        let secrets = set.all().filter(|object| object.key.group_kind() == GroupKind::SECRET);
        let stored = secrets.flat_map(|object| shown::hidden_texts(object, &object.body(), &BTreeSet::new()));
        stored
            .filter(|text| text.len() >= SHORTEST_STORED)
            .chain(spellings(self.declared.iter().chain(&self.credentials)))
            .collect()
    }

    /// Masks them in a message.
    pub fn redactor(&self) -> Redactor {
        spellings(self.declared.iter().chain(&self.credentials)).into_iter().collect()
    }
}

/// Gives `visit` each text and number, and whether the nearest key above it is named like a credential.
fn visit_scalars(value: &Json, is_credential: bool, visit: &mut impl FnMut(String, bool)) {
    match value {
        Json::String(text) => visit(text.clone(), is_credential),
        Json::Number(number) => visit(number.to_string(), false),
        _ => {}
    }
    items(value).iter().for_each(|item| visit_scalars(item, is_credential, visit));
    for (key, field) in entries(value) {
        let name = value["name"].as_str().filter(|_| key == "value").unwrap_or(key);
        // By convention, `existingSecret` and its like name an object.
        visit_scalars(field, is_credential_name(name) && !name.starts_with("existing"), visit);
    }
}

/// Each text that is long enough to search for, as it is, in base64, and line by line.
fn spellings<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let searched = texts.into_iter().filter(|text| text.trim().len() >= SHORTEST_SEARCHED);
    let spell = |text: &'a String| {
        let lines = text
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= SHORTEST_LINE && !line.starts_with("-----"));
        lines.chain([text.trim()]).map(str::to_owned).chain([BASE64_STANDARD.encode(text)])
    };
    searched.flat_map(spell).collect()
}
