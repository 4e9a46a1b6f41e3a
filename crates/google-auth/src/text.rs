//! Files and JSON as editors and shells save them.

use std::path::Path;

use serde_json::Value;

use crate::Problem;

/// Text without its byte order mark and the space around it. The mark may announce UTF-16, which is
/// what PowerShell's `>` writes.
pub(crate) fn decode(bytes: impl AsRef<[u8]>) -> String {
    encoding_rs::UTF_8.decode(bytes.as_ref()).0.trim().to_owned()
}

pub(crate) async fn read(path: &Path) -> Result<String, Problem> {
    let bytes = tokio::fs::read(path).await.map_err(|error| Problem::Unreadable {
        file: path.display().to_string(),
        cause: error.to_string(),
    })?;
    Ok(decode(bytes))
}

/// Parses into a `Value`, since serde's errors for typed data quote the data.
pub(crate) fn json(text: &str, what: &str) -> Result<Value, Problem> {
    serde_json::from_str(text)
        .map_err(|error| Problem::Malformed(format!("{what} is not valid JSON: {error}")))
}

pub(crate) fn optional(object: &Value, field: &str) -> Option<String> {
    object[field].as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

pub(crate) fn required(object: &Value, field: &str) -> Result<String, Problem> {
    optional(object, field).ok_or_else(|| Problem::Malformed(format!("`{field}` is missing or is not text")))
}
