//! Autoscaling policies. As in Huawei Cloud's provider, v1.1 writes them, since it alone takes scripts, and v2 reads.

use reqwest::Method;
use serde_json::{Value as Json, json};

use super::clusters::accepted;
use super::json::Lenient;
use super::{Api, Error, Meaning, Request, polling};

/// The service's record of one node group's policy.
pub struct Policy {
    pub group: String,
    /// Whether it is the group's own, and not that of one resource pool in the group.
    pub is_for_whole_group: bool,
    pub settings: Json,
}

impl Policy {
    pub fn is_enabled(&self) -> bool {
        self.settings.field("auto_scaling_enable") == true
    }
}

impl Api<'_> {
    pub async fn scaling_policies(&self, cluster_id: &str) -> Result<Vec<Policy>, Error> {
        let reply = self.call(Request::mrs(Method::GET, "v2", &["autoscaling-policy", cluster_id])).await?;
        let policy = |record: &Json| Policy {
            group: record.text("node_group_name").unwrap_or_default(),
            is_for_whole_group: record.text("resource_pool_name").is_none_or(|pool| pool == "default"),
            settings: record.field("auto_scaling_policy").clone(),
        };
        Ok(reply.as_array().ok_or(Error::Malformed("list of policies"))?.iter().map(policy).collect())
    }

    /// Replaces the group's policy, as soon as the cluster is not being resized.
    pub async fn set_scaling_policy(
        &self,
        cluster_id: &str,
        group: &str,
        settings: Json,
    ) -> Result<(), Error> {
        let request = Request::mrs(Method::POST, "v1.1", &["autoscaling-policy", cluster_id])
            .body(json!({"node_group": group, "auto_scaling_policy": settings}));
        let mut pauses = polling();
        loop {
            match self.call(request.clone()).await {
                Err(error) if error.means(Meaning::Busy) => self.pause(&mut pauses, Some(error)).await?,
                reply => return accepted(&reply?),
            }
        }
    }
}
