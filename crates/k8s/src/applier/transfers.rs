//! Objects that move from one set to another in one run. The caller applies the two in any order, or at once.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use base::Deadline;
use serde_json::Value as Json;
use tokio::sync::{RwLock, RwLockReadGuard, watch};

use super::Key;

/// How long a set waits to hear that an object's present owner gives it up.
const NOTICE: Duration = Duration::from_secs(10);

/// What the sets of this run have said of their objects.
#[derive(Default)]
pub struct Transfers {
    /// For each object, the marks of the set that wants it.
    wanted: RwLock<HashMap<Key, Json>>,
    /// For each object, the id of the set that gives it up.
    given_up: watch::Sender<HashMap<Key, String>>,
}

impl Transfers {
    /// Keeps other sets from deleting these objects. It returns once deletions that were under way have been sent.
    pub async fn want(&self, keys: Vec<Key>, marks: &Json) {
        self.wanted.write().await.extend(keys.into_iter().map(|key| (key, marks.clone())));
    }

    /// Says that the set with this id gives these objects up.
    pub fn give_up(&self, id: &str, keys: impl IntoIterator<Item = Key>) {
        self.given_up
            .send_modify(|given_up| given_up.extend(keys.into_iter().map(|key| (key, id.to_owned()))));
    }

    /// The objects that one set gives up and another wants, by the id of the first, each with the marks of the second.
    /// There are none while a set is saying what it wants, so each should ask after it has.
    pub fn moves(&self) -> BTreeMap<String, BTreeMap<Key, Json>> {
        let mut moves = BTreeMap::<_, BTreeMap<_, _>>::new();
        let Ok(wanted) = self.wanted.try_read() else { return moves };
        for (key, id) in self.given_up.borrow().iter() {
            if let Some(marks) = wanted.get(key) {
                moves.entry(id.clone()).or_default().insert(key.clone(), marks.clone());
            }
        }
        moves
    }

    /// Whether the set with this id gives any object up.
    pub fn is_giving_up(&self, id: &str) -> bool {
        self.given_up.borrow().values().any(|giver| giver == id)
    }

    /// Whether the set with this id gives the object up. An object that has no id may be any set's.
    pub(super) fn is_given_up(&self, key: &Key, id: &str) -> bool {
        self.given_up.borrow().get(key).is_some_and(|giver| id.is_empty() || giver == id)
    }

    /// Hold this from deciding to delete an object until the request is answered.
    pub(super) async fn wanted(&self) -> RwLockReadGuard<'_, HashMap<Key, Json>> {
        self.wanted.read().await
    }

    /// Waits a little for all of these to be given up, and says whether they were.
    pub async fn await_given_up(&self, deadline: &Deadline, keys: &[&Key]) -> bool {
        let mut given_up = self.given_up.subscribe();
        let all = async {
            given_up.wait_for(|given_up| keys.iter().all(|key| given_up.contains_key(key))).await.is_ok()
        };
        deadline.capped(NOTICE).bound(all).await == Ok(true)
    }
}
