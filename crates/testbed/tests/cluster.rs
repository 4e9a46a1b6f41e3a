//! The cluster, which every Kubernetes test relies on.

use testbed::{Cluster, IMAGE, eventually};

#[test]
fn runs_pods_and_serves_their_logs() {
    let Some(cluster) = Cluster::with_pods() else { return };
    let namespace = cluster.namespace();
    namespace.run(&["create", "job", "sum", "--image", IMAGE, "--", "sh", "-c", "echo $((40 + 2))"]);
    eventually("the Job succeeds", || namespace.get("job/sum")["status"]["succeeded"] == 1);
    assert_eq!(namespace.run(&["logs", "job/sum"]), "42");
}
