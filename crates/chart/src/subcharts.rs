//! The tree of charts that one set of values enables: aliases, conditions, tags and imported values.

use std::cell::RefCell;
use std::rc::Rc;

use gotemplate::{Map, Value};

use crate::fields::Fields;
use crate::values::coalesce::{Nulls, fill, with_defaults};
use crate::values::{at_path, deep_copy, map_at_path};
use crate::{Chart, Dependency, Metadata, RenderError};

/// Aliases multiply with each level, so a small chart could ask for millions of subcharts.
const MAX_CHARTS: usize = 2000;

/// A chart in its place in the tree.
#[derive(Clone)]
pub struct Node<'a> {
    pub chart: &'a Chart,
    /// Its alias, or else its name.
    pub name: String,
    pub defaults: Map,
    pub children: Vec<Node<'a>>,
    // Helm 3.18 shares the rest between two aliases of one chart. So only the first alias gets that chart's own
    // aliases and imports, and only the last gets the templates of a subchart that no dependency names. They are
    // shared here too, since a switch must not change what is rendered.
    path: Rc<RefCell<String>>,
    dependencies: Option<Vec<Rc<RefCell<Declared>>>>,
}

struct Declared {
    dependency: Dependency,
    has_imported: bool,
}

impl<'a> Node<'a> {
    /// The tree that the user's `values` enable.
    pub fn resolve(chart: &'a Chart, values: &Map) -> Result<Self, RenderError> {
        let mut root = Self::new(chart, chart.metadata.name.clone())?;
        let mut budget = MAX_CHARTS;
        root.enable(values, "", &mut budget)
            .and_then(|()| root.import_values())
            .map_err(RenderError::Merge)?;
        Ok(root)
    }

    fn new(chart: &'a Chart, path: String) -> Result<Self, RenderError> {
        let invalid = |problem| RenderError::File { file: format!("{path}/values.yaml"), problem };
        let child =
            |subchart: &'a Chart| Self::new(subchart, format!("{path}/charts/{}", subchart.metadata.name));
        let declare = |dependency: &Dependency| {
            Rc::new(RefCell::new(Declared { dependency: dependency.clone(), has_imported: false }))
        };
        Ok(Self {
            chart,
            name: chart.metadata.name.clone(),
            defaults: Fields::parse(&chart.values).map_err(invalid)?.into_map(),
            children: chart.subcharts.iter().map(|subchart| child(subchart)).collect::<Result<_, _>>()?,
            dependencies: chart.metadata.dependencies.as_ref().map(|all| all.iter().map(declare).collect()),
            path: Rc::new(path.into()),
        })
    }

    /// How the names of its templates start, such as `web/charts/redis`.
    pub fn path(&self) -> String {
        self.path.borrow().clone()
    }

    /// `Chart.yaml` as templates see it: under the alias, and with the enabled dependencies only.
    pub fn metadata(&self) -> Metadata {
        let current = |all: &Vec<Rc<RefCell<Declared>>>| {
            all.iter().map(|each| each.borrow().dependency.clone()).collect()
        };
        let dependencies = self.dependencies.as_ref().map(current);
        Metadata { name: self.name.clone(), dependencies, ..self.chart.metadata.clone() }
    }

    /// This chart and all below it, parents first.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }

    /// `values` are the root's at every level, and `prefix` leads to this chart's, as in `redis.`.
    fn enable(&mut self, values: &Map, prefix: &str, budget: &mut usize) -> Result<(), String> {
        let Some(mut declared) = self.dependencies.take() else { return Ok(()) };
        self.apply_aliases(&declared, budget)?;
        let values = with_defaults(self, values, Nulls::Delete)?;
        declared.retain(|declared| {
            let dependency = &mut declared.borrow_mut().dependency;
            dependency.enabled = is_enabled(dependency, &values, prefix);
            self.children.retain(|child| dependency.enabled || child.name != dependency.name);
            dependency.enabled
        });
        for child in &mut self.children {
            child.path.replace(format!("{}/charts/{}", self.path.borrow(), child.name));
            child.enable(&values, &format!("{prefix}{}.", child.name), budget)?;
        }
        self.dependencies = Some(declared).filter(|declared| !declared.is_empty());
        Ok(())
    }

    /// Leaves the subcharts that no dependency names, and then one for each dependency.
    fn apply_aliases(
        &mut self,
        declared: &[Rc<RefCell<Declared>>],
        budget: &mut usize,
    ) -> Result<(), String> {
        let is_declared = |child: &Self| {
            declared.iter().any(|each| each.borrow().dependency.is_met_by(&child.chart.metadata))
        };
        let (available, undeclared): (Vec<_>, _) =
            std::mem::take(&mut self.children).into_iter().partition(is_declared);
        self.children = undeclared;
        for declared in declared {
            let dependency = &mut declared.borrow_mut().dependency;
            let found = available.iter().find(|child| dependency.is_met_by(&child.chart.metadata));
            dependency.name = dependency.local_name().to_owned();
            if let Some(found) = found {
                let left = budget.checked_sub(found.all().len());
                *budget = left.ok_or_else(|| format!("aliases make more than {MAX_CHARTS} subcharts"))?;
                self.children.push(Self {
                    name: dependency.name.clone(),
                    path: Rc::default(),
                    ..found.clone()
                });
            }
        }
        Ok(())
    }

    /// Adds to each chart's defaults what it imports from its subcharts' defaults. Its own values win.
    fn import_values(&mut self) -> Result<(), String> {
        self.children.iter_mut().try_for_each(Self::import_values)?;
        let Some(declared) = &self.dependencies else { return Ok(()) };
        let (defaults, imported) = (with_defaults(self, &Map::new(), Nulls::Keep)?, Map::new());
        for declared in declared {
            let Declared { dependency, has_imported } = &mut *declared.borrow_mut();
            if std::mem::replace(has_imported, true) {
                dependency.imports.clear();
            }
            for import in &dependency.imports {
                if let Some(child) = map_at_path(&defaults, &format!("{}.{}", dependency.name, import.child))
                {
                    fill(&imported, &nest(&import.parent, child)?, Nulls::Keep);
                    // A map that is imported into itself has no end, which copying finds out.
                    deep_copy(&imported)?;
                }
            }
        }
        self.defaults = if imported.is_empty() { defaults } else { deep_copy(&defaults)? };
        fill(&self.defaults, &imported, Nulls::Keep);
        Ok(())
    }
}

/// The first condition that is a boolean decides. Otherwise any true tag enables, and any false one disables.
fn is_enabled(dependency: &Dependency, values: &Map, prefix: &str) -> bool {
    let mut conditions = dependency.condition.trim().split(',').filter(|condition| !condition.is_empty());
    conditions
        .find_map(|condition| at_path(values, &format!("{prefix}{condition}"))?.as_bool())
        .unwrap_or_else(|| {
            let tags = map_at_path(values, "tags").unwrap_or_default();
            dependency.tags.iter().filter_map(|tag| tags.get(tag)?.as_bool()).max().unwrap_or(true)
        })
}

/// A map that has `inner` at a dotted path.
fn nest(path: &str, inner: Map) -> Result<Map, String> {
    if path == "." {
        return Ok(inner);
    }
    if path.split('.').count() > kubeyaml::MAX_DEPTH {
        return Err(format!("a parent in `import-values` has more than {} parts", kubeyaml::MAX_DEPTH));
    }
    Ok(path.rsplit('.').fold(inner, |inner, key| Map::from_iter([(key, Value::from(inner))])))
}
