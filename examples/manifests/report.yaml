# Runs a SQL script. Its rows are in `kubectl logs report-driver`.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: report
spec:
  type: SQL
  mainApplicationFile: local:///opt/ferro/examples/report.sql
  driver:
    memory: 512m
  executor:
    instances: 2
    memory: 512m
