//! Which edits replace a cluster.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tfplugin::{Call, Diagnostic, Path, Value};

use super::groups::{Group, KINDS, ROOT_VOLUME, Role, TASK_NODE_INFO};
use super::record::DEFAULTED_BY_SERVICE;
use super::schema::PASSWORDS;
use super::setup;
use crate::arguments::is_empty;

const FIXED: [&str; 8] = [
    "version",
    "type",
    "availability_zone",
    "vpc_id",
    "subnet_id",
    "safe_mode",
    "node_key_pair",
    "template_id",
];

/// The sets to which MRS adds items of its own, so that an adopted cluster's state has more than was written.
pub const SETS: [&str; 2] = ["component_list", "security_group_ids"];

/// What a configuration is compared with.
pub struct Baseline<'a> {
    pub prior: &'a Value,
    /// What the last refresh saw in the cloud. An edit that only catches up with it changes nothing.
    pub live: Value,
    /// Whether `prior` was read back from the service, which omits some arguments.
    pub is_adopted: bool,
}

impl Baseline<'_> {
    /// The arguments whose edits need a new cluster.
    pub fn replacements(&self, wanted: &Value) -> Vec<Path> {
        // A cluster is moved between enterprise projects, by another service.
        let written = DEFAULTED_BY_SERVICE
            .into_iter()
            .filter(|name| *name != "enterprise_project_id" && !is_empty(&wanted[*name]));
        let arguments = FIXED.into_iter().chain(written).filter(|name| self.is_edited(name, wanted));
        let blocks = setup::BLOCKS.into_iter().filter(|name| self.is_setup_edited(name, wanted));
        let mut paths: Vec<_> = arguments.chain(blocks).map(Path::new).collect();
        paths.extend(self.loses_components(wanted).then(|| Path::new("component_list")));
        paths.extend(Group::all(wanted).flat_map(|group| self.group_replacements(&group, wanted)));

        let is_lost = |block: &str| {
            // A group that an adopted cluster's configuration lacks is left alone.
            let is_removed =
                !self.is_adopted && wanted[block].items().len() < self.prior[block].items().len();
            wanted[block].is_unknown() || is_removed
        };
        let essential = KINDS.iter().filter(|kind| !kind.role.can_be_empty());
        paths.extend(essential.filter(|kind| is_lost(kind.block)).map(|kind| Path::new(kind.block)));
        paths.sort();
        paths.dedup();
        paths
    }

    /// Whether the argument asks for something that neither the state nor the cloud has.
    pub fn is_edited(&self, name: &str, wanted: &Value) -> bool {
        let (new, old, live) = (&wanted[name], &self.prior[name], &self.live[name]);
        let is_installed = SETS.contains(&name) && is_subset(old, new) && is_subset(new, live);
        !(self.is_same(name, new, old) || is_installed || (!live.is_null() && new == live))
    }

    /// Whether `new` means what the state has in `old`.
    pub fn is_same(&self, name: &str, new: &Value, old: &Value) -> bool {
        let is_unreported = old.is_null() && !["eip_id", "public_ip", "node_key_pair"].contains(&name);
        let is_part = !new.items().is_empty() && is_subset(new, old);
        new == old
            || (is_empty(new) && is_empty(old))
            || (is_part && is_subset(old, new))
            || (self.is_adopted && (is_unreported || is_part))
    }

    /// The order of blocks means nothing once the cluster exists. An adopted cluster's are at best partly known.
    fn is_setup_edited(&self, name: &str, wanted: &Value) -> bool {
        let (new, old) = (&wanted[name], &self.prior[name]);
        if self.is_adopted && (is_empty(new) || is_empty(old)) {
            return false;
        }
        let items = |cluster: &Value| -> BTreeSet<String> {
            let items = setup::request(cluster, name).into_iter();
            match self.is_adopted && name == setup::SCRIPTS {
                true => items.map(|script| format!("{} {}", script["name"], script["uri"])).collect(),
                false => items.map(|item| item.to_string()).collect(),
            }
        };
        new.is_unknown() || items(wanted) != items(self.prior)
    }

    /// The components that neither the state nor the cloud has.
    pub fn added_components<'v>(&self, wanted: &'v Value) -> Vec<&'v str> {
        let known = || self.prior["component_list"].strings().chain(self.live["component_list"].strings());
        wanted["component_list"].strings().filter(|name| !known().any(|had| had == *name)).collect()
    }

    /// MRS cannot remove a component. An adopted cluster's state also has those that MRS added by itself.
    fn loses_components(&self, wanted: &Value) -> bool {
        let name = "component_list";
        let is_removed = self.is_edited(name, wanted) && !is_subset(&self.prior[name], &wanted[name]);
        wanted[name].has_unknown() || (is_removed && !self.is_adopted)
    }

    /// Warns of edits to arguments that matter only while a cluster is created, and so are not worth its data.
    /// A password cannot be read back, so moving one into or out of state is no edit.
    pub fn warn_of_recorded_only(&self, call: &Call, wanted: &Value) {
        let is_changed = |name: &String| {
            let (new, old) = (&wanted[name.as_str()], &self.prior[name.as_str()]);
            !new.is_null() && !old.is_null() && new != old
        };
        let passwords =
            PASSWORDS.into_iter().flat_map(|(name, _)| [name.to_owned(), format!("{name}_wo_version")]);
        for name in passwords.chain(["log_collection".to_owned()]).filter(is_changed) {
            let advice = match name.split('_').next() {
                Some("manager") => " Change the password itself in MRS Manager.",
                Some("node") => " Change the password itself on the nodes.",
                _ => "",
            };
            let detail = format!("MRS takes it only when it creates a cluster, so nothing is sent.{advice}");
            call.report(Diagnostic::warning(format!("The new `{name}` changes only state"), detail));
        }
    }

    fn group_replacements(&self, group: &Group, wanted: &Value) -> Vec<Path> {
        let (role, whole) = (group.kind.role, Path::new(group.kind.block));
        let (old, live) = (Group::named(self.prior, group.name()), Group::named(&self.live, group.name()));
        let known: Vec<_> = old.iter().chain(&live).collect();
        let Some(first) = known.first() else { return if role == Role::Task { vec![] } else { vec![whole] } };

        let fixed = match role {
            Role::Task if old.as_ref().is_none_or(|old| old.size() == Some(0)) => return vec![],
            Role::Task => ROOT_VOLUME.to_vec(),
            _ => [&ROOT_VOLUME[..], &TASK_NODE_INFO].concat(),
        };
        let mut edited: Vec<_> =
            fixed.into_iter().filter(|name| known.iter().all(|had| group.differs(name, had.value))).collect();
        if role == Role::Master && group.size().is_some() && known.iter().all(|had| group.size() < had.size())
        {
            edited.push("node_number");
        }
        let roles = "assigned_roles";
        let gains_components = !is_subset(&wanted["component_list"], &self.prior["component_list"]);
        let is_kept = |old: &Group| {
            self.is_same(roles, &group.value[roles], &old.value[roles])
                || (gains_components && is_subset(&old.value[roles], &group.value[roles]))
        };
        if wanted["type"].as_str() == Some("CUSTOM") && old.as_ref().is_some_and(|old| !is_kept(old)) {
            edited.push(roles);
        }
        // The CLI ignores a path whose value is unchanged, as it may be after a reordering.
        let is_in_place = old.is_some() && first.path == group.path;
        edited
            .into_iter()
            .map(|name| if is_in_place { group.path.attribute(name) } else { whole.clone() })
            .collect()
    }
}

/// What only a create can set, in a form that can be hashed.
pub fn fixed_arguments(cluster: &Value) -> Json {
    let arguments = FIXED.into_iter().chain(["component_list"]).map(|name| cluster[name].to_json());
    let blocks = setup::BLOCKS.map(|name| setup::request(cluster, name));
    let groups = Group::all(cluster).filter(|group| group.kind.role != Role::Task).map(|group| {
        let nodes = ROOT_VOLUME.into_iter().chain(TASK_NODE_INFO).map(|name| group.value[name].to_json());
        json!([group.name(), nodes.collect::<Json>()])
    });
    json!([arguments.collect::<Json>(), blocks, groups.collect::<Json>()])
}

fn is_subset(part: &Value, whole: &Value) -> bool {
    !part.is_unknown() && part.items().iter().all(|item| whole.items().contains(item))
}
