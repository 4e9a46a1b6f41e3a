//! Cluster calls, and the network look-ups that a create needs.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::{Value as Json, json};

use super::json::Lenient;
use super::{Api, Error, Meaning, PROJECT, Paging, Request};
use crate::settings::Service;

const CLUSTERS: Paging =
    Paging { number: "currentPage", size: "pageSize", items: "clusters", total: "clusterTotal" };
const HOSTS: Paging = Paging { items: "hosts", total: "total", ..CLUSTERS };

/// Starts the keys of the tags with which the provider marks what an apply left unclaimed.
pub const MARK_PREFIX: &str = "windlass_";

/// The service's record of a cluster.
#[derive(Clone)]
pub struct Cluster(pub Json);

impl Cluster {
    pub fn id(&self) -> String {
        self.0.text("clusterId").unwrap_or_default()
    }

    pub fn state(&self) -> String {
        self.0.text("clusterState").unwrap_or_default().to_lowercase()
    }

    pub fn is_changing(&self) -> bool {
        matches!(self.state().as_str(), "starting" | "scaling-out" | "scaling-in" | "terminating")
    }

    pub fn has_failed_to_resize(&self) -> bool {
        self.0.text("scale").as_deref() == Some("scaling-error")
    }

    /// Billing type 11 is yearly or monthly. Pay-per-use is 12, or `Metered` on Open Telekom Cloud.
    pub fn is_prepaid(&self) -> bool {
        self.0.number("billingType") == Some(11)
    }

    pub fn name(&self) -> String {
        self.0.text("clusterName").unwrap_or_else(|| self.id())
    }

    pub fn has_kerberos(&self) -> Option<bool> {
        self.0.number("safeMode").map(|mode| mode != 0)
    }

    pub fn has_component(&self, name: &str) -> bool {
        let mut names = self.0.items("componentList").iter().filter_map(|each| each.text("componentName"));
        names.any(|installed| installed.eq_ignore_ascii_case(name))
    }

    /// Some versions list task groups apart, and some list them twice.
    pub fn groups(&self) -> impl Iterator<Item = &Json> {
        let groups = self.0.items("nodeGroups");
        let is_new =
            |task: &&Json| groups.iter().all(|group| group.field("groupName") != task.field("groupName"));
        groups.iter().chain(self.0.items("taskNodeGroups").iter().filter(is_new))
    }
}

pub fn tag_list<'a>(tags: impl Iterator<Item = (&'a str, &'a str)>) -> Json {
    tags.map(|(key, value)| json!({"key": key, "value": value})).collect()
}

/// Finds the two ways in which a reply with HTTP 200 says that nothing will happen.
pub(super) fn accepted(reply: &Json) -> Result<(), Error> {
    match reply.text("order_id").or(reply.text("orderId")) {
        _ if reply.text("result").as_deref() == Some("failed") => Err(Error::Failed),
        Some(order) if reply.text("result").is_none() => Err(Error::Unpaid(order)),
        _ => Ok(()),
    }
}

