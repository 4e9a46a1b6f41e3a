//! What a job runs, and its spelling in the two job APIs.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::options::Options;

/// The longest `arguments` that the v1.1 API takes.
const V1_ARGUMENTS: usize = 2047;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobType {
    MapReduce,
    SparkSubmit,
    SparkPython,
    SparkScript,
    SparkSql,
    HiveScript,
    HiveSql,
    DistCp,
    Flink,
}

use JobType::*;

impl JobType {
    pub const ALL: [Self; 9] =
        [MapReduce, SparkSubmit, SparkPython, SparkScript, SparkSql, HiveScript, HiveSql, DistCp, Flink];

    /// The name in configurations and in the v2 API.
    pub fn name(self) -> String {
        format!("{self:?}")
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// The number in the v1.1 API, for the types that it runs.
    pub fn v1_number(self) -> Option<i64> {
        match self {
            MapReduce => Some(1),
            SparkSubmit => Some(2),
            HiveScript => Some(3),
            DistCp => Some(5),
            SparkScript => Some(6),
            SparkPython | SparkSql | HiveSql | Flink => None,
        }
    }

    /// The argument that says what to run.
    pub fn program_argument(self) -> Option<&'static str> {
        match self {
            MapReduce | SparkSubmit | SparkPython | Flink => Some("program_path"),
            SparkScript | SparkSql | HiveScript | HiveSql => Some("sql"),
            DistCp => None,
        }
    }

    pub fn runs_sql(self) -> bool {
        self.program_argument() == Some("sql")
    }
}

/// Everything that decides what a job does. It holds secrets, so only tests can print it.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub struct Spec {
    pub name: String,
    pub kind: JobType,
    /// `program_path` or `sql`, as the type has it.
    pub program: String,
    pub options: Options,
    /// `arguments`, or the words of `parameters`.
    pub arguments: Vec<String>,
    /// `service_parameters`.
    pub properties: BTreeMap<String, String>,
}

/// What the v1.1 API would lose of a job. These never quote an argument.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Loss {
    #[error("it has no {0:?} jobs")]
    Type(JobType),
    #[error("it has no field for `service_parameters`")]
    Properties,
    #[error("it has no field for the program parameter {0}")]
    Option(String),
    #[error("it joins arguments with spaces, so it cannot carry one that is empty or has a space")]
    Spaces,
    #[error("it takes at most {V1_ARGUMENTS} characters of arguments")]
    Length,
    #[error("it runs Spark only from a .jar, with `--class` in `program_parameters`")]
    MainClass,
    #[error("it copies only from one source to one destination, between OBS and HDFS")]
    Direction,
}

impl Spec {
    /// The body of a v2 submission.
    pub fn v2_request(&self) -> Json {
        let mut body =
            json!({"job_type": self.kind.name(), "job_name": self.name, "arguments": self.command_line()});
        if !self.properties.is_empty() {
            body["properties"] = json!(self.properties);
        }
        body
    }

    /// The `arguments` of a v2 submission.
    pub fn command_line(&self) -> Vec<&str> {
        let unset = |option| self.options.get(option).is_none();
        let mut line = if self.kind == Flink { vec!["run", "-d"] } else { vec![] };
        for (option, value) in self.options.iter() {
            line.push(option);
            line.extend(Some(value).filter(|value| !value.is_empty()));
        }
        match self.kind {
            // Spark 3 dropped `--master yarn-cluster`, and every version takes this form.
            SparkSubmit | SparkPython if unset("--master") => {
                line.extend(["--master", "yarn"]);
                if unset("--deploy-mode") {
                    line.extend(["--deploy-mode", "cluster"]);
                }
            }
            Flink if unset("-m") => line.extend(["-m", "yarn-cluster"]),
            _ => {}
        }
        if self.kind != DistCp {
            line.push(&self.program);
        }
        line.extend(self.arguments.iter().map(String::as_str));
        line
    }

