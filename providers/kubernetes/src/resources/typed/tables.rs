//! The generated tables, read on first use.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;
use shape::Table;
use tfplugin::Diagnostic;

use k8s::core::{ApiKind, GroupKind};

/// The CLI folds warnings that share a title.
pub(super) const DEPRECATED: &str = "Deprecated Resource";

/// Every type, by its name.
#[derive(Clone, Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub(super) struct Rows {
    pub resources: BTreeMap<&'static str, Row>,
    pub data_sources: BTreeMap<&'static str, Row>,
}

/// One resource type or data source.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Row {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
    /// The name of its root in [`Row::table`].
    pub shape: &'static str,
    /// Whether hashicorp/kubernetes has it.
    pub inherited: bool,
    /// The version of its state.
    pub version: i64,
    /// The version of its identity in hashicorp/kubernetes, if it has one there.
    pub identity_version: Option<i64>,
    /// The default for each of its timeouts, unless that is the usual one.
    pub timeout: Option<&'static str>,
    /// Whether `timeouts` has `read`.
    pub read_timeout: bool,
    /// For a deprecated name, the type to move to.
    pub successor: Option<&'static str>,
    /// The API version that it stood for, which Kubernetes has removed.
    pub was: Option<&'static str>,
    /// Its arguments do not mean the same in today's API version, so it cannot write.
    pub read_only: bool,
    /// For a type that the user has added, what its definition says of the kind.
    #[serde(skip)]
    pub description: &'static str,
    /// For a type that the user has added, its table.
    #[serde(skip)]
    pub own_shapes: Option<&'static Table>,
}

// A test shows that both tables parse.
static BUILT_IN_ROWS: LazyLock<Rows> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../tables/types.json")).unwrap_or_default());
static SHAPES: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../tables/shapes.json")).unwrap_or_default());

pub(super) fn built_in_rows() -> &'static Rows {
    &BUILT_IN_ROWS
}

/// Those of the built-in types.
pub(super) fn shapes() -> &'static Table {
    &SHAPES
}

impl Row {
    pub fn is_added(&self) -> bool {
        self.own_shapes.is_some()
    }

    pub fn table(&self) -> &'static Table {
        self.own_shapes.unwrap_or_else(shapes)
    }

    pub fn api_kind(&self, api_version: &str) -> ApiKind {
        ApiKind::new(api_version, self.kind, self.plural, self.namespaced)
    }

    pub fn group_kind(&self) -> GroupKind<'static> {
        GroupKind::new(self.api_version, self.kind)
    }

    /// What to move to, and how, if `name` is deprecated.
    pub fn move_advice(&self, name: &str) -> Option<String> {
        let successor = self.successor?;
        let removal = self.was.map(|was| format!("Kubernetes has removed {was}, which {name} stood for. "));
        Some(format!(
            "{}Use {successor}. A `moved` block takes the resource there without touching the object.",
            removal.unwrap_or_default()
        ))
    }

    pub fn deprecation(&self, name: &str) -> Option<Diagnostic> {
        self.move_advice(name)
            .map(|detail| Diagnostic::warning(DEPRECATED, format!("{name} is deprecated. {detail}")))
    }
}
