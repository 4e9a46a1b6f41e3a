//! Entries of a map: labels, annotations, and a ConfigMap's or a Secret's data.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use k8s::core::ObjectId;
use k8s::core::body::CHANGED_SECRET;
use k8s::core::json::{at, put};
use serde_json::{Value as Json, json};
use tfplugin::{Attribute, Block, Call, Diagnostic, Path, Type, Value, nfc};

use super::address;
use super::inherited::{Part, about_any_kind, about_object, default};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entries {
    Labels,
    Annotations,
    ConfigMapData,
    SecretData,
}

impl Entries {
    /// The kind, for the resources that serve only one.
    fn kind(self) -> Option<&'static str> {
        match self {
            Self::Labels | Self::Annotations => None,
            Self::ConfigMapData => Some("ConfigMap"),
            Self::SecretData => Some("Secret"),
        }
    }

    /// Each argument, with the path of its map in the object.
    fn maps(self, value: &Value) -> Vec<(&'static str, Vec<&'static str>)> {
        match self {
            Self::Labels => vec![("labels", vec!["metadata", "labels"])],
            Self::Annotations => vec![
                ("annotations", vec!["metadata", "annotations"]),
                (
                    "template_annotations",
                    [address::template(&self.address(value)), &["metadata", "annotations"]].concat(),
                ),
            ],
            Self::ConfigMapData | Self::SecretData => vec![("data", vec!["data"])],
        }
    }

    fn encode(self, text: &str) -> String {
        if self == Self::SecretData { BASE64_STANDARD.encode(text) } else { text.into() }
    }
}

impl Part for Entries {
    fn block(&self) -> Block {
        let required = |text| Attribute::required(Type::map(Type::String), text);
        let optional = |text| Attribute::optional(Type::map(Type::String), text);
        match self {
            Self::Labels => about_any_kind("Some labels of an existing object.")
                .attribute("labels", required("The labels.")),
            Self::Annotations => about_any_kind("Some annotations of an existing object.")
                .attribute("annotations", optional("Annotations of the object itself."))
                .attribute("template_annotations", optional("Annotations of its pod template.")),
            Self::ConfigMapData => about_object("Some entries of an existing ConfigMap.", true)
                .attribute("data", required("The entries.")),
            Self::SecretData => about_object("Some entries of an existing Secret.", true)
                .attribute("data", required("The entries, in plain text.").sensitive()),
        }
    }

    fn validate(&self, call: &Call, config: &Value) {
        if *self == Self::Annotations
            && config["annotations"].is_null()
            && config["template_annotations"].is_null()
        {
            let detail = "Set `annotations`, `template_annotations`, or both.";
            call.report(Diagnostic::error("Missing required argument", detail));
        }
    }

    fn fill_defaults(&self, value: &mut Value) {
        if let Some(metadata) =
            value.at_mut(&Path::new("metadata").index(0)).filter(|_| self.kind().is_some())
        {
            default(metadata, "namespace", "default");
        }
    }

    fn address(&self, value: &Value) -> ObjectId {
        self.kind()
            .map_or_else(|| address::of(value), |kind| address::named("v1", kind, &value["metadata"][0]))
    }

    fn id(&self, value: &Value) -> String {
        let address = self.address(value);
        if self.kind().is_some() {
            format!("{}/{}", address.namespace, address.name)
        } else {
            address.import_id()
        }
    }

    fn fields(&self, value: &Value) -> Json {
        let mut fields = json!({});
        for (argument, path) in self.maps(value) {
            for (key, text) in value[argument].string_entries() {
                put(&mut fields, &[&path[..], &[key]].concat(), self.encode(text).into());
            }
        }
        fields
    }

    fn refreshed(&self, value: &Value, live: &Json) -> Option<Value> {
        let mut refreshed = value.clone();
        for (argument, path) in self.maps(value) {
            let entries = value[argument].string_entries().filter_map(|(key, known)| {
                let now = match at(live, &path)[key].as_str()? {
                    now if now == self.encode(known) => known.into(),
                    _ if *self == Self::SecretData => CHANGED_SECRET.into(),
                    now => nfc(now).into_owned(),
                };
                Some((key, now))
            });
            refreshed.set(argument, Value::object(entries));
        }
        Some(refreshed)
    }
}
