//! Clusters, and the users synchronised into them. A name with `fail` fails to start, and one with `hold` never does.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::groups::is_task;
use super::{Outcome, REGION, Reply, Request, USER, World, is_listed, refuse};

const REQUIRED: [&str; 12] = [
    "cluster_name",
    "cluster_version",
    "cluster_type",
    "region",
    "availability_zone",
    "vpc_name",
    "subnet_name",
    "components",
    "safe_mode",
    "manager_admin_password",
    "login_mode",
    "node_groups",
];

pub struct Cluster {
    pub id: String,
    /// The body that created it, with the node counts kept current.
    pub request: Json,
    pub state: &'static str,
    pub tags: BTreeMap<String, String>,
    pub has_v2_jobs: bool,
    pub has_v1_jobs: bool,
    pub synced_users: Vec<String>,
    /// Makes every resize end in `scaling-error`.
    pub is_out_of_quota: bool,
    /// Keeps it scaling until a test says otherwise.
    pub holds_resizes: bool,
    pub is_prepaid: bool,
    /// Follows Open Telekom Cloud's documents: plain host types, and no v2 calls to resize.
    pub is_telekom: bool,
    pub has_secure_communications: bool,
    /// Each node group's `auto_scaling_policy`, as it was sent.
    pub policies: BTreeMap<String, Json>,
    /// How many more listings leave it out.
    pub list_lag: usize,
    pub(super) scale: &'static str,
    syncing: Vec<String>,
    installing: Vec<String>,
}

impl Cluster {
    pub fn name(&self) -> &str {
        self.request["cluster_name"].as_str().unwrap()
    }

    pub fn has_kerberos(&self) -> bool {
        self.request["safe_mode"] == "KERBEROS"
    }

    /// Shows the present state once, then moves to the next.
    fn read(&mut self) -> Json {
        let record = self.record();
        for component in std::mem::take(&mut self.installing) {
            self.request["components"] =
                json!(format!("{},{component}", self.request["components"].as_str().unwrap()));
        }
        self.state = match self.state {
            "starting" if self.name().contains("fail") => "failed",
            "starting" if self.name().contains("hold") => "starting",
            scaling if self.holds_resizes && scaling.starts_with("scaling") => scaling,
            "starting" | "scaling-out" | "scaling-in" => "running",
            "terminating" => "terminated",
            settled => settled,
        };
        record
    }

    fn record(&self) -> Json {
        let request = &self.request;
        let kinds = ["ANALYSIS", "STREAMING", "MIXED", "CUSTOM"];
        // The service adds the components that others depend on.
        let components = request["components"].as_str().unwrap_or("Hadoop").split(',').chain(["ZooKeeper"]);
        let components: Vec<_> = components
            .map(|name| json!({"componentId": format!("{name}_1"), "componentName": name, "componentVersion": "3.1"}))
            .collect();
        let billing = if self.is_telekom {
            "Metered"
        } else if self.is_prepaid {
            "11"
        } else {
            "12"
        };
        // Like the service, it leaves out an emptied task group.
        let groups = self.groups().filter(|group| !(is_task(group) && group["node_num"] == 0));
        let groups: Vec<_> = groups.map(|group| self.group_record(group)).collect();
        json!({
            "clusterId": self.id, "clusterName": self.name(), "clusterVersion": request["cluster_version"],
            "clusterState": self.state, "scale": self.scale, "stageDesc": "Creating VM",
            "errorInfo": (self.state == "failed" || !self.scale.is_empty()).then_some("Insufficient ECS quota."),
            "clusterType": kinds.iter().position(|kind| request["cluster_type"] == *kind),
            "safeMode": u8::from(self.has_kerberos()), "logCollection": request["log_collection"],
            "dataCenter": REGION, "azCode": request["availability_zone"], "subnetId": request["subnet_id"],
            "vpcId": request["vpc_id"], "billingType": billing, "bootstrapScripts": request["bootstrap_scripts"],
            "mrsEcsDefaultAgency": request["mrs_ecs_default_agency"],
            "enterpriseProjectId": request["enterprise_project_id"].as_str().unwrap_or("0"),
            "securityGroupsId": request["security_groups_id"].as_str().unwrap_or("sg-made"),
            "nodePublicCertName": request["node_keypair_name"], "eipId": request["eip_id"],
            "eipAddress": request["eip_address"], "masterNodeIp": "10.0.0.1", "privateIpFirst": "10.0.0.1",
            "totalNodeNum": self.hosts().len().to_string(),
            "createAt": "1704164645", "updateAt": "1704164705", "chargingStartTime": "1704164705",
            "componentList": components,
            "nodeGroups": groups,
        })
    }

