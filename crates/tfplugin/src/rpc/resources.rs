//! The calls on managed resources.

use prost::Message;
use serde_json::Value as Json;

use super::{Reply, Server, convert, proto, registry::Layout};
use crate::{
    Call, Change, Diagnostic, Failure, Import, Moved, PlanRequest, Private, Provider, Resource, State, Value,
    wire::stored,
};

impl<P: Provider> Server<P> {
    pub(super) fn identity_schemas(&self) -> proto::IdentitySchemasReply {
        let schemas = (self.registry.resources.iter()).filter_map(|(name, resource)| {
            Some((name.clone(), convert::identity_schema(&resource.identity_schema()?)))
        });
        proto::IdentitySchemasReply { schemas: schemas.collect(), diagnostics: Vec::new() }
    }

    pub(super) fn validate_resource(
        &self,
        call: &Call,
        request: proto::ConfigRequest,
    ) -> Reply<proto::Verdict> {
        let (resource, layout) = self.registry.resources.get(&request.type_name)?;
        let config = layout.config(call, request.config)?;
        let capabilities = proto::ClientCapabilities::decode(&request.capabilities[..]).unwrap_or_default();
        for (name, attribute) in &layout.schema.block.attributes {
            if attribute.write_only && !capabilities.write_only_attributes && !config[name.as_str()].is_null()
            {
                let detail = format!("`{name}` is write-only, which needs Terraform 1.11 or OpenTofu 1.11.");
                call.report(
                    Diagnostic::error("This CLI is too old for the argument", detail).at(name.as_str()),
                );
            }
        }
        resource.validate(call, &config);
        Ok(proto::Verdict::default())
    }

    pub(super) fn upgrade_state(&self, request: proto::UpgradeRequest) -> Reply<proto::ValueReply> {
        let (resource, layout) = self.registry.resources.get(&request.type_name)?;
        let upgraded = resource.upgrade(request.version, stored_json(request.stored)?)?;
        let value = layout.encode(Value::from_stored(&upgraded, &layout.ty)?)?;
        Ok(proto::ValueReply { value, diagnostics: Vec::new() })
    }

    /// Parts that an older identity lacks stay null until the next refresh derives them from state.
    pub(super) fn upgrade_identity(&self, request: proto::UpgradeRequest) -> Reply<proto::IdentityReply> {
        let (resource, _) = self.registry.resources.get(&request.type_name)?;
        // Terraform asks even when the state is from before there were identities.
        if request.stored.as_ref().is_none_or(|stored| stored.json.is_empty()) {
            return Ok(proto::IdentityReply::default());
        }
        let ty = convert::identity_type(&resource.identity_schema().unwrap_or_default());
        let data = convert::encode(&Value::from_stored(&stored_json(request.stored)?, &ty)?, &ty)?;
        Ok(proto::IdentityReply {
            identity: Some(proto::Identity { data: Some(data) }),
            diagnostics: Vec::new(),
        })
    }

    pub(super) async fn read(&self, call: &Call, request: proto::ReadRequest) -> Reply<proto::ReadReply> {
        let (resource, layout) = self.registry.resources.get(&request.type_name)?;
        let state = State { value: layout.decode(request.state)?, private: Private(request.private) };
        let refreshed =
            if state.value.is_null() { None } else { resource.read(call, &*self.client()?, state).await? };
        let Saved { state, private, identity } = Saved::new(resource, layout, refreshed.unwrap_or_default())?;
        Ok(proto::ReadReply { state, private, identity, diagnostics: Vec::new() })
    }

    pub(super) async fn plan(&self, call: &Call, request: proto::ChangeRequest) -> Reply<proto::PlanReply> {
        let (resource, layout) = self.registry.resources.get(&request.type_name)?;
        layout.conceal_secrets(call);
        let (prior, proposed) = (layout.decode(request.prior)?, layout.decode(request.next)?);
        let identity = identity_of(resource, &prior)?;
        // A replacement's second plan is sent the old object's private data, which is not the new one's.
        let prior_private = Private(if prior.is_null() { Vec::new() } else { request.private });
        let plan = if proposed.is_null() {
            resource.plan_destroy(call, &State { value: prior, private: prior_private.clone() });
            Value::Null.into()
        } else {
            let prior = (!prior.is_null()).then(|| State { value: prior, private: prior_private.clone() });
            let request = PlanRequest { prior, config: layout.decode(request.config)?, proposed };
            resource.plan(call, &*self.client()?, request).await?
        };
        Ok(proto::PlanReply {
            planned: layout.encode(plan.value)?,
            requires_replace: plan.replace.iter().map(convert::path).collect(),
            private: plan.private.unwrap_or(prior_private).0,
            legacy_type_system: resource.legacy_type_system(),
            identity,
            diagnostics: Vec::new(),
        })
    }

