//! One request, described so that it can be sent again and explained.

use std::fmt::{Display, Write};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Method};
use serde_json::Value as Json;

use super::error::Failure;
use super::transport::Outgoing;
use crate::core::reference::escape;
use crate::core::{ApiKind, GroupKind, ObjectRef};

/// What a request is for, which decides how long it is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RequestClass {
    /// A read that the caller can do without.
    BestEffort,
    Read,
    DryRun,
    /// A read that a write or a wait cannot do without.
    RequiredRead,
    Write,
}

/// What a successful reply must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expect {
    /// The object that the request is about.
    Object,
    /// Its metadata, or from a server that cannot give only that, all of it.
    Metadata,
    /// That object, or a `Status`.
    Deletion,
    /// An object of any kind, under that object's name if under any.
    Subresource,
    /// A list of the kind that the request is about.
    List,
    /// An object of just this kind.
    Kind(&'static str),
    Json,
    Text,
    Stream,
}

/// The objects that a request is about.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub kind: &'a ApiKind,
    pub namespace: Option<&'a str>,
    /// `None` for a collection.
    pub name: Option<&'a str>,
}

pub(super) struct Request<'a> {
    method: Method,
    /// The path and the query.
    target: String,
    content_type: &'static str,
    bytes: Bytes,
    pub class: RequestClass,
    pub expect: Expect,
    /// Whether it is sent again after an attempt that may have been carried out.
    pub may_resend: bool,
    /// Completes "Cannot ...".
    pub action: String,
    /// The body, if it holds a Secret's values.
    pub secret: Option<&'a Json>,
    pub subject: Option<Subject<'a>>,
    name_error: Option<String>,
}

impl<'a> Request<'a> {
    /// A GET of any path.
    pub fn path(action: String, path: String) -> Self {
        Self {
            method: Method::GET,
            target: path,
            content_type: "application/json",
            bytes: Bytes::new(),
            class: RequestClass::Read,
            expect: Expect::Json,
            may_resend: true,
            action,
            secret: None,
            subject: None,
            name_error: None,
        }
    }

    /// A GET of the objects of a kind.
    pub fn collection(verb: &str, kind: &'a ApiKind, namespace: Option<&'a str>) -> Self {
        let name_error = namespace.and_then(|namespace| kind.object(namespace, "any").name_error());
        Self {
            subject: Some(Subject { kind, namespace, name: None }),
            expect: Expect::List,
            name_error,
            ..Self::path(format!("{verb} {}", kind.plural), kind.path(namespace))
        }
    }

    /// A GET of one object.
    pub fn object(verb: &str, object: &'a ObjectRef) -> Self {
        Self {
            subject: Some(Subject {
                kind: &object.kind,
                namespace: object.namespace.as_deref(),
                name: Some(&object.name),
            }),
            expect: Expect::Object,
            name_error: object.name_error(),
            ..Self::path(format!("{verb} {object}"), object.path())
        }
    }

    /// Goes before any query parameter.
    pub fn subresource(mut self, name: &str) -> Self {
        let _ = write!(self.target, "/{}", escape(name));
        self.expecting(Expect::Subresource)
    }

    /// Adds a parameter, unless it has no value.
    pub fn query(mut self, name: &str, value: Option<impl Display>) -> Self {
        if let Some(value) = value {
            let separator = if self.target.contains('?') { '&' } else { '?' };
            let _ = write!(self.target, "{separator}{name}={}", escape(&value.to_string()));
        }
        self
    }

    /// Turns it into a write.
    pub fn sending(self, method: Method, content_type: &'static str, body: &'a Json) -> Self {
        let is_secret = self.subject.is_some_and(|subject| subject.kind.group_kind() == GroupKind::SECRET);
        let secret = (is_secret && method != Method::DELETE).then_some(body);
        let (subject, expect) = match self.expect {
            // A POST to a collection is about the object in its body.
            Expect::List => {
                let name = body["metadata"]["name"].as_str().filter(|name| !name.is_empty());
                (self.subject.map(|subject| Subject { name, ..subject }), Expect::Object)
            }
            _ if method == Method::DELETE => (self.subject, Expect::Deletion),
            expect => (self.subject, expect),
        };
        let bytes = encode(body).into();
        Self { method, content_type, bytes, class: RequestClass::Write, secret, subject, expect, ..self }
    }

    pub fn class(self, class: RequestClass) -> Self {
        Self { class, ..self }
    }

    pub fn expecting(self, expect: Expect) -> Self {
        Self { expect, ..self }
    }

    /// Fails if it would address something other than what was meant.
    pub fn check(&self) -> Result<(), Failure> {
        self.name_error.clone().map_or(Ok(()), |name_error| Err(Failure::BadName(name_error)))
    }

    pub fn outgoing<'b>(&'b self, authorization: Option<&'b HeaderValue>, timeout: Duration) -> Outgoing<'b> {
        Outgoing {
            method: &self.method,
            target: &self.target,
            content_type: self.content_type,
            body: &self.bytes,
            accept: match self.expect {
                Expect::Metadata => {
                    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json"
                }
                _ => "application/json, */*",
            },
            is_stream: self.expect == Expect::Stream,
            authorization,
            timeout,
        }
    }

    /// The verb and the resource, as RBAC rules name them.
    pub fn permission(&self) -> String {
        let verb = match self.method {
            Method::POST => "create".into(),
            Method::PUT => "update".into(),
            Method::GET if self.action.starts_with("list") => "list".into(),
            _ => self.method.as_str().to_lowercase(),
        };
        match self.subject {
            Some(Subject { kind, .. }) => {
                format!("{verb} resource {:?} in API group {:?}", kind.plural, kind.group)
            }
            None => format!("{verb} path {:?}", self.target),
        }
    }
}

impl Display for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.target)
    }
}

/// JSON that is also YAML with the same meaning. The server reads an apply as YAML, which refuses or
/// folds some characters that JSON takes as they are.
fn encode(body: &Json) -> String {
    let is_special = |c: char| {
        matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let text = body.to_string();
    if !text.contains(is_special) {
        return text;
    }
    text.chars().fold(String::new(), |mut escaped, c| {
        let _ =
            if is_special(c) { write!(escaped, "\\u{:04x}", u32::from(c)) } else { escaped.write_char(c) };
        escaped
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_query_value_stays_one_value() {
        let pods = ApiKind::new("v1", "Pod", "pods", true);
        let request = Request::collection("list", &pods, Some("a"))
            .query("limit", None::<u8>)
            .query("labelSelector", Some("x in (1,2)&watch=1"))
            .query("continue", Some("+/"));
        let query = "labelSelector=x%20in%20%281%2C2%29%26watch%3D1&continue=%2B%2F";
        assert_eq!(request.to_string(), format!("GET /api/v1/namespaces/a/pods?{query}"));
    }

    #[test]
    fn characters_that_yaml_would_alter_are_escaped() {
        assert_eq!(encode(&json!("é\u{7f}\u{85}\u{2028}")), r#""é\u007f\u0085\u2028""#);
    }
}
