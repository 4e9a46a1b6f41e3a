//! The types that get a page.

use serde_json::Value as Json;

use super::entries;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Resource,
    DataSource,
    Ephemeral,
    List,
    Action,
}

/// What a sort is called in each place.
pub struct Names {
    /// In a configuration, and in the files of examples.
    pub keyword: &'static str,
    pub title: &'static str,
    schema_section: &'static str,
    folder: &'static str,
}

impl Sort {
    const ALL: [Self; 5] = [Self::Resource, Self::DataSource, Self::Ephemeral, Self::List, Self::Action];

    pub fn names(self) -> Names {
        let (keyword, title, schema_section, folder) = match self {
            Self::Resource => ("resource", "Resource", "resource_schemas", "resources"),
            Self::DataSource => ("data", "Data Source", "data_source_schemas", "data-sources"),
            Self::Ephemeral => {
                ("ephemeral", "Ephemeral Resource", "ephemeral_resource_schemas", "ephemeral-resources")
            }
            Self::List => ("list", "List Resource", "list_resource_schemas", "list-resources"),
            Self::Action => ("action", "Action", "action_schemas", "actions"),
        };
        Names { keyword, title, schema_section, folder }
    }

    /// The path in `docs` of a type's page.
    pub fn page(self, name: &str) -> String {
        format!("{}/{}.md", self.names().folder, name.split_once('_').map_or(name, |(_, rest)| rest))
    }
}

pub struct Subject<'a> {
    pub name: &'a str,
    pub sort: Sort,
    pub page: String,
    /// Its root block, in the CLI's JSON.
    pub block: &'a Json,
    /// Its row in the provider's table of types, or null if it is written by hand.
    pub row: &'a Json,
}

impl<'a> Subject<'a> {
    pub fn all(schema: &'a Json, types: &'a Json) -> Vec<Self> {
        let of_sort = |sort: Sort| {
            let rows = &types[sort.names().folder.replace('-', "_")];
            entries(&schema[sort.names().schema_section]).map(move |(name, ty)| Self {
                name,
                sort,
                page: sort.page(name),
                block: &ty["block"],
                row: &rows[name],
            })
        };
        Sort::ALL.into_iter().flat_map(of_sort).collect()
    }

    pub fn shape(&self) -> Option<&'a str> {
        self.row["shape"].as_str()
    }

    pub fn successor(&self) -> Option<&'a str> {
        self.row["successor"].as_str()
    }

    /// Lower for the page on which a reader would sooner look for a block.
    pub fn rank(&self) -> (Sort, bool) {
        (self.sort, self.successor().is_some())
    }
}
