{{- /* Takes a list: the peers, then their ports. A rule without peers would admit everyone, so it is left out. */}}
{{- define "ferro.admit" -}}
{{- if first . }}
- from: {{ first . | toJson }}
  ports: [{{ range rest . }}{port: {{ toJson . }}}, {{ end }}]
{{- end }}
{{- end }}

{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $pods := dict "matchLabels" (dict "sparkoperator.k8s.io/launched-by-spark-operator" "true") }}
{{- $namespaces := .namespaces | default $.Values.spark.jobNamespaces }}
{{- if not $namespaces }}
{{- fail "networkPolicy.enabled needs the applications' namespaces, in networkPolicy.namespaces or spark.jobNamespaces" }}
{{- end }}
{{- $policy := . }}
{{- range $namespaces }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-applications
  namespace: {{ quote . }}
  labels: {{- include "ferro.labels" $ | nindent 4 }}
spec:
  podSelector: {{ toJson $pods }}
  policyTypes: [Ingress]
  ingress:
    # On any port, since an executor picks a free one for its shuffle blocks, and a manifest may choose the driver's.
    - from:
        - podSelector: {{ toJson $pods }}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote $.Release.Namespace }}}
          podSelector:
            matchLabels: {{- include "ferro.selector" $ | nindent 14 }}
    {{- include "ferro.admit" (prepend $policy.statusPorts $policy.statusFrom) | indent 4 }}
    {{- include "ferro.admit" (list $policy.connectFrom 15002) | indent 4 }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "ferro.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [ferro-operator, ferro-metrics-bridge]}
      - {key: app.kubernetes.io/instance, operator: In, values: [{{ quote $.Release.Name }}]}
  policyTypes: [Ingress]
  {{- with include "ferro.admit" (list .statusFrom 8080 9404) }}
  ingress: {{- indent 4 . }}
  {{- end }}
{{- end }}
{{- end }}
