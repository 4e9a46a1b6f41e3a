//! Checks that a reply comes from Kubernetes, and is about what was asked for.

use http::StatusCode;
use net::Redactor;
use serde_json::Value as Json;

use super::error::Failure;
use super::request::{Expect, Request, Subject};
use super::status::Status;
use super::transport::Body;
use crate::core::deep_json;
use crate::core::group_kind::split_api_version;

/// etcd holds at most 1.5 MiB for an object unless told otherwise, and JSON can take six times that.
pub(super) const MAX_OBJECT_BYTES: usize = 32 << 20;

/// For a page of a list, or an OpenAPI document.
const MAX_DOCUMENT_BYTES: usize = 128 << 20;

/// How much of a foreign answer is quoted.
const QUOTED_CHARACTERS: usize = 200;

/// The body of a successful reply. Text is held as a JSON string.
#[derive(Default)]
pub(super) struct Reply {
    pub json: Json,
    /// In bytes, after decompression.
    pub size: usize,
    pub stream: Option<Body>,
}

pub(super) fn max_bytes(code: StatusCode, expect: Expect) -> usize {
    let is_document = code.is_success() && matches!(expect, Expect::List | Expect::Json);
    if is_document { MAX_DOCUMENT_BYTES } else { MAX_OBJECT_BYTES }
}

/// The body of a successful reply is never quoted, since it may be a Secret.
pub(super) fn interpret(
    peer: &str,
    code: StatusCode,
    bytes: &[u8],
    request: &Request<'_>,
    redactor: impl Fn() -> Redactor,
) -> Result<Reply, Failure> {
    let reply = |json| Ok(Reply { json, size: bytes.len(), stream: None });
    let foreign = |answer| Err(Failure::foreign(peer, code.as_u16(), answer));
    if code.is_success() && request.expect == Expect::Text {
        return reply(String::from_utf8_lossy(bytes).into());
    }
    let too_deep =
        || Failure::OverLimit { excess: format!("is nested more than {} levels deep", deep_json::MAX_DEPTH) };
    let json = deep_json::parse(bytes).ok_or_else(too_deep)?;
    if code.is_success() {
        return match is_expected(&json, request) {
            true => reply(json),
            false if json["kind"].is_string() => foreign(format!("{code}, but not with what was asked for.")),
            false => foreign(format!("{code}, but no Kubernetes object.")),
        };
    }
    let redactor = redactor();
    if let Some(mut status) = Status::parse(code.as_u16(), &json, &redactor) {
        status.is_about_subject =
            request.subject.is_some_and(|subject| is_named_in(&json["details"], subject));
        return Err(Failure::Refused { status: status.into(), note: String::new() });
    }
    let text = redactor.redact(&String::from_utf8_lossy(bytes));
    let words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let quoted: String = words.take(QUOTED_CHARACTERS).collect();
    foreign(format!("{code}\n  {}", net::excerpt(&quoted)).trim_end().into())
}

fn is_expected(json: &Json, request: &Request<'_>) -> bool {
    let Some(kind) = json["kind"].as_str() else { return request.expect == Expect::Json && json.is_object() };
    match (request.expect, request.subject) {
        (Expect::Kind(wanted), _) => kind == wanted,
        (Expect::Deletion, _) if kind == "Status" => true,
        (Expect::Metadata, Some(subject)) if kind == "PartialObjectMetadata" => has_name(json, subject),
        (Expect::Object | Expect::Metadata | Expect::Deletion, Some(subject)) => {
            is_of_kind(json, subject) && has_name(json, subject)
        }
        (Expect::Subresource, Some(subject)) => {
            let is_nameless = json["metadata"]["name"].as_str().is_none_or(str::is_empty);
            // An eviction is answered with a Status.
            (kind != "Status" || json["code"] == 201) && (is_nameless || has_name(json, subject))
        }
        // A CRD may choose the kind of its lists.
        (Expect::List, Some(Subject { kind: listed, .. })) => {
            kind.strip_suffix("List") == Some(&listed.kind)
                || (listed.group.contains('.')
                    && json["apiVersion"] == listed.api_version()
                    && json["items"].is_array())
        }
        _ => kind != "Status",
    }
}

fn is_of_kind(object: &Json, Subject { kind, .. }: Subject<'_>) -> bool {
    let group = object["apiVersion"].as_str().map(|api_version| split_api_version(api_version).0);
    // OpenShift answers a ProjectRequest with the Project that it made.
    let kinds =
        [Some(kind.kind.as_str()), kind.kind.strip_suffix("Request").filter(|made| *made == "Project")];
    kinds.into_iter().flatten().any(|kind| object["kind"] == kind)
        && group.is_none_or(|group| group == kind.group)
}

fn has_name(object: &Json, subject: Subject<'_>) -> bool {
    let metadata = &object["metadata"];
    let namespace = subject.namespace.filter(|_| subject.kind.namespaced);
    subject.name.is_none_or(|name| metadata["name"] == name)
        && namespace.is_none_or(|namespace| metadata["namespace"] == namespace)
}

/// Whether the `details` of a Status name the subject or its namespace. Their `kind` is usually the plural.
fn is_named_in(details: &Json, subject: Subject<'_>) -> bool {
    let (name, resource) = (details["name"].as_str(), details["kind"].as_str().unwrap_or_default());
    match resource {
        // An OpenShift Project is stored as the Namespace of the same name.
        "namespaces" => name == subject.namespace.filter(|_| subject.kind.namespaced).or(subject.name),
        _ => {
            name == subject.name
                && ["", &subject.kind.plural, &subject.kind.kind]
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(resource))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::core::ApiKind;

    fn failure(code: u16, body: &str) -> Failure {
        let pod = ApiKind::pods().object("shop", "web");
        let (code, redactor) = (code.try_into().unwrap(), || Redactor::from_iter(["hunter2"]));
        interpret("a.test", code, body.as_bytes(), &Request::object("read", &pod), redactor).err().unwrap()
    }

    #[test]
    fn a_gateway_page_is_quoted_without_the_token_that_it_echoes() {
        let failure = failure(404, "<html>\n  No route for Bearer hunter2\n</html>");
        assert!(failure.is_unknown_path());
        assert!(
            failure
                .to_string()
                .contains("404 Not Found\n  <html> No route for Bearer (sensitive value) </html>")
        );
    }

    #[test]
    fn a_sign_in_page_or_a_cut_object_is_neither_taken_nor_quoted() {
        for body in ["<html>Sign in</html>", "{}", "", r#"{"kind": "Secret", "data": {"a": "c2VjcmV0"#] {
            assert!(failure(200, body).to_string().contains("200 OK, but no Kubernetes object.\n"), "{body}");
        }
    }

    #[test]
    fn only_a_404_that_names_the_object_or_its_namespace_is_not_found() {
        for (details, expected) in [
            (json!({"name": "web", "kind": "pods"}), true),
            (json!({"name": "web", "kind": "Pod"}), true),
            (json!({"name": "web"}), true),
            (json!({"name": "shop", "kind": "namespaces"}), true),
            (json!({"name": "web", "kind": "namespaces"}), false),
            (json!({"name": "web", "kind": "services"}), false),
            (json!({"name": "other", "kind": "pods"}), false),
            (json!({}), false),
        ] {
            let body = json!({"kind": "Status", "reason": "NotFound", "details": details}).to_string();
            let is_not_found =
                matches!(failure(404, &body), Failure::Refused { status, .. } if status.is_not_found());
            assert_eq!(is_not_found, expected, "{details}");
        }
    }
}
