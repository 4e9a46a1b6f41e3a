//! Sprig's arithmetic. It reads any value as a number, and what is none as 0. Integers wrap around.

use std::iter::successors;

use num_bigint_dig::BigInt;

use super::Table;
use crate::error::Result;
use crate::value::{List, Str, Value};
use crate::{format, limits, text};

pub(super) fn add_to(table: &mut Table) {
    table.add("int", |value: Value| to_int(&value));
    table.add("int64", |value: Value| Value::Int64(to_int(&value)));
    table.add("float64", |value: Value| to_float(&value));
    table.add("atoi", |text: Str| text::parse_clamped(&text.to_text()));
    table.add("toDecimal", |value: Value| {
        format::display(&value).map(|text| Value::Int64(i64::from_str_radix(&text.to_text(), 8).unwrap_or(0)))
    });

    table.add("add1", |value: Value| Value::Int64(to_int(&value).wrapping_add(1)));
    table.add("add", |values: Vec<Value>| fold(&Value::Nil, &values, i64::wrapping_add));
    table.add("sub", |one: Value, other: Value| fold(&one, &[other], i64::wrapping_sub));
    table.add("mul", |first: Value, rest: Vec<Value>| fold(&first, &rest, i64::wrapping_mul));
    table.add("div", |one: Value, other: Value| divide(&one, other, i64::wrapping_div));
    table.add("mod", |one: Value, other: Value| divide(&one, other, i64::wrapping_rem));
    table.add("max biggest", |first: Value, rest: Vec<Value>| fold(&first, &rest, i64::max));
    table.add("min", |first: Value, rest: Vec<Value>| fold(&first, &rest, i64::min));

    table.add("add1f", |value: Value| decimal_fold(&value, &[Value::Int(1)], Decimal::add));
    table.add("addf", |values: Vec<Value>| decimal_fold(&Value::Nil, &values, Decimal::add));
    table.add("subf", |first: Value, rest: Vec<Value>| decimal_fold(&first, &rest, Decimal::subtract));
    table.add("mulf", |first: Value, rest: Vec<Value>| decimal_fold(&first, &rest, Decimal::multiply));
    table.add("divf", |first: Value, rest: Vec<Value>| decimal_fold(&first, &rest, Decimal::divide));
    table.add("maxf", |first: Value, rest: Vec<Value>| extreme(&first, &rest, f64::INFINITY));
    table.add("minf", |first: Value, rest: Vec<Value>| extreme(&first, &rest, f64::NEG_INFINITY));
    table.add("ceil", |value: Value| to_float(&value).ceil());
    table.add("floor", |value: Value| to_float(&value).floor());
    table.add("round", |value: Value, places: i64, threshold: Vec<f64>| {
        let scale = power_of_ten(places);
        let scaled = to_float(&value) * scale;
        (if scaled.fract() >= threshold.first().copied().unwrap_or(0.5) {
            scaled.ceil()
        } else {
            scaled.floor()
        }) / scale
    });

    table.add("until", |end: i64| steps(0, end, end.signum()));
    table.add("untilStep", steps);
    table.add("seq", seq);
}

pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Bool(flag) => i64::from(*flag),
        // What does not fit gives the least integer, as in Go on x86-64.
        Value::Float(number) if number.is_nan() || number.abs() >= 2_f64.powi(63) => i64::MIN,
        Value::Float(number) => *number as i64,
        Value::String(text) => {
            let text = text.to_text();
            let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0'));
            text::parse_integer(whole.unwrap_or(&text)).and_then(|number| number.try_into().ok()).unwrap_or(0)
        }
        // A month or a weekday counts, but not a duration.
        Value::Object(_) if value.kind() != "int" => 0,
        _ => value.as_integer().unwrap_or(0) as i64,
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Uint64(number) => *number as f64,
        Value::String(text) => text::parse_float(&text.to_text()).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

fn fold(first: &Value, rest: &[Value], operation: fn(i64, i64) -> i64) -> Value {
    Value::Int64(rest.iter().map(to_int).fold(to_int(first), operation))
}

fn divide(one: &Value, other: Value, operation: fn(i64, i64) -> i64) -> Result<Value> {
    if to_int(&other) == 0 { Err("division by zero".into()) } else { Ok(fold(one, &[other], operation)) }
}

