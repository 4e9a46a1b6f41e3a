//! The API server's own account of a refusal, and the warnings that come with any reply.

use std::fmt;

use net::{Redactor, excerpt};
use serde_json::Value as Json;

use crate::core::conflicts::OVER_QUOTA;
use crate::core::ssa::DUPLICATE_KEY;

/// Server-side apply reports a malformed object with these words and code 500.
const MALFORMED_OBJECT: [&str; 2] = ["failed to create typed patch object", "failed to convert new object"];

/// How a strict POST or PUT reports the same, with code 400.
const UNDECODABLE: [&str; 2] = ["strict decoding error", "cannot unmarshal"];

/// How the server says that an admission webhook did not answer. Nothing was stored.
const WEBHOOK_FAILED: &str = "failed calling webhook \"";

/// How it says that `managedFields` names a version that the CRD no longer has.
const RETIRED_VERSION: &str = "request to convert CR to an invalid group/version";

/// How it says that an apply has a field that the version in our entry of `managedFields` lacks.
const OUTGROWN_VERSION: &str = "failed to convert merged object to last applied version";

/// Causes that the object alone decides, and no admission plugin of Kubernetes' fills in.
const PERMANENT_CAUSES: [&str; 3] = ["FieldValueNotSupported", "FieldValueRequired", "FieldValueTypeInvalid"];

/// Other answers that have code 500 but that sending the request again at once cannot change.
const PERMANENT_FAULTS: [&str; 8] = [
    WEBHOOK_FAILED,
    OUTGROWN_VERSION,
    RETIRED_VERSION,
    "failed to create typed live object",
    "failed to create manager for existing fields",
    "denied the request",
    "request is too large",
    "message larger than max",
];

const POD_SECURITY: &str = "violates PodSecurity";
const POLICIES: [&str; 5] = [
    "ValidatingAdmissionPolicy",
    POD_SECURITY,
    " usage per ",
    "limit to request ratio",
    "failed to allocate",
];

/// Far more than one object has fields in conflict.
const MAX_CAUSES: usize = 1000;

/// A Kubernetes `Status` that reports a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// The HTTP status code.
    pub code: u16,
    /// Such as `NotFound` or `Invalid`; may be empty.
    pub reason: String,
    /// The server's sentence, with secrets masked and cut to a screen.
    pub message: String,
    /// One for each field at fault.
    pub causes: Vec<Cause>,
    /// Whether it is a NotFound that names an object.
    pub(super) names_an_object: bool,
    /// Whether that object is the one that the request was about, or its namespace.
    pub(super) is_about_subject: bool,
    /// With a 410, a token to go on with a list from a newer snapshot.
    pub(super) continue_token: Option<String>,
    unmasked: Unmasked,
}

/// The whole message, for telling refusals apart. A Secret whose value is `patch` would mask "cannot patch".
#[derive(Clone, Default, PartialEq, Eq)]
struct Unmasked(String);

impl fmt::Debug for Unmasked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(net::MASK)
    }
}

/// What is wrong with one field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cause {
    /// Such as `spec.ports[0].port`.
    pub field: String,
    /// Such as `FieldValueInvalid` or `FieldManagerConflict`.
    pub reason: String,
    /// The server's sentence.
    pub message: String,
}

/// An admission webhook that did not answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Webhook {
    /// Its name.
    pub name: String,
    /// The namespace and name of the Service that it is behind, if it is.
    pub service: Option<(String, String)>,
}

impl Status {
    /// `None` if the body is anything but a `Status`.
    pub(super) fn parse(code: u16, body: &Json, redactor: &Redactor) -> Option<Self> {
        if body["kind"] != "Status" {
            return None;
        }
        let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
        let message = |of: &Json| excerpt(&redactor.redact(&text(&of["message"])));
        let cause = |cause: &Json| Cause {
            field: excerpt(&text(&cause["field"])),
            reason: excerpt(&text(&cause["reason"])),
            message: message(cause),
        };
        let causes = body["details"]["causes"].as_array().into_iter().flatten();
        let is_not_found = code == 404 && body["reason"] == "NotFound";
        Some(Self {
            code,
            reason: excerpt(&text(&body["reason"])),
            message: message(body),
            causes: causes.take(MAX_CAUSES).map(cause).collect(),
            names_an_object: is_not_found && !text(&body["details"]["name"]).is_empty(),
            is_about_subject: false,
            continue_token: body["metadata"]["continue"]
                .as_str()
                .filter(|token| !token.is_empty())
                .map(Into::into),
            unmasked: Unmasked(text(&body["message"])),
        })
    }

    /// Whether the object that was asked for is absent.
    pub(super) fn is_not_found(&self) -> bool {
        self.names_an_object && self.is_about_subject
    }

    /// Whether the server finds fault with the object itself.
    pub fn is_invalid(&self) -> bool {
        matches!(self.code, 400 | 422) || (self.code == 500 && self.mentions(&MALFORMED_OBJECT))
    }

    /// Whether an apply was refused for two list items with one key, which other writes take.
    pub(crate) fn has_duplicate_keys(&self) -> bool {
        self.mentions(&[DUPLICATE_KEY]) && self.mentions(&MALFORMED_OBJECT)
    }

