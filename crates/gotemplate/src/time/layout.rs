//! Go's layouts, which describe a format by showing 2 January 2006, 15:04:05 MST in it.

use super::Time;

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Year,
    YearOfCentury,
    Month,
    Day,
    DayOfYear,
    Hour,
    HourOf12,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Item {
    Literal(u8),
    /// With the width that it is padded to, and the padding.
    Number(Unit, usize, char),
    MonthName {
        is_short: bool,
    },
    WeekdayName {
        is_short: bool,
    },
    /// The words for before and after noon.
    Meridiem([&'static str; 2]),
    ZoneName,
    /// `fields` counts hours, minutes and seconds.
    Offset {
        z_for_utc: bool,
        colon: &'static str,
        fields: usize,
    },
    Fraction {
        separator: u8,
        digits: usize,
        trims_zeros: bool,
    },
}

/// Longer ones first.
const NUMBERS: [(&str, Unit, usize, char); 16] = [
    ("2006", Unit::Year, 4, '0'),
    ("002", Unit::DayOfYear, 3, '0'),
    ("__2", Unit::DayOfYear, 3, ' '),
    ("01", Unit::Month, 2, '0'),
    ("02", Unit::Day, 2, '0'),
    ("03", Unit::HourOf12, 2, '0'),
    ("04", Unit::Minute, 2, '0'),
    ("05", Unit::Second, 2, '0'),
    ("06", Unit::YearOfCentury, 2, '0'),
    ("15", Unit::Hour, 2, '0'),
    ("_2", Unit::Day, 2, ' '),
    ("1", Unit::Month, 1, '0'),
    ("2", Unit::Day, 1, '0'),
    ("3", Unit::HourOf12, 1, '0'),
    ("4", Unit::Minute, 1, '0'),
    ("5", Unit::Second, 1, '0'),
];
const OFFSETS: [(&str, &str, usize); 5] =
    [("070000", "", 3), ("07:00:00", ":", 3), ("0700", "", 2), ("07:00", ":", 2), ("07", "", 1)];

pub(super) fn items(mut layout: &[u8]) -> impl Iterator<Item = Item> + Clone {
    std::iter::from_fn(move || {
        let (item, length) = first_item(layout).or_else(|| Some((Item::Literal(*layout.first()?), 1)))?;
        layout = &layout[length..];
        Some(item)
    })
}

fn first_item(layout: &[u8]) -> Option<(Item, usize)> {
    let starts = |prefix: &str| layout.starts_with(prefix.as_bytes());
    let ends_word = !layout.get(3).is_some_and(u8::is_ascii_lowercase);
    Some(match layout {
        _ if starts("January") => (Item::MonthName { is_short: false }, 7),
        _ if starts("Jan") && ends_word => (Item::MonthName { is_short: true }, 3),
        _ if starts("Monday") => (Item::WeekdayName { is_short: false }, 6),
        _ if starts("Mon") && ends_word => (Item::WeekdayName { is_short: true }, 3),
        _ if starts("MST") => (Item::ZoneName, 3),
        _ if starts("PM") => (Item::Meridiem(["AM", "PM"]), 2),
        _ if starts("pm") => (Item::Meridiem(["am", "pm"]), 2),
        _ if starts("_2006") => return None,
        [sign @ (b'-' | b'Z'), rest @ ..] => {
            let (text, colon, fields) =
                OFFSETS.into_iter().find(|(text, ..)| rest.starts_with(text.as_bytes()))?;
            (Item::Offset { z_for_utc: *sign == b'Z', colon, fields }, 1 + text.len())
        }
        [separator @ (b'.' | b','), digit @ (b'0' | b'9'), ..] => {
            let digits = layout[1..].iter().take_while(|byte| *byte == digit).count();
            let item = Item::Fraction { separator: *separator, digits, trims_zeros: *digit == b'9' };
            (!layout.get(1 + digits).is_some_and(u8::is_ascii_digit)).then_some((item, 1 + digits))?
        }
        _ => {
            let (text, unit, width, padding) = NUMBERS.into_iter().find(|(text, ..)| starts(text))?;
            (Item::Number(unit, width, padding), text.len())
        }
    })
}

pub(super) fn abbreviated(name: &str, is_short: bool) -> &str {
    if is_short { &name[..3] } else { name }
}

impl Time {
    pub fn format(&self, layout: &[u8]) -> Vec<u8> {
        let mut text = Vec::new();
        for item in items(layout) {
            match item {
                Item::Literal(byte) => text.push(byte),
                _ => text.extend_from_slice(self.format_item(item).as_bytes()),
            }
        }
        text
    }

    fn format_item(&self, item: Item) -> String {
        let civil = self.civil();
        match item {
            Item::Literal(byte) => char::from(byte).into(),
            Item::Number(unit, width, ' ') => format!("{:width$}", self.number(unit)),
            Item::Number(unit, width, _) => {
                let number = self.number(unit);
                format!("{}{:0width$}", if number < 0 { "-" } else { "" }, number.abs())
            }
            Item::MonthName { is_short } => abbreviated(MONTHS[civil.month() as usize - 1], is_short).into(),
            Item::WeekdayName { is_short } => {
                abbreviated(WEEKDAYS[civil.weekday().to_sunday_zero_offset() as usize], is_short).into()
            }
            Item::Meridiem(words) => words[usize::from(civil.hour() >= 12)].into(),
            Item::ZoneName => match self.zone_name() {
                name if name.is_empty() => {
                    self.format_item(Item::Offset { z_for_utc: false, colon: "", fields: 2 })
                }
                name => name,
            },
            Item::Offset { z_for_utc: true, .. } if self.offset().is_zero() => "Z".into(),
            Item::Offset { colon, fields, .. } => {
                let seconds = self.offset().seconds();
                let parts = [seconds / 3600, seconds / 60 % 60, seconds % 60]
                    .map(|part| format!("{:02}", part.abs()));
                format!("{}{}", if seconds <= -60 { '-' } else { '+' }, parts[..fields].join(colon))
            }
            Item::Fraction { separator, digits, trims_zeros } => {
                let all = format!("{:09}", civil.subsec_nanosecond());
                let shown = all[..digits.min(9)].trim_end_matches(|digit| trims_zeros && digit == '0');
                if shown.is_empty() { String::new() } else { format!("{}{shown}", char::from(separator)) }
            }
        }
    }

    fn number(&self, unit: Unit) -> i16 {
        let civil = self.civil();
        match unit {
            Unit::Year => civil.year(),
            Unit::YearOfCentury => civil.year().max(0) % 100,
            Unit::Month => civil.month().into(),
            Unit::Day => civil.day().into(),
            Unit::DayOfYear => civil.day_of_year(),
            Unit::Hour => civil.hour().into(),
            Unit::HourOf12 => (i16::from(civil.hour()) + 11) % 12 + 1,
            Unit::Minute => civil.minute().into(),
            Unit::Second => civil.second().into(),
        }
    }
}
