//! The provider block, and the types served.

use tfplugin::{About, Attribute, Block, Call, Catalog, Diagnostic, Provider, Type, Value, async_trait};

use crate::api::Client;
use crate::cluster::{ClusterDataSource, ClusterResource};
use crate::connection::Connection;
use crate::job::JobResource;
use crate::scaling::ScalingPolicyResource;
use crate::settings::{self, Settings};

const ARGUMENTS: [(&str, &str); 12] = [
    ("cloud", "huaweicloud (the default), opentelekomcloud, flexibleengine, or a DNS domain."),
    ("region", "The default region, such as eu-west-0."),
    ("project_id", "The project in that region. It is looked up if absent."),
    ("project_name", "The project to look up. By default it is the one named after the region."),
    ("auth_url", "IAM's address, as in an OpenStack RC file."),
    ("access_key", "An access key."),
    ("user_name", "The IAM user who signs in with `password`, and whom `sync_iam_user` syncs."),
    ("user_id", "That user's id, in place of the name and the account."),
    ("domain_name", "The account that the user belongs to."),
    ("domain_id", "That account's id, in place of its name."),
    ("cacert_file", "The certificate authorities to trust, as a path or as PEM text."),
    ("cert", "A client certificate, as a path or as PEM text."),
];

const SECRET_ARGUMENTS: [(&str, &str); 5] = [
    ("secret_key", "The access key's secret."),
    ("security_token", "The token that comes with temporary keys."),
    ("token", "An IAM token with project scope. It cannot be renewed."),
    ("password", "The user's password. The token that it buys is renewed as needed."),
    ("key", "The client certificate's key, as a path or as PEM text."),
];

/// The MapReduce Service provider.
pub struct Mrs;

#[async_trait]
impl Provider for Mrs {
    type Client = Connection;

    const ABOUT: About = About {
        name: "mrs",
        version: env!("CARGO_PKG_VERSION"),
        summary: env!("CARGO_PKG_DESCRIPTION"),
        replaces: None,
    };

    fn schema(&self) -> Block {
        let argument = |name, ty, text| {
            Attribute::optional(ty, format!("{text} Environment: {}.", settings::variables(name).join(", ")))
        };
        let mut block =
            Block::new("MapReduce Service on Huawei Cloud, Open Telekom Cloud or Flexible Engine.")
                .attribute(
                    "endpoints",
                    Attribute::optional(Type::map(Type::String), "Addresses for mrs, iam and vpc."),
                )
                .attribute("insecure", argument("insecure", Type::Bool, "Accepts any server certificate."));
        for (name, text) in ARGUMENTS {
            block = block.attribute(name, argument(name, Type::String, text));
        }
        for (name, text) in SECRET_ARGUMENTS {
            block = block.attribute(name, argument(name, Type::String, text).sensitive());
        }
        block
    }

    async fn configure(&self, _call: &Call, config: Value) -> Result<Connection, Diagnostic> {
        if config.has_unknown() {
            return Ok(Connection(None));
        }
        let settings = Settings::resolve(&config, &|name| std::env::var(name).ok())?;
        Ok(Connection(Some(Client::new(settings)?)))
    }

    fn catalog(&self) -> Catalog<Connection> {
        Catalog::default()
            .resource("mrs_job", JobResource::default())
            .resource("mrs_cluster", ClusterResource::default())
            .resource("mrs_scaling_policy", ScalingPolicyResource)
            .data_source("mrs_cluster", ClusterDataSource)
    }
}
