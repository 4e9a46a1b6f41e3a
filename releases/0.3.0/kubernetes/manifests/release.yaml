# A comment, then an empty document.
---
---
apiVersion: v1
kind: Namespace
metadata: {name: NS-app, labels: {}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kites.NS.test, creationTimestamp: null}
spec:
  group: NS.test
  scope: Namespaced
  preserveUnknownFields: false
  names: {plural: kites, kind: Kite, shortNames: []}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: &schema
      openAPIV3Schema:
        type: object
        required: []
        properties:
          spec:
            type: object
            description: ""
            properties:
              tails: {type: integer, nullable: false, minimum: 0}
              lift: {type: number}
              line: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
              settings: {type: object, x-kubernetes-preserve-unknown-fields: true}
              # more properties
  # more versions
status: {acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: []}
---
apiVersion: NS.test/v1
kind: Kite
metadata: {name: red, namespace: NS-app}
spec: {tails: 2, lift: 0.1, line: silk, settings: {wind: low}}
---
apiVersion: v1
kind: List
items:
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: NS, namespace: ignored}
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
  rules: []
- apiVersion: v1
  kind: Service
  metadata: {name: web, namespace: NS-app, uid: 0-0, resourceVersion: "7", annotations: null}
  spec:
    clusterIP: ""
    publishNotReadyAddresses: false
    ports: [{name: a, port: 80, targetPort: 0}, {name: b, port: "81", targetPort: "8081"}]
  status: {loadBalancer: {}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: homeless}
data: {empty: "", number: 1, accent: "e\u0301"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: NS-app}
spec:
  replicas: 0
  minReadySeconds: 0
  strategy: {}
  selector: {matchLabels: &labels {app: web}}
  template:
    metadata: {creationTimestamp: null, labels: *labels}
    spec:
      hostNetwork: no
      nodeSelector: {}
      tolerations: []
      containers:
      - name: main
        image: IMAGE
        imagePullPolicy: ""
        env: [{name: EMPTY, value: ""}]
        ports: [{containerPort: 80}]
        resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {cpu: 2000m, memory: 1.5Gi}}
      volumes: [{name: notes, configMap: {name: notes, defaultMode: 0644}}, {name: bare}]
