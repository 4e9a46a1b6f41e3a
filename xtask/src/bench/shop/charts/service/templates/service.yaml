apiVersion: v1
kind: Service
{{ include "service.metadata" . }}
spec:
  selector: {{- include "service.selector" . | nindent 4 }}
  {{- if semverCompare ">=1.31-0" .Capabilities.KubeVersion.Version }}
  trafficDistribution: PreferClose
  {{- end }}
  ports:
    {{- range $name, $port := .Values.ports }}
    - {name: {{ $name }}, port: {{ $port }}}
    {{- end }}
{{- if and (gt (int .Values.replicas) 1) (.Capabilities.APIVersions.Has "policy/v1") }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "service.metadata" . }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "service.selector" . | nindent 6 }}
{{- end }}
