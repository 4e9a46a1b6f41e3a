//! The provider block's schema, and the checks that need neither the environment nor a cluster.

use k8s::core::drift::{Mode, Policy};
use regex_lite::Regex;
use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

use super::cloud;

/// What a `gke` or `eks` block does the work of.
const REPLACED_BY_A_CLOUD: [&str; 7] =
    ["token", "username", "client_certificate", "exec", "config_path", "config_paths", "config_context"];

fn text(description: &'static str) -> Attribute {
    Attribute::optional(Type::String, description)
}

fn texts(description: &'static str) -> Attribute {
    Attribute::optional(Type::list(Type::String), description)
}

fn flag(description: &'static str) -> Attribute {
    Attribute::optional(Type::Bool, description)
}

/// The arguments that say where the cluster is and how to sign in, which every provider has.
pub fn access() -> Block {
    Block::new("How to reach the cluster and sign in to it.")
        .attribute("host", text("The API server's address. Default: KUBE_HOST."))
        .attribute(
            "cluster_ca_certificate",
            text("The PEM roots to trust. Default: KUBE_CLUSTER_CA_CERT_DATA."),
        )
        .attribute("insecure", flag("Trusts any server certificate. Default: KUBE_INSECURE."))
        .attribute(
            "tls_server_name",
            text("The name in the server's certificate. Default: KUBE_TLS_SERVER_NAME."),
        )
        .attribute("proxy_url", text("An HTTP, HTTPS or SOCKS5 proxy. Default: KUBE_PROXY_URL."))
        .attribute("token", text("A bearer token, which cannot be renewed. Default: KUBE_TOKEN.").sensitive())
        .attribute("client_certificate", text("A PEM client certificate. Default: KUBE_CLIENT_CERT_DATA."))
        .attribute(
            "client_key",
            text("That certificate's PEM key. Default: KUBE_CLIENT_KEY_DATA.").sensitive(),
        )
        .attribute("username", text("The user for basic authentication. Default: KUBE_USER."))
        .attribute("password", text("That user's password. Default: KUBE_PASSWORD.").sensitive())
        .attribute("config_path", text("A kubeconfig file. Default: KUBE_CONFIG_PATH."))
        .attribute("config_paths", texts("Kubeconfig files to merge. Default: KUBE_CONFIG_PATHS."))
        .attribute("config_context", text("The kubeconfig's context to use. Default: KUBE_CTX."))
        .attribute(
            "config_context_auth_info",
            text("A user to replace the context's. Default: KUBE_CTX_AUTH_INFO."),
        )
        .attribute(
            "config_context_cluster",
            text("A cluster to replace the context's. Default: KUBE_CTX_CLUSTER."),
        )
        .attribute(
            "login_timeout",
            text("How long one sign-in may take. Default: KUBE_LOGIN_TIMEOUT, else 30s."),
        )
        .block("exec", Nested::list(exec()))
        .block("gke", Nested::at_most_one(gke()))
        .block("eks", Nested::at_most_one(eks()))
}

/// The arguments of the `kubernetes` provider.
pub fn schema() -> Block {
    let experiments =
        Block::new("Has no effect.").attribute("manifest_resource", flag("Has no effect.").deprecated());
    add_behaviour(access())
        .attribute(
            "default_labels",
            Attribute::optional(
                Type::map(Type::String),
                "Labels for each object that a resource makes. Its own win.",
            ),
        )
        .block("experiments", Nested::list(experiments))
}

/// A block with the arguments for drift, mistakes and failures, which every provider has.
pub fn add_behaviour(block: Block) -> Block {
    block
        .attribute("strict", flag("Fails a plan for a mistake that something else in the run might cure. Default: KUBE_STRICT, else false."))
        .attribute(
            "drift",
            text("Which additions by others a plan shows: `configured`, `manual` or `all`. Default: `manual`."),
        )
        .attribute("ignore_managers", texts("Field managers whose additions are never drift."))
        .attribute(
            "max_container_failures",
            Attribute::optional(
                Type::Number,
                "Fails a wait once a container has been restarted, or has failed to pull its image, this often.",
            ),
        )
        .attribute("ignore_annotations", texts("Regular expressions for annotations that others manage."))
        .attribute("ignore_labels", texts("Regular expressions for labels that others manage."))
        .attribute(
            "show_logs",
            flag("Whether failure reports quote container logs. Default: KUBE_SHOW_LOGS, else true."),
        )
}

fn exec() -> Block {
    Block::new("A program that prints credentials. It is run again whenever they run out.")
        .attribute(
            "api_version",
            Attribute::required(Type::String, "Such as client.authentication.k8s.io/v1."),
        )
        .attribute("command", Attribute::required(Type::String, "The program. No shell is involved."))
        .attribute("args", texts("Its arguments."))
        .attribute(
            "env",
            Attribute::optional(Type::map(Type::String), "Variables to add to its environment."),
        )
}

