//! The arguments of `helm_release`, their defaults and their checks.

use std::time::Duration;

use k8s_terraform::outcome::UNFINISHED;
use k8s_terraform::sets::{Selections, WaitFor};
use operation::{Deadline, Operation, Timeouts};
use tfplugin::{Attribute, Block, Call, Diagnostic, Mode, Nested, Schema, Type, Value};

use crate::schema::{NO_EFFECT, flag, nested, number, validate_name};
use crate::{postrender, source, values};

/// The schema version of hashicorp/helm 3, which refuses state of a higher one.
pub const VERSION: i64 = 2;

const TWENTY_MINUTES: Duration = Duration::from_secs(20 * 60);
const TIMEOUTS: Timeouts<'static> = Timeouts(&[
    (Operation::Create, TWENTY_MINUTES),
    (Operation::Read, TWENTY_MINUTES),
    (Operation::Update, TWENTY_MINUTES),
    (Operation::Delete, TWENTY_MINUTES),
]);

/// The boolean arguments, each with its default, which state has too.
const FLAGS: [(&str, bool, &str); 18] = [
    ("atomic", false, "Rolls a failed upgrade back, and uninstalls a failed install. It turns `wait` on."),
    ("cleanup_on_fail", false, "Deletes the objects that a failed upgrade has added."),
    ("create_namespace", false, "Makes the namespace if it is missing. A destroy leaves it."),
    ("disable_crd_hooks", false, NO_EFFECT),
    (
        "disable_openapi_validation",
        false,
        "Leaves out the fields that their kind does not have, which are otherwise an error.",
    ),
    ("disable_webhooks", false, "Runs no hooks."),
    ("force_update", false, "Makes an upgrade remove whatever others have added to the objects."),
    ("lint", false, "Fails the plan for what `helm lint` calls an error."),
    ("recreate_pods", false, "Makes an upgrade delete the pods of every workload."),
    ("render_subchart_notes", true, "Adds the notes of subcharts to `metadata.notes`. The default is true."),
    ("replace", false, "Installs over a release of this name whose last revision failed."),
    ("reset_values", false, "Makes an upgrade use only the configured values. It overrules `reuse_values`."),
    ("reuse_values", false, "Makes an upgrade start from the last revision's values and defaults."),
    ("skip_crds", false, "Leaves out the files under `crds/`."),
    ("take_ownership", false, "Takes over objects that exist already, even another release's."),
    ("upgrade_install", false, "Upgrades a release of this name that exists already, instead of failing."),
    ("wait", true, "Whether apply waits for workloads, claims and Services. The default is true."),
    ("wait_for_jobs", false, "Makes `wait` wait for Jobs too."),
];
/// The boolean arguments that [`source`] declares. All are false by default.
const SOURCE_FLAGS: [&str; 3] = ["dependency_update", "pass_credentials", "verify"];

/// What the provider sets.
pub const OUTPUTS: [&str; 8] =
    ["id", "status", "metadata", "manifest", "resources", "objects", "summary", UNFINISHED];

pub fn schema() -> Schema {
    let (defaulted, output) = (Attribute::optional_computed, Attribute::computed);
    let objects = "Each object as JSON, by `Kind.group/name`. Secrets are masked, long values summarised, and labels and \
                   annotations that many objects share left out.";
    let experiment = "With `experiments.manifest`, the same as `objects` under hashicorp/helm's keys";
    let block =
        Block::new("A Helm release. Its plan shows the objects that change, and it needs no `helm` program.")
            .attribute("name", Attribute::required(Type::String, "The release's name. A change replaces it."))
            .attribute(
                "namespace",
                defaulted(Type::String, "A change replaces it. Default: HELM_NAMESPACE, else `default`."),
            )
            .attribute("description", defaulted(Type::String, "What `helm history` says of the revision."))
            .attribute(
                "max_history",
                defaulted(Type::Number, "How many revisions are kept. The default, 0, keeps all."),
            )
            .attribute(
                "timeout",
                defaulted(Type::Number, "Seconds to wait for each hook, and for the objects. Default: 300."),
            )
            .attribute("timeouts", nested(TIMEOUTS.block()))
            .attribute("postrender", postrender::schema())
            .attribute(
                "upgrade_crds",
                flag("Applies the files under `crds/` in every update too. Helm only installs them."),
            )
            .attribute("set_wo_revision", number("If it is set, `set_wo` is read only when this changes."))
            .attribute(
                "values_wo_revision",
                number("If it is set, `values_wo` is read only when this changes."),
            )
            .attribute("id", output(Type::String, "The release's name."))
            .attribute("status", output(Type::String, "The newest revision's status, such as `deployed`."))
            .attribute("metadata", Attribute { mode: Mode::Computed, ..nested(Nested::single(metadata())) })
            .attribute(
                "manifest",
                Attribute::computed(Type::String, format!("{experiment}, as one JSON text.")),
            )
            .attribute("resources", Attribute::computed(Type::map(Type::String), format!("{experiment}.")))
            .attribute("objects", output(Type::map(Type::String), objects))
            .attribute(
                "summary",
                output(Type::String, "What a plan does, in a few lines. It is null in state."),
            )
            .attribute(UNFINISHED, output(Type::String, "Set while the next apply has something to finish."))
            .block(WaitFor::NAME, WaitFor::block());
    let mut block = Selections::add_arguments(values::add_release_arguments(source::add_arguments(block)));
    for (name, _, description) in FLAGS {
        block = block.attribute(name, defaulted(Type::Bool, description));
    }
    for name in SOURCE_FLAGS {
        block.attributes.entry(name.into()).and_modify(|attribute| attribute.mode = Mode::OptionalComputed);
    }
    Schema { version: VERSION, block }
}

