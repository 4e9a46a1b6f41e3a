//! The JSON in which the CLI stores state.

use serde::Deserialize;
use serde_json::Value as Json;

use super::{DecodeError, MAX_DEPTH};
use crate::{Type, Value};

/// Parses JSON that may be nested deeper than serde's default allows: a type's notation spends
/// two levels on each level of its value.
pub fn parse(bytes: &[u8]) -> Result<Json, DecodeError> {
    if depth(bytes) > 2 * MAX_DEPTH {
        return Err(DecodeError::too_deep());
    }
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    reader.disable_recursion_limit();
    Json::deserialize(&mut reader).map_err(|_| DecodeError::expected("JSON"))
}

fn depth(json: &[u8]) -> usize {
    let (mut deepest, mut open, mut in_string, mut escaped) = (0, 0_usize, false, false);
    for &byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => {
                open += 1;
                deepest = deepest.max(open);
            }
            b']' | b'}' if !in_string => open = open.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

impl Value {
    /// Reads stored state, perhaps of an older schema: missing attributes become null, unknown
    /// ones are dropped, and strings, numbers and bools convert as they do in HCL.
    pub fn from_stored(json: &Json, ty: &Type) -> Result<Self, DecodeError> {
        let mismatch = || DecodeError::not_a(ty);
        let entry = |key: &str, item: &Json, item_type: &Type| {
            Ok((key.to_owned(), Self::from_stored(item, item_type).map_err(|error| error.in_entry(ty, key))?))
        };
        Ok(match (ty, json) {
            (_, Json::Null) => Self::Null,
            (Type::Bool | Type::Number, Json::String(text)) if text.is_empty() => Self::Null,
            (Type::Bool, Json::Bool(flag)) => Self::Bool(*flag),
            (Type::Bool, Json::String(text)) => Self::Bool(text.parse().map_err(|_| mismatch())?),
            (Type::Number, Json::Number(number)) => {
                Self::Number(number.as_str().parse().map_err(|_| mismatch())?)
            }
            (Type::Number, Json::String(text)) => Self::Number(text.parse().map_err(|_| mismatch())?),
            (Type::String, Json::String(text)) => Self::String(text.clone()),
            (Type::String, Json::Bool(_) | Json::Number(_)) => Self::String(json.to_string()),
            (Type::Dynamic, _) => {
                let actual = Type::from_json(&json["type"]).ok_or_else(mismatch)?;
                let value = Self::from_stored(&json["value"], &actual)?;
                Self::Dynamic(Box::new(actual), Box::new(value))
            }
            (Type::List(_) | Type::Set(_) | Type::Tuple(_), Json::Array(items)) => Self::List(
                (items.iter().enumerate())
                    .map(|(index, item)| {
                        Self::from_stored(item, ty.item(index).ok_or_else(mismatch)?)
                            .map_err(|error| error.in_item(index))
                    })
                    .collect::<Result<_, _>>()?,
            ),
            (Type::Map(element), Json::Object(entries)) => Self::Object(
                entries.iter().map(|(key, item)| entry(key, item, element)).collect::<Result<_, _>>()?,
            ),
            (Type::Object(attributes), Json::Object(_)) => Self::Object(
                attributes.iter().map(|(name, ty)| entry(name, &json[name], ty)).collect::<Result<_, _>>()?,
            ),
            _ => return Err(mismatch()),
        })
    }
}
