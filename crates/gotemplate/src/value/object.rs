//! Go's structs, and types with methods.

use std::any::Any;

use super::{List, MapType, Str, Value};

/// A value of a named Go type, such as Helm's `.Files`.
pub trait Object: Any {
    /// What `%T` prints. A leading `*` makes it a pointer.
    fn type_name(&self) -> &str;

    /// What fields, `range`, `len`, `index`, printing and encoding see.
    fn data(&self) -> Data<'_>;

    /// The parameters of a method, if there is one of this name. `String` is used for printing, as in Go.
    fn method(&self, name: &str) -> Option<&'static [Param]> {
        let _ = name;
        None
    }

    /// Calls a method, with arguments that fit its parameters.
    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        let _ = arguments;
        Err(format!("{} has no method {name}", self.type_name()))
    }

    /// What stands for it in JSON, YAML and TOML, if that is not its data.
    fn marshal(&self) -> Option<Value> {
        None
    }

    /// Whether it is a struct whose methods take a pointer. Then `{{ . }}` uses `String`, but functions do not.
    fn has_pointer_methods(&self) -> bool {
        false
    }
}

impl dyn Object {
    /// The result of its `String` method.
    pub(crate) fn string(&self) -> Option<Str> {
        self.method("String").filter(|params| params.is_empty())?;
        if let Ok(Value::String(text)) = self.call("String", &[]) { Some(text) } else { None }
    }
}

/// What an [`Object`] holds.
#[derive(Clone, Copy)]
pub enum Data<'a> {
    /// Fields.
    Struct(&'a Struct),
    /// The map, slice or number that the type gives a name to.
    Value(&'a Value),
}

/// The type of a parameter. Go converts a number in a template's text to it, but no other value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// `interface {}`
    Any,
    /// `bool`
    Bool,
    /// `int`
    Int,
    /// `uint32`, which arrives as a [`Value::Uint64`].
    Uint32,
    /// `float64`
    Float,
    /// `string`
    String,
    /// `[]interface {}`
    List,
    /// `map[string]interface {}`, or `chartutil.Values`.
    Map,
    /// `time.Duration`
    Duration,
    /// The object with this type name.
    Object(&'static str),
}

impl Param {
    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint32 => "uint32",
            Self::Float => "float64",
            Self::String => "string",
            Self::List => List::ANY,
            Self::Map => MapType::Any.name(),
            Self::Duration => "time.Duration",
            Self::Object(name) => name,
        }
    }

    pub(crate) fn accepts(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any, _) | (Self::String, Value::String(_)) => true,
            (Self::Map, Value::Map(map)) => map.map_type() != MapType::Strings,
            _ => self.type_name() == value.type_name(),
        }
    }
}

/// A struct without methods. An [`Object`] that has some can keep its fields in one.
#[derive(Clone, Debug)]
pub struct Struct {
    type_name: &'static str,
    fields: Vec<Field>,
}

#[derive(Clone, Debug)]
struct Field {
    name: &'static str,
    value: Value,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Exported { json: &'static str, omit_empty: bool },
    Embedded,
    Private,
}

impl Struct {
    /// A struct of this Go type, with no fields yet.
    pub fn new(type_name: &'static str) -> Self {
        Self { type_name, fields: Vec::new() }
    }

    /// Adds a field, which has the key `json` when it is encoded.
    pub fn field(self, name: &'static str, json: &'static str, value: impl Into<Value>) -> Self {
        self.with(name, value.into(), Role::Exported { json, omit_empty: false })
    }

    /// Adds a field that is not encoded when it is empty.
    pub fn omit_empty(self, name: &'static str, json: &'static str, value: impl Into<Value>) -> Self {
        self.with(name, value.into(), Role::Exported { json, omit_empty: true })
    }

    /// Adds a struct whose fields count as this one's own.
    pub fn embed(self, name: &'static str, inner: Self) -> Self {
        self.with(name, inner.into(), Role::Embedded)
    }

    /// Adds a field that only printing and comparing see.
    pub(crate) fn private(self, name: &'static str, value: impl Into<Value>) -> Self {
        self.with(name, value.into(), Role::Private)
    }

    fn with(mut self, name: &'static str, value: Value, role: Role) -> Self {
        self.fields.push(Field { name, value, role });
        self
    }

    pub(crate) fn get(&self, name: &[u8]) -> Option<&Value> {
        let own =
            self.fields.iter().find(|field| field.name.as_bytes() == name && field.role != Role::Private);
        own.map(|field| &field.value)
            .or_else(|| self.fields.iter().find_map(|field| field.embedded()?.get(name)))
    }

    /// The fields as they are printed.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        self.fields.iter().map(|field| (field.name, &field.value))
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        self.fields.iter().map(|field| &field.value)
    }

    /// The keys and values of its JSON.
    pub(crate) fn json_fields(&self) -> Vec<(Str, Value)> {
        let entries = |field: &Field| match field.role {
            Role::Exported { json, omit_empty } if !omit_empty || field.value.is_true() => {
                vec![(json.into(), field.value.clone())]
            }
            _ => field.embedded().map(Self::json_fields).unwrap_or_default(),
        };
        self.fields.iter().flat_map(entries).collect()
    }

    /// The exported fields by their Go names, for encoders that do not read JSON's tags.
    pub(crate) fn exported_fields(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        self.fields.iter().filter(|field| field.role != Role::Private).map(|field| (field.name, &field.value))
    }
}

impl Field {
    fn embedded(&self) -> Option<&Struct> {
        self.value.downcast().filter(|_| self.role == Role::Embedded)
    }
}

impl Object for Struct {
    fn type_name(&self) -> &str {
        self.type_name
    }

    fn data(&self) -> Data<'_> {
        Data::Struct(self)
    }
}
