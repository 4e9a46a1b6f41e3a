//! The provider block's `kubernetes`: the Kubernetes provider's connection, with objects in place of its blocks.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_terraform::connection::{Connection, block};
use tfplugin::{Attribute, Call, Diagnostic, Nested, Value};

use crate::schema::nested;

pub fn schema() -> Attribute {
    let mut access = block::access();
    for (name, inner) in std::mem::take(&mut access.blocks) {
        access = access.attribute(name, nested(Nested::single(Arc::unwrap_or_clone(inner.block))));
    }
    nested(Nested::single(access))
}

pub fn validate(call: &Call, kubernetes: &Value) {
    let inner = Call::default();
    block::validate(&inner, &with_blocks(kubernetes));
    inner.take_diagnostics().into_iter().for_each(|diagnostic| call.report(unplaced(diagnostic)));
}

/// Does no I/O.
pub fn connect(kubernetes: &Value, environment: &HashMap<String, String>) -> Result<Connection, Diagnostic> {
    Connection::new(&with_blocks(kubernetes), environment).map_err(unplaced)
}

fn with_blocks(kubernetes: &Value) -> Value {
    let mut config = kubernetes.clone();
    for name in block::access().blocks.into_keys().filter(|name| !kubernetes[name.as_str()].is_null()) {
        config.set(&name, Value::list([&kubernetes[name.as_str()]]));
    }
    config
}

/// The CLI would print the source of all of `kubernetes`, credentials included.
fn unplaced(diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.at(tfplugin::Path::default())
}
