//! The msgpack in which values travel. It says little by itself: the type tells lists from
//! sets, maps from objects, and numbers from strings.

use std::collections::BTreeMap;

use rmp::{
    Marker,
    encode::{self, ByteBuf},
};

use super::{DecodeError, MAX_DEPTH, stored};
use crate::{Number, Type, Value};

/// Reads one value of type `ty`.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, DecodeError> {
    Reader(bytes).value(ty, 0)
}

/// Writes a value as type `ty`. Attributes that an object lacks are written as null.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, DecodeError> {
    let mut out = ByteBuf::new();
    write(&mut out, value, ty)?;
    Ok(out.into_vec())
}

/// One msgpack item, with the contents of arrays and maps still to be read.
enum Token<'a> {
    Nil,
    Extension,
    Bool(bool),
    Number(Number),
    Text(&'a [u8]),
    Array(usize),
    Map(usize),
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn value(&mut self, ty: &Type, depth: usize) -> Result<Value, DecodeError> {
        if depth > MAX_DEPTH {
            return Err(DecodeError::too_deep());
        }
        let mismatch = || DecodeError::not_a(ty);
        let text = |bytes| std::str::from_utf8(bytes).map_err(|_| mismatch());
        Ok(match (self.token().ok_or_else(mismatch)?, ty) {
            (Token::Nil, _) => Value::Null,
            (Token::Extension, _) => Value::Unknown,
            (Token::Bool(flag), Type::Bool) => Value::Bool(flag),
            (Token::Number(number), Type::Number) => Value::Number(number),
            (Token::Text(bytes), Type::Number) => {
                Value::Number(text(bytes)?.parse().map_err(|_| mismatch())?)
            }
            (Token::Text(bytes), Type::String) => text(bytes)?.into(),
            (Token::Array(2), Type::Dynamic) => {
                let Some(Token::Text(notation)) = self.token() else { return Err(mismatch()) };
                let actual = Type::from_json(&stored::parse(notation)?).ok_or_else(mismatch)?;
                let value = self.value(&actual, depth + 1)?;
                Value::Dynamic(Box::new(actual), Box::new(value))
            }
            (Token::Array(length), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                let mut items = Vec::with_capacity(length.min(self.0.len()));
                for index in 0..length {
                    let item = self.value(ty.item(index).ok_or_else(mismatch)?, depth + 1);
                    items.push(item.map_err(|error| error.in_item(index))?);
                }
                Value::List(items)
            }
            (Token::Map(length), Type::Map(_) | Type::Object(_)) => {
                let mut entries = Vec::with_capacity(length.min(self.0.len()));
                for _ in 0..length {
                    let Some(Token::Text(key)) = self.token() else { return Err(mismatch()) };
                    let key = text(key)?;
                    let item = self.value(ty.entry(key).ok_or_else(mismatch)?, depth + 1);
                    entries.push((key.to_owned(), item.map_err(|error| error.in_entry(ty, key))?));
                }
                Value::Object(BTreeMap::from_iter(entries))
            }
            _ => return Err(mismatch()),
        })
    }

    fn token(&mut self) -> Option<Token<'a>> {
        let rest = &mut self.0;
        Some(match Marker::from_u8(*rest.first()?) {
            Marker::Null => rmp::decode::read_nil(rest).map(|()| Token::Nil).ok()?,
            Marker::True | Marker::False => Token::Bool(rmp::decode::read_bool(rest).ok()?),
            Marker::U64 => Token::Number(rmp::decode::read_u64(rest).ok()?.into()),
            Marker::F32 => Token::Number(Number::from_float(rmp::decode::read_f32(rest).ok()?.into()).ok()?),
            Marker::F64 => Token::Number(Number::from_float(rmp::decode::read_f64(rest).ok()?).ok()?),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let length = rmp::decode::read_str_len(rest).ok()?;
                Token::Text(rest.split_off(..length as usize)?)
            }
            Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => {
                let length = rmp::decode::read_bin_len(rest).ok()?;
                Token::Text(rest.split_off(..length as usize)?)
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                Token::Array(rmp::decode::read_array_len(rest).ok()? as usize)
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                Token::Map(rmp::decode::read_map_len(rest).ok()? as usize)
            }
            Marker::FixExt1
            | Marker::FixExt2
            | Marker::FixExt4
            | Marker::FixExt8
            | Marker::FixExt16
            | Marker::Ext8
            | Marker::Ext16
            | Marker::Ext32 => {
                let refinements = rmp::decode::read_ext_meta(rest).ok()?;
                rest.split_off(..refinements.size as usize)?;
                Token::Extension
            }
            _ => Token::Number(rmp::decode::read_int::<i64, _>(rest).ok()?.into()),
        })
    }
}

// Writing to a `ByteBuf` cannot fail, so the encoder's results are dropped.
fn write(out: &mut ByteBuf, value: &Value, ty: &Type) -> Result<(), DecodeError> {
    let mismatch = || DecodeError::not_a(ty);
    match (value, ty) {
        (Value::Null, _) => _ = encode::write_nil(out),
        (Value::Unknown, _) => out.as_mut_vec().extend([Marker::FixExt1.to_u8(), 0, 0]),
        (_, Type::Dynamic) => match Type::of(value) {
            Type::Dynamic => write(out, value.untyped(), ty)?,
            actual => {
                _ = encode::write_array_len(out, 2);
                _ = encode::write_bin(out, &actual.to_bytes());
                write(out, value.untyped(), &actual)?;
            }
        },
        (Value::Dynamic(_, inner), _) => write(out, inner, ty)?,
        (Value::Bool(flag), Type::Bool) => _ = encode::write_bool(out, *flag),
        (Value::Number(number), Type::Number) => write_number(out, number),
        (Value::String(text), Type::String) => _ = encode::write_str(out, text),
        (Value::List(items), Type::Tuple(elements)) if items.len() != elements.len() => {
            return Err(mismatch());
        }
        (Value::List(items), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
            _ = encode::write_array_len(out, items.len() as u32);
            for (index, item) in items.iter().enumerate() {
                write(out, item, ty.item(index).ok_or_else(mismatch)?)
                    .map_err(|error| error.in_item(index))?;
            }
        }
        (Value::Object(entries), Type::Map(element)) => {
            _ = encode::write_map_len(out, entries.len() as u32);
            for (key, item) in entries {
                _ = encode::write_str(out, key);
                write(out, item, element).map_err(|error| error.in_entry(ty, key))?;
            }
        }
        (Value::Object(entries), Type::Object(attributes)) => {
            if let Some(stray) = entries.keys().find(|key| !attributes.contains_key(*key)) {
                return Err(DecodeError::expected("no attribute").in_entry(ty, stray));
            }
            _ = encode::write_map_len(out, attributes.len() as u32);
            for (name, attribute) in attributes {
                _ = encode::write_str(out, name);
                write(out, &value[name.as_str()], attribute).map_err(|error| error.in_entry(ty, name))?;
            }
        }
        _ => return Err(mismatch()),
    }
    Ok(())
}

/// Whether a float has this very value, and reads back as it.
fn is_float(number: &Number) -> bool {
    [Number::from_exact_float, Number::from_float]
        .iter()
        .all(|read| read(number.to_f64()).as_ref() == Ok(number))
}

fn write_number(out: &mut ByteBuf, number: &Number) {
    if let Some(integer) = number.as_i64() {
        _ = encode::write_sint(out, integer);
    } else if !number.is_integer() && is_float(number) {
        _ = encode::write_f64(out, number.to_f64());
    } else {
        _ = encode::write_str(out, number.as_str());
    }
}
