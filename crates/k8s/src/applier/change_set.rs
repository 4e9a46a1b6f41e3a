//! What an apply or a destroy did, as data. The wording is the caller's.

use base::Path;

use super::{Key, Object, StorageError};
use crate::client;
use crate::core::immutable::Replacement;
use crate::manager::{self, WaitFailure};

/// The result of an apply or a destroy.
#[derive(Debug, Default)]
pub struct ChangeSet {
    /// What became of each object that was touched, in order.
    pub changes: Vec<(Key, Change)>,
    /// What a user should know, though nothing failed.
    pub notices: Vec<Notice>,
    /// Why it stopped. There are none if it finished.
    pub errors: Vec<Error>,
}

/// What became of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It was made.
    Created,
    /// It was changed in place.
    Updated,
    /// It was deleted and made again.
    Replaced,
    /// It was deleted.
    Deleted,
    /// It has left the set and stays, as was asked.
    Kept,
    /// It has left the set and stays, since deleting it could lose data or other objects.
    Protected,
    /// It has left the set for another.
    Transferred,
}

/// Something about an object that is no failure.
#[derive(Debug)]
pub enum Notice {
    /// Admission gave these fields other values.
    Adjusted(Key, Vec<Path>),
    /// The object lacks these values, and no admission explains that.
    NotStored(Key, Vec<Path>),
    /// It has drifted, and only a harmful replacement could undo that.
    Withheld(Key, Vec<Replacement>),
    /// Its API is down, so it was not checked.
    Unreadable(Key, client::Error),
}

/// Why an apply or a destroy stopped, or may not begin.
#[derive(Debug)]
pub enum Error {
    /// The set's objects could not be read.
    Read(client::Error),
    /// The record could not be read or saved.
    Storage(StorageError),
    /// This namespace does not exist, and the set does not make it.
    MissingNamespace(String),
    /// This namespace could not be made.
    Namespace(String, manager::Error),
    /// The object exists and is not the set's. It is the named set's, or nobody's.
    Foreign(Key, Option<String>),
    /// The object would have to be deleted and made again, and may not be.
    Protected {
        /// The object.
        key: Key,
        /// The changes that cannot be made in place.
        causes: Vec<Replacement>,
        /// Whether it is to be kept. If not, it may hold data.
        is_kept: bool,
    },
    /// A write failed.
    Write(Box<Object>, manager::Error),
    /// A wait did not reach its goal.
    Wait(Box<Object>, Box<WaitFailure>),
    /// A run is gone, and nothing says how it ended. It counts as failed from now on.
    Vanished(Key),
    /// An object could not be deleted, or left behind.
    Remove(Key, manager::Error),
}

impl From<client::Error> for Error {
    fn from(error: client::Error) -> Self {
        Self::Read(error)
    }
}

impl From<StorageError> for Error {
    fn from(error: StorageError) -> Self {
        Self::Storage(error)
    }
}

impl From<Error> for ChangeSet {
    fn from(error: Error) -> Self {
        Self { errors: vec![error], ..Self::default() }
    }
}

impl ChangeSet {
    /// The objects to which this happened.
    pub fn keys(&self, wanted: Change) -> impl Iterator<Item = &Key> {
        self.changes.iter().filter(move |(_, change)| *change == wanted).map(|(key, _)| key)
    }
}
