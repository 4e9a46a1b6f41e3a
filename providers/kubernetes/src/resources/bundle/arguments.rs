//! The resource's arguments: their schema, their checks and what they ask for.

use std::time::Duration;

use k8s::core::GroupKind;
use k8s::core::json::{entries, text};
use k8s::core::managers;
use k8s_terraform::outcome::UNFINISHED;
use operation::{Operation, Timeouts};
use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Call, Diagnostic, Type, Value};

use super::key::Key;
use super::owner::{Owner, is_label_value};
use super::selector::{Field, Selector, ca_bundles};

const TWENTY_MINUTES: Duration = Duration::from_secs(1200);

pub(super) const TIMEOUTS: Timeouts<'static> = Timeouts(&[
    (Operation::Create, TWENTY_MINUTES),
    (Operation::Update, TWENTY_MINUTES),
    (Operation::Delete, TWENTY_MINUTES),
]);

pub(super) fn block() -> Block {
    let text = |description| Attribute::optional(Type::String, description);
    let texts = |description| Attribute::optional(Type::list(Type::String), description);
    let flag = |description| Attribute::optional(Type::Bool, description);
    let record = |description| Attribute::computed(Type::String, description);
    let objects = "Each object as JSON, by `Kind.group/namespace/name`. Secrets are masked, and long values summarised.";
    Block::new("Any number of objects from YAML, applied in order, waited for and pruned as one resource.")
        .attribute("name", Attribute::required(Type::String, "Says which objects are this bundle's, in a label."))
        .attribute("namespace", text("The namespace of objects that name none."))
        .attribute("path", text("A file, a folder tree or a kustomization. Give this or `yaml`."))
        .attribute("yaml", texts("Texts with any number of documents each.").sensitive())
        .attribute("wait", flag("Whether apply waits until every object is ready. The default is true."))
        .attribute("adopt", flag("Takes over objects that exist already, unless they are another bundle's."))
        .attribute("keep", texts("Objects that are never deleted, each as `Kind` or `Kind/name`."))
        .attribute(
            "allow_data_loss",
            texts("Objects that may be pruned or recreated although they hold data, each as `Kind` or `Kind/name`."),
        )
        .attribute("sensitive_fields", texts("Paths of fields to mask, as a Secret's values are."))
        .attribute("computed_fields", texts("Paths of configured fields that others may change."))
        .attribute("objects", Attribute::computed(Type::map(Type::String), objects))
        .attribute("yaml_digest", record("Ties an apply to the YAML that its plan read.").sensitive())
        .attribute("inventory", record("What is known of each object. Its format may change.").sensitive())
        .attribute(UNFINISHED, record("`pending` while the next apply has something to finish."))
        .block("timeouts", TIMEOUTS.block())
}

pub(super) fn validate(call: &Call, config: &Value) {
    TIMEOUTS.validate(call, config);
    let invalid = |argument: &str, detail: String| {
        call.report(Diagnostic::error(format!("Invalid `{argument}`"), detail).at(argument));
    };
    let (path, yaml) = (&config["path"], &config["yaml"]);
    if path.is_null() == yaml.is_null() && !path.is_unknown() && !yaml.is_unknown() {
        call.report(Diagnostic::error("A bundle needs one source", "Give either `path` or `yaml`."));
    }
    if path.as_str() == Some("") {
        invalid("path", "It is empty.".into());
    }
    let (name, namespace) = (config["name"].as_str(), config["namespace"].as_text());
    for (argument, text) in [("name", name), ("namespace", namespace)] {
        if text.is_some_and(|text| !is_label_value(text)) {
            let detail = "It goes into a label, so it must be at most 63 letters, digits, `-`, `_` and `.`, with a \
                          letter or digit at each end.";
            invalid(argument, detail.into());
        }
    }
    for argument in ["keep", "allow_data_loss"] {
        for text in config[argument].strings().filter(|text| Selector::parse(text).is_none()) {
            invalid(argument, format!("{text:?} is not `Kind`, `Kind/name` or `Kind/namespace/name`."));
        }
    }
    for argument in ["sensitive_fields", "computed_fields"] {
        for text in config[argument].strings().filter(|text| Field::parse(text).is_none()) {
            invalid(
                argument,
                format!("{text:?} is not a path such as `spec.token` or `ConfigMap/app data[\"a.b\"]`."),
            );
        }
    }
}

/// What a configuration, a plan or a state asks for, apart from its objects.
pub(super) struct Options {
    pub owner: Owner,
    pub waits: bool,
    pub adopts: bool,
    pub sensitive: Vec<Field>,
    computed: Vec<Field>,
    keep: Vec<Selector>,
    allow_data_loss: Vec<Selector>,
}

impl Options {
    pub fn of(resource: &Value) -> Self {
        let fields = |name: &str| resource[name].strings().filter_map(Field::parse).collect();
        let selectors = |name: &str| resource[name].strings().filter_map(Selector::parse).collect();
        Self {
            owner: Owner::of_resource(resource),
            waits: resource["wait"].as_bool() != Some(false),
            adopts: resource["adopt"].as_bool() == Some(true),
            sensitive: fields("sensitive_fields"),
            computed: fields("computed_fields"),
            keep: selectors("keep"),
            allow_data_loss: selectors("allow_data_loss"),
        }
    }

    pub fn keeps(&self, key: &Key) -> bool {
        self.keep.iter().any(|selector| selector.matches(key))
    }

    pub fn allows_data_loss(&self, key: &Key) -> bool {
        self.allow_data_loss.iter().any(|selector| selector.matches(key))
    }

    /// The paths that others may change: `computed_fields`, and what vendors leave for a controller to fill.
    pub fn computed(&self, key: &Key, configured: &Json, live: &Json) -> Vec<Vec<String>> {
        let mut paths: Vec<_> = self.computed.iter().flat_map(|field| field.paths(key, configured)).collect();
        if key.group_kind() == GroupKind::SECRET {
            let empty = entries(&configured["data"]).filter(|(_, value)| *value == "");
            paths.extend(empty.map(|(name, _)| vec!["data".into(), name.clone()]));
        }
        // A vendor's placeholder may be a whole certificate.
        let is_injector = |entry: &Json| {
            let name = text(&entry["manager"]);
            !managers::is_manual(name)
                && !managers::is_terraform(name)
                && entry["fieldsV1"].to_string().contains(r#""f:caBundle""#)
        };
        let bundles = ca_bundles(key, configured);
        if !bundles.is_empty() && managers::entries(live).iter().any(is_injector) {
            paths.extend(bundles);
        }
        let is_autoscaler =
            |entry: &Json| entry["subresource"] == "scale" && !managers::is_manual(text(&entry["manager"]));
        if managers::entries(live).iter().any(is_autoscaler) {
            paths.push(vec!["spec".into(), "replicas".into()]);
        }
        paths
    }
}
