enabled: true
replicas: 1
image: {repository: "", tag: "", pullPolicy: IfNotPresent}
labels: {tier: backend}
annotations: {owner: "{{ .Release.Namespace }}/{{ .Chart.Name }}"}
ports: {http: 8080, metrics: 9090}
settings:
  logLevel: info
  cacheSeconds: 300
  databaseUrl: "postgres://{{ .Release.Name }}-db/{{ .Chart.Name }}"
  maxConnections: 20
  tracingEndpoint: "http://collector.{{ .Release.Namespace }}:4318"
credentials: {user: shop, password: not-a-secret}
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 256Mi}
securityContext:
  runAsNonRoot: true
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
probes:
  startup: {failureThreshold: 30}
  liveness: {periodSeconds: 20}
  readiness: {periodSeconds: 5}
tolerations:
  - {key: dedicated, operator: Equal, value: shop, effect: NoSchedule}
