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
            ty.extend(format!("{}:", Json::from(name.as_ref())).bytes().chain(entry.ty));
            _ = encode::write_str(&mut value, name.as_ref());
            value.as_mut_vec().extend(entry.value);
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

/// A tuple of the items.
impl FromIterator<Self> for Literal {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        let (mut ty, mut value, mut count) = (br#"["tuple",["#.to_vec(), Vec::new(), 0);
        for item in items {
            ty.extend((count > 0).then_some(b','));
            ty.extend(item.ty);
            value.extend(item.value);
            count += 1;
        }
        ty.extend(b"]]");
        let mut header = ByteBuf::new();
        _ = encode::write_array_len(&mut header, count);
        value.splice(..0, header.into_vec());
        Self { ty, value }
    }
}
