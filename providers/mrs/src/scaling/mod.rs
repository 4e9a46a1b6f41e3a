//! `mrs_scaling_policy`: the autoscaling of one node group.

mod schema;
mod settings;

use std::time::Duration;

use operation::{Operation, Timeouts};
use tfplugin::{
    Call, Change, Diagnostic, Failure, Import, Moved, Plan, PlanRequest, Resource, State, Value, async_trait,
};

use crate::api::scaling::Policy;
use crate::api::{Api, Error, Meaning};
use crate::arguments::arguments;
use crate::connection::Connection;
use crate::import;

/// A write waits while the cluster is being resized.
const WRITE_LIMIT: Duration = Duration::from_mins(30);
const TIMEOUTS: Timeouts = Timeouts(&[
    (Operation::Create, WRITE_LIMIT),
    (Operation::Read, Duration::from_mins(5)),
    (Operation::Update, WRITE_LIMIT),
    (Operation::Delete, WRITE_LIMIT),
]);

pub struct ScalingPolicyResource;

#[async_trait]
impl Resource<Connection> for ScalingPolicyResource {
    arguments!(schema::resource, schema::validate, TIMEOUTS);

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        state: State,
    ) -> Result<Option<State>, Diagnostic> {
        if !connection.is_known() {
            return Ok(Some(state));
        }
        let group = Group::of(call, connection, &state.value, Operation::Read)?;
        let value = match group.policy().await {
            Ok(Some(live)) => settings::refresh(&live.settings, &state.value),
            Ok(None) => return Ok(None),
            Err(error) if error.means(Meaning::NoSuchRoute) && !state.value["min_capacity"].is_null() => {
                // Open Telekom Cloud has no call that reads a policy.
                state.value.clone()
            }
            Err(error) => return Err(group.cannot("read", &error)),
        };
        Ok(Some(State { value: group.identify(value), ..state }))
    }

    async fn plan(
        &self,
        _call: &Call,
        _connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        let prior = request.prior.map(|prior| prior.value).unwrap_or_default();
        let mut value = settings::with_defaults(request.config, &prior);
        for name in ["id", "region"] {
            if value[name].is_null() {
                value.set(name, if prior.is_null() { &Value::Unknown } else { &prior[name] });
            }
        }
        let edited =
            ["region", "cluster_id", "node_group"].into_iter().filter(|name| value[*name] != prior[*name]);
        let replace = edited.filter(|_| !prior.is_null()).map(Into::into).collect();
        Ok(Plan { value, replace, private: None })
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let group = Group::of(call, connection, &change.planned, Operation::Create)?;
        match group.policy().await {
            // A destroy leaves a disabled policy, and a create whose reply was lost leaves the planned one.
            Ok(Some(live)) if live.is_enabled() && !is_as_planned(&live, &change.planned) => {
                let detail = format!("To manage it here, import it with the id {}.", group.id());
                let summary = format!("Node group {} has a scaling policy already", group.name);
                return Err(Diagnostic::error(summary, detail).at("node_group").into());
            }
            Err(error) if !error.means(Meaning::NoSuchRoute) => {
                return Err(group.cannot("read", &error).into());
            }
            _ => {}
        }
        group.write(&change.planned).await.map_err(|error| group.cannot("create", &error))?;
        Ok(group.identify(change.planned.clone()).into())
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let group = Group::of(call, connection, &change.planned, Operation::Update)?;
        group.write(&change.planned).await.map_err(|error| group.cannot("update", &error))?;
        Ok(change.planned.clone().into())
    }

    /// v1.1 cannot delete a policy, so this disables it and drops its scripts, as Huawei Cloud's provider does.
    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let group = Group::of(call, connection, &state.value, Operation::Delete)?;
        let disabled = state
            .value
            .clone()
            .with("auto_scaling_enable", false)
            .with("exec_scripts", Value::List(Vec::new()));
        match group.write(&disabled).await {
            Err(error) if !group.is_cluster_gone().await => Err(group.cannot("disable", &error)),
            _ => Ok(()),
        }
    }

    async fn import(
        &self,
        _call: &Call,
        _connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        Ok(import::imported(import, &["cluster_id", "node_group"])?.value.into())
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        Ok(import::moved(&source, &["huaweicloud_mapreduce_scaling_policy"], &self.schema().block)?.into())
    }
}

fn is_as_planned(live: &Policy, planned: &Value) -> bool {
    let refreshed = settings::refresh(&live.settings, planned);
    settings::with_defaults(planned.clone(), &refreshed) == refreshed
}

/// The node group that a policy is for, during one operation.
struct Group<'a> {
    api: Api<'a>,
    cluster_id: String,
    name: String,
}

impl<'a> Group<'a> {
    fn of(
        call: &Call,
        connection: &'a Connection,
        policy: &Value,
        operation: Operation,
    ) -> Result<Self, Diagnostic> {
        let arguments =
            policy["exec_scripts"].items().iter().filter_map(|script| script["parameters"].as_str());
        let api = connection.api(policy, TIMEOUTS.deadline(call, policy, operation))?.hiding(arguments);
        let [cluster_id, name] =
            ["cluster_id", "node_group"].map(|name| policy[name].as_str().unwrap_or_default().to_owned());
        Ok(Self { api, cluster_id, name })
    }

    /// Its policy, unless it has none or the cluster is gone.
    async fn policy(&self) -> Result<Option<Policy>, Error> {
        match self.api.scaling_policies(&self.cluster_id).await {
            Ok(all) => {
                Ok(all.into_iter().find(|policy| policy.group == self.name && policy.is_for_whole_group))
            }
            Err(Error::Refused(_)) if self.is_cluster_gone().await => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn write(&self, policy: &Value) -> Result<(), Error> {
        self.api.set_scaling_policy(&self.cluster_id, &self.name, settings::encode(policy)).await
    }

    async fn is_cluster_gone(&self) -> bool {
        matches!(self.api.cluster(&self.cluster_id).await, Ok(None))
    }

    fn id(&self) -> String {
        format!("{}/{}", self.cluster_id, self.name)
    }

    fn identify(&self, policy: Value) -> Value {
        policy.with("id", self.id()).with("region", self.api.region.as_str())
    }

    fn cannot(&self, action: &str, error: &Error) -> Diagnostic {
        error.report(format!("Cannot {action} the scaling policy of node group {}", self.name)).into()
    }
}