impl Api<'_> {
    /// The record, which outlives the cluster for a while.
    pub async fn cluster_record(&self, id: &str) -> Result<Option<Cluster>, Error> {
        match self.call(Request::mrs(Method::GET, "v1.1", &["cluster_infos", id])).await {
            Ok(reply) if reply["cluster"].is_object() => Ok(Some(Cluster(reply["cluster"].clone()))),
            Ok(_) => Err(Error::Malformed("cluster")),
            Err(error) if error.means(Meaning::NoSuchCluster) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The cluster, unless it is gone.
    pub async fn cluster(&self, id: &str) -> Result<Option<Cluster>, Error> {
        Ok(self.cluster_record(id).await?.filter(|cluster| cluster.state() != "terminated"))
    }

    /// The ids of the clusters that have exactly this name, the failed ones last.
    pub async fn clusters_named(&self, name: &str) -> Result<Vec<String>, Error> {
        let request = Request::mrs(Method::GET, "v1.1", &["cluster_infos"]);
        let listed = self
            .list(request.query("clusterName", name).query("clusterState", "existing"), &CLUSTERS)
            .await?;
        let mut named: Vec<_> =
            listed.into_iter().filter(|each| each["clusterName"] == name).map(Cluster).collect();
        named.retain(|cluster| cluster.state() != "terminated");
        named.sort_by_key(|cluster| cluster.state() == "failed");
        Ok(named.iter().map(Cluster::id).collect())
    }

    pub async fn create_cluster(&self, body: &Json) -> Result<String, Error> {
        let reply =
            self.call_once(Request::mrs(Method::POST, "v2", &["clusters"]).body(body.clone())).await?;
        reply.text("cluster_id").ok_or(Error::Malformed("cluster id"))
    }

    /// Resizes through v1.1, which every cloud has, and which alone can make a task group.
    pub async fn resize_cluster(&self, id: &str, body: Json) -> Result<(), Error> {
        accepted(&self.call_once(Request::mrs(Method::PUT, "v1.1", &["cluster_infos", id]).body(body)).await?)
    }

    /// Adds nodes to a group through v2, or removes them if `difference` is negative.
    pub async fn scale_group(&self, id: &str, group: &str, difference: i64) -> Result<(), Error> {
        let mut body = json!({"node_group_name": group, "count": difference.unsigned_abs()});
        if difference > 0 {
            // By default v2 skips the bootstrap scripts, whereas v1.1 runs them.
            body["skip_bootstrap_scripts"] = json!(false);
        }
        let verb = if difference > 0 { "expand" } else { "shrink" };
        accepted(&self.call_once(Request::mrs(Method::POST, "v2", &["clusters", id, verb]).body(body)).await?)
    }

    pub async fn add_components(&self, id: &str, body: Json) -> Result<(), Error> {
        let request = Request::mrs(Method::POST, "v2", &["clusters", id, "components"]);
        accepted(&self.call_once(request.body(body)).await?)
    }

    /// Whether the console may reach the cluster, which it calls "secure communications". The SDK lists no values.
    pub async fn secure_communications(&self, id: &str) -> Result<String, Error> {
        let request = Request::mrs(Method::GET, "v2", &["clusters", id, "security-rule", "status"]);
        let reply = self.call(request).await?;
        reply
            .text("status")
            .or(reply["status"].as_bool().map(|is_on| is_on.to_string()))
            .ok_or(Error::Malformed("status"))
    }

    pub async fn rename_cluster(&self, id: &str, name: &str) -> Result<(), Error> {
        let request = Request::mrs(Method::PUT, "v2", &["clusters", id, "cluster-name"]);
        accepted(&self.call(request.body(json!({"cluster_name": name}))).await?)
    }

    pub async fn delete_cluster(&self, id: &str) -> Result<(), Error> {
        self.call(Request::mrs(Method::DELETE, "v1.1", &["clusters", id])).await.map(drop)
    }

    pub async fn hosts(&self, id: &str) -> Result<Vec<Json>, Error> {
        self.list(Request::mrs(Method::GET, "v1.1", &["clusters", id, "hosts"]), &HOSTS).await
    }

    pub async fn tags(&self, id: &str) -> Result<BTreeMap<String, String>, Error> {
        let reply = self.call(Request::mrs(Method::GET, "v1.1", &["clusters", id, "tags"])).await?;
        let tag = |tag: &Json| Some((tag.text("key")?, tag.text("value").unwrap_or_default()));
        Ok(reply.items("tags").iter().filter_map(tag).collect())
    }

    /// `action` is `create` or `delete`.
    pub async fn change_tags(&self, id: &str, action: &str, tags: Json) -> Result<(), Error> {
        if tags == json!([]) {
            return Ok(());
        }
        let request = Request::mrs(Method::POST, "v1.1", &["clusters", id, "tags", "action"]);
        self.call(request.body(json!({"action": action, "tags": tags}))).await.map(drop)
    }

    /// `action` is `create` or `delete`.
    pub async fn change_tag(&self, id: &str, action: &str, key: &str, value: &str) -> Result<(), Error> {
        self.change_tags(id, action, tag_list([(key, value)].into_iter())).await
    }

    /// The name of a `vpc` or a `subnet`.
    pub async fn network_name(&self, kind: &str, id: &str) -> Result<String, Error> {
        let reply = self
            .call(Request::new(Method::GET, Service::Vpc, &["v1", PROJECT, &format!("{kind}s"), id]))
            .await?;
        reply[kind].text("name").ok_or(Error::Malformed("name"))
    }

    /// The id and the address of the elastic IP whose `field` has this value.
    pub async fn elastic_ip(
        &self,
        field: &'static str,
        value: &str,
    ) -> Result<Option<(String, String)>, Error> {
        let request =
            Request::new(Method::GET, Service::Vpc, &["v1", PROJECT, "publicips"]).query(field, value);
        let reply = self.call(request).await?;
        let found = reply.items("publicips").iter().find(|each| each[field] == value);
        Ok(found.and_then(|found| found.text("id").zip(found.text("public_ip_address"))))
    }
}
