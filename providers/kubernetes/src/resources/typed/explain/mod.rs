//! The `explain` command: what an argument or block means, like `kubectl explain`. It needs no cluster.

mod allowed;
mod lookup;
mod node;
mod replacement;
#[cfg(test)]
mod tests;
mod text;

use std::{collections::BTreeMap, process::ExitCode};

use k8s_terraform::connection::Connection;
use serde_json::{Value as Json, json};
use tfplugin::{Call, Catalog, Configure, Diagnostic, Subcommand, async_trait, clap};

use super::tables::{built_in_rows, shapes};
use crate::resources::shared::stdout;

/// The command, for the types that `catalog` gives.
pub(crate) struct Explain {
    pub catalog: fn() -> Catalog<Connection>,
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Such as kubernetes_job_v1.spec.backoff_limit, data.kubernetes_nodes or provider.exec. Omit it to list the types
    path: Option<String>,
    /// Print, as JSON, what the reference needs and a schema cannot say
    #[arg(long, hide = true, conflicts_with = "path")]
    reference_notes: bool,
}

#[async_trait]
impl Subcommand<Connection> for Explain {
    type Arguments = Arguments;

    const SUMMARY: &'static str = "Describe a type, a block or an argument";

    async fn run(
        &self,
        _: &Call,
        _: &dyn Configure<Connection>,
        arguments: Arguments,
    ) -> Result<ExitCode, Diagnostic> {
        let catalog = (self.catalog)().checked()?;
        let text = match arguments.path {
            Some(path) => text::describe(&lookup::find(&catalog, &path)?),
            None if arguments.reference_notes => reference_notes().to_string(),
            None => lookup::addresses(&catalog).join("\n"),
        };
        stdout::print_lines([text])
    }
}

/// What each check allows, and each resource's arguments whose change replaces the object.
fn reference_notes() -> Json {
    let checks =
        shapes().0.values().flat_map(|shape| &shape.fields).filter_map(|field| field.check.as_deref());
    let allowed: BTreeMap<_, _> = checks.map(|check| (check, allowed::values(check))).collect();
    let replacements: BTreeMap<_, _> =
        built_in_rows().resources.iter().map(|(name, row)| (name, replacement::notes(row))).collect();
    json!({"allowed": allowed, "replacements": replacements})
}
