//! `data "cloudrun_job"`.

use runs::Deadline;
use tfplugin::{Attribute, Block, Call, DataSource, Diagnostic, Mode, Value, async_trait};

use super::{absent, cannot, outputs, spec, validate_name, with_name};
use crate::google::READ_LIMIT;

use crate::provider::Client;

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
        outputs::add_history_to(outputs::add_to(with_name(block)))
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate_name(call, config);
    }

    async fn read(&self, call: &Call, client: &Client, mut job: Value) -> Result<Value, Diagnostic> {
        let google = client.google()?;
        let name = client.resolve(&mut job)?;
        let live =
            google.job(&Deadline::new(call, READ_LIMIT), &name).await.map_err(cannot("read", &name))?;
        let live = live.ok_or_else(|| absent(&name).at("name"))?;
        let mut job = spec::describe(&live, &job);
        outputs::record(&live, &mut job);
        outputs::record_history(&live, &mut job);
        Ok(job)
    }
}
