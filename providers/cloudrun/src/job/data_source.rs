//! `data "cloudrun_job"`.

use operation::Deadline;
use tfplugin::{Attribute, Block, Call, DataSource, Diagnostic, Mode, Value, async_trait};

use super::arguments::{validate_name, with_name};
use super::messages::{absent, cannot};
use super::{outputs, spec};
use crate::client::Client;
use crate::google::READ_LIMIT;

pub struct JobDataSource;

#[async_trait]
impl DataSource<Client> for JobDataSource {
    fn schema(&self) -> Block {
        let spec = spec::block();
        let attributes = (spec.attributes.into_iter().map(|(name, attribute)| (name, attribute.ty)))
            .chain(spec.blocks.into_iter().map(|(name, nested)| (name, nested.implied_type())));
        let block = attributes.fold(Block::new("A Cloud Run job as it is now."), |block, (name, ty)| {
            block.attribute(name, Attribute::new(ty, Mode::Computed))
        });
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
