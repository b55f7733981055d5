{{- with .Values.monitoring.bridge }}
{{- if .enabled }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ferro.monitoring.metadata" (list $ "metrics-bridge" (include "ferro.bridge.selector" $ | fromYaml)) | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "ferro.bridge.selector" $ | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ferro.bridge.selector" $ | nindent 8 }}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9404", prometheus.io/path: /metrics}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: [{{ range $.Values.image.pullSecrets }}{name: {{ quote . }}}, {{ end }}]
      nodeSelector: {{ toJson .nodeSelector }}
      tolerations: {{ toJson .tolerations }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bridge
          image: {{ include "ferro.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [ferro, metrics-bridge]
          args:
            - {{ required "monitoring.bridge.kafkaBrokers is needed" .kafkaBrokers | print "--kafka-brokers=" | quote }}
            - {{ print "--topic=" .topic | quote }}
            - {{ print "--expire-after=" .expireAfter | quote }}
            - {{ print "--max-size=" .maxSize | quote }}
            - --listen=0.0.0.0:9404
            {{- if .existingSecret }}
            - --consumer-config=/etc/ferro/kafka/consumer.properties
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9404}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
          resources: {{ toJson .resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      {{- with .existingSecret }}
          volumeMounts:
            - {name: kafka, mountPath: /etc/ferro/kafka, readOnly: true}
      volumes:
        - {name: kafka, secret: {secretName: {{ quote . }}}}
      {{- end }}
{{- end }}
{{- end }}
