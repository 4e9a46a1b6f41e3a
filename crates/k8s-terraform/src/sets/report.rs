//! The wording of what the applier reports.

use k8s::applier::{Change, ChangeSet, Error, Key, Notice, Object, StorageError};
use k8s::manager;
use tfplugin::{Call, Diagnostic};

use super::Masking;
use crate::Diagnose;
use crate::errors::wait_report_with;
use crate::warnings::{self, lines};

/// An apply reports this many failing objects, and counts the rest.
const ERRORS_SHOWN: usize = 20;

/// The words in which one kind of set is spoken of.
pub struct Terms {
    /// The set itself, such as `bundle`.
    pub noun: &'static str,
    /// What its objects come from, such as `YAML`.
    pub source: &'static str,
    /// How to take over an object that belongs to nobody.
    pub how_to_adopt: &'static str,
    /// How to get an object that belongs to another set.
    pub how_to_move: &'static str,
    /// How to allow a wait more time.
    pub how_to_wait_longer: &'static str,
    /// How to have the fields left out that their kind lacks, if that can be asked for.
    pub how_to_drop_unknown_fields: Option<&'static str>,
    /// Which rights its record needs.
    pub record_rights: &'static str,
    /// What to do about a record that cannot be read.
    pub how_to_discard_record: &'static str,
}

/// Tells the user of one set.
#[derive(Clone, Copy)]
pub struct Reporter<'a> {
    /// Takes the diagnostics.
    pub call: &'a Call,
    /// What the resource calls things.
    pub terms: &'a Terms,
    /// What errors may not quote.
    pub masking: &'a Masking,
}

impl Reporter<'_> {
    /// Reports all of a change set but its last error, and gives that.
    pub fn report(self, mut changes: ChangeSet) -> Result<(), Diagnostic> {
        self.warn(std::mem::take(&mut changes.notices));
        self.warn_of_protected(changes.keys(Change::Protected));
        if changes.errors.is_empty() {
            return Ok(());
        }
        if self.call.cancellation().is_cancelled() {
            let detail = "What was done is recorded, and the next run goes on from there.";
            return Err(Diagnostic::error(format!("The {} was interrupted", self.terms.noun), detail));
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
        let source = self.terms.source;
        for notice in notices {
            match notice {
                Notice::Adjusted(key, paths) => warnings::adjusted(self.call, key, &paths),
                Notice::NotStored(key, paths) => warnings::not_stored(self.call, key, &paths, source),
                Notice::Withheld(key, causes) => {
                    let detail = format!(
                        "Someone changed it, and Kubernetes cannot change it back in place:\n\n{}\nIt is left as it is, \
                         since recreating it could lose data or run it again. Make the {source} match the object, or \
                         delete the object.",
                        lines(causes)
                    );
                    self.call.report(Diagnostic::warning(format!("{key} differs from its {source}"), detail));
                }
                Notice::Unreadable(key, error) => {
                    let detail = format!(
                        "{}\n\nThe rest of the {} is planned as usual.",
                        error.explanation(),
                        self.terms.noun
                    );
                    self.call.report(Diagnostic::warning(format!("Cannot check {key} for drift"), detail));
                }
            }
        }
    }

    pub(super) fn warn_of_protected<'k>(self, keys: impl Iterator<Item = &'k Key>) {
        let protected = lines(keys);
        if !protected.is_empty() {
            let detail = format!(
                "Deleting these could lose data, or objects that have to stay:\n\n{protected}\nThey return to a {} of \
                 this name whose {} has them. Otherwise delete them yourself when it is safe. To have objects that \
                 hold data pruned, list them in `allow_data_loss`.",
                self.terms.noun, self.terms.source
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
        let Terms { noun, how_to_adopt, how_to_move, .. } = self.terms;
        let foreign = [
            (unowned, "already exist".into(), how_to_adopt),
            (owned, format!("belong to another {noun}"), how_to_move),
        ];
        for (objects, what, advice) in foreign.into_iter().filter(|(objects, ..)| !objects.is_empty()) {
            let detail = format!("These are in the cluster:\n\n{}\n{advice}", lines(objects));
            diagnostics.push(Diagnostic::error(format!("Objects of the {noun} {what}"), detail));
        }
        diagnostics
    }

    fn error(self, error: Error) -> Diagnostic {
        let source = self.terms.source;
        match error {
            Error::Read(error) => error.into(),
            Error::Storage(error) => self.storage_error(&error),
            Error::MissingNamespace(name) => Diagnostic::error(
                format!("The namespace {name:?} does not exist"),
                format!(
                    "Nothing was written. Set `create_namespace = true`, put the Namespace in the {source}, or add \
                 `depends_on` for the resource that makes it."
                ),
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
                self.about(&object, self.refusal(&error, format!("Cannot apply {}", object.key)))
            }
            Error::Wait(object, failure) => {
                self.about(&object, wait_report_with(*failure, self.terms.how_to_wait_longer).into())
            }
            Error::Vanished(key) => Diagnostic::error(
                format!("{key} has vanished"),
                format!(
                    "It was removed before anyone saw it end, and no event says how it did. So it does not count as a \
                 success, and the next apply runs it again. If it has done its work and must not be repeated, take it \
                 out of the {source} first."
                ),
            ),
            Error::Remove(key, error) => error.diagnostic(format!("Cannot remove {key}")),
        }
    }

    /// Why a write, or its dry run, failed.
    pub(super) fn refusal(self, error: &manager::Error, summary: String) -> Diagnostic {
        let mut diagnostic = error.diagnostic(summary);
        let has_unknown_fields =
            error.status().is_some_and(|status| status.unknown_fields().next().is_some());
        if let Some(advice) = self.terms.how_to_drop_unknown_fields.filter(|_| has_unknown_fields) {
            diagnostic.detail += &format!("\n\n{advice}");
        }
        diagnostic
    }

    /// Why a record could not be read or saved.
    pub fn storage_error(self, error: &StorageError) -> Diagnostic {
        let (summary, noun) = (format!("Cannot use the {}'s record", self.terms.noun), self.terms.noun);
        match error {
            StorageError::Cluster(error @ manager::Error::Client(cause)) if cause.is_forbidden() => {
                let mut diagnostic = error.diagnostic(summary);
                diagnostic.detail += &format!("\n\n{}", self.terms.record_rights);
                diagnostic
            }
            StorageError::Cluster(error) => error.diagnostic(summary),
            StorageError::Locked => Diagnostic::error(
                format!("Another run is writing the {noun}"),
                "Let it finish, then plan again. A run that has died stops counting after ten seconds.",
            ),
            StorageError::Damaged(_) => {
                Diagnostic::error(summary, format!("{error} {}", self.terms.how_to_discard_record))
            }
            StorageError::UnknownFormat(..) => {
                Diagnostic::error(summary, format!("{error} Upgrade the provider."))
            }
        }
    }

    /// A diagnostic about one object, with its origin and without its masked values.
    pub(super) fn about(self, object: &Object, diagnostic: Diagnostic) -> Diagnostic {
        let mut detail = self.masking.redact(&object.key, &object.body(), diagnostic.detail.trim_end());
        if !object.origin.is_empty() {
            detail += &format!("\n\nIt comes from {}.", object.origin);
        }
        Diagnostic { detail, ..diagnostic }
    }
}
