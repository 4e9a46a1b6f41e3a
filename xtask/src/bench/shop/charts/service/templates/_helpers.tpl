{{- define "service.name" -}}
{{ printf "%s-%s" .Release.Name .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "service.render" -}}
{{- $text := typeIs "string" .value | ternary .value (toYaml .value) -}}
{{ if contains "{{" $text }}{{ tpl $text .context }}{{ else }}{{ $text }}{{ end }}
{{- end }}

{{- define "service.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "service.labels" -}}
{{- $labels := merge (include "service.selector" . | fromYaml) .Values.labels .Values.global.labels -}}
{{ include "service.render" (dict "value" $labels "context" .) }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "service.metadata" -}}
metadata:
  name: {{ include "service.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "service.labels" . | nindent 4 }}
  annotations: {{- include "service.render" (dict "value" .Values.annotations "context" .) | nindent 4 }}
{{- end }}