    fn tag(&mut self, action: &Json, tags: &Json) {
        for tag in tags.as_array().into_iter().flatten() {
            let (key, value) = (tag["key"].as_str().unwrap(), tag["value"].as_str().unwrap_or_default());
            if action == "delete" {
                self.tags.remove(key)
            } else {
                self.tags.insert(key.into(), value.into())
            };
        }
    }

    /// Only a CUSTOM cluster takes a component, and it needs the component's roles.
    fn add_components(&mut self, modes: &Json) -> Outcome {
        let modes = modes.as_array().unwrap();
        if self.request["cluster_type"] != "CUSTOM"
            || modes.iter().any(|mode| mode["node_groups"][0].is_null())
        {
            return refuse("12000002", "The parameter is invalid.");
        }
        self.installing.extend(modes.iter().map(|mode| mode["component"].as_str().unwrap().to_owned()));
        Ok(Reply::new(200, json!({"result": "succeeded"})))
    }

    fn call(&mut self, request: &Request, version: &str, path: &[&str]) -> Outcome {
        let body = request.json();
        let (status, answer) = match (request.method.as_str(), version, path) {
            ("DELETE", "v1.1", []) if self.state != "running" => {
                return refuse("12000021", "It cannot be deleted.");
            }
            ("DELETE", "v1.1", []) => {
                self.state = "terminating";
                (204, Json::Null)
            }
            ("POST", "v2", [verb @ ("expand" | "shrink")]) if !self.is_telekom => {
                return self.scale(verb, &body);
            }
            ("POST", "v2", ["components"]) => return self.add_components(&body["components_install_mode"]),
            ("GET", "v2", ["security-rule", "status"]) if !self.is_telekom => {
                (200, json!({"status": if self.has_secure_communications { "active" } else { "inactive" }}))
            }
            ("GET", "v1.1", ["hosts"]) => {
                let hosts = self.hosts();
                (200, json!({"hosts": request.page("currentPage", "pageSize", &hosts), "total": hosts.len()}))
            }
            ("GET", "v1.1", ["tags"]) => {
                let tags: Vec<_> =
                    self.tags.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
                (200, json!({"tags": tags}))
            }
            ("POST", "v1.1", ["tags", "action"]) => {
                let is_too_long = |tag: &Json| {
                    tag["key"].as_str().unwrap().len() > 36 || tag["value"].to_string().len() > 45
                };
                if self.state == "starting" || body["tags"].as_array().unwrap().iter().any(is_too_long) {
                    return refuse("12000002", "The parameter is invalid.");
                }
                self.tag(&body["action"], &body["tags"]);
                (204, Json::Null)
            }
            ("POST", "v2", ["iam-sync-user"]) if !self.syncing.is_empty() => {
                return refuse("12000154", "Users are being synchronized.");
            }
            ("POST", "v2", ["iam-sync-user"]) => {
                let names = if body["is_all_sync"] == true {
                    json!([USER, "other"])
                } else {
                    body["user_names"].clone()
                };
                self.syncing = serde_json::from_value(names).unwrap();
                (202, json!({"state": "synchronizing"}))
            }
            ("GET", "v2", ["iam-sync-user"]) => {
                (200, json!({"user_names": self.synced_users, "group_names": []}))
            }
            ("GET", "v2", ["iam-sync"]) => {
                let is_synchronizing = !self.syncing.is_empty();
                self.synced_users.append(&mut self.syncing);
                (200, json!({"is_synchronizing": is_synchronizing}))
            }
            _ => return Err(Reply::no_route()),
        };
        Ok(Reply::new(status, answer))
    }
}

impl World {
    /// Adds a running cluster, with the job APIs that its version is documented to have.
    pub fn add_cluster(&mut self, name: &str, version: &str, safe_mode: &str) -> &mut Cluster {
        let cluster =
            self.create(json!({"cluster_name": name, "cluster_version": version, "safe_mode": safe_mode}));
        cluster.state = "running";
        cluster
    }

