//! The table of immutable fields, held up to the real server.

use testbed::Cli;

use super::{assert_plans, edit, stack};

/// `MUTABLE` marks a value that can change in place, and `FIXED` one that cannot.
const OBJECTS: &str = r#"
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: NS, labels: {a: MUTABLE}}, immutable: true, data: {a: FIXED}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: NS}, type: FIXED, stringData: {a: MUTABLE}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, namespace: NS}, spec: {ports: [{name: MUTABLE, port: 80}], clusterIP: ""}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: NS, labels: {a: MUTABLE}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: a, namespace: NS, labels: {a: MUTABLE}}
spec: {accessModes: [ReadWriteOnce], storageClassName: FIXED, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NS}
spec: {accessModes: [ReadWriteOnce], storageClassName: NS-MUTABLE, capacity: {storage: 1Gi}, hostPath: {path: /FIXED}}
---
apiVersion: v1
kind: Pod
metadata: {name: a, namespace: NS}
spec: {schedulerName: none, tolerations: [{key: a, operator: Exists}], containers: [{name: a, image: MUTABLE, args: [FIXED]}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: a, namespace: NS}
spec:
  replicas: 0
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: MUTABLE}]}}
  volumeClaimTemplates: [{metadata: {name: FIXED}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: a, namespace: NS}
spec:
  replicas: 0
  selector: {matchLabels: {app: FIXED}}
  template: {metadata: {labels: {app: FIXED}}, spec: {containers: [{name: a, image: MUTABLE}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: a, namespace: NS, labels: {a: MUTABLE}}
spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: FIXED}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: a, namespace: NS}
roleRef: {kind: Role, name: FIXED}
subjects: [{kind: User, name: MUTABLE}]
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: NS}, provisioner: a.test/a, mountOptions: [MUTABLE], parameters: {a: FIXED}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: NS}, handler: FIXED, scheduling: {nodeSelector: {a: MUTABLE}}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: NS}, spec: {controller: a.test/FIXED, parameters: {kind: A, name: MUTABLE}}}
"#;

#[test]
fn immutable_fields_replace_and_the_rest_update() {
    let (workspace, namespace) =
        stack(Cli::Terraform, &OBJECTS.replace("MUTABLE", "mutable-1").replace("FIXED", "fixed-1"));
    workspace.expect_warning("It is deleted and made again");
    testbed::eventually("the default account exists", || namespace.exists("serviceaccount/default"));
    workspace.apply().assert_lacks("differs from its manifest");

    // A new spelling, or a default written out, is no reason to delete anything.
    edit(
        &workspace,
        &[("mutable-1", "mutable-2"), ("1Gi", "1024Mi"), ("args:", "imagePullPolicy: Always, args:")],
    );
    workspace.apply().assert_says("0 added, 14 changed, 0 destroyed");

    edit(&workspace, &[("fixed-1", "fixed-2"), ("clusterIP: \"\"", "clusterIP: None")]);
    let all = [
        "ConfigMap/a",
        "Secret/a",
        "Service/a",
        "PersistentVolumeClaim/a",
        "PersistentVolume/NS",
        "Pod/a",
        "StatefulSet/a",
        "Deployment/a",
        "Job/a",
        "RoleBinding/a",
        "StorageClass/NS",
        "RuntimeClass/NS",
        "IngressClass/NS",
    ];
    assert_plans(&workspace, "replace", &all)
        .outcome
        .assert_says("deletes its volume and all the data")
        .assert_lacks("would refuse");
    workspace.apply();
    workspace.assert_empty_plan();
    workspace.destroy();
}
