//! Sprig's functions for times and durations.

use super::Table;
use crate::engine::Engine;
use crate::error::Result;
use crate::text;
use crate::time::{Duration, Time, Zone};
use crate::value::{Str, Value};

const LOCAL: &[u8] = b"Local";
const HTML_DATE: &[u8] = b"2006-01-02";

pub(super) fn add_to(table: &mut Table) {
    table.add("now", now);
    table.add("unixEpoch", |time: Time| time.unix().to_string());
    table.add("date", |engine: &mut Engine<'_>, layout: Str, time: Value| {
        format(engine, &layout, &time, LOCAL)
    });
    table.add("dateInZone date_in_zone", |engine: &mut Engine<'_>, layout: Str, time: Value, zone: Str| {
        format(engine, &layout, &time, &zone)
    });
    table.add("htmlDate", |engine: &mut Engine<'_>, time: Value| format(engine, HTML_DATE, &time, LOCAL));
    table.add("htmlDateInZone", |engine: &mut Engine<'_>, time: Value, zone: Str| {
        format(engine, HTML_DATE, &time, &zone)
    });

    table.add("mustToDate", parse);
    table.add("toDate", |engine: &mut Engine<'_>, layout: Str, text: Str| {
        parse(engine, layout, text).or_else(|error| error.recover(|_| Time::zero()))
    });
    table.add("dateModify date_modify", |change: Str, time: Time| {
        time.add(Duration::parse(&change.to_text()).unwrap_or_default())
    });
    table.add("mustDateModify must_date_modify", |change: Str, time: Time| {
        time.add(Duration::parse(&change.to_text()).ok_or("invalid duration; expected one like -1.5h")?)
    });

    table.add("ago", |engine: &mut Engine<'_>, time: Value| -> Result<String> {
        let time = to_time(engine, &time)?;
        Ok(now(engine).since(&time).round(Duration::SECOND).to_string())
    });
    table.add("duration", |seconds: Value| {
        let seconds = match seconds {
            Value::String(text) => text::parse_clamped(&text.to_text()),
            Value::Int64(seconds) => seconds,
            _ => 0,
        };
        Duration(seconds.wrapping_mul(Duration::SECOND)).to_string()
    });
    table.add("durationRound", duration_round);
}

fn now(engine: &mut Engine<'_>) -> Time {
    Time::new(engine.host.now(), engine.host.time_zone().into())
}

/// A time, or seconds since 1970. Anything else, even a float, stands for now.
fn to_time(engine: &mut Engine<'_>, value: &Value) -> Result<Time> {
    match value {
        Value::Int(seconds) | Value::Int64(seconds) => Time::from_unix(*seconds),
        _ => Ok(value.downcast().cloned().unwrap_or_else(|| now(engine))),
    }
}

fn format(engine: &mut Engine<'_>, layout: &[u8], time: &Value, zone: &[u8]) -> Result<Vec<u8>> {
    let zone = match zone {
        LOCAL => engine.host.time_zone().into(),
        _ => Zone::named(&text::to_utf8(zone)).unwrap_or_else(Zone::utc),
    };
    Ok(to_time(engine, time)?.in_zone(zone).format(layout))
}

fn parse(engine: &mut Engine<'_>, layout: Str, text: Str) -> Result<Time> {
    Time::parse(&layout, &text, engine.host.time_zone())
}

/// The duration in the largest unit that it exceeds.
fn duration_round(engine: &mut Engine<'_>, value: Value) -> String {
    const DAY: i64 = 24 * Duration::HOUR;
    const UNITS: [(i64, &str); 6] = [
        (365 * DAY, "y"),
        (30 * DAY, "mo"),
        (DAY, "d"),
        (Duration::HOUR, "h"),
        (Duration::MINUTE, "m"),
        (Duration::SECOND, "s"),
    ];
    let Duration(nanoseconds) = match &value {
        Value::String(text) => Duration::parse(&text.to_text()).unwrap_or_default(),
        Value::Int64(nanoseconds) => Duration(*nanoseconds),
        _ => value.downcast().map(|time| now(engine).since(time)).unwrap_or_default(),
    };
    let length = nanoseconds.saturating_abs();
    let unit = UNITS.into_iter().find(|(unit, _)| length > *unit);
    unit.map_or("0s".into(), |(unit, name)| format!("{}{name}", length / unit))
}
