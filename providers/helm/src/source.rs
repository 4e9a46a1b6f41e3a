//! The arguments that say which chart is meant, and where it is.

use std::path::PathBuf;
use std::sync::Arc;

use chart::{Access, Chart, Credentials, FetchError, Reference, Tls};
use tfplugin::{Attribute, Block, Call, Diagnostic, Type, Value};

use crate::client::Client;
use crate::schema::{flag, is_set, text};

pub fn add_arguments(block: Block) -> Block {
    block
        .attribute(
            "chart",
            Attribute::required(
                Type::String,
                "A name in `repository`, a folder, an archive, a URL or an `oci://` reference.",
            ),
        )
        .attribute(
            "repository",
            text("A repository's URL, an `oci://` prefix, a name from `helm repo add`, or a folder."),
        )
        .attribute(
            "version",
            Attribute::optional_computed(
                Type::String,
                "The chart's version, or a range of versions. Default: the newest.",
            ),
        )
        .attribute("devel", flag("Lets the newest version be a pre-release, if `version` is not set."))
        .attribute("repository_username", text("The user for the repository or registry."))
        .attribute("repository_password", text("That user's password.").sensitive())
        .attribute(
            "pass_credentials",
            flag("Also sends them to another host that the repository's index names."),
        )
        .attribute(
            "repository_ca_file",
            text("A PEM file with the authorities to trust, in place of the system's."),
        )
        .attribute("repository_cert_file", text("A PEM file with a client certificate."))
        .attribute("repository_key_file", text("A PEM file with that certificate's key."))
        .attribute(
            "dependency_update",
            flag("Fetches the dependencies that a chart's folder lacks. The folder is not changed."),
        )
        .attribute(
            "verify",
            flag("Refuses a chart unless a key in `keyring` has signed its provenance file."),
        )
        .attribute(
            "keyring",
            text("A file of public keys from `gpg --export`. Default: `~/.gnupg/pubring.gpg`."),
        )
}

/// The keys that must have signed the chart, if `verify` is set.
pub fn keyring(config: &Value) -> Option<PathBuf> {
    let default = || std::env::home_dir().unwrap_or_default().join(".gnupg").join("pubring.gpg");
    is_set(config, "verify").then(|| config["keyring"].as_text().map_or_else(default, Into::into))
}

/// Whether the arguments that say where the chart is, and how to get it, are known.
pub fn is_known(config: &Value) -> bool {
    add_arguments(Block::default()).attributes.keys().all(|name| !config[name.as_str()].has_unknown())
}

/// Whether `version` chooses the chart.
pub fn has_versions(config: &Value) -> bool {
    reference(config).has_versions()
}

pub async fn fetch(call: &Call, client: &Client, config: &Value) -> Result<Arc<Chart>, Diagnostic> {
    let reference = reference(config);
    if let Some(folder) = reference.local_namesake() {
        let folder = folder.display();
        let detail = format!(
            "The chart comes from `repository`. hashicorp/helm would use the folder {folder} instead. To use that \
             folder, write `chart = \"./{folder}\"`."
        );
        call.report(Diagnostic::warning("A local chart has the same name", detail).at("chart"));
    }
    client.fetcher.fetch(&reference).await.map_err(|error| {
        let mut detail = net::excerpt(&format!("{error}."));
        if client.has_unknown_logins && matches!(error, FetchError::Status { .. }) {
            detail += "\n\nThe provider's `registries` are known only after apply. Add `depends_on` for what they refer to.";
        }
        let diagnostic = Diagnostic::error("Cannot get the chart", detail);
        // The CLI prints the line that a diagnostic points at, and a URL may hold a password or a token.
        let argument = argument_at_fault(&error, &reference);
        let may_be_secret = config[argument].as_str().is_some_and(|text| text.contains("://") && text.contains(['@', '?']));
        if may_be_secret { diagnostic } else { diagnostic.at(argument) }
    })
}

fn argument_at_fault(error: &FetchError, reference: &Reference) -> &'static str {
    match error {
        FetchError::Range(_) | FetchError::NoVersion { .. } => "version",
        FetchError::Keyring { .. } => "keyring",
        FetchError::Unverified { .. } => "verify",
        FetchError::NoChart { .. } | FetchError::Load { .. } | FetchError::Dependency { .. } => "chart",
        _ if reference.repository.is_empty() => "chart",
        _ => "repository",
    }
}

fn reference(config: &Value) -> Reference {
    let text = |name: &str| config[name].as_str().unwrap_or_default();
    let path = |name: &str| config[name].as_text().map(Into::into);
    let tls = Tls {
        ca_file: path("repository_ca_file"),
        cert_file: path("repository_cert_file"),
        key_file: path("repository_key_file"),
        is_insecure: false,
    };
    Reference {
        chart: text("chart").into(),
        repository: text("repository").into(),
        version: if text("version").is_empty() && is_set(config, "devel") {
            ">0.0.0-0"
        } else {
            text("version")
        }
        .into(),
        access: Access {
            credentials: Credentials::new(text("repository_username"), text("repository_password")),
            passes_credentials: is_set(config, "pass_credentials"),
            tls,
        },
        updates_dependencies: is_set(config, "dependency_update"),
        keyring: keyring(config),
    }
}
