//! The `types` command, which keeps the file of a user's types.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use k8s_tables::custom::{CustomType, Source, TypesFile, changes};
use k8s_tables::names::is_identifier;
use k8s_terraform::connection::Connection;
use tfplugin::{Call, Catalog, Configure, Diagnostic, Subcommand, async_trait, clap};

use super::{cluster, crds, file};
use crate::resources::shared::cluster_flags::ClusterFlags;
use crate::resources::shared::stdout;

/// The command, for a provider whose types `catalog` gives.
pub(crate) struct Types {
    pub catalog: fn() -> Catalog<Connection>,
}

#[derive(clap::Args)]
#[command(after_help = "The types are kept in kubernetes.types.json, or in the file that KUBE_TYPES names.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a type of each version of each CRD, or bring it up to date
    Add(Add),
    /// Print the added types
    List,
    /// Remove added types
    Remove {
        /// A type such as kubernetes_certificate_v1, or an API group for all its types
        #[arg(value_name = "TYPE", required = true)]
        types: Vec<String>,
    },
}

#[derive(clap::Args)]
struct Add {
    /// YAML or JSON files, folders of them, or - for the standard input
    #[arg(value_name = "PATH", required_unless_present = "from_cluster")]
    paths: Vec<PathBuf>,
    /// Take the kinds of this API group from the cluster; repeat for several
    #[arg(long, value_name = "GROUP")]
    from_cluster: Vec<String>,
    /// Name new types kubernetes_WORD_KIND_VERSION
    #[arg(long, value_name = "WORD", value_parser = prefix)]
    prefix: Option<String>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

fn prefix(text: &str) -> Result<String, &'static str> {
    let word = text.trim_matches('_');
    if is_identifier(word) {
        Ok(word.to_owned())
    } else {
        Err("use a lowercase letter, and then letters, digits and _")
    }
}

#[async_trait]
impl Subcommand<Connection> for Types {
    type Arguments = Arguments;

    const SUMMARY: &'static str = "Add, list or remove resource types for custom resources";

    async fn run(
        &self,
        call: &Call,
        provider: &dyn Configure<Connection>,
        Arguments { action }: Arguments,
    ) -> Result<ExitCode, Diagnostic> {
        let (path, _) = file::location();
        let mut types = file::read_or_default(&path)?;
        let lines = match action {
            Action::List => return stdout::print_lines(list(&types)),
            Action::Remove { types: names } => remove(&mut types, &names)?,
            Action::Add(arguments) => self.add(call, provider, &mut types, arguments).await?,
        };
        file::write(&path, &types)?;
        stdout::print_lines(lines)
    }
}

/// A kind's version, and where it comes from.
type Sourced<'a> = (Source<'a>, &'a str);

impl Types {
    async fn add(
        &self,
        call: &Call,
        provider: &dyn Configure<Connection>,
        types: &mut TypesFile,
        arguments: Add,
    ) -> Result<Vec<String>, Diagnostic> {
        let (crds, mut versions) = (crds::read(&arguments.paths)?, Vec::new());
        if !arguments.from_cluster.is_empty() {
            let connection = arguments.cluster.connect(call, provider).await?;
            for group in &arguments.from_cluster {
                versions.extend(cluster::read(call, &connection, group).await?);
            }
        }
        let mut sources: Vec<Sourced<'_>> = Vec::new();
        for crd in &crds {
            sources.extend(crd.sources()?);
        }
        sources.extend(versions.iter().flat_map(|version| cluster::sources(call, version)));
        if sources.is_empty() {
            let detail = "Each kind has a built-in type already, or is served in no version.";
            return Err(Diagnostic::error("There is no type to add", detail));
        }

        let named = self.named(types, &sources, arguments.prefix.as_deref())?;
        let mut lines = Vec::new();
        for (name, (source, origin)) in &named {
            let earlier = types.insert(name, source).map_err(|error| {
                Diagnostic::error(format!("Cannot make {name} from {origin}"), format!("{error:#}."))
            })?;
            lines.extend(report(name, earlier.as_ref(), &types.types[name]));
        }
        for (name, ty) in types.types.iter().filter(|(name, _)| !named.contains_key(*name)) {
            if sources
                .iter()
                .any(|(source, _)| source.kind == ty.kind && source.group == ty.group_version().0)
            {
                let detail = format!(
                    "Its type stays, so that state still opens. Give its resources another version's type with `moved` \
                     blocks and apply, then run `types remove {name}`."
                );
                call.report(Diagnostic::warning(
                    format!("{} is no longer served in {}", ty.kind, ty.api_version),
                    detail,
                ));
            }
        }
        Ok(lines)
    }

