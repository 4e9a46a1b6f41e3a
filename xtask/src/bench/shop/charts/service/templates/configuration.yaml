apiVersion: v1
kind: ConfigMap
{{ include "service.metadata" . }}
data:
  {{- range $key, $value := .Values.settings }}
  {{ regexReplaceAll "([A-Z])" $key "_${1}" | upper }}: {{ include "service.render" (dict "value" $value "context" $) | quote }}
  {{- end }}
---
apiVersion: v1
kind: Secret
{{ include "service.metadata" . }}
data:
  {{- range $key, $value := .Values.credentials }}
  {{ $key }}: {{ required "A credential is empty." $value | b64enc }}
  {{- end }}
