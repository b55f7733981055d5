# The operator's image. `make cluster` builds this one; elsewhere, build the Dockerfile and push it to your registry.
image:
  repository: localhost/ferro
  tag: dev
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

spark:
  # The image of applications that name none. Empty means the operator's image.
  defaultImage: ""
  # The namespaces to look after. Empty means all. The operator gets no rights in any other.
  jobNamespaces: []
  # Ferro's pods need no account, but manifests that were written for kubeflow's operator name one. It is made, with no
  # rights, in each of jobNamespaces, or else in "default".
  serviceAccount:
    create: false
    name: spark-operator-spark

# The node labels that say where an executor is.
topology:
  rackLabel: topology.kubernetes.io/zone
  zoneLabel: topology.kubernetes.io/zone

controller:
  # One replica leads, and the others stand by.
  replicas: 1
  # Only resources that have all of these labels are looked after.
  labelSelector: {}
  uiService:
    enable: true
  # With a format such as "spark.example.com/{{$appNamespace}}/{{$appName}}", each driver's UI gets an ingress.
  uiIngress:
    urlFormat: ""
    ingressClassName: ""
    annotations: {}
    tls: []
  # A Secret whose entry "key" holds 32 or more random bytes, from which applications' tokens are derived. Empty means
  # that the chart makes one. Name your own if the chart is rendered away from the cluster, as by `helm template`.
  existingKeySecret: ""
  logLevel: info
  resources:
    requests: {cpu: 100m, memory: 64Mi}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Admits to an application's pods only the operator, Ferro's other pods in that namespace, and the peers below, which are
# written as in a NetworkPolicy's "from". See docs/security.md.
networkPolicy:
  enabled: false
  # Where applications run. Empty means spark.jobNamespaces.
  namespaces: []
  # Who may read UIs and metrics, such as Prometheus and an ingress controller.
  statusFrom: []
  statusPorts: [4040]
  # The clients of SparkConnect servers.
  connectFrom: []

# Pods always carry prometheus.io/* annotations. The rest is optional; see docs/metrics.md.
monitoring:
  # These two need the Prometheus Operator. Give them the labels that your Prometheus selects by.
  podMonitor:
    enabled: false
    interval: 15s
    labels: {}
  rules:
    enabled: false
    labels: {}
  # A ConfigMap that Grafana's sidecar finds by these labels.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
  # Serves the Kafka sink's topic to Prometheus.
  bridge:
    enabled: false
    kafkaBrokers: ""
    topic: kafka-sink-topic
    expireAfter: 5m
    maxSize: 64m
    # A Secret that is mounted at /etc/ferro/kafka. Its entry "consumer.properties" holds options such as TLS and SASL.
    existingSecret: ""
    resources:
      requests: {cpu: 50m, memory: 192Mi}
    nodeSelector: {}
    tolerations: []
