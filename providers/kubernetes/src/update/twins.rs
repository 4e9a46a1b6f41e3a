//! List items that share a key, such as two `env` entries of one name.
//!
//! Kubernetes stores them and kubectl sends them, but an apply refuses them. So the apply is only
//! rehearsed, with one of each, and its result is written back whole with all of them.

use serde_json::Value as Json;

use crate::cluster::DUPLICATE_KEY;

/// The lists that the server has named: each one's field, and its keys.
pub(super) struct Twins(Vec<(String, Vec<String>)>);

impl Twins {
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
    pub fn thin_out(&self, field: &str, value: &mut Json) {
        match value {
            Json::Object(entries) => entries.iter_mut().for_each(|(name, inner)| self.thin_out(name, inner)),
            Json::Array(items) => {
                for mut item in std::mem::take(items) {
                    self.thin_out("", &mut item);
                    if !items.iter().any(|earlier| self.are_twins(field, earlier, &item)) {
                        items.push(item);
                    }
                }
            }
            _ => {}
        }
    }

    /// Puts those of `body` back into `merged`, which the server made of the thinned body.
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
                    let found = others.iter().position(|other| self.are_twins(field, item, other));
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

    fn are_twins(&self, field: &str, one: &Json, other: &Json) -> bool {
        let key = |item: &Json, name: &String| match &item[name] {
            // The one key of a built-in list that has a default.
            Json::Null if name == "protocol" => "TCP".into(),
            value => value.clone(),
        };
        let agree = |keys: &[String]| match keys {
            [] => one == other,
            _ => keys.iter().all(|name| key(one, name) == key(other, name)),
        };
        self.0.iter().any(|(list, keys)| list == field && agree(keys))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn twins_go_out_and_come_back_in_order_beside_what_others_added() {
        let twins = Twins::named_in(
            "errors:\n  .spec.containers[name=\"a\"].ports: duplicate entries for key [containerPort=80,protocol=\"TCP\"]",
        );
        let pod = |ports: Json| json!({"containers": [{"name": "a", "ports": ports}]});
        let (web, metrics) =
            (json!({"containerPort": 80}), json!({"containerPort": 80, "protocol": "TCP", "name": "m"}));
        let (dns, theirs) = (json!({"containerPort": 80, "protocol": "UDP"}), json!({"containerPort": 9}));
        let body = pod(json!([web, dns, metrics]));

        let mut thinned = body.clone();
        twins.thin_out("", &mut thinned);
        assert_eq!(thinned, pod(json!([web, dns])));
        let mut merged = pod(json!([theirs, web, dns]));
        twins.restore("", &body, &mut merged);
        assert_eq!(merged, pod(json!([web, dns, metrics, theirs])));
    }
}
