# Twenty objects as people make them. Each has the label stage=before, which the test edits.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {stage: before}}
data:
  script: "${shell} $${both} %{x} \"quoted\" \\ \r \u0007 100%% $$"
  nginx.conf: "server {\n  listen 80;\n\n\troot /srv;\n}\n"
  json: '{"a": 1}'
binaryData: {blob: /w==}
---
apiVersion: v1
kind: Secret
metadata: {name: login, labels: {stage: before}}
stringData: {password: hunter2}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, labels: {stage: before}}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "shop:reader", labels: {stage: before}}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, labels: {stage: before}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "shop:reader"}
subjects: [{kind: ServiceAccount, name: web}, {kind: User, name: ann}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {stage: before}}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
        - name: main
          image: IMAGE
          ports: [{name: http, containerPort: 8080}]
          env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: EMPTY}]
          resources: {requests: {cpu: 10m}}
          readinessProbe: {httpGet: {port: http}, periodSeconds: 5}
          securityContext: {allowPrivilegeEscalation: false}
          volumeMounts: [{name: settings, mountPath: /etc/web}, {name: scratch, mountPath: /tmp}]
      volumes: [{name: settings, configMap: {name: settings}}, {name: scratch, emptyDir: {}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, labels: {stage: before}}
spec:
  replicas: 0
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: main, image: IMAGE}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, labels: {stage: before}}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {nodeSelector: {pool: none}, containers: [{name: main, image: IMAGE}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: task, labels: {stage: before}}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: IMAGE, command: [echo, first]}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, labels: {stage: before}}
spec:
  schedule: 0 0 29 2 *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: OnFailure, containers: [{name: main, image: IMAGE}]}
---
apiVersion: v1
kind: Pod
metadata: {name: shell, labels: {stage: before}}
spec:
  terminationGracePeriodSeconds: 1
  containers: [{name: main, image: IMAGE, command: [sleep, "3600"]}]
---
apiVersion: v1
kind: Service
metadata: {name: web, labels: {stage: before}}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: v1
kind: Service
metadata: {name: db, labels: {stage: before}}
spec: {clusterIP: None, selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  labels: {stage: before}
  annotations: {nginx.ingress.kubernetes.io/rewrite-target: /}
spec:
  rules:
    - host: shop.test
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny, labels: {stage: before}}
spec: {podSelector: {}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, labels: {stage: before}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 3
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, labels: {stage: before}}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads, labels: {stage: before}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, labels: {stage: before}}
spec: {hard: {services.loadbalancers: "1"}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits, labels: {stage: before}}
spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 9Gi}}]}