    pub(super) async fn apply(&self, call: &Call, request: proto::ChangeRequest) -> Reply<proto::ApplyReply> {
        let (resource, layout) = self.registry.resources.get(&request.type_name)?;
        layout.conceal_secrets(call);
        let client = self.client()?;
        let before = State { value: layout.decode(request.prior)?, private: Private(request.private) };
        let change = Change {
            prior: before.value.clone(),
            planned: layout.decode(request.next)?,
            config: layout.decode(request.config)?,
            private: before.private.clone(),
        };
        let outcome = if change.planned.is_null() {
            resource
                .delete(call, &client, before.clone())
                .await
                .map(|()| State::default())
                .map_err(Failure::from)
        } else if change.prior.is_null() {
            resource.create(call, &client, change).await
        } else {
            resource.update(call, &client, change).await
        };
        let mut after = outcome.unwrap_or_else(|failure| {
            call.report(failure.diagnostic);
            failure.state.map_or(before, |state| *state)
        });
        after.value.forget_unknowns();
        let Saved { state, private, identity } = Saved::new(resource, layout, after)?;
        let legacy_type_system = resource.legacy_type_system();
        Ok(proto::ApplyReply { state, private, identity, legacy_type_system, diagnostics: Vec::new() })
    }

    pub(super) async fn import(
        &self,
        call: &Call,
        request: proto::ImportRequest,
    ) -> Reply<proto::ImportReply> {
        let (resource, layout) = self.registry.resources.get(&request.type_name)?;
        let import = match (request.identity.and_then(|identity| identity.data), resource.identity_schema()) {
            (Some(data), Some(schema)) if request.id.is_empty() => {
                Import::Identity(convert::decode(&data, &convert::identity_type(&schema))?)
            }
            _ => Import::Id(request.id),
        };
        let found = resource.import(call, &*self.client()?, import).await?;
        let Saved { state, private, identity } = Saved::new(resource, layout, found)?;
        let imported =
            proto::import_reply::Imported { type_name: request.type_name, state, private, identity };
        Ok(proto::ImportReply { imported: vec![imported], diagnostics: Vec::new() })
    }

    pub(super) fn move_state(&self, request: proto::MoveRequest) -> Reply<proto::MoveReply> {
        let (resource, layout) = self.registry.resources.get(&request.type_name)?;
        let moved = resource.move_from(Moved {
            provider: request.source_provider,
            type_name: request.source_type_name,
            version: request.source_version,
            stored: stored_json(request.source)?,
            private: Private(request.source_private),
        })?;
        let Saved { state, private, identity } = Saved::new(resource, layout, moved)?;
        Ok(proto::MoveReply { state, private, identity, diagnostics: Vec::new() })
    }
}

/// State in the three parts that every reply carries it in.
struct Saved {
    state: Option<proto::Encoded>,
    private: Vec<u8>,
    identity: Option<proto::Identity>,
}

impl Saved {
    fn new<C: Send + Sync>(resource: &dyn Resource<C>, layout: &Layout, state: State) -> Reply<Self> {
        let identity = identity_of(resource, &state.value)?;
        Ok(Self { state: layout.encode_known(state.value)?, private: state.private.0, identity })
    }
}

pub(super) fn identity_of<C: Send + Sync>(
    resource: &dyn Resource<C>,
    state: &Value,
) -> Reply<Option<proto::Identity>> {
    let Some(schema) = resource.identity_schema().filter(|_| !state.is_null()) else { return Ok(None) };
    let identity = resource.identity(state);
    let data = convert::encode(&identity, &convert::identity_type(&schema))?;
    Ok((!identity.is_null()).then_some(proto::Identity { data: Some(data) }))
}

fn stored_json(stored: Option<proto::Stored>) -> Reply<Json> {
    match stored.filter(|stored| !stored.json.is_empty()) {
        Some(stored) => Ok(stored::parse(&stored.json)?),
        None => Err(Diagnostic::error(
            "The state predates Terraform 0.12",
            "Apply once with the provider that wrote it, which stores it as JSON.",
        )),
    }
}
