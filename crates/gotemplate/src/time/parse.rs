//! Reads a time by a layout.

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};

use super::layout::{self, Item, MONTHS, Unit, WEEKDAYS};
use super::{Time, Zone};
use crate::error::Result;

impl Time {
    /// Go's `ParseInLocation`. Text that names no zone is in `local`.
    pub fn parse(layout: &[u8], text: &[u8], local: TimeZone) -> Result<Self> {
        let mut reader = Reader { rest: text, ..Reader::default() };
        let civil =
            reader.read(layout).and_then(|()| reader.civil()).ok_or("the time does not fit the layout")?;
        let in_local = Self::from_civil(civil, local.clone().into())?;
        let name = reader.zone_name.map(String::from_utf8_lossy);
        let fixed =
            |offset| Self::from_civil(civil, Zone::fixed(offset, name.as_deref().unwrap_or_default()));
        let is_local_name = |time: &Self| name.as_ref().is_none_or(|name| *name == time.zone_name());
        let time = match (reader.offset, name.as_deref()) {
            _ if reader.is_utc => Self::from_civil(civil, Zone::utc())?,
            (Some(offset), _) => {
                let time = fixed(offset)?;
                let moved = time.in_zone(local.clone().into());
                if moved.offset() == offset && is_local_name(&moved) { moved } else { time }
            }
            (None, Some(name)) if !is_local_name(&in_local) => {
                // Go shows `GMT+3` with that offset, but reads the time as UTC.
                let hours = name.strip_prefix("GMT").and_then(|hours| hours.parse().ok());
                let offset = hours.and_then(|hours| Offset::from_hours(hours).ok()).unwrap_or(Offset::UTC);
                fixed(Offset::UTC)?.in_zone(Zone::fixed(offset, name))
            }
            _ => in_local,
        };
        Ok(Self { local, ..time })
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    year: i16,
    month: Option<i8>,
    day: Option<i8>,
    day_of_year: Option<i16>,
    clock: [i8; 3],
    nanosecond: i32,
    is_afternoon: Option<bool>,
    is_utc: bool,
    offset: Option<Offset>,
    zone_name: Option<&'a [u8]>,
}

impl Reader<'_> {
    fn read(&mut self, layout: &[u8]) -> Option<()> {
        let mut items = layout::items(layout).peekable();
        while let Some(item) = items.next() {
            if item == Item::Literal(b' ') {
                while items.next_if_eq(&item).is_some() {}
            }
            self.item(item)?;
            // Seconds may have a fraction that the layout does not show.
            let mut later = items.clone().filter(|item| !matches!(item, Item::Literal(_)));
            if matches!(item, Item::Number(Unit::Second, ..))
                && !matches!(later.next(), Some(Item::Fraction { .. }))
            {
                self.fraction(usize::MAX);
            }
        }
        self.rest.is_empty().then_some(())
    }

    fn eat(&mut self, text: impl AsRef<[u8]>) -> Option<()> {
        self.rest.strip_prefix(text.as_ref()).map(|rest| self.rest = rest)
    }

