apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ .Values.greeting | quote }}
  volume: "5"
---
# The code is generated in the install, and kept in every upgrade.
{{- $earlier := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  code: {{ dig "data" "code" (randNumeric 8 | b64enc) $earlier }}
