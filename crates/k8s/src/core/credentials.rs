//! The text in any object that is likely to be a credential: variables' values, and what is named like one.

use serde_json::Value as Json;

use super::json::{entries, items, text};
use super::pairing::counterpart;

/// Parts of a credential's name, in lower case and without separators.
const WORDS: [&str; 14] = [
    "accesskey",
    "apikey",
    "authorization",
    "connectionstring",
    "credential",
    "dsn",
    "encryptionkey",
    "licensekey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "token",
];
/// Endings of a name that only says where a credential is, or of what sort.
const REFERENCES: [&str; 7] = ["file", "name", "namespace", "path", "policy", "ref", "type"];
/// Maps whose entries select objects.
const SELECTORS: [&str; 4] = ["labels", "matchLabels", "nodeSelector", "selector"];

/// Whether text under this key is likely to be a credential.
pub fn is_credential_name(key: &str) -> bool {
    let name: String =
        key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    WORDS.iter().any(|word| name.contains(word)) && !REFERENCES.iter().any(|end| name.ends_with(end))
}

/// The likely credentials within a text: a URL's password, and what follows a credential's name on a line.
pub fn within(text: &str) -> impl Iterator<Item = &str> {
    let in_urls = text.split("://").skip(1).filter_map(|rest| {
        let (user, _) = rest.split(['/', ' ', '\n']).next()?.rsplit_once('@')?;
        Some(user.split_once(':')?.1)
    });
    let on_lines = text.lines().filter_map(|line| {
        let (name, value) = line.split_once([':', '='])?;
        is_credential_name(name).then(|| value.trim_matches([' ', '"', '\'', ',', ';']))
    });
    in_urls.chain(on_lines).filter(|found| !found.is_empty())
}

/// Takes them out of an object.
pub fn remove(object: &mut Json) {
    remove_in("", object);
}

/// Where they are in an object. `counts` says whether to include the value of a variable with an ordinary name.
pub fn paths(object: &Json, counts: &dyn Fn(&str) -> bool) -> Vec<Vec<String>> {
    paths_in("", object, counts)
}

/// Puts back those that `source`, a part of the same object, has.
pub fn restore(object: &mut Json, source: &Json) {
    restore_in("", object, source);
}

/// Whether `key` of `map` has one. `parent` names that map, or the list that it is an item of.
fn is_credential(parent: &str, map: &Json, key: &str) -> bool {
    let has_variables =
        ["env", "Env", "envs", "Envs", "envVars", "EnvVars"].iter().any(|end| parent.ends_with(end));
    let is_secret = match map.get("name") {
        Some(name) if key == "value" => has_variables || is_credential_name(text(name)),
        // Some custom resources have a map from names to values.
        None if has_variables => true,
        _ => is_credential_name(key),
    };
    is_secret && map[key].is_string() && !SELECTORS.contains(&parent)
}

fn paths_in(parent: &str, value: &Json, counts: &dyn Fn(&str) -> bool) -> Vec<Vec<String>> {
    let below = |step: String, paths: Vec<Vec<String>>| {
        paths.into_iter().map(move |path| [vec![step.clone()], path].concat())
    };
    let in_items = items(value).iter().enumerate();
    let in_items =
        in_items.flat_map(|(index, item)| below(index.to_string(), paths_in(parent, item, counts)));
    let in_fields = entries(value).flat_map(|(key, field)| {
        let name = value["name"].as_str().filter(|_| key == "value").unwrap_or(key);
        let is_found = is_credential(parent, value, key) && (is_credential_name(name) || counts(text(field)));
        below(key.clone(), if is_found { vec![Vec::new()] } else { paths_in(key, field, counts) })
    });
    in_items.chain(in_fields).collect()
}

fn remove_in(parent: &str, value: &mut Json) {
    let found: Vec<_> =
        entries(value).map(|(key, _)| key).filter(|key| is_credential(parent, value, key)).cloned().collect();
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| remove_in(parent, item)),
        Json::Object(fields) => {
            fields.retain(|key, _| !found.contains(key));
            fields.iter_mut().for_each(|(key, field)| remove_in(key, field));
        }
        _ => {}
    }
}

fn restore_in(parent: &str, value: &mut Json, source: &Json) {
    match value {
        Json::Array(all) => {
            for (index, item) in items(source).iter().enumerate() {
                if let Some(at) = counterpart(all, item, index) {
                    restore_in(parent, &mut all[at], item);
                }
            }
        }
        Json::Object(fields) => {
            for (key, known) in entries(source) {
                match fields.get_mut(key) {
                    Some(field) => restore_in(key, field, known),
                    None if is_credential(parent, source, key) => {
                        _ = fields.insert(key.clone(), known.clone())
                    }
                    None => {}
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn credentials_are_found_in_urls_and_in_settings() {
        let text = "url: db://ann:otter@db:5432/a@b\nhome=https://a.test:80/\napi_key = \"heron\"\npasswordFile: /run/a";
        assert_eq!(within(text).collect::<Vec<_>>(), ["otter", "heron"]);
    }

    #[test]
    fn credentials_go_and_come_back_while_references_stay() {
        let public = json!({
            "labels": {"token": "a"},
            "env": [{"name": "A"}, {"name": "B", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}],
            "extraEnv": {},
            "parameters": [{"name": "db.password"}, {"name": "size", "value": "1"}],
            "data": {"secretName": "a", "tokenTtl": 5},
        });
        let mut whole = public.clone();
        whole["env"][0]["value"] = "x".into();
        whole["extraEnv"]["A"] = "x".into();
        whole["parameters"][0]["value"] = "x".into();
        for key in ["API_KEY", "admin-password", "clientSecret"] {
            whole["data"][key] = "x".into();
        }
        let mut object = whole.clone();
        remove(&mut object);
        assert_eq!(object, public);
        restore(&mut object, &whole);
        assert_eq!(object, whole);
    }
}
