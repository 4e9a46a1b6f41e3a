//! A plan for a set in a few lines, for whoever reviews it.

use std::collections::BTreeSet;

use k8s::applier::Key;
use k8s::core::GroupKind;

use super::{Effects, SharedField, Views};

/// A line names this many objects, and counts the rest.
const NAMED: usize = 6;

/// What a plan does. Nothing in it may depend on a reply that can differ when the CLI plans again during apply.
pub struct Summary<'a> {
    /// The views in state, and the fields that they share.
    pub prior: (&'a Views, &'a [SharedField]),
    /// The same as planned.
    pub planned: (&'a Views, &'a [SharedField]),
    /// What the views do not show.
    pub effects: Effects,
    /// Whether the hooks are left out, or others run, should the objects turn out to be installed already.
    pub may_adopt: bool,
}

impl Summary<'_> {
    /// The lines; none if no object is touched.
    pub fn text(&self) -> Option<String> {
        let ((prior, prior_shared), (planned, shared)) = (self.prior, self.planned);
        let Effects { hooks, drifted, replaced, orphaned, unknown, hooks_run } = &self.effects;
        let keys = |views: &Views| -> BTreeSet<Key> {
            views
                .0
                .keys()
                .filter(|name| !hooks.contains(*name))
                .map(|name| name.as_str().into())
                .filter(|key| !unknown.contains(key))
                .collect()
        };
        let (old, new) = (keys(prior), keys(planned));
        let staying = || new.intersection(&old).filter(|key| !replaced.contains(key));
        let has_changed =
            |key: &&Key| drifted.contains(key) || prior.get(key.as_str()) != planned.get(key.as_str());
        let restarts = |key: &&Key| {
            let [old, new] = [prior, planned].map(|views| &views.get(key.as_str())["spec"]);
            matches!(key.group_kind(), GroupKind("apps", "Deployment" | "StatefulSet" | "DaemonSet"))
                && old["template"] != new["template"]
        };
        let running =
            if self.may_adopt { "Run hooks, unless an installation is adopted" } else { "Run hooks" };
        let groups: [(_, Vec<_>); 8] = [
            ("Add", new.difference(&old).collect()),
            ("Change", staying().filter(has_changed).collect()),
            ("Make again", new.intersection(&old).filter(|key| replaced.contains(key)).collect()),
            (
                "Prune",
                old.difference(&new)
                    .filter(|key| !orphaned.contains(key) && !planned.0.contains_key(key.as_str()))
                    .collect(),
            ),
            ("Known only after apply", unknown.iter().collect()),
            ("Leave in the cluster", orphaned.iter().collect()),
            ("Restart", staying().filter(restarts).collect()),
            (running, hooks_run.iter().collect()),
        ];
        // What is lost, stopped or run is never just counted.
        let limit = |heading: &str| if matches!(heading, "Add" | "Change") { NAMED } else { usize::MAX };
        let lines = groups.iter().filter(|(_, keys)| !keys.is_empty());
        let lines = lines
            .map(|(heading, keys)| format!("{heading} ({}): {}\n", keys.len(), names(keys, limit(heading))));
        let changes =
            planned.shared_changes(shared, prior, prior_shared).into_iter().map(|(change, objects)| {
                let keys: Vec<Key> = objects.iter().map(|name| name.as_str().into()).collect();
                match keys.len() {
                    count if count >= NAMED => format!("In {count} objects: {change}\n"),
                    _ => format!("In {}: {change}\n", names(&keys.iter().collect::<Vec<_>>(), NAMED)),
                }
            });
        Some(lines.chain(changes).collect::<String>()).filter(|text| !text.is_empty())
    }
}

fn names(keys: &[&Key], limit: usize) -> String {
    let named: Vec<_> =
        keys.iter().take(limit).map(|key| format!("{}/{}", key.group_kind().1, key.name())).collect();
    match keys.len().saturating_sub(limit) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
