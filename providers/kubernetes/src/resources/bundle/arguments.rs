//! The resource's arguments: their schema and their checks.

use std::time::Duration;

use k8s_terraform::outcome::UNFINISHED;
use k8s_terraform::sets::{Masking, Selections, WaitFor};
use operation::{Operation, Timeouts};
use tfplugin::{Attribute, Block, Call, Diagnostic, Type, Value};

use super::dialect::is_label_value;

const TWENTY_MINUTES: Duration = Duration::from_secs(1200);

pub(super) const TIMEOUTS: Timeouts<'static> = Timeouts(&[
    (Operation::Create, TWENTY_MINUTES),
    (Operation::Update, TWENTY_MINUTES),
    (Operation::Delete, TWENTY_MINUTES),
]);

const SOURCES: [&str; 3] = ["path", "yaml", "yaml_wo"];

pub(super) fn block() -> Block {
    let text = |description| Attribute::optional(Type::String, description);
    let texts = |description| Attribute::optional(Type::list(Type::String), description);
    let flag = |description| Attribute::optional(Type::Bool, description);
    let output = |description| Attribute::computed(Type::String, description);
    let objects = "Each object as JSON, by `Kind.group/namespace/name`. Secrets are masked, long values summarised, and \
                   labels and annotations that many objects share left out.";
    let block = Block::new(
        "Any number of objects from YAML, applied in order, waited for and pruned as one resource.",
    );
    Selections::add_arguments(block)
        .attribute(
            "name",
            Attribute::required(Type::String, "Says which objects are this bundle's, in a label."),
        )
        .attribute("namespace", text("The namespace of objects that name none."))
        .attribute(
            "create_namespace",
            flag("Makes that namespace, and the record's, if it is missing. A destroy leaves it."),
        )
        .attribute(
            "record_namespace",
            text("Where the bundle's record is kept. The default is its namespace."),
        )
        .attribute("path", text("A file, a folder tree or a kustomization. Give this, `yaml` or `yaml_wo`."))
        .attribute("yaml", texts("Texts with any number of documents each.").sensitive())
        .attribute("yaml_wo", texts("The same, kept out of plans and state.").write_only())
        .attribute(
            "yaml_wo_revision",
            Attribute::optional(Type::Number, "If it is set, `yaml_wo` is read only when this changes."),
        )
        .attribute("show_values", flag("Shows the text in `yaml`, which plans otherwise hide."))
        .attribute("wait", flag("Whether apply waits until every object is ready. The default is true."))
        .attribute("adopt", flag("Takes over objects that exist already, unless they are another bundle's."))
        .attribute("summary", output("What a plan does, in a few lines. It is null in state."))
        .attribute("objects", Attribute::computed(Type::map(Type::String), objects))
        .attribute("yaml_digest", output("Ties an apply to the objects that its plan showed.").sensitive())
        .attribute(
            "inventory",
            output("Which record is the bundle's, and what a refresh found. Its format may change.")
                .sensitive(),
        )
        .attribute(UNFINISHED, output("`pending` while the next apply has something to finish."))
        .block(WaitFor::NAME, WaitFor::block())
        .block("timeouts", TIMEOUTS.block())
}

pub(super) fn validate(call: &Call, config: &Value) {
    TIMEOUTS.validate(call, config);
    Selections::validate(call, config);
    WaitFor::validate(call, config);
    let invalid = |argument: &str, detail: String| {
        call.report(Diagnostic::error(format!("Invalid `{argument}`"), detail).at(argument));
    };
    let given: Vec<_> =
        SOURCES.iter().map(|name| &config[*name]).filter(|source| !source.is_null()).collect();
    if given.is_empty() || given.iter().filter(|source| !source.is_unknown()).count() > 1 {
        call.report(Diagnostic::error(
            "A bundle needs one source",
            "Give one of `path`, `yaml` and `yaml_wo`.",
        ));
    }
    if config["path"].as_str() == Some("") {
        invalid("path", "It is empty.".into());
    }
    if config["yaml_wo"].is_null() && config["yaml_wo_revision"].as_number().is_some() {
        invalid("yaml_wo_revision", "It is for `yaml_wo`, which is not given.".into());
    }
    if !config["yaml_wo"].items().is_empty() && config["show_values"].as_bool() == Some(true) {
        invalid("show_values", "It would put the text of `yaml_wo` into state. Use `yaml` instead.".into());
    }
    let names = ["namespace", "record_namespace"].map(|argument| (argument, config[argument].as_text()));
    for (argument, text) in names.into_iter().chain([("name", config["name"].as_str())]) {
        if text.is_some_and(|text| !is_label_value(text)) {
            let detail = "It goes into a label, so it must be at most 63 letters, digits, `-`, `_` and `.`, with a \
                          letter or digit at each end.";
            invalid(argument, detail.into());
        }
    }
}

/// What the arguments ask to be masked. Text that is passed in may have come from a sensitive value, which a provider
/// cannot see.
pub(super) fn masking(resource: &Value) -> Masking {
    Masking {
        fields: resource["sensitive_fields"].strings().map(Into::into).collect(),
        hides_text: resource["path"].is_null() && resource["show_values"].as_bool() != Some(true),
        ..Masking::default()
    }
}
