//! Files and JSON as editors and shells save them.

use std::path::Path;

use serde_json::Value;

use crate::Problem;

/// Reads UTF-8, or UTF-16 with a byte order mark, which is what PowerShell's `>` writes.
pub(crate) async fn read(path: &Path) -> Result<String, Problem> {
    let bytes = tokio::fs::read(path).await.map_err(|error| Problem::Unreadable {
        file: path.display().to_string(),
        cause: error.to_string(),
    })?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub(crate) fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

/// Parses into a `Value`, since serde's errors for typed data quote the data.
pub(crate) fn json(text: &str, what: &str) -> Result<Value, Problem> {
    serde_json::from_str(trim(text))
        .map_err(|error| Problem::Malformed(format!("{what} is not valid JSON: {error}")))
}

pub(crate) fn optional(object: &Value, field: &str) -> Option<String> {
    object[field].as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

pub(crate) fn required(object: &Value, field: &str) -> Result<String, Problem> {
    optional(object, field).ok_or_else(|| Problem::Malformed(format!("`{field}` is missing or is not text")))
}
