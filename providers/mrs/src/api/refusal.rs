//! What an error reply says, and what that means for the caller.

use std::fmt;
use std::time::Duration;

use net::Redactor;
use serde_json::Value as Json;

const SPELLINGS: [(&str, &str); 3] =
    [("error_code", "error_msg"), ("errorCode", "errorMsg"), ("code", "message")];
/// "Failed to get, list or delete", of jobs and then of hosts, a cluster and clusters. They come as HTTP 400.
const TRANSIENT_FAULTS: [&str; 9] =
    ["0161", "0162", "0166", "0174", "0189", "0199", "12000019", "12000023", "12000041"];
/// A policy does not allow the call. It comes as HTTP 401, although the credentials are good.
const MISSING_POLICY: &str = "12000136";
const LONGEST_MESSAGE: usize = 600;

/// What a refusal means. The code decides: MRS sends missing things as HTTP 400, and plain refusals as 500.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    NoSuchJob,
    NoSuchCluster,
    /// The gateway has no such route, which says nothing about any resource.
    NoSuchRoute,
    V2Unavailable,
    UserNotSynced,
    SyncUnderWay,
    /// Too many jobs are running.
    AtCapacity,
    /// Too many calls. Nothing was done.
    Throttled,
    /// A record of the job may remain.
    SubmissionFailed,
    /// The job or the cluster is in the middle of something else.
    Busy,
    NameTaken,
    Unauthenticated,
    /// A fault on the way or in the service. The request may have been carried out.
    Fault,
    Other,
}

/// An error reply, with secrets masked.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: u16,
    pub code: Option<String>,
    pub message: String,
    pub request_id: Option<String>,
    pub retry_after: Duration,
}

impl Refusal {
    pub fn parse(status: u16, request_id: Option<&str>, body: &[u8], secrets: &Redactor) -> Self {
        let json = serde_json::from_slice(body).unwrap_or(Json::Null);
        let (code, message) = match envelope(&json) {
            Some((code, message)) => (Some(code), message),
            None => (None, String::from_utf8_lossy(body).into_owned()),
        };
        let message = secrets.redact(&message).split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            status,
            code,
            message: message.chars().take(LONGEST_MESSAGE).collect(),
            request_id: json["request_id"].as_str().or(request_id).map(str::to_owned),
            retry_after: Duration::ZERO,
        }
    }

    pub fn meaning(&self) -> Meaning {
        match (self.bare_code(), self.status) {
            ("0176" | "0201", _) => Meaning::NoSuchJob,
            ("12000003", _) => Meaning::NoSuchCluster,
            ("APIGW.0101", _) => Meaning::NoSuchRoute,
            ("0167", _) => Meaning::V2Unavailable,
            ("0192", _) => Meaning::UserNotSynced,
            ("12000154", _) => Meaning::SyncUnderWay,
            ("0177" | "12000060", _) => Meaning::AtCapacity,
            ("0202" | "APIGW.0308", _) | (_, 429) => Meaning::Throttled,
            ("0173" | "0194" | "12000061", _) => Meaning::SubmissionFailed,
            ("0180" | "0183" | "12000012" | "12000017" | "12000018" | "12000021" | "12000125", _) => {
                Meaning::Busy
            }
            ("12000043", _) => Meaning::NameTaken,
            (MISSING_POLICY, _) => Meaning::Other,
            ("APIGW.0301" | "APIGW.0307", _) | (_, 401) => Meaning::Unauthenticated,
            (code, _) if TRANSIENT_FAULTS.contains(&code) => Meaning::Fault,
            (_, 408 | 500..) if self.advice().is_none() => Meaning::Fault,
            _ => Meaning::Other,
        }
    }

    /// What the user can do about it, where that is known.
    pub fn advice(&self) -> Option<&'static str> {
        Some(match (self.bare_code(), self.status) {
            ("12000003", _) => "Check the cluster's id, and that it is in this region and project.",
            ("APIGW.0101", _) => {
                "The gateway has no such route. Check the provider's `cloud`, `region` and `endpoints`."
            }
            ("12000064", _) => "The v1.1 job API does not serve clusters with Kerberos.",
            ("12000085", _) => "This cluster version has no v1.1 job API.",
            ("12000086", _) => "This cluster version wants `obs://` in place of `s3a://`.",
            ("0191", _) => "MRS could not look up the IAM user. Check that the user may read IAM.",
            ("0056" | "12000062", _) => "The cluster takes jobs only while it is running. Check its status.",
            ("0057" | "12000063", _) => "Check that the cluster has Spark, and that Spark is healthy.",
            ("0168", _) => "Check that the cluster has Hive, and that Hive is healthy.",
            ("0169", _) => "Check that the cluster has Flink, and that Flink is healthy.",
            ("0165", _) => "MRS rejected the statement. Correct `sql`.",
            ("0160" | "0175", _) => "MRS could not stop the job. SparkSql jobs cannot be stopped.",
            ("0177" | "12000060", _) => {
                "The cluster runs as many jobs as it may. Allow longer in `timeouts`."
            }
            ("12000002" | "0002", _) => "MRS rejected an argument. Correct it and apply again.",
            ("12000043", _) => "Choose another `name`, or import the cluster that has this one.",
            (MISSING_POLICY, _) => {
                "The credentials are good, but the IAM user lacks a policy. Grant the action that the message \
                 names to one of the user's groups."
            }
            ("APIGW.0301" | "APIGW.0307", _) | (_, 401) => {
                "Check the provider's credentials, that they have not expired, and that this machine's clock is \
                 right to within 15 minutes."
            }
            (_, 403) => "Check the IAM user's permissions in this project.",
            _ => return None,
        })
    }

    pub(super) fn is_unlisted_mrs_code(&self) -> bool {
        let code = self.bare_code();
        code.len() > 3 && code.bytes().all(|byte| byte.is_ascii_digit()) && !TRANSIENT_FAULTS.contains(&code)
    }

    fn bare_code(&self) -> &str {
        let code = self.code.as_deref().unwrap_or_default();
        code.strip_prefix("MRS.").unwrap_or(code)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.code {
            Some(code) => write!(f, "{code} (HTTP {})", self.status)?,
            None => write!(f, "HTTP {}", self.status)?,
        }
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        self.request_id.iter().try_for_each(|id| write!(f, " [request {id}]"))
    }
}

