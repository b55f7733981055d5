apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ferro.metadata" . | nindent 2 }}
spec:
  # One operator at a time. Applications go on while there is none.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "ferro.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ferro.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.controller.podAnnotations }}
    spec:
      serviceAccountName: {{ include "ferro.operator" . }}
      enableServiceLinks: false
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.controller.nodeSelector }}
      tolerations: {{ toJson .Values.controller.tolerations }}
      affinity: {{ toJson .Values.controller.affinity }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "ferro.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [ferro-operator]
          args:
            - --key-file=/etc/ferro/key
            - --default-image={{ .Values.spark.defaultImage | default (include "ferro.image" .) }}
            - --rack-label={{ .Values.topology.rackLabel }}
            - --zone-label={{ .Values.topology.zoneLabel }}
            - --log={{ .Values.controller.logLevel }}
          resources: {{ toJson .Values.controller.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: key, mountPath: /etc/ferro, readOnly: true}
      volumes:
        - name: key
          secret:
            secretName: {{ .Values.controller.existingKeySecret | default (include "ferro.operator" .) }}
