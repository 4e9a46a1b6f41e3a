//! The values that templates work on. Each keeps its Go type, since templates can see it.

mod list;
mod map;
mod object;
mod string;

use std::any::Any;
use std::fmt;
use std::rc::Rc;

pub use self::list::List;
pub use self::map::{Map, MapType};
pub use self::object::{Data, Object, Param, Struct};
pub use self::string::Str;
use crate::error::Result;
use crate::limits::{self, BYTES_PER_STEP, Depth};

/// A Go value. A clone is cheap, and shares its maps with the original. Equality is `reflect.DeepEqual`.
#[derive(Clone, Default)]
pub enum Value {
    /// `nil`
    #[default]
    Nil,
    /// `bool`
    Bool(bool),
    /// `int`, as in a template's own numbers.
    Int(i64),
    /// `int64`, as from `--set`, `lookup` and arithmetic.
    Int64(i64),
    /// `uint8`, an item of a string or of bytes.
    Uint8(u8),
    /// `uint64`
    Uint64(u64),
    /// `float64`, as is every number in a values file.
    Float(f64),
    /// `string`, which need not be UTF-8.
    String(Str),
    /// `[]byte`
    Bytes(Str),
    /// Any other slice.
    List(List),
    /// A map with strings for keys.
    Map(Map),
    /// A struct, or any type that has methods.
    Object(Rc<dyn Object>),
}

impl Value {
    /// Wraps an object.
    pub fn object(object: impl Object) -> Self {
        Self::Object(Rc::new(object))
    }

