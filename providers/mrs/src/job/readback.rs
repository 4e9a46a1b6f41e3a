//! Reads a job's arguments back from the service's record of it.
//!
//! A readback is lossy: v2 flattens arguments to `[a, b]`, and either API may mask a value with `*`.
//! So it is only used for jobs that we have no better record of, and compared with that in mind.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::options::Options;
use super::spec::{JobType, JobType::*, Spec, is_one_word};
use crate::api::json::Lenient;

const SEPARATOR: &str = ", ";

impl Spec {
    /// The job that a record of either API describes, unless its type is unknown.
    pub fn from_record(record: &Json) -> Option<Self> {
        let name = record.text("job_name").unwrap_or_default();
        let Some(number) = record.number("job_type") else {
            let kind = JobType::named(&record.text("job_type")?)?;
            let mut spec = Self::from_command_line(name, kind, &elements(&record["arguments"]));
            spec.properties = properties(&record["properties"]);
            return Some(spec);
        };

        let kind = JobType::ALL.into_iter().find(|kind| kind.v1_number() == Some(number))?;
        let line = record.text("arguments").unwrap_or_default();
        let mut words = line.split_whitespace().map(str::to_owned);
        let class = if kind == SparkSubmit { words.next() } else { None };
        Some(Self {
            name,
            kind,
            program: record.text("hive_script_path").or(record.text("jar_path")).unwrap_or_default(),
            options: class.map(|class| ("--class".to_owned(), class)).into_iter().collect(),
            arguments: words.chain(record.text("input")).chain(record.text("output")).collect(),
            properties: BTreeMap::new(),
        })
    }

    /// Whether `readback`, which came from the service, could be its account of this job.
    pub fn could_be(&self, readback: &Self) -> bool {
        let (ours, readback) = (self.flattened(), readback.flattened());
        ours.len() == readback.len()
            && ours
                .iter()
                .zip(&readback)
                .all(|(ours, readback)| ours == readback || is_masked_form(readback, ours))
    }

    /// All that survives a readback, in a fixed order.
    fn flattened(&self) -> Vec<String> {
        let kind = if self.kind == SparkPython { SparkSubmit } else { self.kind };
        let line = split(&self.command_line().join(SEPARATOR));
        let reread = Self::from_command_line(self.name.clone(), kind, &line);
        let pairs: Vec<_> = self.properties.iter().map(|(key, value)| format!("{key}={value}")).collect();
        [kind.name(), self.name.clone()]
            .into_iter()
            .chain(reread.command_line().into_iter().map(str::to_owned))
            .chain(
                assignments(&pairs.join(SEPARATOR)).into_iter().map(|(key, value)| format!("{key}={value}")),
            )
            .collect()
    }

    fn from_command_line(name: String, kind: JobType, line: &[String]) -> Self {
        let is_option = |word: &String| word.starts_with('-') && is_one_word(word);
        let mut rest = line;
        for prefix in if kind == Flink { &["run", "-d"][..] } else { &[] } {
            rest = rest.split_first().filter(|(first, _)| first == prefix).map_or(rest, |(_, after)| after);
        }

        let operands = if kind == DistCp { 2 } else { 1 };
        let mut options = Options::default();
        while let [option, after @ ..] = rest
            && is_option(option)
            && after.len() >= operands
        {
            let has_value = after.len() > operands && after.first().is_some_and(|next| !is_option(next));
            let (value, after) = after.split_at(usize::from(has_value));
            options.push(option, &value.concat());
            rest = after;
        }

        let (program, arguments) = match rest {
            _ if kind.runs_sql() => (rest.join(SEPARATOR), Vec::new()),
            [program, arguments @ ..] if kind != DistCp => (program.clone(), arguments.to_vec()),
            _ => (String::new(), rest.to_vec()),
        };
        // Flexible Engine's provider sends one empty argument for none.
        let arguments = if arguments == [""] { Vec::new() } else { arguments };
        Self { name, kind, program, options, arguments, properties: BTreeMap::new() }
            .without_default_placement()
    }
}

/// Whether `readback` is `value` with the whole of it, or all after its `=`, replaced by stars.
fn is_masked_form(readback: &str, value: &str) -> bool {
    let shown = readback.trim_end_matches('*');
    shown.len() < readback.len() && (shown.is_empty() || shown.ends_with('=')) && value.starts_with(shown)
}

fn elements(arguments: &Json) -> Vec<String> {
    match arguments {
        Json::Array(items) => items.iter().filter_map(Json::as_str).map(str::to_owned).collect(),
        Json::String(flat) => split(unwrap(flat, '[', ']')),
        _ => Vec::new(),
    }
}

