//! The API server's own account of a refusal, and the warnings that come with any reply.

use serde_json::Value as Json;

/// Server-side apply reports a malformed object with these words and code 500.
const MALFORMED_OBJECT: [&str; 2] = ["failed to create typed patch object", "failed to convert new object"];

/// What comes between a list and a key, where server-side apply finds that key twice.
pub const DUPLICATE_KEY: &str = ": duplicate entries for key";

/// Other answers that have code 500 but would be the same every time.
const LASTING_FAULTS: [&str; 5] = [
    "failed to create typed live object",
    "failed to create manager for existing fields",
    "denied the request",
    "request is too large",
    "message larger than max",
];

/// A Kubernetes `Status` that reports a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// The HTTP status code.
    pub code: u16,
    /// Such as `NotFound` or `Invalid`; may be empty.
    pub reason: String,
    /// The server's sentence.
    pub message: String,
    /// One for each field at fault.
    pub causes: Vec<Cause>,
    /// The name of the object that the server speaks of, if it speaks of one.
    pub(super) subject: String,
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

impl Status {
    /// `None` if the body is anything but a `Status`. Messages go through `redact`.
    pub(super) fn parse(code: u16, body: &Json, redact: impl Fn(&str) -> String) -> Option<Self> {
        if body["kind"] != "Status" {
            return None;
        }
        let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
        let cause = |cause: &Json| Cause {
            field: text(&cause["field"]),
            reason: text(&cause["reason"]),
            message: redact(&text(&cause["message"])),
        };
        Some(Self {
            code,
            reason: text(&body["reason"]),
            message: redact(&text(&body["message"])),
            causes: body["details"]["causes"].as_array().into_iter().flatten().map(cause).collect(),
            subject: text(&body["details"]["name"]),
        })
    }

    /// Whether a named object is absent. A 404 that names nothing is about the path, not the object.
    pub(super) fn is_not_found(&self) -> bool {
        self.code == 404 && self.reason == "NotFound" && !self.subject.is_empty()
    }

    pub(super) fn is_invalid(&self) -> bool {
        matches!(self.code, 400 | 422) || (self.code == 500 && self.mentions(&MALFORMED_OBJECT))
    }

    /// Whether an apply was refused for two list items with one key, which other writes take.
    pub fn finds_twins(&self) -> bool {
        self.mentions(&[DUPLICATE_KEY]) && self.mentions(&MALFORMED_OBJECT)
    }

    pub(super) fn is_lasting_fault(&self) -> bool {
        self.is_invalid() || self.mentions(&LASTING_FAULTS)
    }

    pub(super) fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.message.contains(phrase))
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
        Status::parse(code, &body, str::to_owned)
    }

    #[test]
    fn only_a_status_that_names_an_object_is_not_found() {
        let named = json!({"kind": "Status", "reason": "NotFound", "details": {"name": "web"}});
        assert!(parse(404, named).unwrap().is_not_found());
        assert!(
            !parse(404, json!({"kind": "Status", "reason": "NotFound", "details": {}}))
                .unwrap()
                .is_not_found()
        );
        assert_eq!(parse(404, json!({"message": "no route", "reason": "NotFound"})), None);
    }

    #[test]
    fn a_malformed_object_is_a_lasting_fault_despite_its_code() {
        let status = |message| parse(500, json!({"kind": "Status", "message": message})).unwrap();
        assert!(status("failed to create typed patch object (a/b): .spec.x: unknown").is_lasting_fault());
        assert!(!status("etcdserver: leader changed").is_lasting_fault());
    }

    #[test]
    fn warnings_are_unquoted_and_split() {
        assert_eq!(warnings(r#"299 - "unknown field \"a\"", 299 - "b, c""#), ["unknown field \"a\"", "b, c"]);
        assert_eq!(warnings(r#"110 cache "stale", 299 - "cut \"#), ["cut "]);
    }
}
