{{- /* `helm test`: an application, and a pod that waits for it to complete. */}}
{{- define "ferro.test.metadata" -}}
name: {{ .Release.Name }}-test
namespace: {{ .Values.spark.jobNamespaces | first | default .Release.Namespace | quote }}
annotations:
  helm.sh/hook: test
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {{- include "ferro.test.metadata" . | nindent 2 }}
  labels: {{ toJson .Values.controller.labelSelector }}
spec:
  type: SQL
  mainApplicationFile: local:///opt/ferro/examples/report.sql
  imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
  driver: {memory: 512m}
  executor: {memory: 512m}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "ferro.test.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "ferro.test.metadata" . | nindent 2 }}
rules:
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    resourceNames: [{{ .Release.Name }}-test]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "ferro.test.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-test}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}-test}
---
apiVersion: v1
kind: Pod
metadata: {{- include "ferro.test.metadata" . | nindent 2 }}
    helm.sh/hook-weight: "1"
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 280
  serviceAccountName: {{ .Release.Name }}-test
  imagePullSecrets: [{{ range .Values.image.pullSecrets }}{name: {{ quote . }}}, {{ end }}]
  containers:
    - name: wait
      image: {{ include "ferro.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command: [python, -c]
      args:
        - |
          import json, pathlib, ssl, sys, time, urllib.request

          account = pathlib.Path("/var/run/secrets/kubernetes.io/serviceaccount")
          request = urllib.request.Request(
              "https://kubernetes.default.svc/apis/sparkoperator.k8s.io/v1beta2/namespaces/"
              + (account / "namespace").read_text() + "/sparkapplications/{{ .Release.Name }}-test",
              headers={"Authorization": "Bearer " + (account / "token").read_text()},
          )
          trust, state = ssl.create_default_context(cafile=account / "ca.crt"), {}
          while state.get("state") not in ("COMPLETED", "FAILED"):
              time.sleep(1)
              state = json.load(urllib.request.urlopen(request, context=trust)).get("status", {}).get("applicationState", {})
              print(state)
          sys.exit(state["state"] != "COMPLETED")
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