    fn item(&mut self, item: Item) -> Option<()> {
        match item {
            Item::Literal(b' ') => {
                self.eat(" ").or(self.rest.is_empty().then_some(()))?;
                while self.eat(" ").is_some() {}
            }
            Item::Literal(byte) => self.eat([byte])?,
            Item::Number(unit, width, padding) => self.number(unit, width, padding)?,
            Item::MonthName { is_short } => self.month = Some(self.name(&MONTHS, is_short)? as i8 + 1),
            Item::WeekdayName { is_short } => self.name(&WEEKDAYS, is_short).map(drop)?,
            Item::Meridiem(words) => {
                self.is_afternoon = Some(words.iter().position(|word| self.eat(word).is_some())? == 1);
            }
            Item::ZoneName if self.eat("UTC").is_some() => self.is_utc = true,
            Item::ZoneName => self.zone_name = Some(self.rest.split_off(..zone_name_length(self.rest)?)?),
            Item::Offset { z_for_utc: true, .. } if self.eat("Z").is_some() => self.is_utc = true,
            Item::Offset { colon, fields, .. } => self.offset = Some(self.offset(colon, fields)?),
            Item::Fraction { trims_zeros: true, .. } => drop(self.fraction(usize::MAX)),
            Item::Fraction { digits, .. } => (self.fraction(digits)? == digits).then_some(())?,
        }
        Some(())
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i16> {
        let count = self.rest.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let digits = self.rest.split_off(..count).filter(|_| count >= least)?;
        Some(digits.iter().fold(0, |sum, digit| sum * 10 + i16::from(digit - b'0')))
    }

    fn number(&mut self, unit: Unit, width: usize, padding: char) -> Option<()> {
        for _ in (1..width).filter(|_| padding == ' ') {
            self.eat(" ");
        }
        let number =
            self.digits(if padding == ' ' || unit == Unit::Hour { 1 } else { width }, width.max(2))?;
        let up_to = |most| (number <= most).then_some(number as i8);
        match unit {
            Unit::Year => self.year = number,
            Unit::YearOfCentury => self.year = number + if number >= 69 { 1900 } else { 2000 },
            Unit::Month => self.month = Some(up_to(12)?),
            Unit::Day => self.day = Some(up_to(99)?),
            Unit::DayOfYear => self.day_of_year = Some(number),
            Unit::Hour => self.clock[0] = up_to(23)?,
            Unit::HourOf12 => self.clock[0] = up_to(12)?,
            Unit::Minute => self.clock[1] = up_to(59)?,
            Unit::Second => self.clock[2] = up_to(59)?,
        }
        Some(())
    }

    fn name(&mut self, names: &[&str], is_short: bool) -> Option<usize> {
        names.iter().map(|name| layout::abbreviated(name, is_short)).position(|name| {
            let is_next =
                self.rest.get(..name.len()).is_some_and(|text| text.eq_ignore_ascii_case(name.as_bytes()));
            is_next && self.rest.split_off(..name.len()).is_some()
        })
    }

    fn offset(&mut self, colon: &str, fields: usize) -> Option<Offset> {
        let sign = self.eat("+").map(|()| 1).or_else(|| self.eat("-").map(|()| -1))?;
        let mut seconds = 3600 * i32::from(self.digits(2, 2).filter(|hours| *hours <= 24)?);
        for scale in [60, 1].into_iter().take(fields - 1) {
            self.eat(colon)?;
            seconds += scale * i32::from(self.digits(2, 2).filter(|part| *part <= 60)?);
        }
        Offset::from_seconds(sign * seconds).ok()
    }

    /// Reads a fraction of a second if one comes next, and gives the number of its digits.
    fn fraction(&mut self, most: usize) -> Option<usize> {
        let [b'.' | b',', rest @ ..] = self.rest else { return None };
        let count = Some(rest.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count())
            .filter(|n| *n > 0)?;
        let digits = rest[..count].iter().chain(b"00000000").take(9);
        self.nanosecond = digits.fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'));
        self.rest = &rest[count..];
        Some(count)
    }

    fn civil(&self) -> Option<DateTime> {
        let date = match self.day_of_year {
            Some(day) => Date::new(self.year, 1, 1).ok()?.with().day_of_year(day).build().ok()?,
            None => Date::new(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok()?,
        };
        let agrees = self.month.is_none_or(|month| month == date.month())
            && self.day.is_none_or(|day| day == date.day());
        let hour = match (self.is_afternoon, self.clock[0]) {
            (Some(true), hour @ ..12) => hour + 12,
            (Some(false), 12) => 0,
            (_, hour) => hour,
        };
        let time = jiff::civil::Time::new(hour, self.clock[1], self.clock[2], self.nanosecond).ok()?;
        agrees.then(|| date.to_datetime(time))
    }
}

/// The length of what looks like a zone's abbreviation.
fn zone_name_length(text: &[u8]) -> Option<usize> {
    let hours_length = |text: &[u8]| {
        let [b'+' | b'-', rest @ ..] = text else { return None };
        let digits = &rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()];
        str::from_utf8(digits).ok()?.parse::<u8>().ok().filter(|hours| *hours <= 23).map(|_| 1 + digits.len())
    };
    match (text, text.iter().take_while(|byte| byte.is_ascii_uppercase()).count()) {
        _ if text.len() < 3 => None,
        ([b'C', b'h', b'S', b'T', ..] | [b'M', b'e', b'S', b'T', ..], _) => Some(4),
        ([b'G', b'M', b'T', rest @ ..], _) => Some(3 + hours_length(rest).unwrap_or(0)),
        (_, 0) => hours_length(text),
        (_, 3) => Some(3),
        (_, length @ (4 | 5)) if text[length - 1] == b'T' || &text[..length] == b"WITA" => Some(length),
        _ => None,
    }
}
