//! Sprig's functions for lists. A `must` function differs only in how Go reports its failure.

use std::collections::HashSet;

use super::Table;
use super::numbers::to_int;
use crate::error::Result;
use crate::limits::{self, Depth};
use crate::value::{List, Value};

pub(super) fn add_to(table: &mut Table) {
    table.add("list tuple", |items: Vec<Value>| List::from(items));
    table.add("append mustAppend push mustPush", |list: Value, item: Value| {
        items(&list).map(|list| List::from([&list[..], &[item]].concat()))
    });
    table.add("prepend mustPrepend", |list: Value, item: Value| {
        items(&list).map(|list| List::from([&[item], &list[..]].concat()))
    });
    table.add("concat", concat);

    table.add("first mustFirst", |list: Value| {
        items(&list).map(|list| list.first().cloned().unwrap_or_default())
    });
    table.add("last mustLast", |list: Value| {
        items(&list).map(|list| list.last().cloned().unwrap_or_default())
    });
    table.add("rest mustRest", |list: Value| items(&list).map(|list| others(list.split_first())));
    table.add("initial mustInitial", |list: Value| items(&list).map(|list| others(list.split_last())));
    table.add("slice mustSlice", slice);
    table.add("chunk mustChunk", chunk);

    table.add("reverse mustReverse", |list: Value| {
        items(&list).map(|list| List::from_iter(list.iter().rev().cloned()))
    });
    table.add("compact mustCompact", |list: Value| filter(&list, |item| Ok(item.is_true())));
    table.add("without mustWithout", |list: Value, unwanted: Vec<Value>| {
        filter(&list, |item| Ok(!contains(&unwanted, item)?))
    });
    table.add("uniq mustUniq", uniq);
    table.add(
        "has mustHas",
        |item: Value, list: Value| {
            if list.is_nil() { Ok(false) } else { contains(&items(&list)?, &item) }
        },
    );
}

fn items(list: &Value) -> Result<List> {
    Ok(list.items()?.ok_or_else(|| format!("expected a list; got {}", list.type_name()))?)
}

fn others(split: Option<(&Value, &[Value])>) -> List {
    split.map_or_else(|| List::nil(List::ANY), |(_, others)| others.to_vec().into())
}

fn contains(list: &[Value], wanted: &Value) -> Result<bool> {
    let mut results = list.iter().map(|item| item.deep_equal(wanted, Depth::TOP));
    results.find(|result| *result != Ok(false)).unwrap_or(Ok(false))
}

fn filter(list: &Value, mut is_kept: impl FnMut(&Value) -> Result<bool>) -> Result<List> {
    let kept = |item: &Value| is_kept(item).map(|is_kept| is_kept.then(|| item.clone())).transpose();
    items(list)?.iter().filter_map(kept).collect()
}

fn uniq(list: Value) -> Result<List> {
    let (mut strings, mut others) = (HashSet::new(), Vec::new());
    filter(&list, |item| match item {
        Value::String(text) => limits::spend(item.steps()).map(|()| strings.insert(text.clone())),
        _ => Ok((!contains(&others, item)?).then(|| others.push(item.clone())).is_some()),
    })
}

fn concat(lists: Vec<Value>) -> Result<List> {
    let mut all = Vec::new();
    for list in &lists {
        all.extend_from_slice(&items(list)?);
        limits::check_items(all.len())?;
    }
    Ok(if all.is_empty() { List::nil(List::ANY) } else { all.into() })
}

fn slice(value: Value, bounds: Vec<Value>) -> Result<Value> {
    let list = items(&value)?;
    if list.is_empty() {
        return Ok(Value::Nil);
    }
    let (start, end) = (bounds.first().map_or(0, to_int), bounds.get(1).map_or(list.len() as i64, to_int));
    let range = usize::try_from(start).ok().zip(usize::try_from(end).ok()).map(|(start, end)| start..end);
    let range = range.filter(|range| list.get(range.clone()).is_some());
    let range = range.ok_or_else(|| format!("{start} to {end} is out of range for {} items", list.len()))?;
    Ok(match value {
        Value::Bytes(bytes) => Value::Bytes(bytes[range].into()),
        _ => List::typed(list.type_name(), list[range].to_vec()).into(),
    })
}

fn chunk(size: i64, list: Value) -> Result<List> {
    let list = items(&list)?;
    let chunks = match usize::try_from(size) {
        Ok(size @ 1..) => list.chunks(size).map(|chunk| chunk.to_vec().into()).collect(),
        // Sprig's arithmetic happens to survive a negative size in these two cases.
        Err(_) if list.len() == 1 && size < -1 => vec![list.to_vec().into()],
        Err(_) if (2..=size.unsigned_abs() + 1).contains(&(list.len() as u64)) => Vec::new(),
        _ => return Err("the size must be at least 1".into()),
    };
    Ok(List::typed("[][]interface {}", chunks))
}
