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
  # For their rack and zone labels, and to learn that one is lost.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # To check at start-up that they are Ferro's.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - sparkapplications.sparkoperator.k8s.io
      - scheduledsparkapplications.sparkoperator.k8s.io
      - sparkconnects.sparkoperator.k8s.io
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "ferro.operator" . }}
  labels: {{- include "ferro.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "ferro.operator" . }}}
{{ include "ferro.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "ferro.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "ferro.operator" . }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "ferro.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "ferro.operator" . }}}
{{ include "ferro.subjects" . }}
