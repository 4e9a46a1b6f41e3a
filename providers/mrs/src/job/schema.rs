//! The arguments of `mrs_job`, and what makes them invalid.

use tfplugin::{Attribute, Block, Call, Diagnostic, Path, Type, Value};

use super::options::Options;
use super::spec::{JobType, Spec, is_one_word};
use crate::arguments::is_empty;
use crate::checks::{self, invalid};

/// The arguments that together make a [`Spec`].
pub const SPEC_ARGUMENTS: [&str; 9] = [
    "name",
    "type",
    "program_path",
    "sql",
    "parameters",
    "arguments",
    "program_parameters",
    "repeated_parameters",
    "service_parameters",
];

/// The documents forbid these, yet their own samples use some.
const DOUBTFUL_IN_ARGUMENTS: &str = ";|&><'$!\"\\";
const DOUBTFUL_IN_PROPERTIES: &str = "><|'`&!\\";

/// The arguments and outputs, without `timeouts`.
pub fn resource() -> Block {
    let map = || Type::map(Type::String);
    let attributes = [
        ("cluster_id", Attribute::required(Type::String, "The cluster that runs it.")),
        ("name", Attribute::required(Type::String, "A name, which need not be unique.")),
        ("type", Attribute::required(Type::String, format!("One of {}.", type_names()))),
        ("region", Attribute::optional_computed(Type::String, "The region, if not the provider's.")),
        ("program_path", Attribute::optional(Type::String, "The jar or Python file, in OBS or HDFS.")),
        ("sql", Attribute::optional(Type::String, "The statement, or the path of the script.")),
        (
            "parameters",
            Attribute::optional(Type::String, "The program's arguments, split at spaces.").sensitive(),
        ),
        (
            "arguments",
            Attribute::optional(Type::list(Type::String), "The program's arguments, one each.").sensitive(),
        ),
        ("program_parameters", Attribute::optional(map(), "Options for the launcher, such as `--class`.")),
        (
            "repeated_parameters",
            Attribute::optional(
                Type::map(Type::list(Type::String)),
                "Options that the launcher takes once for each value, such as `--conf`.",
            ),
        ),
        (
            "service_parameters",
            Attribute::optional(map(), "Service settings for this job alone.").sensitive(),
        ),
        ("triggers", Attribute::optional(map(), "Any change here runs the job again.")),
        ("wait", Attribute::optional(Type::Bool, "Whether apply waits for it. True by default.")),
        (
            "sync_iam_user",
            Attribute::optional(Type::Bool, "Syncs the IAM user into a cluster that lacks it."),
        ),
        ("id", Attribute::computed(Type::String, "The job's id.")),
        ("api_version", Attribute::computed(Type::String, "The job API that owns it: v2 or v1.1.")),
        ("status", Attribute::computed(Type::String, "Its state, such as RUNNING or FINISHED.")),
        (
            "result",
            Attribute::computed(Type::String, "SUCCEEDED, FAILED, KILLED, or UNDEFINED until it ends."),
        ),
        (
            "lost_contact",
            Attribute::computed(
                Type::Bool,
                "True if its apply failed only because of a timeout or an outage.",
            ),
        ),
        ("app_id", Attribute::computed(Type::String, "Its application id in YARN.")),
        ("tracking_url", Attribute::computed(Type::String, "Where its logs are.")),
        ("submit_time", Attribute::computed(Type::String, "When it was submitted, in UTC.")),
        ("start_time", Attribute::computed(Type::String, "When it started, in UTC.")),
        ("finish_time", Attribute::computed(Type::String, "When it ended, in UTC.")),
    ];
    let mut block = Block::new("One run of a job on a MapReduce Service cluster.");
    block.attributes.extend(attributes.map(|(name, attribute)| (name.to_owned(), attribute)));
    block
}

