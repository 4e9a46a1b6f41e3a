//! What Terraform does with one resource, in process.

use std::collections::HashMap;

use k8s_terraform::connection::Connection;
use testbed::Cluster;
use tfplugin::{Block, Call, Change, Diagnostic, Plan, PlanRequest, Resource, Severity, State, Value};

/// The CLI plans and applies with separate provider processes.
pub struct Connections {
    plan: Connection,
    apply: Connection,
}

impl Connections {
    pub fn new(cluster: &Cluster) -> Self {
        let kubeconfig = cluster.dir().join("admin.kubeconfig");
        let config = Value::object([("config_path", kubeconfig.to_str().unwrap())]);
        let [plan, apply] = [(); 2].map(|()| Connection::new(&config, &HashMap::new()).unwrap());
        Self { plan, apply }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Nothing,
    Create,
    Update,
    Replace,
}

/// One resource and its state. An error is a sentence for the report.
pub struct Instance<'a> {
    resource: &'a dyn Resource<Connection>,
    connections: &'a Connections,
    block: Block,
    state: Option<State>,
    /// Those that nobody has looked at yet.
    pub warnings: Vec<Diagnostic>,
}

pub struct Planned {
    pub action: Action,
    config: Value,
    plan: Plan,
}

impl<'a> Instance<'a> {
    pub fn new(resource: &'a dyn Resource<Connection>, connections: &'a Connections) -> Self {
        Self { resource, connections, block: resource.schema().block, state: None, warnings: Vec::new() }
    }

    /// The configuration as the CLI sends it, with nulls and empty blocks, and without arguments of other types.
    pub fn config(&self, arguments: &Value) -> Value {
        let names = self.block.attributes.keys().chain(self.block.blocks.keys());
        let mut config = Value::object(names.map(|name| (name, &arguments[name.as_str()])));
        self.block.complete(&mut config);
        config
    }

    pub fn validate(&mut self, config: &Value) -> Result<(), String> {
        let call = Call::default();
        self.resource.validate(&call, config);
        self.outcome("validate", &call, Ok(()))
    }

    pub async fn refresh(&mut self) -> Result<(), String> {
        let (call, state) = (Call::default(), self.state.take().ok_or("the resource has left the state")?);
        let read = self.resource.read(&call, &self.connections.plan, state).await;
        self.state = self.outcome("refresh", &call, read)?.map(|state| self.saved(state));
        Ok(())
    }

    pub async fn plan(&mut self, config: &Value) -> Result<Planned, String> {
        let plan = self.plan_with(&self.connections.plan, config).await?;
        let action = match &self.state {
            None => Action::Create,
            Some(State { value, .. }) if value.to_json() == plan.value.to_json() => Action::Nothing,
            Some(State { value, .. }) if plan.replace.iter().any(|at| value.at(at) != plan.value.at(at)) => {
                Action::Replace
            }
            Some(_) => Action::Update,
        };
        Ok(Planned { action, config: config.clone(), plan })
    }

    /// The state and the plan, for a report.
    pub fn shown(&self, planned: &Planned) -> [serde_json::Value; 2] {
        [
            self.state.as_ref().map(|state| state.value.to_json()).unwrap_or_default(),
            planned.plan.value.to_json(),
        ]
    }

    pub async fn apply(&mut self, Planned { action, config, mut plan }: Planned) -> Result<(), String> {
        let (call, connection) = (Call::default(), &self.connections.apply);
        match action {
            Action::Nothing => return Ok(()),
            Action::Replace => {
                let deleted = self.resource.delete(&call, connection, self.state.take().unwrap()).await;
                self.outcome("delete", &call, deleted)?;
                plan = self.plan_with(connection, &config).await?;
            }
            Action::Create | Action::Update => {}
        }
        let State { value: prior, private } = self.state.take().unwrap_or_default();
        let (is_new, private) = (prior.is_null(), plan.private.unwrap_or(private));
        let change = Change { prior, planned: plan.value.clone(), config, private };
        let applied = match is_new {
            true => self.resource.create(&call, connection, change).await,
            false => self.resource.update(&call, connection, change).await,
        };
        let state = self.outcome("apply", &call, applied.map_err(|failure| failure.diagnostic))?;
        let state = self.saved(state);
        if !self.resource.legacy_type_system() && !fulfils(&state.value, &plan.value) {
            return Err(format!(
                "inconsistent result: {} for {}",
                state.value.to_json(),
                plan.value.to_json()
            ));
        }
        self.state = Some(state);
        Ok(())
    }

    async fn plan_with(&mut self, connection: &Connection, config: &Value) -> Result<Plan, String> {
        let call = Call::default();
        let request =
            PlanRequest { prior: self.state.clone(), config: config.clone(), proposed: config.clone() };
        let plan = self.resource.plan(&call, connection, request).await;
        let mut plan = self.outcome("plan", &call, plan)?;
        plan.value = self.config(&plan.value);
        Ok(plan)
    }

    fn saved(&self, mut state: State) -> State {
        state.value.forget_unknowns();
        State { value: self.config(&state.value), ..state }
    }

    fn outcome<T>(&mut self, step: &str, call: &Call, result: Result<T, Diagnostic>) -> Result<T, String> {
        let (errors, warnings): (Vec<_>, _) =
            call.take_diagnostics().into_iter().partition(|each| each.severity == Severity::Error);
        self.warnings.extend(warnings);
        let result = errors.into_iter().next().map_or(result, Err);
        result.map_err(|error| {
            format!("{step} failed: {}: {} (at {})", error.summary, error.detail, error.path)
        })
    }
}

/// Whether a result has every value that was known in its plan.
fn fulfils(result: &Value, planned: &Value) -> bool {
    match (result.untyped(), planned.untyped()) {
        (_, Value::Unknown) => true,
        (Value::List(result), Value::List(planned)) => {
            result.len() == planned.len()
                && result.iter().zip(planned).all(|(one, other)| fulfils(one, other))
        }
        (Value::Object(fields), Value::Object(others)) => fields
            .keys()
            .chain(others.keys())
            .all(|name| fulfils(&result[name.as_str()], &planned[name.as_str()])),
        (result, planned) => result == planned,
    }
}
