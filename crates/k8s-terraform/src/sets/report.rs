//! The wording of what the applier reports.

use k8s::applier::{Change, ChangeSet, Error, Key, Notice, Object, StorageError};
use k8s::manager;
use tfplugin::{Call, Diagnostic};

use super::Masking;
use crate::warnings::{self, lines};
use crate::{Diagnose, wait_report};

/// An apply reports this many failing objects, and counts the rest.
const ERRORS_SHOWN: usize = 20;

/// Tells the user of one set.
#[derive(Clone, Copy)]
pub struct Reporter<'a> {
    /// Takes the diagnostics.
    pub call: &'a Call,
    /// What the resource calls its set, such as `bundle`.
    pub noun: &'a str,
    /// What errors may not quote.
    pub masking: &'a Masking,
}

impl Reporter<'_> {
    /// Reports all of a change set but its last error, and gives that.
    pub fn report(self, mut changes: ChangeSet) -> Result<(), Diagnostic> {
        self.warn(std::mem::take(&mut changes.notices));
        self.warn_of_spared(changes.keys(Change::Spared));
        if changes.errors.is_empty() {
            return Ok(());
        }
        if self.call.cancellation().is_cancelled() {
            let detail = "What was done is recorded, and the next run goes on from there.";
            return Err(Diagnostic::error(format!("The {} was interrupted", self.noun), detail));
        }
        let mut errors = self.errors(changes.errors);
        errors.sort_by(|one, other| one.summary.cmp(&other.summary));
        if errors.len() > ERRORS_SHOWN {
            let others = errors.split_off(ERRORS_SHOWN);
            let detail = lines(others.iter().map(|error| &error.summary));
            errors.push(Diagnostic::error(format!("{} more objects failed", others.len()), detail));
        }
        let last = errors.pop();
        errors.into_iter().for_each(|error| self.call.report(error));
        last.map_or(Ok(()), Err)
    }

    /// Reports notices as warnings.
    pub fn warn(self, notices: Vec<Notice>) {
        for notice in notices {
            match notice {
                Notice::Adjusted(key, paths) => warnings::adjusted(self.call, key, &paths),
                Notice::NotStored(key, paths) => warnings::not_stored(self.call, key, &paths, "YAML"),
                Notice::Withheld(key, causes) => {
                    let detail = format!(
                        "Someone changed it, and Kubernetes cannot change it back in place:\n\n{}\nIt is left as it is, \
                         since recreating it could lose data or run it again. Make the YAML match the object, or \
                         delete the object.",
                        lines(causes)
                    );
                    self.call.report(Diagnostic::warning(format!("{key} differs from its YAML"), detail));
                }
                Notice::Unreadable(key, error) => {
                    let detail = format!(
                        "{}\n\nThe rest of the {} is planned as usual.",
                        error.explanation(),
                        self.noun
                    );
                    self.call.report(Diagnostic::warning(format!("Cannot check {key} for drift"), detail));
                }
            }
        }
    }

    pub(super) fn warn_of_spared<'k>(self, keys: impl Iterator<Item = &'k Key>) {
        let spared = lines(keys);
        if !spared.is_empty() {
            let detail = format!(
                "Deleting these could lose data, or objects that have to stay:\n\n{spared}\nThey return to a {} of \
                 this name whose YAML has them. Otherwise delete them yourself when it is safe. To have objects that \
                 hold data pruned, list them in `allow_data_loss`.",
                self.noun
            );
            self.call.report(Diagnostic::warning("Some objects are left behind", detail));
        }
    }

    /// One diagnostic for each error, but for foreign objects, which are listed together.
    pub(super) fn errors(self, errors: Vec<Error>) -> Vec<Diagnostic> {
        let (mut unowned, mut owned, mut diagnostics) = (Vec::new(), Vec::new(), Vec::new());
        for error in errors {
            match error {
                Error::Foreign(key, None) => unowned.push(key.to_string()),
                Error::Foreign(key, Some(owner)) => owned.push(format!("{key}, of {owner}")),
                other => diagnostics.push(self.error(other)),
            }
        }
        let noun = self.noun;
        let foreign = [
            (
                unowned,
                "already exist".to_owned(),
                "To take them over from kubectl, Helm or another resource, set `adopt = true`.".to_owned(),
            ),
            (
                owned,
                format!("belong to another {noun}"),
                format!(
                    "To move one, take it out of that {noun}'s YAML in the same run. If that {noun} is in another state, \
                     first take it out there and list it in `keep`, then add it here with `adopt = true`."
                ),
            ),
        ];
        for (objects, what, advice) in foreign.into_iter().filter(|(objects, ..)| !objects.is_empty()) {
            let detail = format!("These are in the cluster:\n\n{}\n{advice}", lines(objects));
            diagnostics.push(Diagnostic::error(format!("Objects of the {noun} {what}"), detail));
        }
        diagnostics
    }

    fn error(self, error: Error) -> Diagnostic {
        match error {
            Error::Read(error) => error.into(),
            Error::Storage(error) => self.storage_error(&error),
            Error::MissingNamespace(name) => Diagnostic::error(
                format!("The namespace {name:?} does not exist"),
                "Nothing was written. Set `create_namespace = true`, put the Namespace in the YAML, or add \
                 `depends_on` for the resource that makes it.",
            ),
            Error::Namespace(name, error) => {
                error.diagnostic(format!("Cannot create the namespace {name:?}"))
            }
            Error::Foreign(key, _) => Diagnostic::error(format!("{key} already exists"), ""),
            Error::Protected { key, causes, is_kept } => {
                let advice = match is_kept {
                    true => "It is listed in `keep` or has a keep annotation, so it is left as it is. Undo the change, or \
                             stop keeping it in an apply of its own."
                        .to_owned(),
                    false => format!("That can lose data. Undo the change, or add {:?} to `allow_data_loss`.", key.as_str()),
                };
                let detail = format!(
                    "It would have to be deleted and made again, because:\n\n{}\n{advice}",
                    lines(causes)
                );
                Diagnostic::error(format!("Cannot change {key} in place"), detail)
            }
            Error::Write(object, error) => {
                self.about(&object, error.diagnostic(format!("Cannot apply {}", object.key)))
            }
            Error::Wait(object, failure) => self.about(&object, wait_report(*failure).into()),
            Error::Vanished(key) => Diagnostic::error(
                format!("{key} has vanished"),
                "It was removed before anyone saw it end, and no event says how it did. So it does not count as a \
                 success, and the next apply runs it again. If it has done its work and must not be repeated, take it \
                 out of the YAML first.",
            ),
            Error::Remove(key, error) => error.diagnostic(format!("Cannot remove {key}")),
        }
    }

    /// Why a record could not be read or saved.
    pub fn storage_error(self, error: &StorageError) -> Diagnostic {
        let (summary, noun) = (format!("Cannot use the {}'s record", self.noun), self.noun);
        match error {
            StorageError::Cluster(error @ manager::Error::Client(cause)) if cause.is_forbidden() => {
                let mut diagnostic = error.diagnostic(summary);
                diagnostic.detail += &format!(
                    "\n\nA {noun} keeps its record in a Secret. A plan needs the right to get Secrets in that namespace, \
                     and an apply the rights to create, update and delete them too."
                );
                diagnostic
            }
            StorageError::Cluster(error) => error.diagnostic(summary),
            StorageError::Locked => Diagnostic::error(
                format!("Another run is writing the {noun}"),
                "Let it finish, then plan again. A run that has died stops counting after ten seconds.",
            ),
            StorageError::Damaged(_) => Diagnostic::error(
                summary,
                format!(
                    "{error} If another run is writing it, try again. Otherwise delete it: the next apply is then an \
                     install, which keeps the objects and runs the install hooks."
                ),
            ),
            StorageError::UnknownFormat(..) => {
                Diagnostic::error(summary, format!("{error} Upgrade the provider."))
            }
        }
    }

    /// A diagnostic about one object, with its place in the YAML and without its masked values.
    pub(super) fn about(self, object: &Object, diagnostic: Diagnostic) -> Diagnostic {
        let mut detail = self.masking.redact(&object.key, &object.body(), diagnostic.detail.trim_end());
        if !object.origin.is_empty() {
            detail += &format!("\n\nIt comes from {}.", object.origin);
        }
        Diagnostic { detail, ..diagnostic }
    }
}