fn metadata() -> Block {
    let texts = [
        ("name", "The release's name."),
        ("namespace", "Its namespace."),
        ("chart", "The chart's name."),
        ("version", "The chart's version."),
        ("app_version", "The version of what the chart installs."),
        ("values", "The user's values as JSON, with secrets masked. It is `{}` if any are write-only."),
        ("notes", "The rendered `NOTES.txt`, with secrets masked."),
    ];
    let numbers = [
        ("revision", "The revision's number."),
        ("first_deployed", "When the release was installed, in seconds since 1970."),
        ("last_deployed", "When this revision was begun, in seconds since 1970."),
    ];
    let all = texts
        .map(|field| (field, Type::String))
        .into_iter()
        .chain(numbers.map(|field| (field, Type::Number)));
    all.fold(Block::new("The newest revision."), |block, ((name, description), ty)| {
        block.attribute(name, Attribute::computed(ty, description))
    })
}

pub fn validate(call: &Call, config: &Value) {
    validate_name(call, config);
    for (argument, least) in
        [("timeout", 0), ("max_history", 0), ("set_wo_revision", 1), ("values_wo_revision", 1)]
    {
        if config[argument].as_number().is_some()
            && config[argument].as_i64().is_none_or(|number| number < least)
        {
            let detail = format!("It must be a whole number, {least} or more.");
            call.report(Diagnostic::error(format!("Invalid {argument}"), detail).at(argument));
        }
    }
    values::validate(call, config);
    Selections::validate(call, config);
    WaitFor::validate(call, config);
    TIMEOUTS.validate(call, config);
}

/// The defaults that hashicorp/helm writes to state.
pub fn defaults() -> impl Iterator<Item = (&'static str, Value)> {
    let flags = FLAGS
        .map(|(name, default, _)| (name, default))
        .into_iter()
        .chain(SOURCE_FLAGS.map(|name| (name, false)));
    flags
        .map(|(name, default)| (name, default.into()))
        .chain([("timeout", 300.into()), ("max_history", 0.into())])
}

/// Arguments with the [`defaults`], and with this namespace unless they have one.
pub fn with_defaults(mut arguments: Value, namespace: &str) -> Value {
    for (name, default) in defaults().chain([("namespace", namespace.into())]) {
        if arguments[name].is_null() {
            arguments.set(name, default);
        }
    }
    if let Some(Value::List(entries)) = arguments.at_mut(&"set".into()) {
        let untyped =
            entries.iter_mut().filter(|entry| matches!(entry, Value::Object(_)) && entry["type"].is_null());
        untyped.for_each(|entry| entry.set("type", ""));
    }
    arguments
}

/// The namespace and the name.
pub fn identity(resource: &Value) -> (&str, &str) {
    (resource["namespace"].as_text().unwrap_or("default"), resource["name"].as_str().unwrap_or_default())
}

/// `NAMESPACE/NAME`, which is both the id of the applier's record and the import id.
pub fn qualified_name(resource: &Value) -> String {
    let (namespace, name) = identity(resource);
    format!("{namespace}/{name}")
}

pub fn timeout(resource: &Value) -> Duration {
    Duration::from_secs(
        resource["timeout"].as_i64().and_then(|seconds| seconds.try_into().ok()).unwrap_or(300),
    )
}

/// Unless `timeouts` has a limit, there is room for hooks before and after, the objects, and a rollback, each of which
/// may take all of `timeout`.
pub fn deadline(call: &Call, resource: &Value, operation: Operation) -> Deadline {
    let waits = if operation == Operation::Read { 0 } else { 4 };
    let default = TWENTY_MINUTES.saturating_add(timeout(resource).saturating_mul(waits));
    Deadline::new(call, Timeouts::written(resource, operation).unwrap_or(default))
}

/// Whether two values of an argument mean the same. Earlier providers stored empty values for unset ones.
pub fn is_alike(one: &Value, other: &Value) -> bool {
    match (one.untyped(), other.untyped()) {
        _ if is_blank(one) && is_blank(other) => true,
        (Value::List(one), Value::List(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_alike(one, other))
        }
        (Value::Object(first), Value::Object(second)) => {
            first.keys().chain(second.keys()).all(|key| is_alike(&one[key.as_str()], &other[key.as_str()]))
        }
        _ => one == other && !one.is_unknown(),
    }
}

fn is_blank(value: &Value) -> bool {
    match value.untyped() {
        Value::List(items) => items.is_empty(),
        Value::Object(entries) => entries.values().all(is_blank),
        other => other.is_null() || other.as_str() == Some(""),
    }
}
