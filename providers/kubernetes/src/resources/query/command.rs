//! The `query` subcommand.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::ExitCode;

use k8s::core::{ApiKind, ObjectRef};
use k8s_terraform::connection::Connection;
use tfplugin::{Call, Configure, Diagnostic, Severity, Subcommand, Value, async_trait, clap};

use super::manifest::Manifest;
use super::search::{self, INCLUDE_GENERATED, Search};
use super::{hcl, survey};
use crate::resources::shared::cluster_flags::ClusterFlags;
use crate::resources::shared::listing::Importable;
use crate::resources::typed;

pub(super) struct Query;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Resource types such as kubernetes_service_v1, or for manifests kinds such as cert-manager.io/v1/Issuer
    /// [default: every namespaced kind, custom resources too]
    #[arg(value_name = "TYPE")]
    types: Vec<String>,
    /// The namespace to look in
    #[arg(short, long, default_value = "default")]
    namespace: String,
    /// Look in every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// A label selector, such as app=web
    #[arg(short = 'l', long, visible_alias = "selector", value_name = "SELECTOR")]
    label_selector: Option<String>,
    /// A field selector, such as metadata.name=web
    #[arg(long, value_name = "SELECTOR")]
    field_selector: Option<String>,
    /// Also find what Kubernetes, controllers, bundles and Helm releases made
    #[arg(long)]
    include_generated: bool,
    /// Print no resource blocks
    #[arg(long)]
    imports_only: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[async_trait]
impl Subcommand<Connection> for Query {
    type Arguments = Arguments;

    const SUMMARY: &'static str = "Print import blocks and configuration for the objects in a cluster";

    async fn run(
        &self,
        call: &Call,
        provider: &dyn Configure<Connection>,
        arguments: Arguments,
    ) -> Result<ExitCode, Diagnostic> {
        typed::load_error().map_or(Ok(()), Err)?;
        let config = list_config(&arguments);
        let lists = named_lists(&arguments.types, &config)?;
        let mut printer = Printer {
            call,
            connection: &arguments.cluster.connect(call, provider).await?,
            is_survey: arguments.types.is_empty(),
            names_namespaces: arguments.all_namespaces,
            prints_resources: !arguments.imports_only,
            addresses: HashSet::new(),
        };
        let manager = || search::manager(call, printer.connection);
        let mut found = Vec::new();
        if printer.is_survey {
            found.extend(survey::kinds(&manager()?).await?.into_iter().map(|(kind, importable)| {
                let list = match importable {
                    Some(importable) => (importable, config.clone()),
                    None => manifest_list(&config, &kind.api_version(), &kind.kind),
                };
                (kind, list)
            }));
        }
        for (importable, config) in lists {
            found.push((importable.kind(&manager()?, &config).await?, (importable, config)));
        }
        for (kind, (importable, config)) in &found {
            printer.print_list(kind, &**importable, config).await?;
        }
        if printer.addresses.is_empty() {
            let detail = "Check the namespace and the selectors. What controllers, bundles and Helm releases made needs --include-generated.";
            call.report(Diagnostic::warning("No objects were found", detail));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A type, and the configuration of its `list` block.
type ListBlock = (Box<dyn Importable>, Value);

fn list_config(arguments: &Arguments) -> Value {
    Value::object([("namespace", arguments.namespace.as_str())])
        .with("all_namespaces", arguments.all_namespaces)
        .with("label_selector", arguments.label_selector.as_deref())
        .with("field_selector", arguments.field_selector.as_deref())
        .with(INCLUDE_GENERATED, arguments.include_generated)
}

fn manifest_list(config: &Value, api_version: &str, kind: &str) -> ListBlock {
    (Box::new(Manifest), config.clone().with("api_version", api_version).with("kind", kind))
}

fn named_lists(types: &[String], config: &Value) -> Result<Vec<ListBlock>, Diagnostic> {
    let list = |name: &String| {
        if let Some((api_version, kind)) = name.rsplit_once('/') {
            return Ok(manifest_list(config, api_version, kind));
        }
        let found = typed::importables().find(|each| each.type_name() == name).ok_or_else(|| {
            let detail = "Name a resource type, such as kubernetes_deployment_v1. For manifests, name an API version \
                          and a kind, such as v1/ConfigMap or cert-manager.io/v1/Issuer.";
            Diagnostic::error(format!("Cannot list {name:?}"), detail)
        });
        Ok((found?, config.clone()))
    };
    let mut seen = HashSet::new();
    types.iter().filter(|name| seen.insert(*name)).map(list).collect()
}

struct Printer<'a> {
    call: &'a Call,
    connection: &'a Connection,
    /// Whether the user named no types, so that one which cannot be listed is no failure.
    is_survey: bool,
    names_namespaces: bool,
    prints_resources: bool,
    addresses: HashSet<(&'static str, String)>,
}

impl Printer<'_> {
    async fn print_list(
        &mut self,
        kind: &ApiKind,
        importable: &dyn Importable,
        config: &Value,
    ) -> Result<(), Diagnostic> {
        let (type_name, block) = (importable.type_name(), importable.resource_block());
        let is_custom = !kind.group_kind().is_built_in();
        let mut search = Search::new(self.call, self.connection.cluster()?, importable, kind, config);
        loop {
            let found = match search.next().await {
                Ok(Some(found)) => found,
                Ok(None) => return Ok(()),
                // An operator's conversion webhook may be down, or its CRD deleted since the survey.
                Err(error)
                    if self.is_survey
                        && (error.is_forbidden()
                            || is_custom
                                && (error.status().is_some()
                                    || error.is_not_served()
                                    || error.is_path_missing())) =>
                {
                    self.call.report(Diagnostic { severity: Severity::Warning, ..error.into() });
                    return Ok(());
                }
                Err(error) => return Err(error.into()),
            };
            let separator = if self.addresses.is_empty() { "" } else { "\n" };
            let name = self.free_name(type_name, &found.0, !config["kind"].is_null());
            let mut text = hcl::import(type_name, &name, &importable.import_id(&found.0));
            if self.prints_resources {
                let config = search::config(self.call, self.connection, importable, &found).await?;
                text = format!("{text}\n{}", hcl::resource(type_name, &name, &block, &config));
            }
            write!(io::stdout(), "{separator}{text}")
                .map_err(|error| Diagnostic::error("Cannot write the output", error.to_string()))?;
        }
    }

    /// A resource name after the object's own, with a number if another object has led to the same.
    fn free_name(&mut self, type_name: &'static str, object: &ObjectRef, names_kind: bool) -> String {
        let kind = names_kind.then_some(object.kind.kind.as_str());
        let namespace = object.namespace.as_deref().filter(|_| self.names_namespaces);
        let parts: Vec<_> = [kind, namespace, Some(&object.name)].into_iter().flatten().collect();
        let stem = hcl::identifier(&parts.join("_"));
        let (mut name, mut number) = (stem.clone(), 1);
        while !self.addresses.insert((type_name, name.clone())) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}
