global:
  registry: registry.example.com
  labels: {app.kubernetes.io/part-of: "{{ .Release.Name }}", team: shop}
web:
  replicas: 3
  ports: {https: 8443}
billing:
  settings: {currency: EUR}
