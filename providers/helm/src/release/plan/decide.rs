//! Whether an update needs a new revision, and of which version of the chart.

use std::collections::BTreeSet;

use chart::Chart;
use k8s::applier::{Set, digest};
use k8s::core::ordering::Event;
use k8s_terraform::outcome::UNFINISHED;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Value};

use crate::release::context::Context;
use crate::release::inputs::{Earlier, Inputs, WRITE_ONLY, merged};
use crate::release::record::{Loaded, Revision, Settings, Status};
use crate::release::schema::{OUTPUTS, is_alike};
use crate::release::state::{self, Known, Origin};
use crate::schema::is_set;
use crate::source;

/// The arguments that say which chart is meant.
const SOURCE: [&str; 4] = ["chart", "repository", "version", "devel"];
/// The arguments that give values.
const VALUES: [&str; 6] =
    ["values", "set", "set_list", "set_sensitive", "set_wo_revision", "values_wo_revision"];
/// The other arguments that go into a revision.
const OTHERS: [&str; 3] = ["postrender", "description", "render_subchart_notes"];

/// How a configuration differs from its state.
pub struct Edit<'a> {
    arguments: &'a Value,
    prior: &'a Value,
    known: &'a Known,
    changed: BTreeSet<&'a str>,
}

/// How a configuration compares with the newest revision.
pub enum Comparison {
    Same,
    /// A revision with these values is needed.
    Differs(Box<Inputs>),
}

impl<'a> Edit<'a> {
    /// `arguments` has its defaults.
    pub fn new(arguments: &'a Value, prior: &'a Value, known: &'a Known) -> Self {
        let is_reordered = |name: &'static str| {
            let (new, old) = (arguments[name].items(), prior[name].items());
            new.len() == old.len()
                && new.iter().all(|new| old.iter().any(|old| is_alike(new, old)))
                && merged(arguments, &[name]).ok() == merged(prior, &[name]).ok()
        };
        let is_same = |name: &str| match name {
            _ if is_alike(&arguments[name], &prior[name]) => true,
            "version" | "description" => arguments[name].is_null(),
            // hashicorp/helm 2 stored these in no order.
            "set" => !arguments[name].is_unknown() && is_reordered("set"),
            "set_sensitive" => !arguments[name].is_unknown() && is_reordered("set_sensitive"),
            _ => OUTPUTS.contains(&name) || WRITE_ONLY.iter().any(|(write_only, _)| *write_only == name),
        };
        let changed = arguments.entries().keys().map(String::as_str).filter(|name| !is_same(name)).collect();
        Self { arguments, prior, known, changed }
    }

    /// `planned` with each empty argument spelt as state has it. The CLI's second plan may find that nothing changes,
    /// and must then agree with the first.
    pub fn with_prior_spelling(&self, mut planned: Value) -> Value {
        for (name, value) in self.prior.entries() {
            if !OUTPUTS.contains(&name.as_str())
                && !planned[name.as_str()].is_unknown()
                && is_alike(value, &planned[name.as_str()])
            {
                planned.set(name, value);
            }
        }
        planned
    }

    /// Whether state shows nothing to do.
    pub fn is_settled(&self) -> bool {
        self.changed.is_empty()
            && self.known.drifted.is_empty()
            && self.prior[UNFINISHED].is_null()
            && self.is_deployed()
    }

    /// Whether only the record can tell if the newest revision is of this configuration.
    pub fn needs_record(&self) -> bool {
        self.known.origin != Origin::Applied
    }

    /// A repository's chart of one version is taken not to change, so a plan that changes nothing fetches nothing.
    pub fn needs_chart(&self) -> bool {
        !source::has_versions(self.arguments)
            || self.changes_any(&SOURCE)
            || self.changes_any(&["verify", "keyring"])
            || matches!(self.known.origin, Origin::Changed | Origin::Imported)
            || (is_set(self.arguments, "upgrade_crds") && !self.is_settled())
    }

    /// As in hashicorp/helm, a release without an exact `version` stays at the one that it has until something else
    /// calls for a revision, and with `upgrade_install` even then.
    pub fn version(&self) -> String {
        let wanted = self.arguments["version"].as_str().unwrap_or_default();
        let installed = [&self.prior["metadata"]["version"], &self.prior["version"]]
            .into_iter()
            .find_map(Value::as_text)
            .unwrap_or_default();
        let is_edited =
            self.known.origin != Origin::Imported && (self.changes_any(&SOURCE) || self.changes_revision());
        let stays = match wanted {
            "" => {
                !is_edited || (is_set(self.arguments, "upgrade_install") && !self.changed.contains("chart"))
            }
            range => !is_edited && state::meets(installed, range) && !state::meets(range, installed),
        };
        if stays { installed } else { wanted }.into()
    }

    /// `chart` is given if it [is needed](Self::needs_chart).
    pub async fn compare(
        &self,
        context: &Context<'_>,
        loaded: &Loaded,
        chart: Option<&Chart>,
    ) -> Result<Comparison, Diagnostic> {
        let Self { arguments, prior, known, .. } = *self;
        let inputs = inputs(context, prior, known, loaded).await?;
        let has_chart = |newest: &Revision, chart: &Chart| match &known.chart {
            Some(digest) => *digest == chart.digest(),
            None => newest.is_of(chart, !is_set(arguments, "reuse_values")),
        };
        let is_of_configuration = |newest: &Revision| match (known.origin, newest.settings().zip(chart)) {
            // An apply may have been killed after it had finished, and before its state was saved.
            (Origin::Changed, Some((settings, chart))) => {
                settings.inputs == inputs_digest(arguments, chart, &inputs)
            }
            (Origin::Changed, None) if arguments["postrender"]["binary_path"].as_text().is_some() => false,
            (Origin::Imported, _)
                if arguments["description"].as_text().is_some_and(|text| text != newest.description()) =>
            {
                false
            }
            (origin, _) => {
                !self.changes_revision()
                    && chart.is_none_or(|chart| has_chart(newest, chart))
                    && inputs.are_in(newest, matches!(origin, Origin::Changed | Origin::Imported))
            }
        };
        let is_same = self.is_deployed() && loaded.revisions.last().is_some_and(is_of_configuration);
        Ok(if is_same { Comparison::Same } else { Comparison::Differs(inputs.into()) })
    }

    /// An imported release has had no arguments to compare with, and nothing says whether it was post-rendered.
    fn changes_revision(&self) -> bool {
        match self.known.origin {
            Origin::Imported => self.changed.contains("postrender"),
            _ => self.changes_any(&VALUES) || self.changes_any(&OTHERS),
        }
    }

    fn changes_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.changed.contains(name))
    }

    fn is_deployed(&self) -> bool {
        self.prior["status"].as_str() == Some("deployed")
    }
}

