//! TOML as BurntSushi/toml reads and writes it.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use toml::value::{Datetime, Offset as TomlOffset};

use super::json_writer::push_escaped;
use crate::error::Result;
use crate::limits::{self, Depth};
use crate::time::{Time, Zone};
use crate::value::{List, Map, Str, Value};
use crate::{format, text};

pub(crate) fn read(text: &[u8]) -> Result<Value> {
    let text = str::from_utf8(text).map_err(|_| "toml: the text is not UTF-8")?;
    let table = text.parse::<toml::Table>().map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("toml: line {}: {}", before.split('\n').count(), error.message())
    })?;
    from_toml(&toml::Value::Table(table), Depth::TOP)
}

fn from_toml(value: &toml::Value, depth: Depth) -> Result<Value> {
    let inner = depth.inner()?;
    Ok(match value {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(number) => Value::Int64(*number),
        toml::Value::Float(number) => Value::Float(*number),
        toml::Value::Boolean(flag) => Value::Bool(*flag),
        toml::Value::Datetime(time) => from_datetime(time).ok_or("toml: invalid datetime")?.into(),
        toml::Value::Array(items) => {
            Value::List(items.iter().map(|item| from_toml(item, inner)).collect::<Result<_>>()?)
        }
        toml::Value::Table(entries) => {
            let entries = entries.iter().map(|(key, item)| Ok((key.as_str(), from_toml(item, inner)?)));
            Value::Map(entries.collect::<Result<Map>>()?)
        }
    })
}

fn from_datetime(Datetime { date, time, offset }: &Datetime) -> Option<Time> {
    let zone = match (offset, date, time) {
        (Some(TomlOffset::Z), ..) => Zone::utc(),
        (Some(TomlOffset::Custom { minutes }), ..) => {
            Zone::fixed(Offset::from_seconds(i32::from(*minutes) * 60).ok()?, "")
        }
        (None, None, _) => Zone::fixed(Offset::UTC, "time-local"),
        (None, _, None) => Zone::fixed(Offset::UTC, "date-local"),
        (None, ..) => Zone::fixed(Offset::UTC, "datetime-local"),
    };
    let date = date.map_or(Ok(Date::ZERO), |date| date.to_string().parse()).ok()?;
    let time = time.map_or(Ok(jiff::civil::Time::MIN), |time| time.to_string().parse()).ok()?;
    Time::from_civil(DateTime::from_parts(date, time), zone).ok()
}

pub(crate) fn write(value: &Value) -> Result<String> {
    let mut writer = Writer::default();
    match Item::of(value)? {
        Item::Table(entries) => writer.table(entries, Depth::TOP)?,
        Item::Tables(_) => return Err("toml: top-level values must be Go maps or structs".into()),
        Item::Plain => writer.inline(value, Depth::TOP)?,
    }
    Ok(writer.text)
}

/// How a value is laid out.
enum Item {
    Plain,
    Table(Vec<(Str, Value)>),
    Tables(List),
}

impl Item {
    fn of(value: &Value) -> Result<Self> {
        let entries = |value: &Value| value.marshaled().named_entries(str::to_owned);
        let is_table = |value: &Value| matches!(value.marshaled(), Value::Map(_) | Value::Object(_));
        limits::spend(value.steps())?;
        Ok(match value.items()? {
            _ if value.is_null() => Self::Plain,
            Some(list) if list.iter().any(Value::is_nil) => {
                return Err("toml: cannot encode array with nil element".into());
            }
            Some(list) if !list.is_empty() && list.iter().all(is_table) => Self::Tables(list),
            _ => entries(value).map_or(Self::Plain, Self::Table),
        })
    }
}

#[derive(Default)]
struct Writer {
    text: String,
    /// The keys of the current table, as they are written.
    path: Vec<String>,
}

impl Writer {
    /// Tables come last, since they take all that follows them.
    fn in_order(entries: Vec<(Str, Value)>) -> Result<Vec<(String, Value, Item)>> {
        let items =
            entries.into_iter().map(|(name, value)| Item::of(&value).map(|item| (key(&name), value, item)));
        let mut items = items.collect::<Result<Vec<_>>>()?;
        items.sort_by_key(|(.., item)| !matches!(item, Item::Plain));
        Ok(items)
    }

    fn table(&mut self, entries: Vec<(Str, Value)>, depth: Depth) -> Result<()> {
        let inner = depth.inner()?;
        for (key, value, item) in
            Self::in_order(entries)?.into_iter().filter(|(_, value, _)| !value.is_null())
        {
            let indent = "  ".repeat(self.path.len());
            if matches!(item, Item::Plain) {
                self.text += &format!("{indent}{key} = ");
                self.inline(&value, inner)?;
                self.text += "\n";
                continue;
            }
            self.path.push(key);
            let path = self.path.join(".");
            match item {
                Item::Tables(tables) => {
                    for table in tables.iter() {
                        self.header(&format!("{indent}[[{path}]]\n"), true)?;
                        self.table(
                            table.marshaled().named_entries(str::to_owned).unwrap_or_default(),
                            inner,
                        )?;
                    }
                }
                Item::Table(entries) => {
                    self.header(&format!("{indent}[{path}]\n"), indent.is_empty())?;
                    self.table(entries, inner)?;
                }
                Item::Plain => {}
            }
            self.path.pop();
        }
        Ok(())
    }

    fn header(&mut self, header: &str, is_set_apart: bool) -> Result<()> {
        self.text += if is_set_apart && !self.text.is_empty() { "\n" } else { "" };
        self.text += header;
        limits::check_bytes(self.text.len())
    }

    fn inline(&mut self, value: &Value, depth: Depth) -> Result<()> {
        let inner = depth.inner()?;
        match (value.marshaled(), Item::of(value)?) {
            (Value::String(text), _) if value.downcast::<Time>().is_some() => self.text += &text.to_text(),
            (Value::String(text), _) => self.text += &quoted(&text),
            (Value::Float(number), _) => self.text += &float(number),
            (_, Item::Table(entries)) => {
                self.text += "{";
                let entries = Self::in_order(entries)?;
                for (index, (key, item, _)) in
                    entries.iter().enumerate().filter(|(_, (_, item, _))| !item.is_null())
                {
                    self.text += &format!("{key} = ");
                    self.inline(item, inner)?;
                    // As in Helm, a comma stays even if all that follows is nil.
                    self.text += if index + 1 < entries.len() { ", " } else { "" };
                }
                self.text += "}";
            }
            (value, _) if let Some(list) = value.items()? => {
                self.text += "[";
                for (index, item) in list.iter().enumerate() {
                    self.text += if index > 0 { ", " } else { "" };
                    self.inline(item, inner)?;
                }
                self.text += "]";
            }
            (value, _) => self.text += &format::display(&value)?.to_text(),
        }
        limits::check_bytes(self.text.len())
    }
}

fn float(number: f64) -> String {
    let text = number.to_string().to_lowercase();
    if number.is_finite() && !text.contains('.') { text + ".0" } else { text }
}

fn key(name: &[u8]) -> String {
    let is_bare =
        !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
    if is_bare { text::to_utf8(name) } else { quoted(name) }
}

fn quoted(text: &[u8]) -> String {
    let mut quoted = String::from('"');
    text::chars(text)
        .for_each(|character| push_escaped(&mut quoted, character, character.is_ascii_control()));
    quoted + "\""
}
