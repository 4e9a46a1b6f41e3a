//! The arguments of `helm_template`, and the defaults that hashicorp/helm writes to state.

use std::time::Duration;

use operation::{Operation, Timeouts};
use tfplugin::{Attribute, Block, Type, Value};

use crate::schema::{NO_EFFECT, flag, nested, number, text, texts};
use crate::{postrender, source, values};

pub const TIMEOUTS: Timeouts<'static> = Timeouts(&[(Operation::Read, Duration::from_secs(20 * 60))]);

/// All are false by default.
const FLAGS: [(&str, &str); 14] = [
    ("disable_webhooks", "Leaves out all hooks."),
    ("include_crds", "Adds the files under `crds/` to `manifest` and `manifests`."),
    ("is_upgrade", "Makes `.Release.IsUpgrade` true, and `.Release.IsInstall` false."),
    ("render_subchart_notes", "Adds the notes of subcharts to `notes`."),
    ("skip_tests", "Leaves out the hooks that are tests."),
    (
        "validate",
        "Takes `.Capabilities` from the cluster, and checks that the objects could be installed there.",
    ),
    ("atomic", NO_EFFECT),
    ("create_namespace", NO_EFFECT),
    ("disable_openapi_validation", NO_EFFECT),
    ("replace", NO_EFFECT),
    ("reset_values", NO_EFFECT),
    ("reuse_values", NO_EFFECT),
    ("skip_crds", NO_EFFECT),
    ("wait", NO_EFFECT),
];

pub fn block() -> Block {
    let output = Attribute::optional_computed;
    let block = Block::new(
        "Renders a chart, as `helm template` does. It installs nothing, and needs no `helm` program.",
    )
    .attribute("name", Attribute::required(Type::String, "The release's name."))
    .attribute("namespace", text("The release's namespace. Default: HELM_NAMESPACE, else `default`."))
    .attribute("kube_version", text("The version of Kubernetes that templates see. Default: 1.20.0."))
    .attribute(
        "api_versions",
        texts("More APIs for `.Capabilities.APIVersions`, such as `monitoring.coreos.com/v1`."),
    )
    .attribute("show_only", texts("Patterns for the only templates to give, such as `templates/*.yaml`."))
    .attribute("postrender", postrender::schema())
    .attribute("timeouts", nested(TIMEOUTS.block()))
    .attribute("description", text(NO_EFFECT))
    .attribute("timeout", number(NO_EFFECT))
    .attribute("id", Attribute::computed(Type::String, "The release's name."))
    .attribute("manifest", output(Type::String, "All the documents, as one text."))
    .attribute(
        "manifests",
        output(Type::map(Type::String), "The documents of each template, by its path in the chart."),
    )
    .attribute("crds", output(Type::list(Type::String), "The files under `crds/`."))
    .attribute("notes", output(Type::String, "The rendered `NOTES.txt`."));
    let block =
        FLAGS.into_iter().fold(block, |block, (name, description)| block.attribute(name, flag(description)));
    values::add_template_arguments(source::add_arguments(block))
}

pub fn with_defaults(mut config: Value, namespace: &str) -> Value {
    let flags = FLAGS.into_iter().map(|(name, _)| name).chain(["dependency_update", "verify"]);
    let flags =
        flags.chain(config["version"].as_text().map(|_| "devel")).map(|name| (name, Value::from(false)));
    let others = [
        ("description", "".into()),
        ("keyring", source::keyring(&config).unwrap_or_default().display().to_string().into()),
        ("namespace", namespace.into()),
        ("timeout", 300.into()),
    ];
    for (name, default) in flags.chain(others) {
        if config[name].is_null() {
            config.set(name, default);
        }
    }
    config
}
