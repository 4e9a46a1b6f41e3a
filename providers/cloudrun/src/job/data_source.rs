//! `data "cloudrun_job"`.

use operation::Deadline;
use tfplugin::{Attribute, Block, Call, DataSource, Diagnostic, Mode, Nested, Value, async_trait};

use super::arguments::{validate_name, with_name};
use super::hidden::VARIABLES;
use super::messages::{absent, cannot};
use super::{outputs, spec};
use crate::client::Client;
use crate::google::READ_LIMIT;

pub struct JobDataSource;

/// A block's parts as outputs. Variables are sensitive, and nested attributes keep that from the rest of `template`.
fn as_outputs(block: &Block) -> Block {
    let attributes = block.attributes.iter().map(|(name, attribute)| (name, attribute.ty.clone(), None));
    let blocks = block.blocks.iter().map(|(name, nested)| {
        let inner = as_outputs(&nested.block);
        let has_secrets = inner.attributes.values().any(|part| part.sensitive || part.nested.is_some());
        (name, nested.implied_type(), has_secrets.then(|| Nested { block: inner.into(), ..nested.clone() }))
    });
    attributes.chain(blocks).fold(Block::default(), |outputs, (name, ty, nested)| {
        let sensitive = VARIABLES.contains(&name.as_str());
        outputs.attribute(name, Attribute { sensitive, nested, ..Attribute::new(ty, Mode::Computed) })
    })
}

#[async_trait]
impl DataSource<Client> for JobDataSource {
    fn schema(&self) -> Block {
        let block =
            Block { description: "A Cloud Run job as it is now.".into(), ..as_outputs(&spec::block()) };
        outputs::add_to(with_name(block))
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate_name(call, config);
    }

    async fn read(&self, call: &Call, client: &Client, mut job: Value) -> Result<Value, Diagnostic> {
        let google = client.google()?;
        let name = client.resolve(&mut job)?;
        let live = google
            .job(&Deadline::new(call, READ_LIMIT), &name)
            .await
            .map_err(|error| cannot("read", &name, &error))?;
        let live = live.ok_or_else(|| absent(&name).at("name"))?;
        let mut job = spec::describe(&live, &job);
        outputs::record(&live, &mut job, &client.universe_domain);
        // As in hashicorp/google, a data source cannot know which labels Terraform manages, and gives all.
        job.set("terraform_labels", job["effective_labels"].clone());
        Ok(job)
    }
}
