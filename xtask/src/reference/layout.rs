//! Where each generated block is written, and under which heading.
//!
//! A resource's page has its top blocks and every block that only it has, each headed by its path. The rest, such
//! as the parts of a pod, are on one shared page, headed by their names in the API.

use std::collections::{BTreeMap, BTreeSet};

use shape::Table;

use super::subject::{Sort, Subject};

pub const SHARED: &str = "guides/shared-blocks.md";

pub struct Section<'a> {
    pub page: &'a str,
    pub shape: &'a str,
    /// Where it is in a type that has it.
    pub path: String,
    /// That type.
    pub example_user: &'a Subject<'a>,
    pub heading: String,
}

pub struct Layout<'a> {
    pub table: &'a Table,
    sections: Vec<Section<'a>>,
    /// The page of each shape, for the types that do not write it on their own page.
    homes: BTreeMap<&'a str, &'a str>,
}

impl<'a> Layout<'a> {
    pub fn new(table: &'a Table, subjects: &'a [Subject<'a>]) -> Self {
        let mut layout = Self { table, sections: Vec::new(), homes: homes(table, subjects) };
        let mut by_rank: Vec<_> = subjects.iter().collect();
        // So that of a block's variants, the Pod's or the Deployment's gets the plain name.
        by_rank.sort_by_key(|subject| {
            (subject.rank(), !matches!(subject.row["kind"].as_str(), Some("Pod" | "Deployment")))
        });
        for subject in by_rank {
            subject.shape().into_iter().for_each(|root| layout.place(subject, root, "", &subject.page));
        }
        layout
    }

    fn place(&mut self, subject: &'a Subject<'a>, parent: &str, prefix: &str, parent_page: &str) {
        for field in &self.table.shape(parent).fields {
            let Some(shape) = field.shape() else { continue };
            let is_current_resource = subject.rank() == (Sort::Resource, false);
            // Nearly every `metadata` is a variant of its own, so it is written beside the block that has it.
            let is_own_metadata = field.name == "metadata" && parent_page == subject.page;
            let is_inline = is_own_metadata || prefix.is_empty() && is_current_resource;
            let page =
                if is_inline { &subject.page } else { self.homes.get(shape).copied().unwrap_or(SHARED) };
            if (page == subject.page || page == SHARED) && self.find(page, shape).is_none() {
                let path = format!("{prefix}{}", field.name);
                let heading = if page == SHARED {
                    self.shared_heading(shape, subject, &path)
                } else {
                    format!("`{path}`")
                };
                let inner_prefix = format!("{path}.");
                self.sections.push(Section { page, shape, path, example_user: subject, heading });
                self.place(subject, shape, &inner_prefix, page);
            }
        }
    }

    /// The tables number the variants of an API type. A reader is told instead where a variant is used.
    fn shared_heading(&self, shape: &str, subject: &Subject<'_>, path: &str) -> String {
        let name = shape.split('#').next().unwrap_or(shape);
        let user = if subject.sort == Sort::Resource {
            subject.name.to_owned()
        } else {
            format!("data.{}", subject.name)
        };
        let is_free = |heading: &String| self.on(SHARED).all(|section| section.heading != *heading);
        [name.to_owned(), format!("{name} as in `{user}`")]
            .into_iter()
            .find(is_free)
            .unwrap_or_else(|| format!("{name} as in `{user}.{path}`"))
    }

    pub fn on(&self, page: &str) -> impl Iterator<Item = &Section<'a>> {
        self.sections.iter().filter(move |section| section.page == page)
    }

    fn find(&self, page: &str, shape: &str) -> Option<&Section<'a>> {
        self.on(page).find(|section| section.shape == shape)
    }

    /// The target of a link to a shape, from a page in any folder of `docs`.
    pub fn target(&self, shape: &str, from: &str) -> String {
        let at_home = || self.find(self.homes.get(shape)?, shape);
        let anywhere = || self.sections.iter().find(|section| section.shape == shape);
        match self.find(from, shape).or_else(at_home).or_else(anywhere) {
            Some(section) if section.page == from => anchor(&section.heading),
            Some(section) => format!("../{}{}", section.page, anchor(&section.heading)),
            None => String::new(),
        }
    }
}

/// The fragment that GitHub and the registries give a heading.
pub fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|character| character.is_alphanumeric() || "-_ ".contains(*character));
    format!("#{}", kept.collect::<String>().to_lowercase().replace(' ', "-"))
}

/// A shape lives with the one type that has it, or else on the shared page. Data sources and deprecated names
/// count only for shapes that nothing else has.
fn homes<'a>(table: &'a Table, subjects: &'a [Subject<'a>]) -> BTreeMap<&'a str, &'a str> {
    let mut users = BTreeMap::<_, BTreeSet<_>>::new();
    for subject in subjects {
        let mut below = BTreeSet::new();
        subject.shape().into_iter().for_each(|root| collect(table, root, &mut below));
        for shape in below {
            users.entry(shape).or_default().insert((subject.rank(), subject.page.as_str()));
        }
    }
    let home = |users: BTreeSet<(_, &'a str)>| match users.into_iter().take(2).collect::<Vec<_>>()[..] {
        [(_, page)] => page,
        [(rank, page), (next, _)] if rank != next => page,
        _ => SHARED,
    };
    users.into_iter().map(|(shape, users)| (shape, home(users))).collect()
}

fn collect<'a>(table: &'a Table, shape: &str, found: &mut BTreeSet<&'a str>) {
    for inner in table.shape(shape).fields.iter().filter_map(|field| field.shape()) {
        if found.insert(inner) {
            collect(table, inner, found);
        }
    }
}
