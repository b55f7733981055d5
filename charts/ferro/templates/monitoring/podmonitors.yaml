{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "ferro.monitoring.metadata" (list $ "applications" .labels) | nindent 2 }}
spec:
  namespaceSelector: {any: true}
  selector:
    matchExpressions:
      - {key: spark-role, operator: In, values: [driver, executor, connect-server]}
  {{- include "ferro.monitoring.endpoints" $ | nindent 2 }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "ferro.monitoring.metadata" (list $ "services" .labels) | nindent 2 }}
spec:
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [ferro-operator, ferro-metrics-bridge]}
      - {key: app.kubernetes.io/instance, operator: In, values: [{{ $.Release.Name | quote }}]}
  {{- include "ferro.monitoring.endpoints" $ | nindent 2 }}
{{- end }}
{{- end }}
