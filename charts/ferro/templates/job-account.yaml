{{- if .Values.spark.serviceAccount.create }}
{{- range .Values.spark.jobNamespaces | default (list "default") }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $.Values.spark.serviceAccount.name }}
  namespace: {{ quote . }}
  labels: {{- include "ferro.labels" $ | nindent 4 }}
  # Applications that outlive the release still name it.
  annotations: {helm.sh/resource-policy: keep}
{{- end }}
{{- end }}
