//! Logs on stderr, which the CLI folds into its own.

use std::{env, io::Write};

use log::{LevelFilter, Log, Metadata, Record};

/// Dependencies log headers and bodies, which hold secrets, so only our own crates are heard.
const OUR_CRATES: [&str; 9] = [
    "terraform_provider_",
    "tfplugin",
    "base::",
    "chart::",
    "k8s::",
    "k8s_terraform",
    "operation",
    "shape",
    "google_auth",
];

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        OUR_CRATES.iter().any(|name| metadata.target().starts_with(name))
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let line = format!("[{}] {}\n", record.level(), record.args().to_string().replace('\n', " "));
            _ = std::io::stderr().write_all(line.as_bytes());
        }
    }

    fn flush(&self) {}
}

/// Follows `TF_LOG_PROVIDER`, or else `TF_LOG`, and logs the place of any panic.
pub fn start() {
    let setting = ["TF_LOG_PROVIDER", "TF_LOG"]
        .iter()
        .filter_map(|name| env::var(name).ok())
        .find(|set| !set.is_empty());
    _ = log::set_logger(&Stderr);
    // The CLIs take any word that they do not know, `JSON` included, as TRACE.
    log::set_max_level(setting.map_or(LevelFilter::Off, |level| level.parse().unwrap_or(LevelFilter::Trace)));
    std::panic::set_hook(Box::new(|panic| {
        log::error!("panicked at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}
