//! Single values: to JSON, back, and whether two of them mean the same.

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use quantity::Quantity;
use serde_json::Value as Json;
use tfplugin::{Number, Type, UNKNOWN, Value, nfc};

use crate::ValueType;

impl ValueType {
    /// Its type in Terraform, unless it is a shape.
    pub fn scalar_type(&self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Int32 | Self::Int64 | Self::QuotedInt64 | Self::Float => Type::Number,
            _ => Type::String,
        }
    }

    /// The value as JSON. The error says what it should have been, without quoting it.
    pub(crate) fn encode(&self, value: &Value) -> Result<Json, String> {
        if value.is_unknown() {
            return Ok(UNKNOWN.into());
        }
        let text = value.as_str().unwrap_or_default();
        let whole = |bits: u32| {
            let fits = |number: &i64| bits == 64 || i32::try_from(*number).is_ok();
            value.as_i64().filter(fits).ok_or(format!("It must be a whole number that fits in {bits} bits."))
        };
        let time = || {
            text.parse::<Timestamp>().or(Err("It must be an RFC 3339 time, such as 2030-01-31T12:00:00Z."))
        };
        Ok(match self {
            Self::String => text.into(),
            Self::Bool | Self::Float | Self::Shape(_) => value.to_json(),
            Self::Int32 => whole(32)?.into(),
            Self::Int64 => whole(64)?.into(),
            Self::QuotedInt64 => whole(64)?.to_string().into(),
            Self::IntText => text.parse::<i64>().or(Err("It must be a whole number."))?.into(),
            Self::Octal => file_mode(text)?.into(),
            Self::IntOrString => text.parse::<i32>().map_or_else(|_| text.into(), Json::from),
            Self::Quantity => {
                text.parse::<Quantity>().map(|_| text.into()).map_err(|error| sentence(&error))?
            }
            Self::Base64 => STANDARD.encode(text).into(),
            Self::Bytes => STANDARD
                .encode(bytes(text).ok_or("It must be base64; `base64encode` and `filebase64` give that.")?)
                .into(),
            Self::Json => serde_json::from_str(text)
                .map_err(|error| format!("It must be JSON, as `jsonencode` gives: {error}."))?,
            Self::Time => format!("{:.0}", time()?).into(),
            Self::MicroTime => format!("{:.6}", time()?).into(),
            Self::Seconds => {
                format!("{}s", seconds(text).ok_or("It must be seconds with an s, such as \"90s\".")?).into()
            }
        })
    }

    /// The JSON as Terraform holds it; null if it cannot.
    pub(crate) fn decode(&self, json: &Json) -> Value {
        match (self, json) {
            (_, Json::Null) => Value::Null,
            (Self::Json, _) => Value::from(&*nfc(&json.to_string())),
            (Self::Bool, _) => json.as_bool().into(),
            (Self::Octal, _) => json.as_i64().map(|mode| format!("0{mode:o}")).into(),
            (Self::Base64, _) => {
                let text = json.as_str().and_then(bytes).and_then(|bytes| String::from_utf8(bytes).ok());
                text.map(|text| nfc(&text).into_owned()).into()
            }
            (_, Json::Array(_) | Json::Object(_)) => Value::Null,
            _ => {
                let text = json.as_str().map_or_else(|| json.to_string(), |text| nfc(text).into_owned());
                if self.scalar_type() == Type::Number {
                    text.parse().map_or(Value::Null, Value::Number)
                } else {
                    text.into()
                }
            }
        }
    }

    /// Whether two known values mean the same.
    pub(crate) fn same(&self, one: &Value, other: &Value) -> bool {
        if one == other {
            return !one.is_unknown();
        }
        let (Some(left), Some(right)) = (one.as_str(), other.as_str()) else { return false };
        match self {
            Self::String | Self::Base64 => false,
            Self::Quantity => match (left.parse::<Quantity>(), right.parse::<Quantity>()) {
                (Ok(left), Ok(right)) => left.is_stored_as(&right) || right.is_stored_as(&left),
                _ => false,
            },
            _ => match (self.encode(one), self.encode(other)) {
                (Ok(left), Ok(right)) => Value::from_json(&left) == Value::from_json(&right),
                _ => false,
            },
        }
    }

    /// Whether `live` is what a server makes of `sent`. It drops empty values from free-form JSON.
    pub(crate) fn matches_stored(&self, sent: &Value, live: &Value) -> bool {
        self.same(sent, live)
            || *self == Self::Json
                && matches!((self.encode(sent), self.encode(live)), (Ok(sent), Ok(live))
                    if same_but_for(crate::meaning::is_zero, &Value::from_json(&sent), &Value::from_json(&live)))
    }
}

/// Whether `live` is `sent`, less some of the values that `may_vanish`.
pub(crate) fn same_but_for(may_vanish: fn(&Value) -> bool, sent: &Value, live: &Value) -> bool {
    match (sent, live) {
        (Value::Object(entries), Value::Object(_) | Value::Null) => {
            live.entries().keys().all(|key| entries.contains_key(key))
                && entries.iter().all(|(key, item)| same_but_for(may_vanish, item, &live[key.as_str()]))
        }
        (Value::List(sent), Value::List(live)) => {
            sent.len() == live.len()
                && sent.iter().zip(live).all(|(sent, live)| same_but_for(may_vanish, sent, live))
        }
        (_, Value::Null) => may_vanish(sent),
        _ => sent == live,
    }
}

/// Octal text. The API prints 0644 as 420, which is octal too. Text without a leading zero is refused if it makes
/// sense only as such a decimal number.
fn file_mode(text: &str) -> Result<i32, String> {
    let makes_sense = |mode: i32| {
        let [owner, group, others] = [mode >> 6, mode >> 3 & 7, mode & 7];
        let is_usual = |rights: i32| rights == 0 || rights & 4 != 0;
        (4..8).contains(&owner)
            && group & !owner == 0
            && others & !group == 0
            && is_usual(group)
            && is_usual(others)
    };
    let octal = i32::from_str_radix(text, 8).ok();
    match text.parse::<i32>().ok().filter(|decimal| !text.starts_with('0') && makes_sense(*decimal)) {
        Some(decimal) if !octal.is_some_and(makes_sense) => Err(format!(
            "It must be octal. {text} looks like the API's decimal spelling of 0{decimal:o}, so write \"0{decimal:o}\". \
             An octal mode that is meant as it stands needs a leading zero."
        )),
        _ => octal.ok_or_else(|| "It must be octal, such as \"0644\".".into()),
    }
}

/// Tools wrap base64 in lines, which Go's decoder skips.
fn bytes(base64: &str) -> Option<Vec<u8>> {
    STANDARD.decode(base64.replace(['\r', '\n'], "")).ok()
}

fn seconds(text: &str) -> Option<Number> {
    text.strip_suffix('s').filter(|number| !number.contains(['e', 'E']))?.parse().ok()
}

fn sentence(error: &impl ToString) -> String {
    let text = error.to_string();
    let mut characters = text.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).chain(['.']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_file_mode_is_refused_and_every_usual_octal_one_is_read() {
        for mode in
            [0o400, 0o440, 0o444, 0o500, 0o550, 0o555, 0o600, 0o640, 0o644, 0o660, 0o700, 0o750, 0o755, 0o777]
        {
            assert_eq!(file_mode(&format!("{mode:o}")), Ok(mode));
            assert!(
                file_mode(&mode.to_string()).unwrap_err().contains(&format!("write \"0{mode:o}\"")),
                "{mode}"
            );
        }
        assert_eq!([file_mode("0420"), file_mode("711")], [Ok(0o420), Ok(0o711)]);
    }
}
