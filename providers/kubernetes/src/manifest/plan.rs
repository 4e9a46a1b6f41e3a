//! Planning a create or an update.

use serde_json::Value as Json;
use tfplugin::{Diagnostic, Path, Plan, Step, UNKNOWN, Value};

use super::edit::Edit;
use super::import::is_imported;
use super::target::Target;
use super::{Context, arguments, conform, drift, object};
use crate::immutable::{self, Replacement};
use crate::update::writable;

const ARGUMENTS: [&str; 5] = ["computed_fields", "field_manager", "timeouts", "wait", "wait_for"];

/// A warning names this many fields, and counts the rest.
const FIELDS_NAMED: usize = 20;

impl Context<'_> {
    pub(super) async fn plan_create(&self, config: Value) -> Plan {
        self.check_create(&config).await;
        let wait = if arguments::waits(&config) { Value::Unknown } else { Value::Null };
        let object = if config["object"].is_null() { Value::Unknown } else { config["object"].clone() };
        config.with("object", object).with("status", Value::Unknown).with("unfinished_wait", wait).into()
    }

    pub(super) async fn plan_update(&self, prior: Value, config: Value) -> Result<Plan, Diagnostic> {
        let is_wait_open = !prior["unfinished_wait"].is_null();
        let is_changed = |argument: &str| {
            let (old, new) = (&prior[argument], &config[argument]);
            // State from older releases has null where a block is absent.
            old != new && !(old.is_null() && *new == Value::List(Vec::new()))
        };
        let is_settled = !is_wait_open && !ARGUMENTS.into_iter().any(is_changed);
        if is_settled && !is_imported(&prior) && prior["manifest"] == config["manifest"] {
            return Ok(prior.into());
        }
        let edit = self.edit(&prior, &config).await?;
        let replacements = self.replacements(&edit, &config).await;
        if is_imported(&prior) && replacements.is_empty() {
            self.warn_of_unconfigured(&edit).await;
            if is_settled && !edit.needs_write && !prior["manifest"].is_null() {
                return Ok(prior.into());
            }
        }
        let mut replace: Vec<_> =
            replacements.iter().map(|found| changed_path(&prior, &config, &found.path)).collect();
        if prior["unfinished_wait"].as_str() == Some("failed") {
            replace.push("unfinished_wait".into());
        }
        if !replacements.is_empty() {
            self.warn_of_data_loss(&edit.target, &replacements);
        } else if edit.needs_write {
            self.check_update(&edit, &config).await;
        }

        let waits = arguments::waits(&config)
            && (edit.needs_write || is_wait_open || is_changed("wait") || is_changed("wait_for"));
        let mut value = config.with("unfinished_wait", if waits { Value::Unknown } else { Value::Null });
        if value["object"].is_null() {
            let planned = || object::planned(&prior["object"], &edit.before, &edit.after);
            value.set("object", if edit.needs_write { planned() } else { prior["object"].clone() });
        }
        value.set("status", if edit.needs_write || waits { Value::Unknown } else { prior["status"].clone() });
        let managers = &prior["previous_managers"];
        let is_unread = is_imported(&prior) && managers.is_null();
        value.set("previous_managers", if is_unread { &Value::Unknown } else { managers });
        Ok(Plan { value, replace, private: None })
    }

    async fn replacements(&self, edit: &Edit, config: &Value) -> Vec<Replacement> {
        let Edit { target, live, after, .. } = edit;
        let mut found = renamings(target, &config["manifest"]);
        if !found.is_empty() || !edit.needs_write || edit.is_blind {
            return found;
        }
        // Writing out the value that a field has anyway changes nothing.
        let mut before = writable(&edit.before);
        fill_gaps(&mut before, &writable(&self.as_it_is(config, after, live).await));
        found = immutable::replacements(target.group(), &target.kind, &before, after);
        found.retain(|found| found.path.steps().first() != Some(&Step::Attribute("metadata".into())));
        if before["apiVersion"] == after["apiVersion"] {
            let schema = self.schema(target).await;
            found.extend(conform::forbidden_changes(
                &before,
                &writable(after),
                schema.root(),
                &Path::default(),
            ));
        }
        found
    }

    fn warn_of_data_loss(&self, target: &Target, replacements: &[Replacement]) {
        if let Some(loss) = immutable::data_loss(target.group(), &target.kind) {
            let causes: String =
                replacements.iter().map(|found| format!("{} {}. ", found.path, found.reason)).collect();
            self.call.report(Diagnostic::warning(format!("Replacing {target} can lose data"), causes + loss));
        }
    }

    async fn warn_of_unconfigured(&self, edit: &Edit) {
        let schema = self.schema(&edit.target).await;
        let paths = drift::unconfigured(&writable(&edit.after), &edit.live, schema.root(), &Path::default());
        if paths.is_empty() {
            return;
        }
        let mut names: String = paths.iter().take(FIELDS_NAMED).map(|path| format!("  {path}\n")).collect();
        if paths.len() > FIELDS_NAMED {
            names += &format!("  and {} more\n", paths.len() - FIELDS_NAMED);
        }
        self.call.report(Diagnostic::warning(
            format!("The imported {} has fields that its manifest lacks", edit.target),
            format!("These are left as they are:\n\n{names}\nTo manage them, add them to the manifest."),
        ));
    }
}

/// The changes that make the manifest stand for another object. A namespace that is left out stays what it was.
fn renamings(target: &Target, manifest: &Value) -> Vec<Replacement> {
    let wanted = Target::of(manifest);
    let metadata = Path::new("metadata");
    let parts = [
        (Path::new("apiVersion"), target.group() != wanted.group() && !wanted.api_version.is_empty(), false),
        (Path::new("kind"), target.kind != wanted.kind && !wanted.kind.is_empty(), false),
        (metadata.attribute("name"), target.name != wanted.name && !wanted.name.is_empty(), true),
        (
            metadata.attribute("namespace"),
            target.namespace != wanted.namespace
                && !wanted.namespace.is_empty()
                && !target.namespace.is_empty(),
            !target.namespace.is_empty(),
        ),
    ];
    let changed = parts
        .into_iter()
        .filter(|(path, differs, if_unknown)| *differs || (*if_unknown && manifest.at(path).is_unknown()));
    changed.map(|(path, ..)| Replacement { path, reason: "names another object" }).collect()
}

/// Adds to `value` what only `other` has. An empty string is a gap too.
fn fill_gaps(value: &mut Json, other: &Json) {
    match (value, other) {
        (Json::Object(fields), Json::Object(others)) => {
            for (name, other) in others.iter().filter(|(_, other)| *other != UNKNOWN) {
                fill_gaps(fields.entry(name).or_insert_with(|| other.clone()), other);
            }
        }
        (Json::Array(items), Json::Array(others)) if items.len() == others.len() => {
            items.iter_mut().zip(others).for_each(|(item, other)| fill_gaps(item, other));
        }
        (Json::String(text), Json::String(other)) if text.is_empty() && other != UNKNOWN => {
            text.clone_from(other)
        }
        _ => {}
    }
}

/// As much of a path in the object as the CLI will find changed in `manifest`, which it demands of a replacement.
fn changed_path(prior: &Value, config: &Value, path: &Path) -> Path {
    let mut changed = Path::new("manifest");
    for step in path.steps() {
        let Step::Attribute(name) = step else { break };
        let deeper = changed.attribute(name);
        if prior.at(&deeper) == config.at(&deeper) {
            break;
        }
        changed = deeper;
    }
    changed
}