fn properties(properties: &Json) -> BTreeMap<String, String> {
    match properties {
        Json::Object(map) => {
            map.keys().map(|key| (key.clone(), properties.text(key).unwrap_or_default())).collect()
        }
        Json::String(flat) => assignments(unwrap(flat, '{', '}')),
        _ => BTreeMap::new(),
    }
}

/// Reads `k=v, k2=v2`. A piece with no `=` is the rest of the value before it.
fn assignments(flat: &str) -> BTreeMap<String, String> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    for piece in split(flat) {
        match (piece.split_once('='), pairs.last_mut()) {
            (Some((key, value)), _) => pairs.push((key.to_owned(), value.to_owned())),
            (None, Some((_, value))) => value.extend([SEPARATOR, &piece]),
            (None, None) => {}
        }
    }
    pairs.into_iter().collect()
}

fn unwrap(flat: &str, open: char, close: char) -> &str {
    flat.strip_prefix(open).and_then(|inner| inner.strip_suffix(close)).unwrap_or(flat)
}

fn split(flat: &str) -> Vec<String> {
    if flat.is_empty() { Vec::new() } else { flat.split(SEPARATOR).map(str::to_owned).collect() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::spec::tests::spec;
    use super::*;

    fn read(kind: JobType, arguments: &str) -> Spec {
        Spec::from_record(&json!({"job_name": "etl", "job_type": kind.name(), "arguments": arguments}))
            .unwrap()
    }

    #[test]
    fn reads_what_other_clients_sent() {
        let class = [("--class", "a.B")];
        for (arguments, job) in [
            ("[--class, a.B, --master, yarn-cluster, /a.jar, ]", spec(SparkSubmit, &class, "/a.jar", &[])),
            (
                "[--master, yarn, --deploy-mode, cluster, --class, a.B, /a.jar, -n, 1]",
                spec(SparkSubmit, &class, "/a.jar", &["-n", "1"]),
            ),
            ("[run, -d, -c, a.B, -m, yarn-cluster, /a.jar]", spec(Flink, &[("-c", "a.B")], "/a.jar", &[])),
            ("[-e, x, select a, b from t]", spec(HiveSql, &[("-e", "x")], "select a, b from t", &[])),
            ("[-- note\nselect a, b]", spec(SparkSql, &[], "-- note\nselect a, b", &[])),
            ("[-update, /a, /b]", spec(DistCp, &[("-update", "")], "", &["/a", "/b"])),
            (
                "[--hivevar, b=1, --hivevar, a=2, /a.sql]",
                spec(HiveScript, &[("--hivevar", "b=1"), ("--hivevar", "a=2")], "/a.sql", &[]),
            ),
            ("[]", spec(MapReduce, &[], "", &[])),
        ] {
            assert_eq!(read(job.kind, arguments), job);
        }
    }

    #[test]
    fn a_masked_value_matches_and_a_changed_one_does_not() {
        let job = spec(MapReduce, &[], "/a.jar", &["@key=secret", "in/a"]);
        assert!(job.could_be(&read(MapReduce, "[/a.jar, @key=***, in/a]")));
        assert!(job.could_be(&read(MapReduce, "[/a.jar, *, in/a]")));
        assert!(!job.could_be(&read(MapReduce, "[/a.jar, *, in/*]")));
        assert!(!job.could_be(&read(MapReduce, "[/a.jar, @key=secret]")));
    }

    #[test]
    fn every_job_could_be_its_own_readback() {
        const WORDS: [&str; 8] = ["a", "a b", "a, b", "k=v", "[é]", "10", "s3a://b/*", "{x}"];
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..2000 {
            let kind = rng.choice(JobType::ALL).unwrap();
            let mut word = || rng.choice(WORDS).unwrap();
            let options = [("--class", word()), ("--conf", "b=1"), ("--conf", "a=2")];
            let (arguments, property) = ([word(), word()], word());
            let mut job = spec(
                kind,
                &options[..if kind == MapReduce { 0 } else { rng.usize(..4) }],
                if kind == DistCp { "" } else { "/a.jar" },
                if kind.runs_sql() { &[] } else { &arguments },
            );
            if rng.bool() {
                job.properties.insert("p".into(), property.into());
            }

            let mut record = job.v2_request();
            record["arguments"] = json!(format!("[{}]", job.command_line().join(", ")));
            record["properties"] = json!(job.properties.get("p").map(|value| format!("{{p={value}}}")));
            for record in [Ok(record), job.v1_request("c")].iter().flatten() {
                assert!(job.could_be(&Spec::from_record(record).unwrap()), "{job:?} from {record}");
            }
        }
    }
}
