//! The change that an apply left unfinished, kept in private state for the next one.

use serde::{Deserialize, Serialize};
use tfplugin::{Private, State};

use crate::api::SentAt;

const KEY: &str = "pending";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pending {
    /// The reply to the create was lost. `earlier` has the ids of the clusters that had the name before.
    Create { earlier: Vec<String>, sent_at: SentAt },
    /// The cluster exists, and has not yet been seen running.
    Start,
    /// A resize of `group` was sent when it had `from` nodes, and has not been seen to end.
    Resize { group: String, from: i64, sent_at: SentAt },
}

impl Pending {
    /// An imported cluster has no private record, nor has one from release 0.1.0. Their `status` tells.
    pub fn of(state: &State) -> Option<Self> {
        let is_starting = state.value["status"].as_str() == Some("starting");
        state.private.get(KEY).or(is_starting.then_some(Self::Start))
    }

    pub fn save(pending: Option<Self>, private: &mut Private) {
        private.set(KEY, pending);
    }

    /// Whether the cluster has yet to be seen running.
    pub fn is_creation(&self) -> bool {
        !matches!(self, Self::Resize { .. })
    }
}
