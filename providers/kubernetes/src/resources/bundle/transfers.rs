//! Objects that move from one bundle to another in one run. The CLI applies the two in any order, or at once.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use operation::Deadline;
use tokio::sync::{RwLock, RwLockReadGuard, watch};

use super::key::Key;
use super::owner::Owner;

/// How long a bundle waits to hear that an object's present bundle gives it up.
const NOTICE: Duration = Duration::from_secs(10);

/// What the bundles of this process have said of their objects.
#[derive(Default)]
pub(super) struct Transfers {
    wanted: RwLock<Wanted>,
    dropped: watch::Sender<HashSet<Key>>,
}

/// The bundle whose YAML has each object.
pub(super) type Wanted = HashMap<Key, Owner>;

impl Transfers {
    /// Keeps other bundles from deleting these objects. It returns once deletions that were under way have been sent.
    pub async fn want(&self, owner: &Owner, keys: Vec<Key>) {
        self.wanted.write().await.extend(keys.into_iter().map(|key| (key, owner.clone())));
    }

    /// Hold this from deciding to delete an object until the request is answered.
    pub async fn wanted(&self) -> RwLockReadGuard<'_, Wanted> {
        self.wanted.read().await
    }

    /// Says that the bundle which has these objects gives them up.
    pub fn give_up(&self, keys: impl IntoIterator<Item = Key>) {
        self.dropped.send_modify(|dropped| dropped.extend(keys));
    }

    pub fn is_given_up(&self, key: &Key) -> bool {
        self.dropped.borrow().contains(key)
    }

    /// Waits a little for all of these to be given up.
    pub async fn await_notice(&self, deadline: &Deadline, keys: &[Key]) {
        let mut dropped = self.dropped.subscribe();
        let notice =
            async { dropped.wait_for(|dropped| keys.iter().all(|key| dropped.contains(key))).await.is_ok() };
        // Whatever is still held by then is refused.
        let _ = deadline.capped(NOTICE).bound(notice).await;
    }
}
