//! Whether an update needs a new revision, and of which version of the chart.

use std::collections::BTreeSet;

use chart::Chart;
use k8s::applier::digest;
use k8s_terraform::outcome::UNFINISHED;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Value};

use crate::release::context::Context;
use crate::release::inputs::{Earlier, Inputs, WRITE_ONLY, merged};
use crate::release::record::{Loaded, Revision};
use crate::release::schema::{OUTPUTS, is_alike, is_set};
use crate::release::state::{self, Memory, Origin};
use crate::source;

/// The arguments that say which chart is meant.
const SOURCE: [&str; 4] = ["chart", "repository", "version", "devel"];
/// Those that give values.
const VALUES: [&str; 6] =
    ["values", "set", "set_list", "set_sensitive", "set_wo_revision", "values_wo_revision"];
/// Those that go into a revision otherwise.
const OTHERS: [&str; 3] = ["postrender", "description", "render_subchart_notes"];

/// How a configuration differs from its state.
pub struct Edit<'a> {
    arguments: &'a Value,
    prior: &'a Value,
    memory: &'a Memory,
    changed: BTreeSet<&'a str>,
}

/// How a configuration compares with the newest revision.
pub enum Verdict {
    Same,
    /// A revision with these values is needed.
    Differs(Box<Inputs>),
}

impl<'a> Edit<'a> {
    /// `arguments` has its defaults.
    pub fn new(arguments: &'a Value, prior: &'a Value, memory: &'a Memory) -> Self {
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
        Self { arguments, prior, memory, changed }
    }

    /// Whether state shows nothing to do.
    pub fn is_settled(&self) -> bool {
        self.changed.is_empty()
            && self.memory.drifted.is_empty()
            && self.prior[UNFINISHED].is_null()
            && self.is_deployed()
    }

    /// Whether only the record can tell if the newest revision is of this configuration.
    pub fn is_in_question(&self) -> bool {
        self.memory.origin != Origin::Applied
    }

    /// A repository's chart of one version is taken not to change, so a plan that changes nothing fetches nothing.
    pub fn needs_chart(&self) -> bool {
        !source::has_versions(self.arguments)
            || self.changes_any(&SOURCE)
            || self.changes_any(&["verify", "keyring"])
            || matches!(self.memory.origin, Origin::Changed | Origin::Imported)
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
            self.memory.origin != Origin::Imported && (self.changes_any(&SOURCE) || self.changes_revision());
        let stays = match wanted {
            "" => {
                !is_edited || (is_set(self.arguments, "upgrade_install") && !self.changed.contains("chart"))
            }
            range => !is_edited && state::meets(installed, range) && !state::meets(range, installed),
        };
        if stays { installed } else { wanted }.into()
    }

    /// `chart` is given if it [is needed](Self::needs_chart).
    pub async fn judge(
        &self,
        context: &Context<'_>,
        loaded: &Loaded,
        chart: Option<&Chart>,
    ) -> Result<Verdict, Diagnostic> {
        let Self { arguments, prior, memory, .. } = *self;
        let config = earlier_config(context, memory, loaded).await?;
        let earlier =
            loaded.deployed().map(|(revision, _)| Earlier { state: prior, revision, config: &config });
        let inputs = Inputs::new(arguments, earlier)?;
        let has_chart = |newest: &Revision, chart: &Chart| match &memory.chart {
            Some(known) => *known == chart.digest(),
            None => newest.is_of(chart, !is_set(arguments, "reuse_values")),
        };
        let is_of_configuration = |newest: &Revision| match (memory.origin, newest.settings().zip(chart)) {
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
                    && inputs.are_in(newest, origin == Origin::Changed)
            }
        };
        let is_same = self.is_deployed() && loaded.revisions.last().is_some_and(is_of_configuration);
        Ok(if is_same { Verdict::Same } else { Verdict::Differs(inputs.into()) })
    }

    /// An imported release has had no arguments to compare with, and nothing says whether it was post-rendered.
    fn changes_revision(&self) -> bool {
        match self.memory.origin {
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

/// The values of this resource's last revision, or once that is pruned, of the last that succeeded.
pub async fn earlier_config(
    context: &Context<'_>,
    memory: &Memory,
    loaded: &Loaded,
) -> Result<Json, Diagnostic> {
    let Some((deployed, _)) = loaded.deployed() else { return Ok(Json::Null) };
    let mut own = None;
    if memory.own_revision != deployed.number() && memory.own_revision > 0 {
        own = context
            .history
            .revision(context.manager, memory.own_revision)
            .await
            .map_err(|error| context.storage_error(&error))?;
    }
    Ok(own.as_ref().unwrap_or(deployed).config().clone())
}

/// Stands for all of a revision that the cluster does not decide.
pub fn inputs_digest(arguments: &Value, chart: &Chart, inputs: &Inputs) -> String {
    let others = OTHERS.map(|name| arguments[name].to_json().to_string());
    digest(&[&chart.digest(), &inputs.config.to_string(), &others.concat()])
}
