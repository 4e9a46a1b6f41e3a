//! Deleting an object and making it again.

use serde_json::Value as Json;

use super::{Create, Error, Manager};
use crate::client::Status;

impl Manager<'_> {
    /// Puts a new object in the place of the one with this uid, which stays if the server would refuse the new one.
    pub async fn replace(&self, create: Create<'_>, uid: Option<&str>) -> Result<Json, Error> {
        let (body, _) = self.body(create.object, create.body, create.types).await?;
        if let Err(error) = self.dry_run_post(create.object, &body, create.manager).await
            && error.status().is_some_and(refuses_a_successor)
        {
            return Err(error.into());
        }
        self.delete(create.object, uid).await?;
        self.create(create).await
    }
}

/// The predecessor still has its name, its ports and its share of a quota.
fn refuses_a_successor(status: &Status) -> bool {
    let is_for_predecessor = status.is_about_allocation() || status.is_over_quota();
    (status.is_invalid() || status.is_denied_by_policy() || status.code == 403) && !is_for_predecessor
}
