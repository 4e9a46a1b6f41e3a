//! The provider block's `kubernetes`: the Kubernetes provider's connection, with objects in place of its blocks.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_terraform::connection::{Connection, block};
use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Value};

use crate::schema::nested;

pub fn schema() -> Attribute {
    let mut access = block::access();
    for (name, inner) in std::mem::take(&mut access.blocks) {
        access = access.attribute(name, nested(Nested::single(Arc::unwrap_or_clone(inner.block))));
    }
    nested(Nested::single(access))
}

/// `config` is the whole provider block.
pub fn validate(call: &Call, config: &Value) {
    let inner = Call::default();
    block::validate(&inner, &as_kubernetes_provider(config));
    inner.take_diagnostics().into_iter().for_each(|diagnostic| call.report(unplaced(diagnostic)));
}

/// Does no I/O.
pub fn connect(config: &Value, environment: &HashMap<String, String>) -> Result<Connection, Diagnostic> {
    Connection::new(&as_kubernetes_provider(config), environment).map_err(unplaced)
}

fn as_kubernetes_provider(provider: &Value) -> Value {
    let kubernetes = &provider["kubernetes"];
    if kubernetes.is_unknown() {
        return Value::Unknown;
    }
    let mut config = kubernetes.clone();
    for name in block::add_behaviour(Block::default()).attributes.into_keys() {
        config.set(&name, &provider[name.as_str()]);
    }
    for name in block::access().blocks.into_keys().filter(|name| !kubernetes[name.as_str()].is_null()) {
        config.set(&name, Value::list([&kubernetes[name.as_str()]]));
    }
    config
}

/// The CLI would print the source of all of `kubernetes`, credentials included.
fn unplaced(diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.at(tfplugin::Path::default())
}