/// The number that is nearest to the infinity `towards`. As in Go, NaN beats all others.
fn extreme(first: &Value, rest: &[Value], towards: f64) -> f64 {
    rest.iter().map(to_float).fold(to_float(first), |best, number| match () {
        () if best == towards || number == towards => towards,
        () if best.is_nan() || number.is_nan() => f64::NAN,
        () if number.total_cmp(&best) == towards.total_cmp(&0.0) => number,
        () => best,
    })
}

/// By repeated squaring, so that it rounds as Go's `math.Pow` does on every platform.
fn power_of_ten(exponent: i64) -> f64 {
    let squares = successors(Some(10.0_f64), |square| Some(square * square));
    let power: f64 = squares
        .zip(0..64)
        .filter(|(_, bit)| exponent.unsigned_abs() >> bit & 1 == 1)
        .map(|(x, _)| x)
        .product();
    if exponent < 0 { power.recip() } else { power }
}

fn steps(start: i64, end: i64, step: i64) -> Result<List> {
    let (distance, step) = (i128::from(end) - i128::from(start), i128::from(step));
    let count = if distance.signum() == step.signum() && step != 0 {
        (distance - step.signum()) / step + 1
    } else {
        0
    };
    limits::check_items(count.try_into().unwrap_or(usize::MAX))?;
    Ok(List::typed(
        "[]int",
        (0..count).map(|index| Value::Int((i128::from(start) + index * step) as i64)).collect(),
    ))
}

/// Like the shell's `seq`, but it also counts down.
fn seq(bounds: Vec<i64>) -> Result<Vec<u8>> {
    let (start, step, end) = match bounds[..] {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return Ok(Vec::new()),
    };
    let direction = if end < start { -1 } else { 1 };
    format::print(&steps(start, end.wrapping_add(direction), step.unwrap_or(direction))?)
}

/// Sprig calculates in decimals, so that `addf 0.1 0.2` is 0.3.
fn decimal_fold(
    first: &Value,
    rest: &[Value],
    operation: fn(Decimal, Decimal) -> Result<Decimal>,
) -> Result<f64> {
    let result = rest.iter().try_fold(Decimal::of(first)?, |result, value| {
        limits::spend(result.digits.bits() + result.exponent.unsigned_abs() as usize)?;
        operation(result, Decimal::of(value)?)
    })?;
    Ok(format!("{}e{}", result.digits, result.exponent).parse().unwrap_or(f64::NAN))
}

/// `digits` times ten to the `exponent`.
struct Decimal {
    digits: BigInt,
    exponent: i64,
}

impl Decimal {
    /// The decimal places of a quotient.
    const PLACES: i64 = 16;

    fn of(value: &Value) -> Result<Self> {
        let text = format!("{:e}", to_float(value));
        let read = || {
            let (mantissa, exponent) = text.split_once('e')?;
            let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
            let digits = mantissa.replace('.', "").parse::<i64>().ok()?.into();
            Some(Self { digits, exponent: exponent.parse::<i64>().ok()? - places })
        };
        Ok(read().ok_or("a number is infinite or NaN")?)
    }

    /// The digits for an exponent that is no larger.
    fn scaled_to(self, exponent: i64) -> BigInt {
        let factors = (exponent..self.exponent)
            .step_by(18)
            .map(|from| 10_u64.pow((self.exponent - from).min(18) as u32));
        factors.fold(self.digits, |digits, factor| digits * factor)
    }

    fn add(self, other: Self) -> Result<Self> {
        let exponent = self.exponent.min(other.exponent);
        Ok(Self { digits: self.scaled_to(exponent) + other.scaled_to(exponent), exponent })
    }

    fn subtract(self, other: Self) -> Result<Self> {
        self.add(Self { digits: -other.digits, ..other })
    }

    fn multiply(self, other: Self) -> Result<Self> {
        Ok(Self { digits: self.digits * other.digits, exponent: self.exponent + other.exponent })
    }

    /// Rounds halves away from zero.
    fn divide(self, other: Self) -> Result<Self> {
        if other.digits == BigInt::from(0) {
            return Err("division by zero".into());
        }
        let dividend = Self { exponent: self.exponent + Self::PLACES, ..self };
        let exponent = dividend.exponent.min(other.exponent);
        let halves: BigInt = dividend.scaled_to(exponent) * 2 / other.scaled_to(exponent);
        Ok(Self { digits: &halves / 2 + &halves % 2, exponent: -Self::PLACES })
    }
}
