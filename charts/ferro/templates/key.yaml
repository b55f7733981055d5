{{- if not .Values.controller.existingKeySecret }}
{{- /* An upgrade or an uninstall keeps the key: running drivers hold tokens that were derived from it. */}}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "ferro.operator" .) }}
apiVersion: v1
kind: Secret
metadata: {{- include "ferro.metadata" . | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  key: {{ dig "data" "key" (randBytes 32) $existing | quote }}
{{- end }}
