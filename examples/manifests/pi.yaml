# Estimates pi with a PySpark program. The answer is in `kubectl logs pi-driver`.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: pi
spec:
  type: Python
  mainApplicationFile: local:///opt/ferro/examples/pi.py
  arguments: ["10"]
  driver:
    cores: 1
    memory: 512m
  executor:
    instances: 2
    cores: 1
    memory: 512m
