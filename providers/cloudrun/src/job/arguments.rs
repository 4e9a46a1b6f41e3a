//! The arguments that name a job, in the resource and in the data source.

use tfplugin::{Attribute, Block, Call, Type, Value};

use crate::name::Part;

pub fn with_name(block: Block) -> Block {
    block
        .attribute("name", Attribute::required(Type::String, "The job's name."))
        .attribute(
            "project",
            Attribute::optional_computed(Type::String, "Defaults to the provider's `project`."),
        )
        .attribute(
            "location",
            Attribute::optional_computed(Type::String, "Defaults to the provider's `region`."),
        )
}

pub fn validate_name(call: &Call, config: &Value) {
    Part::Project.validate(call, config, "project");
    Part::Region.validate(call, config, "location");
    Part::Job.validate(call, config, "name");
}
