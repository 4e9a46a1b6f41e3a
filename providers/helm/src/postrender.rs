//! `postrender`: a program that rewrites the rendered documents.

use std::process::Stdio;

use net::Redactor;
use tfplugin::{Attribute, Block, Diagnostic, Nested, Type, Value};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::schema::{nested, texts};

pub fn schema() -> Attribute {
    let block =
        Block::new("A program that reads the documents, apart from hooks, and prints what replaces them.")
            .attribute("binary_path", Attribute::required(Type::String, "The program. No shell is involved."))
            .attribute("args", texts("Its arguments."));
    nested(Nested::single(block))
}

/// What the program prints, or `manifest` itself if there is no program.
pub async fn run(postrender: &Value, manifest: String, secrets: &Redactor) -> Result<String, Diagnostic> {
    let Some(program) = postrender["binary_path"].as_text() else { return Ok(manifest) };
    let failed = |problem: String| {
        Diagnostic::error("The post-renderer failed", format!("{program} {problem}")).at("postrender")
    };
    let mut command = Command::new(program);
    command.args(postrender["args"].strings()).kill_on_drop(true);
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| failed(format!("cannot be started: {error}.")))?;
    let input = child.stdin.take();
    let write = async {
        // A program that does not read all its input is judged by its exit.
        if let Some(mut input) = input {
            _ = input.write_all(manifest.as_bytes()).await;
        }
    };
    let ((), output) = tokio::join!(write, child.wait_with_output());
    let output = output.map_err(|error| failed(format!("cannot be read from: {error}.")))?;
    if !output.status.success() {
        let stderr = net::quote_stderr(&secrets.redact(&String::from_utf8_lossy(&output.stderr)));
        return Err(failed(format!("ended with {}.{stderr}", output.status)));
    }
    // Empty output would make whatever applies it delete every object.
    if output.stdout.trim_ascii().is_empty() && !manifest.is_empty() {
        return Err(failed("printed nothing.".into()));
    }
    String::from_utf8(output.stdout).map_err(|_| failed("printed text that is not UTF-8.".into()))
}
