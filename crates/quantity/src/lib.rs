//! Kubernetes quantities, such as `500m` and `1.5Gi`, compared by what they mean.

use std::cmp::Ordering;
use std::str::FromStr;

const NANO: i64 = -9;
const MILLI: i64 = -3;
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// An exact amount, rounded as the API server rounds it: away from zero, to a whole number of billionths.
///
/// ```
/// # use quantity::Quantity;
/// assert_eq!("0.5".parse::<Quantity>(), "500m".parse());
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Quantity {
    negative: bool,
    /// Decimal digits, most significant first, with no zero at either end. Zero has none.
    digits: Vec<u8>,
    /// The power of ten of the last digit.
    exponent: i64,
}

/// Why text is not a quantity.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It does not start with a number.
    #[error("a quantity is a number with an optional suffix, such as 2, 0.5, 500m or 128Mi")]
    Number,
    /// What follows the number is not a suffix.
    #[error(
        "{0:?} is not a suffix of a quantity; use n, u, m, k, M, G, T, P, E, Ki, Mi, Gi, Ti, Pi, Ei or an exponent"
    )]
    Suffix(String),
}

impl Quantity {
    /// Rounds away from zero to thousandths, as the server does to requests, limits and other resource lists.
    #[must_use]
    fn rounded_to_milli(self) -> Self {
        self.rounded(MILLI)
    }

    /// Whether the server may report `stored` after it was sent `self`, in a resource list or elsewhere.
    pub fn is_stored_as(&self, stored: &Self) -> bool {
        self == stored || self.clone().rounded_to_milli() == *stored
    }

    /// Makes `self` `self * factor + addend`, in units of its last digit.
    fn multiply_add(&mut self, factor: u64, addend: u64) {
        let mut carry = u128::from(addend);
        for digit in self.digits.iter_mut().rev() {
            carry += u128::from(*digit) * u128::from(factor);
            *digit = (carry % 10) as u8;
            carry /= 10;
        }
        self.digits.splice(..0, digits_of(&carry.to_string()));
    }

    fn trimmed(mut self) -> Self {
        self.digits.drain(..self.digits.iter().take_while(|digit| **digit == 0).count());
        while self.digits.pop_if(|digit| *digit == 0).is_some() {
            self.exponent += 1;
        }
        if self.digits.is_empty() { Self::default() } else { self }
    }

    fn rounded(self, exponent: i64) -> Self {
        let mut amount = self.trimmed();
        if amount.exponent < exponent {
            let excess = usize::try_from(exponent - amount.exponent).unwrap_or(usize::MAX);
            amount.digits.truncate(amount.digits.len().saturating_sub(excess));
            amount.exponent = exponent;
            amount.multiply_add(1, 1);
        }
        amount.trimmed()
    }

    /// The server caps an amount with a binary suffix at the largest 64-bit integer.
    fn capped(self) -> Self {
        let cap =
            Self { negative: self.negative, digits: digits_of(&i64::MAX.to_string()).collect(), exponent: 0 };
        if self.magnitude() > cap.magnitude() { cap } else { self }
    }

    fn magnitude(&self) -> (bool, i64, &[u8]) {
        (!self.digits.is_empty(), self.exponent + self.digits.len() as i64, &self.digits)
    }
}

fn digits_of(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().map(|byte| byte - b'0')
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

impl FromStr for Quantity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return Err(Error::Number);
        }
        let mut amount = Self {
            negative: text.starts_with('-'),
            digits: digits_of(whole).chain(digits_of(fraction)).collect(),
            exponent: -(fraction.len() as i64),
        };
        if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
            amount.multiply_add(1024 << (10 * index), 0);
            return Ok(amount.rounded(NANO).capped());
        }
        let named =
            DECIMAL_SUFFIXES.iter().position(|known| *known == suffix).map(|index| NANO + 3 * index as i64);
        let written = || suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok().map(i64::from);
        amount.exponent += named.or_else(written).ok_or_else(|| Error::Suffix(suffix.to_owned()))?;
        Ok(amount.rounded(NANO))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.negative, other.negative) {
            (false, false) => self.magnitude().cmp(&other.magnitude()),
            (true, true) => other.magnitude().cmp(&self.magnitude()),
            (ours, theirs) => theirs.cmp(&ours),
        }
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_amount_are_equal() {
        let pairs = [
            ("0.5", "500m"),
            (".5", "+5e-1"),
            ("1.5Gi", "1536Mi"),
            ("1Ki", "1024."),
            ("1E", "1E18"),
            ("0.1Gi", "107374182400m"),
            ("-0", "0Gi"),
            ("0.1n", "1n"),
            ("-1e-2000000000", "-1n"),
            ("0.9999999999", "1"),
            ("100Ei", "9223372036854775807"),
        ];
        for (left, right) in pairs {
            assert_eq!(quantity(left), quantity(right), "{left} and {right}");
        }
        assert!(quantity("1G") < quantity("1Gi"));
        assert!(quantity("9007199254740992") < quantity("9007199254740993"));
    }

    #[test]
    fn resource_lists_round_up_to_thousandths() {
        assert!(quantity("0.0001").is_stored_as(&quantity("1m")));
        assert!(quantity("0.0001").is_stored_as(&quantity("100u")));
        assert!(!quantity("1m").is_stored_as(&quantity("2m")));
    }

    #[test]
    fn mistakes_are_named() {
        for text in ["", "Mi", ".", "-", " 1", "--1", "１"] {
            assert_eq!(text.parse::<Quantity>(), Err(Error::Number), "{text}");
        }
        for suffix in ["GB", "K", "mi", " Gi", "e", "e1.5", "e99999999999", ",5"] {
            assert_eq!(format!("1{suffix}").parse::<Quantity>(), Err(Error::Suffix(suffix.into())));
        }
    }

    /// A random spelling, and its amount in billionths by integer arithmetic.
    fn any_quantity(rng: &mut fastrand::Rng) -> (String, i128) {
        let units: [(&str, u128); 7] = [
            ("n", 1),
            ("m", 1_000_000),
            ("", 1_000_000_000),
            ("e2", 100_000_000_000),
            ("k", 1_000_000_000_000),
            ("Ki", 1_000_000_000 << 10),
            ("Gi", 1_000_000_000 << 30),
        ];
        let (suffix, unit) = units[rng.usize(..units.len())];
        let (whole, hundredths) = (rng.u128(..3) * rng.u128(..1025), rng.u128(..2) * rng.u128(..100));
        let amount = ((whole * 100 + hundredths) * unit).div_ceil(100) as i128;
        let (sign, amount) = if rng.bool() { ("-", -amount) } else { ("", amount) };
        (format!("{sign}{whole}.{hundredths:02}{suffix}"), amount)
    }

    #[test]
    fn order_and_equality_agree_with_integer_arithmetic() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let ((left, left_amount), (right, right_amount)) =
                (any_quantity(&mut rng), any_quantity(&mut rng));
            assert_eq!(quantity(&left), quantity(&format!("{left_amount}n")), "{left}");
            assert_eq!(
                quantity(&left).cmp(&quantity(&right)),
                left_amount.cmp(&right_amount),
                "{left} {right}"
            );
        }
    }
}
