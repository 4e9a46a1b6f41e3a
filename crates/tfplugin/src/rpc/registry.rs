//! A provider's types by name, each with its schema built on first use.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, OnceLock},
};

use super::{Reply, convert, proto, schemas::Encoder};
use crate::{
    Action, Call, Catalog, DataSource, Diagnostic, Ephemeral, Function, ListResource, Resource, Schema, Type,
    UNKNOWN, Value, nfc,
};

/// A schema, and the type that its values have on the wire.
pub struct Layout {
    pub schema: Arc<Schema>,
    pub ty: Type,
}

impl Layout {
    pub fn conceal_secrets(&self, call: &Call) {
        let schema = self.schema.clone();
        call.conceal(move |path| schema.block.is_secret(path.steps()));
    }

    pub fn new(schema: Schema) -> Self {
        Self { ty: schema.block.implied_type(), schema: Arc::new(schema) }
    }

    pub fn decode(&self, encoded: Option<proto::Encoded>) -> Reply<Value> {
        Ok(convert::decode(&encoded.unwrap_or_default(), &self.ty)?)
    }

    /// Decodes what the user wrote, and keeps the call's diagnostics from pointing at its secrets.
    pub fn config(&self, call: &Call, encoded: Option<proto::Encoded>) -> Reply<Value> {
        self.conceal_secrets(call);
        self.decode(encoded)
    }

    /// For a value that was only read, from known inputs. An unknown in it was a string that equals [`UNKNOWN`].
    pub fn encode_known(&self, mut value: Value) -> Reply<Option<proto::Encoded>> {
        value.replace_unknowns(&Value::from(&*nfc(UNKNOWN)));
        self.encode(value)
    }

    /// The same, but a whole attribute may be unknown until apply.
    pub fn encode_opened(&self, mut value: Value) -> Reply<Option<proto::Encoded>> {
        if let Value::Object(attributes) = &mut value {
            let known = attributes.values_mut().filter(|attribute| !attribute.is_unknown());
            known.for_each(|attribute| attribute.replace_unknowns(&Value::from(&*nfc(UNKNOWN))));
        }
        self.encode(value)
    }

    pub fn encode(&self, mut value: Value) -> Reply<Option<proto::Encoded>> {
        self.schema.block.complete(&mut value);
        convert::encode(&value, &self.ty)
            .map(Some)
            .map_err(|error| Diagnostic::bug(format!("The schema {error}.")))
    }
}

/// The types of one sort.
pub struct Types<T: ?Sized> {
    entries: BTreeMap<String, (Box<T>, OnceLock<Layout>)>,
    schema_of: fn(&T) -> Schema,
}

impl<T: ?Sized> Types<T> {
    fn new(types: BTreeMap<String, Box<T>>, schema_of: fn(&T) -> Schema) -> Self {
        Self {
            entries: types.into_iter().map(|(name, ty)| (name, (ty, OnceLock::new()))).collect(),
            schema_of,
        }
    }

    pub fn get(&self, name: &str) -> Reply<(&T, &Layout)> {
        let (handler, layout) = self.entries.get(name).ok_or_else(|| {
            Diagnostic::error(
                format!("Unknown type {name}"),
                "This version of the provider does not have it.",
            )
        })?;
        log::trace!("handling {name}");
        Ok((handler, layout.get_or_init(|| Layout::new((self.schema_of)(handler)))))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &T)> {
        self.entries.iter().map(|(name, (handler, _))| (name, &**handler))
    }

    /// Keeps no layouts: a process that sends every schema uses few of them.
    pub fn schemas(&self, encoder: &mut Encoder) -> HashMap<String, proto::Schema> {
        self.iter()
            .map(|(name, handler)| (name.clone(), encoder.schema(&(self.schema_of)(handler))))
            .collect()
    }
}

pub struct Registry<C> {
    pub resources: Types<dyn Resource<C>>,
    pub data_sources: Types<dyn DataSource<C>>,
    pub ephemerals: Types<dyn Ephemeral<C>>,
    pub lists: Types<dyn ListResource<C>>,
    pub actions: Types<dyn Action<C>>,
    pub functions: BTreeMap<String, Box<dyn Function>>,
    /// Why some types are missing.
    pub error: Option<Diagnostic>,
}

impl<C: Send + Sync> Registry<C> {
    pub fn new(catalog: Catalog<C>) -> Self {
        Self {
            resources: Types::new(catalog.resources, |resource| resource.schema()),
            data_sources: Types::new(catalog.data_sources, |source| source.schema().into()),
            ephemerals: Types::new(catalog.ephemerals, |ephemeral| ephemeral.schema().into()),
            lists: Types::new(catalog.lists, |list| list.schema().into()),
            actions: Types::new(catalog.actions, |action| action.schema().into()),
            functions: catalog.functions,
            error: catalog.error,
        }
    }

    pub fn signatures(&self) -> HashMap<String, proto::Function> {
        self.functions
            .iter()
            .map(|(name, function)| (name.clone(), convert::function(function.signature())))
            .collect()
    }
}
