//! What templates can call on a time.

use jiff::civil::Date;
use jiff::{SignedDuration, Span};

use super::layout::{MONTHS, WEEKDAYS};
use super::{Duration, Time, Zone, out_of_range};
use crate::error::Result;
use crate::value::{Data, Object, Param, Str, Value};

impl Object for Time {
    fn type_name(&self) -> &str {
        Self::TYPE
    }

    fn data(&self) -> Data<'_> {
        Data::Struct(&self.fields)
    }

    fn method(&self, name: &str) -> Option<&'static [Param]> {
        Some(match name {
            "Format" => &[Param::String],
            "Add" | "Round" | "Truncate" => &[Param::Duration],
            "AddDate" => &[Param::Int; 3],
            "After" | "Before" | "Compare" | "Equal" | "Sub" => &[Param::Object(Self::TYPE)],
            _ => self.property(name).map(|_| &[])?,
        })
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        let result = match (name, arguments) {
            ("Format", [Value::String(layout)]) => Ok(Str::from(self.format(layout)).into()),
            ("Add", [duration]) => self.add(duration.into()).map(Value::from),
            ("Round" | "Truncate", [unit]) => self.round(unit.into(), name == "Round").map(Value::from),
            ("AddDate", &[Value::Int(years), Value::Int(months), Value::Int(days)]) => {
                self.add_date(years, months, days).map(Value::from)
            }
            (_, [other]) if let Some(other) = other.downcast::<Self>() => Ok(match name {
                "After" => (self.instant > other.instant).into(),
                "Before" => (self.instant < other.instant).into(),
                "Equal" => (self.instant == other.instant).into(),
                "Compare" => Value::Int(self.instant.cmp(&other.instant) as i64),
                _ => self.since(other).into(),
            }),
            _ => self.property(name).ok_or_else(|| format!("a time has no method {name}").into()),
        };
        result.map_err(|error| error.message)
    }

    fn marshal(&self) -> Option<Value> {
        Some(Str::from(self.format(b"2006-01-02T15:04:05.999999999Z07:00")).into())
    }
}

impl Time {
    /// The result of a method without parameters.
    fn property(&self, name: &str) -> Option<Value> {
        let (civil, nanoseconds) = (self.civil(), self.instant.as_nanosecond());
        Some(match name {
            "String" => Str::from(self.format(b"2006-01-02 15:04:05.999999999 -0700 MST")).into(),
            "Year" => Value::Int(civil.year().into()),
            "Month" => Named::value("time.Month", civil.month(), MONTHS[civil.month() as usize - 1]),
            "Weekday" => {
                let day = civil.weekday().to_sunday_zero_offset();
                Named::value("time.Weekday", day, WEEKDAYS[day as usize])
            }
            "Day" => Value::Int(civil.day().into()),
            "YearDay" => Value::Int(civil.day_of_year().into()),
            "Hour" => Value::Int(civil.hour().into()),
            "Minute" => Value::Int(civil.minute().into()),
            "Second" => Value::Int(civil.second().into()),
            "Nanosecond" => Value::Int(civil.subsec_nanosecond().into()),
            "Unix" => Value::Int64(self.unix()),
            "UnixMilli" => Value::Int64(nanoseconds.div_euclid(1_000_000) as i64),
            "UnixMicro" => Value::Int64(nanoseconds.div_euclid(1000) as i64),
            "UnixNano" => Value::Int64(nanoseconds as i64),
            "IsZero" => (self.instant == Self::ZERO).into(),
            "IsDST" => self.zone.rules.to_offset_info(self.instant).dst().is_dst().into(),
            "UTC" => self.in_zone(Zone::utc()).into(),
            "Local" => self.in_zone(self.local.clone().into()).into(),
            _ => return None,
        })
    }

    /// To a multiple of `unit` since the year 1: the nearest, or else the one before.
    fn round(&self, Duration(unit): Duration, to_nearest: bool) -> Result<Self> {
        let unit = i128::from(unit.max(1));
        let excess = (self.instant.as_nanosecond() - Self::ZERO.as_nanosecond()).rem_euclid(unit);
        self.add(Duration::saturating(if to_nearest && 2 * excess >= unit { unit - excess } else { -excess }))
    }

    /// Days that the new month lacks spill into the next.
    fn add_date(&self, years: i64, months: i64, days: i64) -> Result<Self> {
        let civil = self.civil();
        let moved = || {
            let months = Span::new().try_months(years.saturating_mul(12).saturating_add(months))?;
            let first: Date = civil.date().first_of_month().checked_add(months)?;
            let seconds = days.saturating_add(i64::from(civil.day()) - 1).saturating_mul(86_400);
            first.to_datetime(civil.time()).checked_add(SignedDuration::from_secs(seconds))
        };
        Ok(self.at(Self::from_civil(moved().map_err(out_of_range)?, self.zone.clone())?.instant))
    }
}

/// A month or a weekday: a number that prints as its name.
struct Named {
    type_name: &'static str,
    number: Value,
    name: &'static str,
}

impl Named {
    fn value(type_name: &'static str, number: i8, name: &'static str) -> Value {
        Value::object(Self { type_name, number: Value::Int(number.into()), name })
    }
}

impl Object for Named {
    fn type_name(&self) -> &str {
        self.type_name
    }

    fn data(&self) -> Data<'_> {
        Data::Value(&self.number)
    }

    fn method(&self, name: &str) -> Option<&'static [Param]> {
        (name == "String").then_some(&[])
    }

    fn call(&self, _: &str, _: &[Value]) -> Result<Value, String> {
        Ok(self.name.into())
    }
}
