apiVersion: apps/v1
kind: Deployment
{{ include "service.metadata" . }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "service.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "service.labels" . | nindent 8 }}
      annotations:
        checksum/configuration: {{ include (print .Template.BasePath "/configuration.yaml") . | sha256sum }}
    spec:
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      containers:
        - name: {{ .Chart.Name }}
          {{- with .Values.image }}
          image: {{ $.Values.global.registry }}/{{ .repository | default $.Chart.Name }}:{{ .tag | default $.Chart.AppVersion }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          envFrom:
            - configMapRef: {name: {{ include "service.name" . }}}
            - secretRef: {name: {{ include "service.name" . }}}
          ports:
            {{- range $name, $port := .Values.ports }}
            - {name: {{ $name }}, containerPort: {{ $port }}}
            {{- end }}
          {{- range $kind, $probe := .Values.probes }}
          {{ $kind }}Probe: {{- merge (dict "httpGet" (dict "path" (print "/" $kind) "port" "http")) $probe | toYaml | nindent 12 }}
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
