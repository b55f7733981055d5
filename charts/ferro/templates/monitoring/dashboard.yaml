{{- if .Values.monitoring.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "ferro.monitoring.metadata" (list . "dashboard" .Values.monitoring.dashboard.labels) | nindent 2 }}
data:
  ferro.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
