//! List items that share a key, such as two `env` entries of one name.
//!
//! Kubernetes stores them and kubectl sends them, but an apply refuses them. So the apply is only
//! a dry run, with one of each, and its result is written back whole with all of them.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::core::pairing::key_of;

/// What comes between a list and a key, where server-side apply finds that key twice.
pub const DUPLICATE_KEY: &str = ": duplicate entries for key";

/// The lists that the server has named: each one's field, and its keys.
pub(crate) struct DuplicateKeys(Vec<(String, BTreeSet<String>)>);

impl DuplicateKeys {
    /// Reads lines such as `.spec.containers[name="a"].env: duplicate entries for key [name="B"]`.
    pub fn named_in(message: &str) -> Self {
        let list = |line: &str| {
            let (path, key) = line.split_once(DUPLICATE_KEY)?;
            let names = key.trim_start_matches([' ', '[']).split(',').filter_map(|part| part.split_once('='));
            Some((path.rsplit('.').next()?.to_owned(), names.map(|(name, _)| name.to_owned()).collect()))
        };
        Self(message.lines().filter_map(list).collect())
    }

    /// Keeps only the first of each in `value`, the content of `field`.
    pub fn dedup(&self, field: &str, value: &mut Json) {
        match value {
            Json::Object(entries) => entries.iter_mut().for_each(|(name, inner)| self.dedup(name, inner)),
            Json::Array(items) => {
                for mut item in std::mem::take(items) {
                    self.dedup("", &mut item);
                    if !items.iter().any(|earlier| self.share_a_key(field, earlier, &item)) {
                        items.push(item);
                    }
                }
            }
            _ => {}
        }
    }

    /// Puts those of `body` back into `merged`, which the server made of the deduped body.
    pub fn restore(&self, field: &str, body: &Json, merged: &mut Json) {
        match (body, merged) {
            (Json::Object(sent), Json::Object(entries)) => {
                for (name, inner) in entries {
                    self.restore(name, sent.get(name).unwrap_or(&Json::Null), inner);
                }
            }
            (Json::Array(sent), Json::Array(items)) if self.0.iter().any(|(list, _)| list == field) => {
                let mut others = std::mem::take(items);
                for item in sent {
                    let found = others.iter().position(|other| self.share_a_key(field, item, other));
                    items.push(found.map_or_else(|| item.clone(), |index| others.remove(index)));
                }
                items.append(&mut others);
            }
            (Json::Array(sent), Json::Array(items)) => {
                for item in items {
                    if let Some(sent) = sent.iter().find(|sent| sent["name"] == item["name"]) {
                        self.restore("", sent, item);
                    }
                }
            }
            _ => {}
        }
    }

    fn share_a_key(&self, field: &str, one: &Json, other: &Json) -> bool {
        self.0.iter().any(|(list, keys)| list == field && key_of(one, keys) == key_of(other, keys))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn duplicates_go_out_and_come_back_in_order_beside_what_others_added() {
        let duplicates = DuplicateKeys::named_in(
            "errors:\n  .spec.containers[name=\"a\"].ports: duplicate entries for key [containerPort=80,protocol=\"TCP\"]",
        );
        let pod = |ports: Json| json!({"containers": [{"name": "a", "ports": ports}]});
        let (web, metrics) =
            (json!({"containerPort": 80}), json!({"containerPort": 80, "protocol": "TCP", "name": "m"}));
        let (dns, theirs) = (json!({"containerPort": 80, "protocol": "UDP"}), json!({"containerPort": 9}));
        let body = pod(json!([web, dns, metrics]));

        let mut deduped = body.clone();
        duplicates.dedup("", &mut deduped);
        assert_eq!(deduped, pod(json!([web, dns])));
        let mut merged = pod(json!([theirs, web, dns]));
        duplicates.restore("", &body, &mut merged);
        assert_eq!(merged, pod(json!([web, dns, metrics, theirs])));
    }
}
