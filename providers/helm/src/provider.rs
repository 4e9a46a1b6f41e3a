//! The provider block, and the types served.

use k8s_terraform::connection::block;
use tfplugin::{
    About, Attribute, Block, Call, Catalog, Diagnostic, Nested, Provider, Replaces, Type, Value, async_trait,
};

use crate::client::Client;
use crate::kubernetes;
use crate::release::{Release, Releases};
use crate::schema::{NO_EFFECT, flag, nested, number, text};
use crate::template::Template;

/// The Helm provider.
pub struct Helm;

#[async_trait]
impl Provider for Helm {
    type Client = Client;

    const ABOUT: About = About {
        name: "helm",
        version: env!("CARGO_PKG_VERSION"),
        summary: env!("CARGO_PKG_DESCRIPTION"),
        replaces: Some(Replaces { namespace: "hashicorp", minor_versions: &["3.0", "3.1", "3.2", "3.3"] }),
    };

    fn schema(&self) -> Block {
        let registry = Block::new("Logins for OCI registries. They are not written to disk.")
            .attribute("url", Attribute::required(Type::String, "The registry, such as `oci://ghcr.io`."))
            .attribute("username", Attribute::required(Type::String, "The user."))
            .attribute(
                "password",
                Attribute::required(Type::String, "That user's password or token.").sensitive(),
            );
        let experiments = Block::new("What hashicorp/helm had on trial.").attribute(
            "manifest",
            flag("Fills a release's `manifest` and `resources`. Plans show objects without it."),
        );
        block::add_behaviour(Block::new("Installs and renders Helm charts."))
            .attribute("kubernetes", kubernetes::schema())
            .attribute("registries", nested(Nested::list(registry)))
            .attribute(
                "registry_config_path",
                text("The file that `helm registry login` writes. Default: HELM_REGISTRY_CONFIG_PATH, else Helm's."),
            )
            .attribute(
                "repository_config_path",
                text("The file that `helm repo add` writes. Default: HELM_REPOSITORY_CONFIG_PATH, else Helm's."),
            )
            .attribute("repository_cache", text("Where charts are kept. Default: HELM_REPOSITORY_CACHE, else Helm's."))
            .attribute("debug", flag("Has no effect. Set TF_LOG=debug to see each request."))
            .attribute("burst_limit", number(NO_EFFECT))
            .attribute("qps", number(NO_EFFECT))
            .attribute("helm_driver", text("What holds releases: `secret` or `configmap`. Default: HELM_DRIVER, else `secret`."))
            .attribute("plugins_path", text(NO_EFFECT))
            .attribute("experiments", nested(Nested::single(experiments)))
    }

    fn validate(&self, call: &Call, config: &Value) {
        kubernetes::validate(call, config);
    }

    async fn configure(&self, _call: &Call, config: Value) -> Result<Client, Diagnostic> {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Client::new(&config, &variables.collect())
    }

    fn catalog(&self) -> Catalog<Client> {
        Catalog::default()
            .resource("helm_release", Release)
            .list("helm_release", Releases)
            .data_source("helm_template", Template)
    }
}