    /// Each source by the name of its type, unless a name would stand for two things.
    fn named<'s, 'a>(
        &self,
        types: &TypesFile,
        sources: &'s [Sourced<'a>],
        prefix: Option<&str>,
    ) -> Result<BTreeMap<String, &'s Sourced<'a>>, Diagnostic> {
        let catalog = (self.catalog)();
        let (mut named, mut clashes) = (BTreeMap::<_, &Sourced<'_>>::new(), Vec::new());
        for sourced @ (source, origin) in sources {
            let (name, subject) = (types.name_for(source, prefix), subject_of(source));
            let holder = match (named.get(&name), types.types.get(&name)) {
                (Some((twin, other)), _) if subject_of(twin) == subject && twin.schema != source.schema => {
                    let detail =
                        format!("One is in {other}, and the other in {origin}. Name only one of them.");
                    return Err(Diagnostic::error(
                        format!("{subject} has two definitions that differ"),
                        detail,
                    ));
                }
                (Some((other, _)), _) => subject_of(other),
                (None, Some(ty)) => format!("{} in {}", ty.kind, ty.api_version),
                _ if catalog.resources.contains_key(&name) || catalog.data_sources.contains_key(&name) => {
                    "a built-in type".to_owned()
                }
                _ => subject.clone(),
            };
            if holder != subject {
                clashes.push(format!("  {name} would be {subject}, and is {holder}\n"));
            }
            named.entry(name).or_insert(sourced);
        }
        if clashes.is_empty() {
            return Ok(named);
        }
        let detail = format!(
            "{}\nNothing was added. Add one project's CRDs at a time, with `--prefix WORD` to name the new types \
             kubernetes_WORD_KIND_VERSION.",
            clashes.concat()
        );
        Err(Diagnostic::error("A type's name is taken", detail))
    }
}

fn subject_of(source: &Source<'_>) -> String {
    format!("{} in {}", source.kind, source.api_version())
}

fn report(name: &str, earlier: Option<&CustomType>, ty: &CustomType) -> Vec<String> {
    match earlier {
        None => vec![format!("Added {name}")],
        Some(earlier) if earlier == ty => vec![format!("Unchanged {name}")],
        Some(earlier) => {
            let changes = changes(earlier, ty);
            let heading =
                format!("Updated {name}{}", if changes.is_empty() { ", with the same fields" } else { "" });
            [heading].into_iter().chain(changes.iter().map(|change| format!("  {change}"))).collect()
        }
    }
}

fn list(types: &TypesFile) -> Vec<String> {
    let width = types.types.keys().map(String::len).max().unwrap_or_default();
    types.types.iter().map(|(name, ty)| format!("{name:width$}  {} in {}", ty.kind, ty.api_version)).collect()
}

fn remove(types: &mut TypesFile, names: &[String]) -> Result<Vec<String>, Diagnostic> {
    let is_meant =
        |given: &String, name: &String, ty: &CustomType| given == name || given == ty.group_version().0;
    if let Some(given) =
        names.iter().find(|given| !types.types.iter().any(|(name, ty)| is_meant(given, name, ty)))
    {
        let detail = "Nothing was removed. `types list` prints the types that can be.";
        return Err(Diagnostic::error(format!("No added type or API group is named {given:?}"), detail));
    }
    let removed = types.types.extract_if(.., |name, ty| names.iter().any(|given| is_meant(given, name, ty)));
    Ok(removed.map(|(name, _)| format!("Removed {name}")).collect())
}