/// The innermost code and message. An envelope may sit in another, as an object or as JSON text.
fn envelope(json: &Json) -> Option<(String, String)> {
    let object = json.as_object()?;
    let inner = object.values().find_map(|value| match value {
        Json::String(text) => envelope(&serde_json::from_str(text).ok()?),
        other => envelope(other),
    });
    inner.or_else(|| {
        let code = SPELLINGS.iter().find_map(|(key, _)| match object.get(*key)? {
            Json::String(code) if !code.is_empty() => Some(code.clone()),
            Json::Number(code) => Some(code.to_string()),
            _ => None,
        })?;
        let message = SPELLINGS.iter().find_map(|(_, key)| object.get(*key)?.as_str());
        Some((code, message.unwrap_or_default().to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(status: u16, body: &str) -> Refusal {
        Refusal::parse(status, None, body.as_bytes(), &Redactor::default())
    }

    #[test]
    fn the_code_decides_in_every_envelope() {
        for (status, body, meaning) in [
            (400, r#"{"error_code":"0167","error_msg":"no"}"#, Meaning::V2Unavailable),
            (500, r#"{"error_code":"MRS.0167"}"#, Meaning::V2Unavailable),
            (400, r#"{"errorCode":12000003,"errorMsg":"no"}"#, Meaning::NoSuchCluster),
            (500, r#"{"code":500,"error":{"code":"0176","message":"no"}}"#, Meaning::NoSuchJob),
            (400, r#"{"message":"{\"error_code\":\"0192\"}"}"#, Meaning::UserNotSynced),
            (404, r#"{"error_code":"APIGW.0101"}"#, Meaning::NoSuchRoute),
            (404, "<html>Not Found</html>", Meaning::Other),
            (500, r#"{"error_code":"0165"}"#, Meaning::Other),
            (400, r#"{"error_code":"0162"}"#, Meaning::Fault),
            (502, r#"{"error_code":"APIGW.0201"}"#, Meaning::Fault),
            (413, r#"{"error_code":"APIGW.0201"}"#, Meaning::Other),
            (429, "", Meaning::Throttled),
            (400, r#"{"errorCode":"12000019"}"#, Meaning::Fault),
            (400, r#"{"error_code":"MRS.12000023"}"#, Meaning::Fault),
            (401, r#"{"errorCode":"12000136"}"#, Meaning::Other),
            (401, r#"{"errorCode":"12000001"}"#, Meaning::Unauthenticated),
        ] {
            assert_eq!(parse(status, body).meaning(), meaning, "{body}");
        }
    }

    #[test]
    fn reads_as_one_line() {
        let body = r#"{"error_code":"APIGW.0308","error_msg":"slow\ndown","request_id":"r1"}"#;
        assert_eq!(parse(429, body).to_string(), "APIGW.0308 (HTTP 429): slow down [request r1]");
        assert_eq!(parse(503, "").to_string(), "HTTP 503");
    }
}