    /// The latest cluster of this name.
    pub fn cluster(&mut self, name: &str) -> &mut Cluster {
        self.clusters.iter_mut().rfind(|cluster| cluster.name() == name).unwrap()
    }

    pub(super) fn live_cluster(&mut self, id: &str) -> Result<&mut Cluster, Reply> {
        match self.any_cluster(id)? {
            cluster if cluster.state == "terminated" => refuse("0056", "The cluster is not running."),
            cluster => Ok(cluster),
        }
    }

    pub(super) fn cluster_calls(&mut self, request: &Request, version: &str, path: &[&str]) -> Outcome {
        let body = request.json();
        match (request.method.as_str(), version, path) {
            ("POST", "v2", ["clusters"]) => {
                if let Some(missing) = REQUIRED.iter().find(|key| body[key].is_null()) {
                    return refuse("12000002", &format!("{missing} is missing."));
                }
                if self.existing().any(|cluster| body["cluster_name"] == cluster.name()) {
                    return refuse("12000043", "The cluster name already exists.");
                }
                Ok(Reply::new(200, json!({"cluster_id": self.create(body).id})))
            }
            ("GET", "v1.1", ["cluster_infos"]) => {
                let name = request.parameter("clusterName").unwrap_or_default();
                let named = self.existing().filter(|found| found.name().contains(name));
                let all: Vec<_> = named
                    .filter_map(|found| is_listed(&mut found.list_lag).then(|| found.record()))
                    .collect();
                let page = request.page("currentPage", "pageSize", &all);
                Ok(Reply::new(200, json!({"clusterTotal": all.len(), "clusters": page})))
            }
            ("GET", "v1.1", ["cluster_infos", id]) => {
                Ok(Reply::new(200, json!({"cluster": self.any_cluster(id)?.read()})))
            }
            ("PUT", "v1.1", ["cluster_infos", id]) => self.any_cluster(id)?.resize(&body["parameters"]),
            ("PUT", "v2", ["clusters", id, "cluster-name"]) => {
                if self.existing().any(|cluster| body["cluster_name"] == cluster.name()) {
                    return refuse("12000043", "The cluster name already exists.");
                }
                self.any_cluster(id)?.request["cluster_name"] = body["cluster_name"].clone();
                Ok(Reply::new(200, json!({"result": "succeeded"})))
            }
            (_, _, ["autoscaling-policy", id]) => self.live_cluster(id)?.policy_call(request, version),
            (_, _, ["clusters", id, rest @ ..]) => self.any_cluster(id)?.call(request, version, rest),
            _ => Err(Reply::no_route()),
        }
    }

    /// A failed cluster is recycled by the service, which frees its name.
    fn existing(&mut self) -> impl Iterator<Item = &mut Cluster> {
        self.clusters.iter_mut().filter(|cluster| !matches!(cluster.state, "terminated" | "failed"))
    }

    fn any_cluster(&mut self, id: &str) -> Result<&mut Cluster, Reply> {
        let cluster = self.clusters.iter_mut().find(|cluster| cluster.id == id);
        cluster.ok_or(Reply::error(400, "12000003", "The cluster does not exist."))
    }

    fn create(&mut self, request: Json) -> &mut Cluster {
        let version = request["cluster_version"].as_str().unwrap().split(['.', ' ', '-']);
        let version: Vec<u8> = version.filter_map(|part| part.parse().ok()).collect();
        let mut cluster = Cluster {
            id: self.new_id(),
            state: "starting",
            tags: BTreeMap::new(),
            has_v2_jobs: version >= vec![2, 0, 3] || (version[0] == 1 && version >= vec![1, 9, 2]),
            has_v1_jobs: version[0] < 3,
            synced_users: Vec::new(),
            is_out_of_quota: false,
            holds_resizes: false,
            is_prepaid: false,
            is_telekom: false,
            has_secure_communications: true,
            policies: BTreeMap::new(),
            installing: Vec::new(),
            list_lag: self.list_lag,
            syncing: Vec::new(),
            scale: "",
            request: request.clone(),
        };
        cluster.tag(&json!("create"), &request["tags"]);
        self.clusters.push(cluster);
        self.clusters.last_mut().unwrap()
    }
}
