{{- $name := print (include "ferro.operator" .) "-jobs" }}
# What the operator may do where it runs applications.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "ferro.labels" . | nindent 4 }}
rules:
  # Schedules create applications, and a time to live deletes them.
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [scheduledsparkapplications, sparkconnects]
    verbs: [list, watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications/status, scheduledsparkapplications/status, sparkconnects/status]
    verbs: [update]
  # A patch stops a pod whose log is to be kept.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, delete]
  # The operator derives each token from its own key, so it never reads a Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
  # For the spark-defaults.conf in a sparkConfigMap.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  # Only its events say why a pod's volume cannot be mounted.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
{{- range .Values.spark.jobNamespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $name }}
  {{- if . }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "ferro.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
{{ include "ferro.subjects" $ }}
{{- end }}