    /// The body of a v1.1 submission, if that API can run exactly this job.
    pub fn v1_request(&self, cluster_id: &str) -> Result<Json, Loss> {
        let number = self.kind.v1_number().ok_or(Loss::Type(self.kind))?;
        if !self.properties.is_empty() {
            return Err(Loss::Properties);
        }
        let mut options = self.clone().without_default_placement().options;
        let class = if self.kind == SparkSubmit { options.remove("--class") } else { None };
        if let Some((option, _)) = options.masked().iter().next() {
            return Err(Loss::Option(option.to_owned()));
        }

        let mut body = json!({"job_type": number, "job_name": self.name, "cluster_id": cluster_id});
        if self.kind == DistCp {
            let [input, output] = self.arguments.as_slice() else { return Err(Loss::Direction) };
            body["file_action"] = match (is_in_obs(input), is_in_obs(output)) {
                (true, false) => json!("import"),
                (false, true) => json!("export"),
                _ => return Err(Loss::Direction),
            };
            (body["input"], body["output"]) = (json!(input), json!(output));
            return Ok(body);
        }

        if self.kind == SparkSubmit && (class.is_none() || !self.program.to_lowercase().ends_with(".jar")) {
            return Err(Loss::MainClass);
        }
        body["jar_path"] = json!(self.program);
        if self.kind.runs_sql() {
            body["hive_script_path"] = json!(self.program);
        }
        let words: Vec<&str> = class.iter().chain(&self.arguments).map(String::as_str).collect();
        if !words.iter().all(|word| is_one_word(word)) {
            return Err(Loss::Spaces);
        }
        match words.join(" ") {
            line if line.chars().count() > V1_ARGUMENTS => return Err(Loss::Length),
            line if line.is_empty() => {}
            line => body["arguments"] = json!(line),
        }
        Ok(body)
    }

    /// Drops the options that only say "on YARN, in cluster mode", which is where a job runs anyway.
    pub fn without_default_placement(mut self) -> Self {
        let option = |name| self.options.get(name);
        let defaults: &[&str] = match (self.kind, option("--master"), option("--deploy-mode")) {
            (Flink, ..) if option("-m") == Some("yarn-cluster") => &["-m"],
            (SparkSubmit | SparkPython, None | Some("yarn" | "yarn-cluster"), Some("cluster"))
            | (SparkSubmit | SparkPython, Some("yarn-cluster"), None) => &["--master", "--deploy-mode"],
            (SparkSubmit | SparkPython, Some("yarn"), Some(_)) => &["--master"],
            _ => &[],
        };
        defaults.iter().for_each(|name| drop(self.options.remove(name)));
        self
    }
}

pub fn is_one_word(argument: &str) -> bool {
    !argument.is_empty() && !argument.contains(char::is_whitespace)
}

fn is_in_obs(path: &str) -> bool {
    path.starts_with("obs://") || path.starts_with("s3a://")
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn spec(kind: JobType, options: &[(&str, &str)], program: &str, arguments: &[&str]) -> Spec {
        Spec {
            name: "etl".into(),
            kind,
            program: program.into(),
            options: options.iter().copied().collect(),
            arguments: arguments.iter().map(|&argument| argument.into()).collect(),
            properties: BTreeMap::new(),
        }
    }

    #[test]
    fn placement_is_added_only_where_the_user_chose_none() {
        for (kind, options, line) in [
            (SparkSubmit, &[("--verbose", "")][..], "--verbose --master yarn --deploy-mode cluster /a"),
            (SparkSubmit, &[("--master", "yarn-cluster")], "--master yarn-cluster /a"),
            (SparkPython, &[("--deploy-mode", "client")], "--deploy-mode client --master yarn /a"),
            (Flink, &[("-ynm", "x")], "run -d -ynm x -m yarn-cluster /a"),
            (Flink, &[("-m", "host:1")], "run -d -m host:1 /a"),
        ] {
            assert_eq!(spec(kind, options, "/a", &[]).command_line().join(" "), line);
        }
    }

    #[test]
    fn v1_refuses_what_it_would_lose() {
        let class = ("--class", "a.B");
        let mut with_properties = spec(MapReduce, &[], "/a.jar", &[]);
        with_properties.properties.insert("k".into(), "v".into());
        for (job, loss) in [
            (spec(HiveSql, &[], "select 1", &[]), Loss::Type(HiveSql)),
            (with_properties, Loss::Properties),
            (spec(SparkSubmit, &[class, ("--conf", "k=v")], "/a.jar", &[]), Loss::Option("--conf".into())),
            (spec(HiveScript, &[class], "/a.sql", &[]), Loss::Option("--class".into())),
            (spec(SparkSubmit, &[class], "/a.py", &[]), Loss::MainClass),
            (spec(SparkSubmit, &[], "/a.jar", &["x"]), Loss::MainClass),
            (spec(MapReduce, &[], "/a.jar", &["two words"]), Loss::Spaces),
            (spec(MapReduce, &[], "/a.jar", &[""]), Loss::Spaces),
            (spec(MapReduce, &[], "/a.jar", &[&"x".repeat(2048)]), Loss::Length),
            (spec(DistCp, &[], "", &["obs://a", "s3a://b"]), Loss::Direction),
        ] {
            assert_eq!(job.v1_request("c"), Err(loss));
        }
        let placed = spec(SparkSubmit, &[class, ("--master", "yarn-cluster")], "/a.jar", &["1"]);
        assert_eq!(placed.v1_request("c").unwrap()["arguments"], "a.B 1");
    }
}