    /// Whether it is [`Value::Nil`].
    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    /// The boolean, if it is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    /// The text, if it is a string and UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { str::from_utf8(text).ok() } else { None }
    }

    /// The content of a string or of bytes.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::String(bytes) | Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// The list, if it is one.
    pub fn as_list(&self) -> Option<&List> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    /// The map, if it is one.
    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// A copy that shares no map with the original.
    pub fn deep_copy(&self) -> Result<Self, String> {
        self.copy(Depth::TOP).map_err(|error| error.message)
    }

    pub(crate) fn copy(&self, depth: Depth) -> Result<Self> {
        let inner = depth.inner()?;
        Ok(match self {
            Self::List(list) if !list.is_nil() => {
                let items = list.iter().map(|item| item.copy(inner)).collect::<Result<_>>()?;
                List::typed(list.type_name(), items).into()
            }
            Self::Map(map) if !map.is_nil() => {
                let entries = map.borrow();
                let copies = entries.iter().map(|(key, item)| Ok((key.clone(), item.copy(inner)?)));
                copies.collect::<Result<Map>>()?.with_type(map.map_type()).into()
            }
            _ => self.clone(),
        })
    }

    pub(crate) fn downcast<T: Object>(&self) -> Option<&T> {
        let Self::Object(object) = self else { return None };
        (&**object as &dyn Any).downcast_ref()
    }

    /// The map, list or number behind a named type. Anything else is its own underlying value.
    pub(crate) fn underlying(&self) -> &Self {
        match self {
            Self::Object(object) if let Data::Value(value) = object.data() => value,
            _ => self,
        }
    }

    /// An integer of any type.
    pub(crate) fn as_integer(&self) -> Option<i128> {
        match *self.underlying() {
            Self::Int(number) | Self::Int64(number) => Some(number.into()),
            Self::Uint8(number) => Some(number.into()),
            Self::Uint64(number) => Some(number.into()),
            _ => None,
        }
    }

    /// The items of any slice.
    pub(crate) fn items(&self) -> Result<Option<List>> {
        Ok(match self.underlying() {
            Self::List(list) => Some(list.clone()),
            Self::Bytes(bytes) => {
                limits::check_items(bytes.len())?;
                Some(List::typed("[]uint8", bytes.iter().copied().map(Self::Uint8).collect()))
            }
            _ => None,
        })
    }

    pub(crate) fn len(&self) -> Option<usize> {
        match self.underlying() {
            Self::String(bytes) | Self::Bytes(bytes) => Some(bytes.len()),
            Self::List(list) => Some(list.len()),
            Self::Map(map) => Some(map.len()),
            _ => None,
        }
    }

    /// About how much work it is to pass over the value once, without going into its items.
    pub(crate) fn steps(&self) -> usize {
        match self {
            Self::String(bytes) | Self::Bytes(bytes) => 1 + bytes.len() / BYTES_PER_STEP,
            _ => 1 + self.len().unwrap_or(0),
        }
    }

    /// Whether `if` takes it for true: it is not zero, nil or empty.
    pub(crate) fn is_true(&self) -> bool {
        match self.underlying() {
            Self::Nil => false,
            Self::Bool(flag) => *flag,
            Self::Float(number) => *number != 0.0,
            other => other.len() != Some(0) && other.as_integer() != Some(0),
        }
    }

    /// What `%T` prints.
    pub(crate) fn type_name(&self) -> &str {
        match self {
            Self::Nil => "<nil>",
            Self::Bytes(_) => "[]uint8",
            Self::List(list) => list.type_name(),
            Self::Map(map) => map.map_type().name(),
            Self::Object(object) => object.type_name(),
            _ => self.kind(),
        }
    }

    /// The name of its `reflect.Kind`.
    pub(crate) fn kind(&self) -> &'static str {
        match self.underlying() {
            _ if self.is_pointer() => "ptr",
            Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Uint8(_) => "uint8",
            Self::Uint64(_) => "uint64",
            Self::Float(_) => "float64",
            Self::String(_) => "string",
            Self::Bytes(_) | Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(_) => "struct",
        }
    }

    /// Whether it is nil, or a nil slice or map.
    pub(crate) fn is_null(&self) -> bool {
        match self {
            Self::List(list) => list.is_nil(),
            Self::Map(map) => map.is_nil(),
            _ => self.is_nil(),
        }
    }

    pub(crate) fn is_pointer(&self) -> bool {
        matches!(self, Self::Object(object) if object.type_name().starts_with('*'))
    }

    pub(crate) fn deep_equal(&self, other: &Self, depth: Depth) -> Result<bool> {
        let inner = depth.inner()?;
        let all_equal = |pairs: &mut dyn Iterator<Item = (&Self, &Self)>| {
            let mut results = pairs.map(|(one, other)| one.deep_equal(other, inner));
            results.find(|result| *result != Ok(true)).unwrap_or(Ok(true))
        };
        Ok(match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(one), Self::Bool(other)) => one == other,
            (Self::Int(one), Self::Int(other)) | (Self::Int64(one), Self::Int64(other)) => one == other,
            (Self::Uint8(one), Self::Uint8(other)) => one == other,
            (Self::Uint64(one), Self::Uint64(other)) => one == other,
            (Self::Float(one), Self::Float(other)) => one == other,
            (Self::String(one), Self::String(other)) | (Self::Bytes(one), Self::Bytes(other)) => {
                limits::spend(self.steps())?;
                one == other
            }
            _ if self.type_name() != other.type_name() || self.len() != other.len() => false,
            (Self::List(one), Self::List(other)) => {
                one.is_nil() == other.is_nil() && all_equal(&mut one.iter().zip(other.iter()))?
            }
            (Self::Map(one), Self::Map(other)) if one.is_same(other) => true,
            (Self::Map(one), Self::Map(other)) if one.is_nil() == other.is_nil() => {
                let (one, other) = (one.borrow(), other.borrow());
                one.keys().eq(other.keys()) && all_equal(&mut one.values().zip(other.values()))?
            }
            (Self::Object(one), Self::Object(other)) => match (one.data(), other.data()) {
                (Data::Value(one), Data::Value(other)) => one.deep_equal(other, inner)?,
                (Data::Struct(one), Data::Struct(other)) => all_equal(&mut one.values().zip(other.values()))?,
                _ => false,
            },
            _ => false,
        })
    }
}

/// Frees values without recursion, since a loop can nest them deeper than any stack.
fn drop_all(mut values: Vec<Value>) {
    while let Some(value) = values.pop() {
        match value {
            Value::List(list) => list.give_up_items(&mut values),
            Value::Map(map) => map.give_up_items(&mut values),
            _ => {}
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.deep_equal(other, Depth::TOP) == Ok(true)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match crate::format::printf(b"%#v", std::slice::from_ref(self)) {
            Ok(text) => f.write_str(&String::from_utf8_lossy(&text)),
            Err(error) => write!(f, "<{error}>"),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

value_from!(bool => Bool, f64 => Float, &str => String, String => String, Str => String);
value_from!(List => List, Vec<Value> => List, Map => Map);

impl From<Struct> for Value {
    fn from(fields: Struct) -> Self {
        Self::object(fields)
    }
}