pub fn validate(call: &Call, config: &Value) {
    checks::name_and_region(call, config, 1..=64);
    if let Some(id) = config["cluster_id"].as_str().filter(|id| !checks::is_identifier(id)) {
        call.report(invalid("cluster_id", format!("{id:?} is not a cluster's id.")));
    }
    let is_set = |name: &str| !is_empty(&config[name]) && !config[name].is_unknown();
    if is_set("parameters") && is_set("arguments") {
        call.report(invalid("arguments", "Set `parameters` or `arguments`, not both."));
    }
    if let Some(index) = config["arguments"].items().iter().position(Value::is_null) {
        call.report(invalid(Path::new("arguments").index(index), "An argument cannot be null."));
    }
    if config["repeated_parameters"].entries().values().any(|values| values.items().contains(&Value::Null)) {
        call.report(invalid("repeated_parameters", "A value cannot be null."));
    }
    checks::not_masked(call, config, Path::new("program_parameters"));
    checks::not_masked(call, config, Path::new("repeated_parameters"));
    warn_of_characters(call, config);

    let Some(name) = config["type"].as_str() else { return };
    let Some(kind) = JobType::named(name) else {
        return call.report(invalid("type", format!("{name:?} is not one of {}.", type_names())));
    };
    if let Some(program) = kind.program_argument().filter(|program| is_empty(&config[*program])) {
        call.report(invalid(program, format!("A {name} job needs `{program}`.")));
    }
    for (argument, is_used) in [
        ("program_path", kind.program_argument() == Some("program_path")),
        ("sql", kind.runs_sql()),
        ("parameters", !kind.runs_sql()),
        ("arguments", !kind.runs_sql()),
        ("program_parameters", kind != JobType::MapReduce),
        ("repeated_parameters", kind != JobType::MapReduce),
    ] {
        if !is_used && is_set(argument) {
            call.report(invalid(argument, format!("A {name} job has no place for `{argument}`. Remove it.")));
        }
    }
    if kind == JobType::DistCp && Spec::from_value(config).is_some_and(|spec| spec.arguments.len() < 2) {
        call.report(invalid("arguments", "A DistCp job needs a source and a destination."));
    }
}

fn warn_of_characters(call: &Call, config: &Value) {
    for (name, doubtful) in [
        ("program_path", DOUBTFUL_IN_ARGUMENTS),
        ("parameters", DOUBTFUL_IN_ARGUMENTS),
        ("arguments", DOUBTFUL_IN_ARGUMENTS),
        ("service_parameters", DOUBTFUL_IN_PROPERTIES),
    ] {
        if strings_in(&config[name]).any(|text| text.contains(|character| doubtful.contains(character))) {
            let detail = format!(
                "MRS's documents forbid these characters in `{name}`: {doubtful}. It is sent as written."
            );
            call.report(checks::located(Diagnostic::warning("MRS may refuse this job", detail), name));
        }
    }
}

/// The values of a job that may hold keys.
pub fn secrets(job: &Value) -> Vec<String> {
    let words = job["parameters"].as_str().into_iter().flat_map(str::split_whitespace);
    ["parameters", "arguments", "service_parameters"]
        .into_iter()
        .flat_map(|name| strings_in(&job[name]))
        .chain(words)
        .chain(Options::of(job).secrets())
        .map(str::to_owned)
        .collect()
}

pub fn waits(job: &Value) -> bool {
    job["wait"].as_bool() != Some(false)
}

pub fn has_lost_contact(job: &Value) -> bool {
    job["lost_contact"].as_bool() == Some(true)
}

pub fn id(job: &Value) -> &str {
    job["id"].as_str().unwrap_or_default()
}

/// The job's name in messages.
pub fn title(job: &Value) -> String {
    format!("MRS job {}", job["name"].as_str().unwrap_or(id(job)))
}

fn strings_in(value: &Value) -> impl Iterator<Item = &str> {
    value.as_str().into_iter().chain(value.strings()).chain(value.string_entries().map(|(_, text)| text))
}

fn type_names() -> String {
    JobType::ALL.map(JobType::name).join(", ")
}

impl Spec {
    /// The job that a configuration or a state describes, once all of that is known.
    pub fn from_value(job: &Value) -> Option<Self> {
        if SPEC_ARGUMENTS.iter().any(|name| job[*name].has_unknown()) {
            return None;
        }
        let kind = JobType::named(job["type"].as_str()?)?;
        let properties = job["service_parameters"].string_entries();
        let words = job["parameters"].as_str().unwrap_or_default().split_ascii_whitespace();
        Some(Self {
            name: job["name"].as_str()?.to_owned(),
            kind,
            program: kind
                .program_argument()
                .and_then(|name| job[name].as_str())
                .unwrap_or_default()
                .to_owned(),
            options: Options::of(job),
            arguments: words.chain(job["arguments"].strings()).map(str::to_owned).collect(),
            properties: properties.map(|(key, value)| (key.into(), value.into())).collect(),
        })
    }

    /// Sets the arguments that describe this job. The options are masked, since they are not sensitive arguments.
    pub fn write_to(&self, job: &mut Value) {
        job.set("name", self.name.as_str());
        job.set("type", self.kind.name());
        self.options.masked().write_to(job);
        job.set(
            "service_parameters",
            Some(Value::object(self.properties.clone())).filter(|map| !is_empty(map)),
        );
        if let Some(program) = self.kind.program_argument() {
            job.set(program, self.program.as_str());
        }
        if !self.arguments.iter().all(|argument| is_one_word(argument)) {
            job.set("arguments", Value::list(self.arguments.clone()));
        } else if !self.arguments.is_empty() {
            job.set("parameters", self.arguments.join(" "));
        }
    }
}
