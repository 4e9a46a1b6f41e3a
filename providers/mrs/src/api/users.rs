//! Copying IAM users into a Kerberos cluster's Manager.

use reqwest::Method;
use serde_json::{Value as Json, json};

use super::json::Lenient;
use super::{Api, Error, Meaning, Request, polling};

impl Api<'_> {
    /// Syncs one user, or all of them, and waits until that is done.
    pub async fn sync_user(&self, cluster_id: &str, user: Option<&str>) -> Result<(), Error> {
        let _lock = self.deadline.bound(self.client.lock(format!("sync {cluster_id}"))).await?;
        let call = |method, path| Request::mrs(method, "v2", &["clusters", cluster_id, path]);

        // Another job of this apply may have done it while we waited for the lock.
        let synced = self.call(call(Method::GET, "iam-sync-user")).await.unwrap_or_default();
        if user.is_some_and(|user| synced.items("user_names").contains(&json!(user))) {
            return Ok(());
        }

        let body = user
            .map_or(json!({"is_all_sync": true}), |user| json!({"is_all_sync": false, "user_names": [user]}));
        log::info!("Waiting for MRS cluster {cluster_id} to sync its IAM users");
        let mut pauses = polling();
        loop {
            let is_ours = match self.call(call(Method::POST, "iam-sync-user").body(body.clone())).await {
                Err(error) if error.means(Meaning::SyncUnderWay) => false,
                other => other.map(|_| true)?,
            };
            loop {
                self.deadline.sleep(pauses.pause()).await?;
                match self.call(call(Method::GET, "iam-sync")).await {
                    Ok(status) if status["is_synchronizing"] == Json::Bool(true) => {}
                    // Where the status cannot be read, submitting again is the test.
                    Ok(_) | Err(Error::Refused(_)) => break,
                    Err(error) => return Err(error),
                }
            }
            if is_ours {
                return Ok(());
            }
        }
    }
}
