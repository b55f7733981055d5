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

# The node labels that say where an executor is.
topology:
  rackLabel: topology.kubernetes.io/zone
  zoneLabel: topology.kubernetes.io/zone

controller:
  # A Secret whose entry "key" holds 32 or more random bytes, from which applications' tokens are derived. Empty means
  # that the chart makes one. Name your own if the chart is rendered away from the cluster, as by `helm template`.
  existingKeySecret: ""
  logLevel: info
  resources:
    requests: {cpu: 100m, memory: 64Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