    /// Whether an apply was refused for a reason that does not hold for a POST.
    pub(crate) fn calls_for_post(&self) -> bool {
        self.mentions(&["cannot patch"]) || self.has_duplicate_keys()
    }

    /// Whether the body has a field that its kind lacks, or a value of the wrong type.
    pub(crate) fn is_malformed(&self) -> bool {
        self.mentions(&MALFORMED_OBJECT) || self.mentions(&UNDECODABLE)
    }

    /// The fields that the kind lacks, as an apply or a strict POST names them.
    pub fn unknown_fields(&self) -> impl Iterator<Item = &str> {
        let of_apply =
            self.message.lines().filter_map(|line| line.strip_suffix(": field not declared in schema"));
        let of_post =
            self.message.split("unknown field \"").skip(1).filter_map(|rest| rest.split('"').next());
        of_apply.map(|start| start.rsplit(": ").next().unwrap_or(start).trim()).chain(of_post)
    }

    pub(crate) fn has_permanent_cause(&self) -> bool {
        self.causes.iter().any(|cause| PERMANENT_CAUSES.contains(&cause.reason.as_str()))
    }

    /// Whether an address or a node port is taken, perhaps by an object that the same run deletes.
    pub(crate) fn is_about_allocation(&self) -> bool {
        self.mentions(&["already allocated", "range is full"])
    }

    pub(crate) fn is_over_quota(&self) -> bool {
        self.mentions(&[OVER_QUOTA])
    }

    pub(crate) fn is_denied_by_webhook(&self) -> bool {
        self.mentions(&["admission webhook \""])
    }

    /// Whether the labels of a pod's namespace are the reason.
    pub(crate) fn is_denied_by_pod_security(&self) -> bool {
        self.mentions(&[POD_SECURITY])
    }

    /// Whether another object is the reason: a webhook, a policy, a LimitRange or the ranges of Service addresses.
    pub(crate) fn is_denied_by_policy(&self) -> bool {
        self.is_denied_by_webhook() || self.mentions(&POLICIES)
    }

    /// Whether an apply fails only for an earlier API version that `managedFields` still names.
    pub(crate) fn is_about_earlier_version(&self) -> bool {
        self.mentions(&[RETIRED_VERSION, OUTGROWN_VERSION])
    }

    /// Reads `failed calling webhook "NAME": … Post "https://SERVICE.NAMESPACE.svc:443/…": …`.
    pub(crate) fn failed_webhook(&self) -> Option<Webhook> {
        let (name, rest) = self.unmasked.0.split_once(WEBHOOK_FAILED)?.1.split_once('"')?;
        let host = rest.split_once("https://").and_then(|(_, url)| url.split_once(".svc"));
        let service = host.and_then(|(host, _)| host.split_once('.'));
        Some(Webhook {
            name: name.into(),
            service: service.map(|(name, namespace)| (namespace.into(), name.into())),
        })
    }

    pub(super) fn is_permanent(&self) -> bool {
        self.is_invalid() || self.mentions(&PERMANENT_FAULTS)
    }

    pub(super) fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.unmasked.0.contains(phrase))
    }
}

/// The texts in a `Warning` header, which reads `299 - "text", 299 - "more"`.
pub(super) fn warnings(header: &str) -> Vec<String> {
    let mut texts = Vec::new();
    let mut rest = header;
    while let Some((lead, quoted)) = rest.split_once('"') {
        let (mut text, mut characters) = (String::new(), quoted.chars());
        while let Some(character) = characters.next().filter(|&character| character != '"') {
            text.extend(if character == '\\' { characters.next() } else { Some(character) });
        }
        if lead.trim_start_matches([',', ' ']).starts_with("299 ") {
            texts.push(text);
        }
        rest = characters.as_str();
    }
    texts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(code: u16, body: Json) -> Option<Status> {
        Status::parse(code, &body, &Redactor::from_iter(["patch"]))
    }

    #[test]
    fn a_refusal_is_classified_by_words_that_are_never_shown() {
        let status = parse(403, json!({"kind": "Status", "message": "User cannot patch secrets"})).unwrap();
        assert!(status.mentions(&["cannot patch"]));
        assert!(!format!("{status:?}").contains("patch"), "{status:?}");
    }

    #[test]
    fn a_malformed_object_is_permanent_despite_its_code() {
        let status = |message| parse(500, json!({"kind": "Status", "message": message})).unwrap();
        assert!(status("failed to create typed patch object (a/b): .spec.x: unknown").is_permanent());
        assert!(!status("etcdserver: leader changed").is_permanent());
    }

    #[test]
    fn a_failed_webhook_is_named_with_its_service() {
        let message = r#"Internal error occurred: failed calling webhook "a.test": Post "https://hook.ops.svc:443/?timeout=10s": EOF"#;
        let webhook =
            parse(500, json!({"kind": "Status", "message": message})).unwrap().failed_webhook().unwrap();
        assert_eq!(webhook, Webhook { name: "a.test".into(), service: Some(("ops".into(), "hook".into())) });
    }

    #[test]
    fn warnings_are_unquoted_and_split() {
        assert_eq!(warnings(r#"299 - "unknown field \"a\"", 299 - "b, c""#), ["unknown field \"a\"", "b, c"]);
        assert_eq!(warnings(r#"110 cache "stale", 299 - "cut \"#), ["cut "]);
    }
}
