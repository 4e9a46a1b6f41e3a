//! Paths to fields: as users write them, and as JSON pointers.

use base::{Path, Step};
use serde_json::Value as Json;

/// Whether `path` is one of `paths`, or below one.
pub fn is_within(path: &Path, paths: &[Vec<String>]) -> bool {
    let is_step = |(step, text): (&Step, &String)| match step {
        Step::Attribute(name) | Step::Key(name) => name == text,
        Step::Index(index) => text.parse() == Ok(*index),
    };
    paths.iter().any(|steps| steps.len() <= path.steps().len() && path.steps().iter().zip(steps).all(is_step))
}

/// The JSON pointer (RFC 6901) of these names and indexes.
pub fn pointer(steps: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    steps
        .into_iter()
        .map(|step| format!("/{}", step.as_ref().replace('~', "~0").replace('/', "~1")))
        .collect()
}

/// The JSON pointer of a path.
pub fn pointer_to(path: &Path) -> String {
    pointer(steps_of(path))
}

/// The names and indexes of a path, as text.
pub(crate) fn steps_of(path: &Path) -> Vec<String> {
    let text = |step: &Step| match step {
        Step::Attribute(name) | Step::Key(name) => name.clone(),
        Step::Index(index) => index.to_string(),
    };
    path.steps().iter().map(text).collect()
}

/// The path that a JSON pointer stands for in `object`, which tells indexes from names.
pub fn path_of(pointer: &str, object: &Json) -> Path {
    let mut value = object;
    let step = |text: &str| {
        let name = text.replace("~1", "/").replace("~0", "~");
        let (step, below) = match name.parse() {
            Ok(index) if value.is_array() => (Step::Index(index), &value[index]),
            _ => (Step::Attribute(name.clone()), &value[&name]),
        };
        value = below;
        step
    };
    pointer.split('/').skip(1).map(step).collect()
}

/// What stands at `path`; null if nothing does.
pub fn value_at<'a>(object: &'a Json, path: &Path) -> &'a Json {
    path.steps().iter().fold(object, |value, step| match step {
        Step::Attribute(name) | Step::Key(name) => &value[name],
        Step::Index(index) => &value[index],
    })
}

/// Sets what stands at `path`, with a map for each missing step on the way. Null removes it, and an index past
/// the end of a list appends.
pub fn set_at(object: &mut Json, path: &Path, value: Json) {
    fn set(object: &mut Json, steps: &[Step], value: Json) {
        let Some((step, rest)) = steps.split_first() else { return *object = value };
        let removes = rest.is_empty() && value.is_null();
        match (step, object) {
            (Step::Index(index), Json::Array(items)) => match items.get_mut(*index) {
                Some(_) if removes => drop(items.remove(*index)),
                Some(item) => set(item, rest, value),
                None if rest.is_empty() && !removes => items.push(value),
                None => {}
            },
            (Step::Attribute(name) | Step::Key(name), Json::Object(fields)) if removes => {
                drop(fields.remove(name))
            }
            (_, Json::Null) if value.is_null() => {}
            (Step::Attribute(name) | Step::Key(name), Json::Object(fields))
                if !value.is_null() || fields.contains_key(name) =>
            {
                set(fields.entry(name).or_insert(Json::Null), rest, value);
            }
            (step, absent @ Json::Null) => {
                *absent = if matches!(step, Step::Index(_)) {
                    Json::Array(Vec::new())
                } else {
                    Json::Object(Default::default())
                };
                set(absent, steps, value);
            }
            _ => {}
        }
    }
    set(object, path.steps(), value);
}

/// Each place in `object` that these steps stand for. A list without an index stands for all of its items.
pub fn expand(object: &Json, steps: &[impl AsRef<str>]) -> Vec<Vec<String>> {
    let Some((step, rest)) = steps.split_first() else { return vec![Vec::new()] };
    let under = |step: String, paths: Vec<Vec<String>>| {
        paths.into_iter().map(move |path| std::iter::once(step.clone()).chain(path).collect())
    };
    let step = step.as_ref();
    match (object, step.parse::<usize>()) {
        (Json::Array(_), Ok(index)) => under(step.into(), expand(&object[index], rest)).collect(),
        (Json::Array(items), Err(_)) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| under(index.to_string(), expand(item, steps)))
            .collect(),
        _ => under(step.into(), expand(&object[step], rest)).collect(),
    }
}

/// The names, keys and indexes of a path such as `a.b[0]["c.d"]`.
pub fn parse_path(path: &str) -> Option<Vec<String>> {
    let (first, mut rest) = name(path)?;
    let mut steps = vec![first];
    while !rest.trim().is_empty() {
        let (step, after) = match rest.trim_start().split_at_checked(1)? {
            (".", after) => name(after)?,
            ("[", after) => index(after)?,
            _ => return None,
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

fn name(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start();
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-'));
    Some((text.strip_suffix(rest).filter(|name| !name.is_empty())?.into(), rest))
}

/// What follows a `[`: a whole number or a quoted key, then `]`.
fn index(text: &str) -> Option<(String, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Json>();
    let step = match values.next()?.ok()? {
        Json::String(key) => key,
        number => number.as_u64()?.to_string(),
    };
    Some((step, text.get(values.byte_offset()..)?.trim_start().strip_prefix(']')?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_paths_as_terraform_does() {
        let good = [
            ("status.phase", vec!["status", "phase"]),
            ("status.containerStatuses[0].ready", vec!["status", "containerStatuses", "0", "ready"]),
            (r#"metadata.annotations["a.b/c]\"d"]"#, vec!["metadata", "annotations", "a.b/c]\"d"]),
            (r#"data.tls-key[ 12 ][ "é" ]"#, vec!["data", "tls-key", "12", "é"]),
        ];
        for (path, steps) in good {
            assert_eq!(parse_path(path).unwrap(), steps, "{path}");
        }
        for path in ["", ".a", "a.", "a..b", "a[*]", "a[-1]", "a[1.5]", "a[0", "a['b']", "a b", "a→", "[0]"]
        {
            assert_eq!(parse_path(path), None, "{path}");
        }
    }

    #[test]
    fn any_key_survives_quoting_and_no_text_panics() {
        let mut rng = fastrand::Rng::with_seed(5);
        let alphabet: Vec<char> = "a0.[]\"\\ -é→\n".chars().collect();
        for _ in 0..5000 {
            let text: String = (0..rng.usize(..10)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            assert!(parse_path(&text).is_none_or(|steps| !steps.is_empty()));
            assert_eq!(parse_path(&format!("a[{}].b", json!(text))).unwrap(), ["a", &text, "b"]);
        }
    }

    #[test]
    fn a_pointer_leads_back_to_its_path() {
        let path = Path::new("a/b~").index(0).attribute("0");
        let mut object = json!({"a/b~": [{}]});
        set_at(&mut object, &path, 1.into());
        assert_eq!(object.pointer(&pointer_to(&path)), Some(&json!(1)));
        assert_eq!(path_of(&pointer_to(&path), &object), path);
        set_at(&mut object, &path, Json::Null);
        assert_eq!(object, json!({"a/b~": [{}]}));
    }
}