/// The values of the next revision. `state` is null for a new resource.
pub async fn inputs(
    context: &Context<'_>,
    state: &Value,
    known: &Known,
    loaded: &Loaded,
) -> Result<Inputs, Diagnostic> {
    let (deployed, mut own) = (loaded.deployed().map(|(deployed, _)| deployed), None);
    if known.own_revision > 0 && deployed.is_some_and(|deployed| deployed.number() != known.own_revision) {
        let found = context.history.revision(context.manager, known.own_revision).await;
        own = found.map_err(|error| context.storage_error(&error))?;
    }
    // This resource's last revision may have been pruned.
    let config = own.as_ref().or(deployed).map_or(&Json::Null, Revision::config);
    Inputs::new(
        context.arguments,
        Some(Earlier { state, loaded, config, has_write_only: known.had_write_only(state) }),
    )
}

/// The newest revision's objects and settings, if it is an unfinished install or upgrade with this digest of its inputs.
pub fn unfinished<'a>(loaded: &'a Loaded, inputs: &str) -> Option<(&'a Revision, Set, Settings)> {
    let (newest, set) = loaded.newest().filter(|(newest, _)| newest.status() != Status::Deployed)?;
    let pending = newest.progress()?.pending.as_ref()?;
    let is_same = matches!(pending.event, Some(Event::Install | Event::Upgrade)) && pending.digest == inputs;
    Some((newest, Set { digest: inputs.into(), ..set.clone() }, newest.settings().filter(|_| is_same)?))
}

/// Stands for all of a revision that the cluster does not decide.
pub fn inputs_digest(arguments: &Value, chart: &Chart, inputs: &Inputs) -> String {
    let others = OTHERS.map(|name| arguments[name].to_json().to_string());
    digest(&[&chart.digest(), &inputs.config.to_string(), &others.concat()])
}
