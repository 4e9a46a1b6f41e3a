//! Go's `time.Duration`.

use std::fmt;

use crate::text;
use crate::value::{Data, Object, Param, Value};

/// A number of nanoseconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Duration(pub i64);

impl Duration {
    pub const SECOND: i64 = 1_000_000_000;
    pub const MINUTE: i64 = 60 * Self::SECOND;
    pub const HOUR: i64 = 60 * Self::MINUTE;

    pub fn saturating(nanoseconds: i128) -> Self {
        Self(nanoseconds.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    /// Reads text such as `-1.5h30m`.
    pub fn parse(text: &str) -> Option<Self> {
        let (is_negative, mut rest) = text::split_sign(text);
        if rest == "0" {
            return Some(Self(0));
        }
        let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
        let mut total = 0_i128;
        loop {
            let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
            let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
            total += Self::term(number, unit)?;
            rest = after;
            if rest.is_empty() {
                return i64::try_from(if is_negative { -total } else { total }).ok().map(Self);
            }
        }
    }

    fn term(number: &str, unit: &str) -> Option<i128> {
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1000,
            "ms" => 1_000_000,
            "s" => Self::SECOND,
            "m" => Self::MINUTE,
            "h" => Self::HOUR,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let fraction = Some(&fraction[..fraction.len().min(18)]).filter(|_| !fraction.contains('.'))?;
        let digits = |text: &str| if text.is_empty() { Some(0) } else { text.parse::<u64>().ok() };
        let part = digits(fraction)? as f64 * (unit as f64 / 10_f64.powi(fraction.len() as i32));
        let whole = i128::from(digits(whole)?) * i128::from(unit);
        (!matches!(number, "" | ".")).then_some(whole + part as i128)
    }

    /// To the nearest multiple, with halves away from zero.
    pub fn round(self, unit: i64) -> Self {
        if unit <= 0 {
            return self;
        }
        let (magnitude, unit) = (i128::from(self.0).abs(), i128::from(unit));
        Self::saturating((magnitude + unit / 2) / unit * unit * i128::from(self.0.signum()))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimal = |number: u64, places: usize| {
            let scale = 10_u64.pow(places as u32);
            let text = format!("{}.{:0places$}", number / scale, number % scale);
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        };
        let (total, minute) = (self.0.unsigned_abs(), Self::MINUTE.unsigned_abs());
        f.write_str(if self.0 < 0 { "-" } else { "" })?;
        match (total, total / minute, decimal(total % minute, 9)) {
            (1..1000, ..) => write!(f, "{total}ns"),
            (1000..1_000_000, ..) => write!(f, "{}µs", decimal(total, 3)),
            (1_000_000..1_000_000_000, ..) => write!(f, "{}ms", decimal(total, 6)),
            (_, 0, seconds) => write!(f, "{seconds}s"),
            (_, minutes @ ..60, seconds) => write!(f, "{minutes}m{seconds}s"),
            (_, minutes, seconds) => write!(f, "{}h{}m{seconds}s", minutes / 60, minutes % 60),
        }
    }
}

impl From<Duration> for Value {
    fn from(duration: Duration) -> Self {
        Self::object(DurationObject(Self::Int64(duration.0)))
    }
}

impl From<&Value> for Duration {
    fn from(value: &Value) -> Self {
        Self::saturating(value.as_integer().unwrap_or(0))
    }
}

struct DurationObject(Value);

impl Object for DurationObject {
    fn type_name(&self) -> &str {
        Param::Duration.type_name()
    }

    fn data(&self) -> Data<'_> {
        Data::Value(&self.0)
    }

    fn method(&self, name: &str) -> Option<&'static [Param]> {
        match name {
            "Round" | "Truncate" => Some(&[Param::Duration]),
            _ => self.call(name, &[]).ok().map(|_| &[][..]),
        }
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        let duration @ Duration(total) = Duration::from(&self.0);
        let Duration(unit) = arguments.first().map(Duration::from).unwrap_or_default();
        let in_units = |unit: i64| Value::Float((total / unit) as f64 + (total % unit) as f64 / unit as f64);
        Ok(match name {
            "String" => duration.to_string().into(),
            "Hours" => in_units(Duration::HOUR),
            "Minutes" => in_units(Duration::MINUTE),
            "Seconds" => in_units(Duration::SECOND),
            "Milliseconds" => Value::Int64(total / 1_000_000),
            "Microseconds" => Value::Int64(total / 1000),
            "Nanoseconds" => Value::Int64(total),
            "Abs" => Duration(total.saturating_abs()).into(),
            "Round" => duration.round(unit).into(),
            "Truncate" => Duration(total - total % unit.max(1)).into(),
            _ => return Err(format!("a duration has no method {name}")),
        })
    }
}
