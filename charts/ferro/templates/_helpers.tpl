{{- define "ferro.operator" -}}
{{ .Release.Name }}-operator
{{- end }}

{{- define "ferro.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag }}
{{- end }}

{{- define "ferro.selector" -}}
app.kubernetes.io/name: ferro-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "ferro.labels" -}}
{{ include "ferro.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "ferro.metadata" -}}
name: {{ include "ferro.operator" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "ferro.labels" . | nindent 2 }}
{{- end }}

{{- define "ferro.labelSelector" -}}
{{- $pairs := list }}
{{- range $key, $value := .Values.controller.labelSelector }}
{{- $pairs = append $pairs (print $key "=" $value) }}
{{- end }}
{{- join "," $pairs }}
{{- end }}

{{- define "ferro.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "ferro.operator" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
