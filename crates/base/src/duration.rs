//! Durations as Go spells them, which is how Terraform's users write timeouts.

use std::time::Duration;

const UNITS: [(&str, f64); 8] = [
    ("h", 3600.0),
    ("m", 60.0),
    ("s", 1.0),
    ("ms", 1e-3),
    ("us", 1e-6),
    ("µs", 1e-6),
    ("μs", 1e-6),
    ("ns", 1e-9),
];

/// Text that is no duration.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a duration; write numbers with units, such as \"90s\", \"20m\" or \"1h30m\"")]
pub struct BadDuration(String);

/// Reads `1h30m`, `1.5s` and the like.
pub fn parse_duration(text: &str) -> Result<Duration, BadDuration> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let parse = || {
        let mut rest = text.strip_prefix('+').unwrap_or(text);
        let mut total = Duration::ZERO;
        if rest == "0" {
            return Some(total);
        }
        loop {
            let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
            let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
            let (_, seconds) = UNITS.iter().find(|(name, _)| *name == unit)?;
            total = total
                .checked_add(Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()?)?;
            rest = after;
            if rest.is_empty() {
                return Some(total);
            }
        }
    };
    parse().ok_or_else(|| BadDuration(text.to_owned()))
}

/// Writes a duration for people: to the second, or to the millisecond below one.
pub fn format_duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    if seconds == 0 {
        return format!("{}ms", duration.as_millis());
    }
    let parts = [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    parts.iter().filter(|(count, _)| *count > 0).map(|(count, unit)| format!("{count}{unit}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_spellings_are_read() {
        for (text, millis) in
            [("0", 0), ("90s", 90_000), ("1h30m", 5_400_000), ("1.5m", 90_000), (".5s250ms", 750)]
        {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "5", "m", "-1s", "1 m", "1d", "1.2.3s", "1m5", "99999999999999999999999h"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn what_is_written_reads_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let duration = Duration::from_secs(rng.u64(..1_000_000));
            assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
        }
    }
}
