//! The launcher's options: `program_parameters` and `repeated_parameters`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tfplugin::Value;

use crate::arguments::is_empty;

/// Options whose values are never secret. Any other, such as `--conf`, may carry a key.
const PLAIN: [&str; 17] = [
    "--class",
    "--deploy-mode",
    "--driver-cores",
    "--driver-memory",
    "--executor-cores",
    "--executor-memory",
    "--master",
    "--name",
    "--num-executors",
    "--queue",
    "-c",
    "-m",
    "-p",
    "-yjm",
    "-ynm",
    "-ys",
    "-ytm",
];

/// Each option's values, in the order that they are sent. An empty value makes a flag.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(Debug))]
pub struct Options(BTreeMap<String, Vec<String>>);

impl Options {
    pub fn of(job: &Value) -> Self {
        let repeated = job["repeated_parameters"].entries().iter();
        let repeated =
            repeated.flat_map(|(name, values)| values.strings().map(|value| (name.as_str(), value)));
        job["program_parameters"].string_entries().chain(repeated).collect()
    }

    pub fn write_to(&self, job: &mut Value) {
        let (single, repeated): (Vec<_>, Vec<_>) = self.0.iter().partition(|(_, values)| values.len() == 1);
        let single = Value::object(single.into_iter().map(|(name, values)| (name, values.concat())));
        let repeated =
            Value::object(repeated.into_iter().map(|(name, values)| (name, Value::list(values.clone()))));
        for (argument, map) in [("program_parameters", single), ("repeated_parameters", repeated)] {
            job.set(argument, Some(map).filter(|map| !is_empty(map)));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().flat_map(|(name, values)| values.iter().map(|value| (name.as_str(), value.as_str())))
    }

    /// The value that counts: a launcher takes the last.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.last().map(String::as_str)
    }

    pub fn push(&mut self, name: &str, value: &str) {
        self.0.entry(name.to_owned()).or_default().push(value.to_owned());
    }

    pub fn remove(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)?.pop()
    }

    /// The texts that may hold keys. An option such as `-Dkey=value` has its value in its name.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let risky = self.iter().filter(|(name, _)| !PLAIN.contains(name));
        risky
            .flat_map(|(name, value)| name.split_once('=').map(|(_, value)| value).into_iter().chain([value]))
    }

    /// The options as a plan may print them.
    pub fn masked(&self) -> Self {
        let after_key = |text: &str| text.split_once('=').map(|(key, _)| format!("{key}={}", net::MASK));
        let mask = |(name, value): (&str, &str)| {
            let value = match after_key(value).filter(|_| is_setting(value)) {
                _ if value.is_empty() || PLAIN.contains(&name) => value.to_owned(),
                masked => masked.unwrap_or(net::MASK.to_owned()),
            };
            (after_key(name).unwrap_or(name.to_owned()), value)
        };
        self.iter().map(mask).collect()
    }
}

/// Whether `text` is `KEY=VALUE` with a key that can be shown. Base64 and URLs have an `=` too, after their secret.
fn is_setting(text: &str) -> bool {
    text.split_once('=').is_some_and(|(key, value)| {
        key.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
            && !value.trim_start_matches('=').is_empty()
    })
}

impl<S: AsRef<str>> FromIterator<(S, S)> for Options {
    fn from_iter<I: IntoIterator<Item = (S, S)>>(pairs: I) -> Self {
        let mut options = Self::default();
        pairs.into_iter().for_each(|(name, value)| options.push(name.as_ref(), value.as_ref()));
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_survive_state_and_masking_leaves_only_their_names() {
        let options = Options::from_iter([
            ("--conf", "b=SECRET"),
            ("--class", "a.B"),
            ("--conf", "a=SECRET=="),
            ("-Dkey=SECRET", ""),
            ("--password", "SECRET"),
        ]);
        let mut job = Value::Null;
        options.write_to(&mut job);
        assert_eq!(Options::of(&job), options);
        let shown: Vec<_> = options.masked().iter().map(|(name, value)| format!("{name} {value}")).collect();
        assert_eq!(
            shown.join(",").replace(net::MASK, "*"),
            "--class a.B,--conf b=*,--conf a=*,--password *,-Dkey=* "
        );
    }

    #[test]
    fn a_value_that_is_not_a_setting_is_masked_whole() {
        for value in ["U0VDUkVUUw==", "U0VDUkVUUzE=", "mysql://ann:SECRET@db/shop?ssl=true"] {
            let masked = Options::from_iter([("--password", value)]).masked();
            assert_eq!(masked.get("--password"), Some(net::MASK));
        }
    }
}
