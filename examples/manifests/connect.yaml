# A shared Spark Connect server at connect-server:15002, with up to four executors.
# Its token and certificate are in the Secret connect-credentials.
apiVersion: sparkoperator.k8s.io/v1alpha1
kind: SparkConnect
metadata:
  name: connect
spec:
  dynamicAllocation: {enabled: true, maxExecutors: 4}
  server:
    memory: 512m
  executor:
    memory: 512m
