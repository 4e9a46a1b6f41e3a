{{ range until (int .Values.count) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web-{{ . }}}
{{ end }}