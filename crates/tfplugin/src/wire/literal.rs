//! A function's result, encoded as it is built.

use rmp::encode::{self, ByteBuf};
use serde_json::Value as Json;

use super::{DecodeError, msgpack};
use crate::{Type, Value};

/// A value with the type that it would have as an HCL literal, in the form in which both travel.
///
/// As a [`Value`] and a [`Type`], each small object of a large result would cost over a kilobyte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    /// In the notation of [`Type::to_json`].
    ty: Vec<u8>,
    value: Vec<u8>,
}

impl Literal {
    /// A whole value at once.
    pub fn of(value: &Value) -> Self {
        let ty = Type::of(value);
        // A value always fits its own type.
        Self { value: msgpack::encode(value, &ty).unwrap_or_default(), ty: ty.to_bytes() }
    }

    /// An object. Its names must differ.
    pub fn object(entries: impl ExactSizeIterator<Item = (impl AsRef<str>, Self)>) -> Self {
        let (mut ty, mut value) = (br#"["object",{"#.to_vec(), ByteBuf::new());
        _ = encode::write_map_len(&mut value, entries.len() as u32);
        for (index, (name, entry)) in entries.enumerate() {
            ty.extend((index > 0).then_some(b','));
            ty.extend(format!("{}:", Json::from(name.as_ref())).bytes());
            append(&mut ty, entry.ty);
            _ = encode::write_str(&mut value, name.as_ref());
            append(value.as_mut_vec(), entry.value);
        }
        ty.extend(b"}]");
        Self { ty, value: value.into_vec() }
    }

    /// The value again.
    pub fn into_value(self) -> Result<Value, DecodeError> {
        msgpack::decode(&self.into_msgpack(&Type::Dynamic), &Type::Dynamic)
    }

    /// A result that is `declared` as dynamic carries its type. Any other has to be of the declared type.
    pub(crate) fn into_msgpack(self, declared: &Type) -> Vec<u8> {
        if *declared != Type::Dynamic || self.ty == declared.to_bytes() {
            return self.value;
        }
        let mut out = ByteBuf::new();
        _ = encode::write_array_len(&mut out, 2);
        _ = encode::write_bin(&mut out, &self.ty);
        out.as_mut_vec().extend(self.value);
        out.into_vec()
    }
}

/// The items of a tuple so far.
#[derive(Default)]
pub struct Tuple {
    types: Vec<u8>,
    values: Vec<u8>,
    count: u32,
}

impl Tuple {
    /// Adds an item.
    pub fn push(&mut self, item: Literal) {
        self.types.extend((self.count > 0).then_some(b','));
        append(&mut self.types, item.ty);
        append(&mut self.values, item.value);
        self.count += 1;
    }
}

impl From<Tuple> for Literal {
    fn from(Tuple { types: mut ty, values: mut value, count }: Tuple) -> Self {
        ty.splice(..0, *br#"["tuple",["#);
        ty.extend(b"]]");
        let mut header = ByteBuf::new();
        _ = encode::write_array_len(&mut header, count);
        value.splice(..0, header.into_vec());
        Self { ty, value }
    }
}

impl FromIterator<Self> for Literal {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        let mut tuple = Tuple::default();
        items.into_iter().for_each(|item| tuple.push(item));
        tuple.into()
    }
}

/// Moves the shorter of the two into the other, so that a large part is never held twice.
fn append(start: &mut Vec<u8>, mut end: Vec<u8>) {
    if end.len() > start.len() {
        end.splice(..0, start.drain(..));
        *start = end;
    } else {
        start.extend(end);
    }
}
