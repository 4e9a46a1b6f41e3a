//! Real Terraform, OpenTofu and Kubernetes for tests and the demo.
//!
//! ```no_run
//! use testbed::{Provider, Workspace, on_both_clis};
//!
//! on_both_clis(|cli| {
//!     // In a test, the path is `env!("CARGO_BIN_EXE_terraform-provider-kubernetes")`.
//!     let workspace = Workspace::new(cli, &Provider::built("target/debug/terraform-provider-kubernetes"));
//!     workspace.write("main.tf", r#"output "text" { value = "hello" }"#);
//!     workspace.apply();
//!     assert_eq!(workspace.output("text"), "hello");
//!     workspace.assert_empty_plan();
//! });
//! ```
//!
//! | Variable | Meaning |
//! |---|---|
//! | `WINDLASS_TOOLS` | A conda environment to take tools from, before the cache |
//! | `WINDLASS_CLUSTER` | The folder of a running test cluster, to use instead of starting one |
//! | `WINDLASS_TERRAFORM_VERSION`, `WINDLASS_OPENTOFU_VERSION`, `WINDLASS_KUBERNETES_VERSION` | Another version to fetch |
//! | `WINDLASS_RECORD_RELEASE` | Keep states and schemas in `releases/`, for later versions to open |
//! | `CI` | A skipped test is a failure |

#![allow(clippy::panic, reason = "a panic is how a test fails")]

mod cache;
mod cluster;
mod discovery;
pub mod gateway;
mod process;
mod python;
mod registry;
mod release;
mod schema_contract;
mod static_server;
mod tools;
mod warnings;
mod workspace;

use std::fmt::Display;
use std::io::Write;
use std::net::{SocketAddr, TcpListener};
use std::sync::LazyLock;
use std::time::Duration;

pub use cluster::{Cluster, IMAGE, Kubectl, Namespace, node_requirements};
pub use discovery::google_discovery;
pub use process::Outcome;
pub use python::Python;
pub use registry::Registry;
pub use release::{files_under, release_folder};
pub use schema_contract::SchemaContract;
pub use static_server::StaticServer;
pub use tools::{Cli, Peer, Tool};
pub use warnings::Warnings;
pub use workspace::{Plan, Provider, Running, Workspace};

/// Runs a scenario with Terraform, then with OpenTofu.
pub fn on_both_clis(mut scenario: impl FnMut(Cli)) {
    for cli in Cli::BOTH {
        println!("with {cli}:");
        scenario(cli);
    }
}

/// Whether this run may skip nothing.
pub fn in_ci() -> bool {
    std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"))
}

/// The number in an environment variable, for running a seeded test otherwise than CI does.
#[track_caller]
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().or_fail())
}

/// Names the current test as skipped. In CI it fails instead.
#[track_caller]
pub fn skip(reason: impl Display) {
    assert!(!in_ci(), "CI skips nothing, but {reason}");
    let thread = std::thread::current();
    // `eprintln!` would be captured by the test harness, and never shown for a test that passes.
    writeln!(std::io::stderr(), "SKIPPED {}: {reason}", thread.name().unwrap_or("a test")).or_fail();
}

/// Whether both CLIs have these minor versions. If not, the test is named as skipped and should return.
#[track_caller]
pub fn needs_clis(terraform: u32, opentofu: u32) -> bool {
    needs(Tool::TERRAFORM, "Terraform", terraform) && needs(Tool::OPENTOFU, "OpenTofu", opentofu)
}

/// The same for the cluster.
#[track_caller]
pub fn needs_kubernetes(minor: u32) -> bool {
    needs(Tool::API_SERVER, "Kubernetes", minor)
}

#[track_caller]
fn needs(tool: Tool, name: &str, minor: u32) -> bool {
    let is_new_enough = tool.is_at_least(minor);
    if !is_new_enough {
        skip(format_args!("it needs {name} 1.{minor}"));
    }
    is_new_enough
}

/// Waits until `holds` is true. The limit is generous, so that a busy machine fails no test.
#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    assert!(process::poll(Duration::from_secs(180), holds), "gave up waiting until {what}");
}

/// A loopback address of this process that hangs up on everyone: a proxy or endpoint that leads nowhere.
pub fn dead_end() -> SocketAddr {
    static ADDRESS: LazyLock<SocketAddr> = LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").or_fail();
        let address = listener.local_addr().or_fail();
        std::thread::spawn(move || listener.incoming().for_each(drop));
        address
    });
    *ADDRESS
}

/// Fails the test with the error and its causes.
trait OrFail<T> {
    fn or_fail(self) -> T;
}

impl<T, E: Into<anyhow::Error>> OrFail<T> for Result<T, E> {
    #[track_caller]
    fn or_fail(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{:#}", error.into()),
        }
    }
}
