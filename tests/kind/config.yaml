# The same nodes as tests/cluster makes: three workers, in two racks and two zones.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
  - role: worker
    labels: {rack: rack-a, topology.kubernetes.io/zone: zone-a}
  - role: worker
    labels: {rack: rack-b, topology.kubernetes.io/zone: zone-a}
  - role: worker
    labels: {rack: rack-a, topology.kubernetes.io/zone: zone-b}
