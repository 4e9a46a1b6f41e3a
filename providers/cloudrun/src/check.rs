//! Checks of single arguments. Each passes a value that is unset or not known yet.

use std::ops::RangeInclusive;

use tfplugin::{Call, Diagnostic, Path, Value};

/// The most seconds that a duration can hold in Google's APIs.
pub const LONGEST: f64 = 315_576_000_000.0;

/// A duration as Google's APIs write it, such as `3.5s`.
pub fn seconds(text: &str) -> Option<f64> {
    text.strip_suffix('s')
        .filter(|number| number.chars().all(|c| c.is_ascii_digit() || c == '.'))?
        .parse()
        .ok()
}

pub fn duration(call: &Call, config: &Value, path: Path, range: RangeInclusive<f64>) {
    let Some(text) = config.at(&path).as_text() else { return };
    let detail = match (seconds(text), operation::parse_duration(text)) {
        (Some(seconds), _) if range.contains(&seconds) => return,
        (Some(_), _) => format!("It must be from {}s to {}s, not {text}.", range.start(), range.end()),
        (None, Ok(meant)) => {
            format!("Google takes seconds only: write \"{}s\", not {text:?}.", meant.as_secs_f64())
        }
        (None, Err(_)) => format!("{text:?} is not a number of seconds, such as \"600s\"."),
    };
    call.report(Diagnostic::error("Invalid duration", detail).at(path));
}

pub fn whole_number(call: &Call, config: &Value, path: Path, range: RangeInclusive<i32>) {
    let Some(number) = config.at(&path).as_number() else { return };
    if !number
        .as_i64()
        .and_then(|whole| i32::try_from(whole).ok())
        .is_some_and(|whole| range.contains(&whole))
    {
        let detail =
            format!("It must be a whole number from {} to {}, not {number}.", range.start(), range.end());
        call.report(Diagnostic::error("Invalid number", detail).at(path));
    }
}

/// Blocks such as `env`, each of which has a `name`.
pub fn distinct_names(call: &Call, config: &Value, path: Path) {
    let mut names: Vec<_> =
        config.at(&path).items().iter().filter_map(|item| item["name"].as_str()).collect();
    names.sort_unstable();
    if let Some([name, _]) = names.array_windows().find(|[one, next]| one == next) {
        call.report(
            Diagnostic::error("Duplicate name", format!("{name:?} is given more than once.")).at(path),
        );
    }
}

/// Dropping a null would shift the arguments after it.
pub fn no_null_items(call: &Call, config: &Value, path: Path) {
    if let Some(index) = config.at(&path).items().iter().position(Value::is_null) {
        let detail = "Remove it, for instance with `compact()`, or write \"\" for an empty argument.";
        call.report(Diagnostic::error("Null in a list", detail).at(path.index(index)));
    }
}
