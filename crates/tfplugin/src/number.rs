//! Terraform's numbers, which are exact decimals.

use std::{fmt, str::FromStr};

/// Past this many zeros of padding a number keeps its exponent, so `1e999999999` stays small.
const MAX_PADDING: i64 = 1100;

/// An exact decimal. Equal numbers are equal however they were spelt; the order is only a
/// stable one for sets, not a numeric one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(Box<str>);

/// Text or a float that is no finite decimal.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("not a finite decimal number")]
pub struct NotANumber;

impl Number {
    /// The number, if it is a whole one in range.
    pub fn as_i64(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    /// The nearest float.
    pub fn to_f64(&self) -> f64 {
        self.0.parse().unwrap_or(f64::NAN)
    }

    /// Whether it has no fraction.
    pub fn is_integer(&self) -> bool {
        !self.0.contains('.') && !self.0.contains("e-")
    }

    /// The canonical spelling, which is also valid JSON.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The shortest decimal that reads back as this float. That is how the CLI compares a float and saves it in state.
    pub(crate) fn from_float(float: f64) -> Result<Self, NotANumber> {
        float.to_string().parse()
    }

    /// The exact value of a float, to its last binary digit.
    pub(crate) fn from_exact_float(float: f64) -> Result<Self, NotANumber> {
        format!("{float:.1074}").parse()
    }
}

impl FromStr for Number {
    type Err = NotANumber;

    fn from_str(text: &str) -> Result<Self, NotANumber> {
        let (sign, unsigned) = match text.strip_prefix('-') {
            Some(rest) => ("-", rest),
            None => ("", text.strip_prefix('+').unwrap_or(text)),
        };
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let exponent = i64::from(exponent.parse::<i32>().map_err(|_| NotANumber)?);
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(NotANumber);
        }

        let without_trailing = all.trim_end_matches('0');
        let digits = without_trailing.trim_start_matches('0');
        let scale = exponent - fraction.len() as i64 + (all.len() - without_trailing.len()) as i64;
        let point = digits.len() as i64 + scale;
        let spelt = if digits.is_empty() {
            "0".to_owned()
        } else if scale > MAX_PADDING || point < -MAX_PADDING {
            format!("{sign}{digits}e{scale}")
        } else if scale >= 0 {
            format!("{sign}{digits}{}", "0".repeat(scale as usize))
        } else if point > 0 {
            let (whole, fraction) = digits.split_at(point as usize);
            format!("{sign}{whole}.{fraction}")
        } else {
            format!("{sign}0.{}{digits}", "0".repeat(-point as usize))
        };
        Ok(Self(spelt.into()))
    }
}

impl From<i64> for Number {
    fn from(number: i64) -> Self {
        Self(number.to_string().into())
    }
}

impl From<u64> for Number {
    fn from(number: u64) -> Self {
        Self(number.to_string().into())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_number_are_one() {
        for (text, canonical) in [
            ("0.10", "0.1"),
            ("-0.0", "0"),
            ("+007", "7"),
            ("1e3", "1000"),
            ("12.5E-3", "0.0125"),
            ("1200e-2", "12"),
            (".5", "0.5"),
            ("9223372036854775808", "9223372036854775808"),
            ("10e999999", "1e1000000"),
        ] {
            assert_eq!(text.parse::<Number>().unwrap().as_str(), canonical, "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", ".", "-", "1e", "0x10", "1.2.3", "inf", "NaN", "1 ", "--1", "1e99999999999"] {
            assert_eq!(text.parse::<Number>(), Err(NotANumber), "{text}");
        }
        assert_eq!(Number::from_exact_float(f64::INFINITY), Err(NotANumber));
    }
}
