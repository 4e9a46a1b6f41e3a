//! Sprig's functions for paths. The `os` ones use `/` on every platform, so that a chart renders alike on all.

use bstr::ByteSlice;

use super::Table;
use crate::value::Str;

pub(super) fn add_to(table: &mut Table) {
    table.add("isAbs osIsAbs", |path: Str| path.starts_with(b"/"));
    table.add("clean osClean", |path: Str| clean(&path));
    table.add("dir osDir", |path: Str| clean(split(&path).0));
    table.add("base osBase", |path: Str| match split(path.trim_end_with(|last| last == '/')).1 {
        b"" => Str::from(if path.is_empty() { "." } else { "/" }),
        name => name.into(),
    });
    table.add("ext osExt", |path: Str| {
        let name = split(&path).1;
        Str::from(&name[name.rfind_byte(b'.').unwrap_or(name.len())..])
    });
}

/// The folder, with its last slash, and the name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.rfind_byte(b'/').map_or(0, |slash| slash + 1))
}

fn clean(path: &[u8]) -> Vec<u8> {
    let root: &[u8] = if path.starts_with(b"/") { b"/" } else { b"" };
    let mut names: Vec<&[u8]> = Vec::new();
    for name in path.split_str("/") {
        match name {
            b"" | b"." => {}
            b".." if names.pop_if(|last| *last != b"..").is_some() || !root.is_empty() => {}
            _ => names.push(name),
        }
    }
    if names.is_empty() && root.is_empty() { b".".into() } else { [root, &names.join(&b'/')].concat() }
}
