//! Reads what came back from one attempt, and tells Kubernetes' answers from anyone else's.

use std::error::Error as StdError;
use std::io;
use std::iter::successors;
use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode, header};
use http_body_util::BodyExt;
use hyper_util::client::legacy;
use kube::client::Body;
use serde_json::Value as Json;
use tokio::time::timeout;

use super::Status;
use super::error::Failure;
use super::redact::Secrets;
use super::request::Expect;
use super::transport::explain_tls;

/// How much of a foreign answer is quoted.
const QUOTED_CHARACTERS: usize = 200;

/// The body of a successful reply. Text is held as a JSON string.
#[derive(Default)]
pub(super) struct Reply {
    pub json: Json,
    pub stream: Option<Body>,
}

/// Reads a body for as long as it keeps coming.
pub(super) async fn collect(mut body: Body, peer: &str, silence: Duration) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    while let Some(frame) = timeout(silence, body.frame()).await.map_err(|_| silent(peer, silence))? {
        let frame = frame.map_err(|error| broken(peer, &error))?;
        bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    Ok(bytes)
}

/// The body of a successful reply is never quoted, since it may be a Secret.
pub(super) fn interpret(
    peer: &str,
    code: StatusCode,
    bytes: &[u8],
    expect: Expect,
    secrets: impl Fn() -> Secrets,
) -> Result<Reply, Failure> {
    let reply = |json| Ok(Reply { json, stream: None });
    let foreign =
        |answer| Failure::Foreign { peer: peer.into(), code: code.as_u16(), answer, note: String::new() };
    if code.is_success() && expect == Expect::Text {
        return reply(String::from_utf8_lossy(bytes).into());
    }
    let json: Json = serde_json::from_slice(bytes).unwrap_or_default();
    if code.is_success() {
        let is_expected = match expect {
            Expect::Object => json["kind"].is_string(),
            Expect::Kind(kind) => json["kind"] == kind,
            _ => json.is_object(),
        };
        return if is_expected {
            reply(json)
        } else {
            Err(foreign(format!("{code}, but no Kubernetes object.")))
        };
    }
    let secrets = secrets();
    if let Some(status) = Status::parse(code.as_u16(), &json, |text| secrets.redact(text)) {
        return Err(Failure::Refused { status: status.into(), note: String::new() });
    }
    let text = secrets.redact(&String::from_utf8_lossy(bytes));
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let quoted: String = words.chars().filter(|c| !c.is_control()).take(QUOTED_CHARACTERS).collect();
    Err(foreign(format!("{code}\n  {quoted}").trim_end().into()))
}

pub(super) fn silent(peer: &str, silence: Duration) -> Failure {
    Failure::Unanswered { peer: peer.into(), cause: format!("it was silent for {}s", silence.as_secs()) }
}

/// Sorts an error of the transport by whether the request can have arrived.
pub(super) fn broken(peer: &str, error: &(dyn StdError + 'static)) -> Failure {
    // An `io::Error` skips the error that it wraps when asked for its source.
    let causes = successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => error.source(),
    });
    let peer = peer.to_owned();
    let is_connect = causes.clone().filter_map(|cause| cause.downcast_ref()).any(legacy::Error::is_connect);
    let tls = causes.clone().find_map(|cause| cause.downcast_ref::<rustls::Error>());
    if let Some(tls) = tls.filter(|tls| is_connect || matches!(tls, rustls::Error::AlertReceived(_))) {
        return Failure::Untrusted { peer, cause: explain_tls(tls) };
    }
    let is_hang_up = causes
        .clone()
        .filter_map(|cause| cause.downcast_ref())
        .any(|error: &io::Error| error.kind() == io::ErrorKind::UnexpectedEof);
    let cause = if is_hang_up {
        "the connection was closed".into()
    } else {
        causes.last().map(ToString::to_string).unwrap_or_default()
    };
    if is_connect { Failure::Unreachable { peer, cause } } else { Failure::Unanswered { peer, cause } }
}

/// `Retry-After` is a number of seconds, or from a gateway perhaps a date.
pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse::<u32>().map(|seconds| Duration::from_secs(seconds.into())).ok().or_else(|| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        SystemTime::try_from(time).ok()?.duration_since(SystemTime::now()).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(code: u16, body: &str) -> Failure {
        let secrets = || {
            let mut secrets = Secrets::default();
            secrets.add("hunter2");
            secrets
        };
        interpret("a.test", code.try_into().unwrap(), body.as_bytes(), Expect::Object, secrets).err().unwrap()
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
    fn retry_after_is_seconds_or_a_date() {
        let after =
            |text: &str| retry_after(&HeaderMap::from_iter([(header::RETRY_AFTER, text.parse().unwrap())]));
        assert_eq!(after("7"), Some(Duration::from_secs(7)));
        assert!(after("Fri, 01 Jan 2100 00:00:00 GMT").is_some());
        assert_eq!(after("Thu, 01 Jan 1970 00:00:00 GMT"), None);
        assert_eq!(after("soon"), None);
    }
}
