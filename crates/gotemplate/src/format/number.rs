//! The digits, signs and leading zeros of numbers.

use super::Spec;

/// A float has no more digits than this that are not zero, and Rust refuses a huge precision.
const MAX_PRECISION: usize = 1100;

/// `None` if the verb is not for integers.
pub(super) fn integer(number: i128, spec: Spec) -> Option<String> {
    let magnitude = number.unsigned_abs();
    let (digits, base) = match spec.verb {
        'v' | 'd' => (magnitude.to_string(), ""),
        'b' => (format!("{magnitude:b}"), "0b"),
        'o' | 'O' => (format!("{magnitude:o}"), "0"),
        'x' => (format!("{magnitude:x}"), "0x"),
        'X' => (format!("{magnitude:X}"), "0X"),
        _ => return None,
    };
    if number == 0 && spec.precision == Some(0) {
        return Some(String::new());
    }
    let sign = sign(number < 0, spec);
    let digits = zero_padded(&digits, spec.precision.unwrap_or(zero_width(sign, spec)));
    let base = if spec.sharp && !(base == "0" && digits.starts_with('0')) { base } else { "" };
    Some([sign, if spec.verb == 'O' { "0o" } else { "" }, base, &digits].concat())
}

/// `None` if the verb is not for floats.
pub(super) fn float(number: f64, spec: Spec) -> Option<String> {
    let magnitude = number.abs();
    let mut digits = match spec.verb {
        verb if !"vbeEfFgGxX".contains(verb) => return None,
        _ if number.is_nan() => return Some([sign(false, spec), "NaN"].concat()),
        _ if number.is_infinite() => {
            let plus = spec.plus || !spec.space;
            return Some([sign(number < 0.0, Spec { plus, ..spec }), "Inf"].concat());
        }
        'e' | 'E' => scientific(magnitude, spec.precision.or(Some(6))),
        'f' | 'F' => fixed(magnitude, spec.precision.unwrap_or(6)),
        'x' | 'X' => hexadecimal(magnitude, spec.precision),
        'b' => {
            let (mantissa, exponent) = binary_parts(magnitude);
            format!("{mantissa}p{exponent:+}")
        }
        _ => general(magnitude, spec.precision),
    };
    if spec.sharp && spec.verb != 'b' {
        let wanted = if "vgGx".contains(spec.verb) { spec.precision.unwrap_or(6) } else { 0 };
        digits = with_point(&digits, wanted, if "xX".contains(spec.verb) { 'p' } else { 'e' });
    }
    if spec.verb.is_ascii_uppercase() {
        digits.make_ascii_uppercase();
    }
    let sign = sign(number.is_sign_negative(), spec);
    Some([sign, &zero_padded(&digits, zero_width(sign, spec))].concat())
}

/// What `%v` gives.
pub(crate) fn shortest(number: f64) -> String {
    float(number, Spec::plain()).unwrap_or_default()
}

/// What `%f` gives for a finite number.
fn fixed(number: f64, precision: usize) -> String {
    let exact = precision.min(MAX_PRECISION);
    format!("{number:.exact$}") + &"0".repeat(precision - exact)
}

pub(super) fn zero_padded(digits: &str, width: usize) -> String {
    "0".repeat(width.saturating_sub(digits.len())) + digits
}

fn sign(is_negative: bool, spec: Spec) -> &'static str {
    match spec {
        _ if is_negative => "-",
        Spec { plus: true, .. } => "+",
        Spec { space: true, .. } => " ",
        _ => "",
    }
}

/// The width that zeros fill after the sign.
fn zero_width(sign: &str, spec: Spec) -> usize {
    if spec.zero && !spec.minus { spec.width.saturating_sub(sign.len()) } else { 0 }
}

/// The mantissa, such as `1.5`, and the power of ten. With no precision, it has the fewest digits that are exact.
fn decimal_parts(magnitude: f64, precision: Option<usize>) -> (String, i32) {
    let exact = precision.map(|precision| precision.min(MAX_PRECISION));
    let text = exact.map_or_else(|| format!("{magnitude:e}"), |exact| format!("{magnitude:.exact$e}"));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(MAX_PRECISION));
    ([mantissa, &zeros].concat(), exponent.parse().unwrap_or(0))
}

fn scientific(magnitude: f64, precision: Option<usize>) -> String {
    let (mantissa, exponent) = decimal_parts(magnitude, precision);
    format!("{mantissa}e{exponent:+03}")
}

/// `%g`: scientific for a large or small number, and never with zeros at the end of the fraction.
fn general(magnitude: f64, precision: Option<usize>) -> String {
    let precision = precision.map(|precision| precision.max(1));
    let (mantissa, exponent) = decimal_parts(magnitude, precision.map(|precision| precision - 1));
    let without_zeros = |text: String| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text,
    };
    match precision {
        _ if exponent < -4 || i64::from(exponent) >= precision.unwrap_or(6) as i64 => {
            format!("{}e{exponent:+03}", without_zeros(mantissa))
        }
        Some(precision) => {
            without_zeros(fixed(magnitude, (precision as i64 - 1 - i64::from(exponent)) as usize))
        }
        None => magnitude.to_string(),
    }
}

/// The integer and the power of two whose product is the number.
fn binary_parts(magnitude: f64) -> (u64, i32) {
    let (fraction, exponent) = (magnitude.to_bits() & ((1 << 52) - 1), (magnitude.to_bits() >> 52) as i32);
    if exponent == 0 { (fraction, -1074) } else { (fraction | 1 << 52, exponent - 1075) }
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> String {
    let (mut mantissa, mut exponent) = binary_parts(magnitude);
    let shift = mantissa.leading_zeros().saturating_sub(11);
    (mantissa, exponent) =
        if mantissa == 0 { (0, 0) } else { (mantissa << shift, exponent + 52 - shift as i32) };
    if let Some(precision @ ..13) = precision {
        let unit = (1_u64 << (52 - 4 * precision)) as f64;
        mantissa = ((mantissa as f64 / unit).round_ties_even() * unit) as u64;
        if mantissa >> 53 == 1 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let digits = format!("{mantissa:014x}");
    let (whole, fraction) = (&digits[..1], digits[1..].trim_end_matches('0'));
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len()));
    let point = if fraction.is_empty() && zeros.is_empty() { "" } else { "." };
    format!("0x{whole}{point}{fraction}{zeros}p{exponent:+03}")
}

/// For the `#` flag: with a decimal point, and zeros up to the wanted number of significant digits.
fn with_point(number: &str, wanted: usize, exponent_mark: char) -> String {
    let (mantissa, exponent) = number.split_at(number.find(exponent_mark).unwrap_or(number.len()));
    let significant = mantissa.replace('.', "").trim_start_matches('0').len() + usize::from(mantissa == "0");
    let point = if mantissa.contains('.') { "" } else { "." };
    [mantissa, point, &"0".repeat(wanted.saturating_sub(significant)), exponent].concat()
}
