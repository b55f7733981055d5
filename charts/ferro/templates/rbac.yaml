apiVersion: v1
kind: ServiceAccount
metadata: {{- include "ferro.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "ferro.operator" . }}
  labels: {{- include "ferro.labels" . | nindent 4 }}
rules:
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list, watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [create, delete]
  # The operator derives each token from its own key, so it never reads a Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # For their rack and zone labels, and to learn that one is lost.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "ferro.operator" . }}
  labels: {{- include "ferro.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "ferro.operator" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "ferro.operator" . }}
    namespace: {{ .Release.Namespace | quote }}
