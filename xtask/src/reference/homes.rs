//! The one page on which each generated block is written.

use std::collections::{BTreeMap, BTreeSet};

use shape::Table;

use super::page::Subject;

/// The page of the blocks that several types have.
pub const SHARED: &str = "guides/shared-blocks.md";

pub struct Homes<'a> {
    pub table: &'a Table,
    pages: BTreeMap<&'a str, &'a str>,
}

impl<'a> Homes<'a> {
    /// A block lives with the one type that has it, or else on the shared page. Data sources and
    /// deprecated names count only for blocks that nothing else has.
    pub fn new(table: &'a Table, subjects: &'a [Subject<'a>]) -> Self {
        let mut users = BTreeMap::<_, BTreeSet<_>>::new();
        for subject in subjects {
            let rank = (subject.sort != "Resource", subject.successor().is_some());
            let mut below = BTreeSet::new();
            subject.shape().into_iter().for_each(|root| collect(table, root, &mut below));
            for shape in below {
                users.entry(shape).or_default().insert((rank, subject.path.as_str()));
            }
        }
        let home = |users: BTreeSet<(_, &'a str)>| match users.into_iter().take(2).collect::<Vec<_>>()[..] {
            [(_, page)] => page,
            [(rank, page), (next, _)] if rank != next => page,
            _ => SHARED,
        };
        Self { table, pages: users.into_iter().map(|(shape, users)| (shape, home(users))).collect() }
    }

    /// The shapes that are written on a page.
    pub fn on(&self, page: &str) -> impl Iterator<Item = &'a str> {
        self.pages.iter().filter(move |(_, home)| **home == page).map(|(shape, _)| *shape)
    }

    /// A link to a shape, from a page in any folder of `docs`.
    pub fn link(&self, shape: &str, from: &str) -> String {
        let home = self.pages.get(shape).filter(|home| **home != from);
        let page = home.map(|home| format!("../{home}")).unwrap_or_default();
        format!("[{}]({page}#{})", title(shape), shape.to_lowercase().replace('#', "-"))
    }
}

/// `PodSpec#2` is "PodSpec 2".
pub fn title(shape: &str) -> String {
    shape.replace('#', " ")
}

fn collect<'a>(table: &'a Table, shape: &str, found: &mut BTreeSet<&'a str>) {
    for inner in table.shape(shape).fields.iter().filter_map(|field| field.shape()) {
        // A variant refers to its base.
        for name in [inner, inner.split('#').next().unwrap_or(inner)] {
            if found.insert(name) {
                collect(table, name, found);
            }
        }
    }
}
