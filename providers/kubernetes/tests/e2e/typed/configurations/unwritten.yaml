apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec: {completionMode: Indexed, completions: 2, template: {spec: POD}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: per-index}
spec: {completionMode: Indexed, completions: 2, backoffLimitPerIndex: 2, template: {spec: POD}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: queue}
spec: {parallelism: 3, template: {spec: POD}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: plain}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: slow}
spec:
  maxReplicas: 3
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}
  behavior: {scaleDown: {selectPolicy: Max, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: it}
spec:
  replicas: 0
  serviceName: it
  selector: {matchLabels: {app: it}}
  template: {metadata: {labels: {app: it}}, spec: {containers: [{name: main, image: IMAGE}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: it}
spec:
  replicas: 0
  selector: {app: it}
  template: {metadata: {labels: {app: it}}, spec: {containers: [{name: main, image: IMAGE}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: it}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: Group, name: readers}, {kind: ServiceAccount, name: unwritten}, {kind: ServiceAccount, name: empty}]