fn gke() -> Block {
    Block::new("A GKE cluster, found and signed in to without gcloud. With `host`, only the token is minted.")
        .attribute("project", text("The cluster's project. Default: GOOGLE_PROJECT."))
        .attribute("location", text("Its region or zone. Default: GOOGLE_REGION."))
        .attribute("cluster", text("Its name, or its whole id: projects/P/locations/L/clusters/NAME."))
        .attribute("endpoint", text("public, private or dns. Default: the one that is open to the outside."))
        .attribute(
            "credentials",
            text("A credential file's path or contents. Default: as in hashicorp/google.").sensitive(),
        )
        .attribute(
            "impersonate_service_account",
            text("An account to act as. Default: GOOGLE_IMPERSONATE_SERVICE_ACCOUNT."),
        )
        .attribute(
            "impersonate_service_account_delegates",
            texts("The accounts between the caller and that one."),
        )
}

fn eks() -> Block {
    Block::new(
        "An EKS cluster, found and signed in to without the AWS CLI. With `host`, only the token is minted.",
    )
    .attribute("cluster", Attribute::required(Type::String, "The cluster's name."))
    .attribute("cluster_id", text("The id of a local cluster on Outposts. It is needed only with `host`."))
    .attribute("region", text("Its region. Default: AWS_REGION, else the profile's."))
    .attribute("profile", text("A profile in the AWS configuration. Default: the standard credential chain."))
    .attribute("role_arn", text("A role to assume."))
    .attribute("external_id", text("The external id that the role asks for."))
}

/// Reports what is wrong with a provider block.
pub fn validate(call: &Call, config: &Value) {
    let is_given = |name: &str| config[name].as_text().is_some() || !config[name].items().is_empty();
    let with_clouds =
        ["gke", "eks"].into_iter().flat_map(|cloud| REPLACED_BY_A_CLOUD.map(|name| (name, cloud)));
    let conflicts = [("config_path", "config_paths"), ("gke", "eks")].into_iter().chain(with_clouds);
    for (one, other) in conflicts.filter(|(one, other)| is_given(one) && is_given(other)) {
        let detail = format!("`{one}` and `{other}` cannot be used together. Remove one of them.");
        call.report(Diagnostic::error("Conflicting provider arguments", detail).at(Path::new(one)));
    }
    for error in [drift_policy(config).err(), max_container_failures(config).err()].into_iter().flatten() {
        call.report(error);
    }
    cloud::gke_endpoint(&config["gke"][0]).err().into_iter().for_each(|error| call.report(error));
    // The inherited schema sets no limit.
    if config["exec"].items().len() > 1 {
        call.report(Diagnostic::error("Too many exec blocks", "Keep one of them.").at(Path::new("exec")));
    }
    if config["exec"][0]["api_version"].as_str() == Some("client.authentication.k8s.io/v1alpha1") {
        let warning = Diagnostic::warning(
            "Kubernetes has removed this exec API version",
            "Use client.authentication.k8s.io/v1 or v1beta1, and update the plugin if it knows neither.",
        );
        call.report(warning.at(Path::new("exec").index(0).attribute("api_version")));
    }
}

pub(super) fn drift_policy(config: &Value) -> Result<Policy, Diagnostic> {
    let mode = match config["drift"].as_text() {
        Some("configured") => Mode::Configured,
        Some("manual") | None => Mode::Manual,
        Some("all") => Mode::All,
        Some(other) => {
            let detail = format!(r#"It must be "configured", "manual" or "all", not {other:?}."#);
            return Err(Diagnostic::error("Invalid drift", detail).at("drift"));
        }
    };
    Ok(Policy {
        mode,
        ignore_managers: config["ignore_managers"].strings().map(Into::into).collect(),
        ignore_labels: patterns(config, "ignore_labels")?,
        ignore_annotations: patterns(config, "ignore_annotations")?,
    })
}

pub(super) fn max_container_failures(config: &Value) -> Result<Option<u32>, Diagnostic> {
    let limit = &config["max_container_failures"];
    match limit.as_i64().and_then(|limit| u32::try_from(limit).ok()).filter(|limit| *limit > 0) {
        None if limit.as_number().is_some() => {
            Err(Diagnostic::error("Invalid max_container_failures", "It must be a whole number, 1 or more.")
                .at("max_container_failures"))
        }
        limit => Ok(limit),
    }
}

/// The known patterns in a list argument.
fn patterns(config: &Value, name: &str) -> Result<Vec<Regex>, Diagnostic> {
    let compile = |(index, pattern): (usize, &Value)| {
        let pattern = pattern.as_str()?;
        Some(Regex::new(pattern).map_err(|error| {
            Diagnostic::error("Invalid regular expression", format!("{pattern:?}: {error}."))
                .at(Path::new(name).index(index))
        }))
    };
    config[name].items().iter().enumerate().filter_map(compile).collect()
}
