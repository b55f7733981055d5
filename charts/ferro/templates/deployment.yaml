{{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080" "prometheus.io/path" "/metrics" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ferro.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  selector:
    matchLabels: {{- include "ferro.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ferro.labels" . | nindent 8 }}
      annotations: {{ merge (dict) .Values.controller.podAnnotations $scrape | toJson }}
    spec:
      serviceAccountName: {{ include "ferro.operator" . }}
      enableServiceLinks: false
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      priorityClassName: {{ quote .Values.controller.priorityClassName }}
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
            - {{ .Values.spark.defaultImage | default (include "ferro.image" .) | print "--default-image=" | quote }}
            - {{ print "--rack-label=" .Values.topology.rackLabel | quote }}
            - {{ print "--zone-label=" .Values.topology.zoneLabel | quote }}
            {{- range .Values.spark.jobNamespaces }}
            - {{ print "--namespace=" . | quote }}
            {{- end }}
            - {{ include "ferro.labelSelector" . | print "--label-selector=" | quote }}
            - --lease={{ include "ferro.operator" . }}
            - --replica=$(POD_NAME)
            - --address=0.0.0.0:8080
            - --ui-service={{ .Values.controller.uiService.enable }}
            - {{ toJson .Values.controller.uiIngress | replace "$" "$$" | print "--ui-ingress=" | quote }}
            - {{ print "--log=" .Values.controller.logLevel | quote }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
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
