//! Google's discovery documents, from a pinned release of its Python client.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{OrFail, Python, process};

/// The definition of one of Google's APIs, such as `run` at `v2`.
#[track_caller]
pub fn google_discovery(api: &str, version: &str) -> Value {
    let python = Python::with(&["google-api-python-client==2.204.1"]).program("python");
    let script = "import sysconfig; print(sysconfig.get_path('purelib'))";
    let packages = process::run(Command::new(python).args(["-c", script])).or_fail().stdout;
    let file = format!("googleapiclient/discovery_cache/documents/{api}.{version}.json");
    serde_json::from_slice(&std::fs::read(Path::new(packages.trim()).join(file)).or_fail()).or_fail()
}
