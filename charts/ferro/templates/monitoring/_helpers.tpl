{{- /* Takes a list: the root context, the end of the name, and the user's labels. */ -}}
{{- define "ferro.monitoring.metadata" -}}
{{- $root := index . 0 -}}
name: {{ $root.Release.Name }}-{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{ merge (dict) (index . 2) (include "ferro.labels" $root | fromYaml) | toJson }}
{{- end }}

{{- define "ferro.bridge.selector" -}}
app.kubernetes.io/name: ferro-metrics-bridge
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* Scrapes what a pod's annotations name, so that each manifest can choose its port or opt out. */ -}}
{{- define "ferro.monitoring.endpoints" -}}
podMetricsEndpoints:
  - path: /metrics
    interval: {{ .Values.monitoring.podMonitor.interval | quote }}
    relabelings:
      - action: keep
        sourceLabels: [__meta_kubernetes_pod_annotation_prometheus_io_scrape]
        regex: "true"
      - action: replace
        sourceLabels: [__address__, __meta_kubernetes_pod_annotation_prometheus_io_port]
        regex: '(.+?)(?::\d+)?;(\d+)'
        replacement: $1:$2
        targetLabel: __address__
      # Without it, all of a pod's ports and containers are one target.
      - action: labeldrop
        regex: container
{{- end }}
