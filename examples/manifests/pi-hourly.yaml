# Runs the pi example at the start of every hour. `kubectl get sparkapp` lists the runs.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata:
  name: pi-hourly
spec:
  schedule: "0 * * * *"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  template:
    type: Python
    mainApplicationFile: local:///opt/ferro/examples/pi.py
    restartPolicy: {type: OnFailure, onFailureRetries: 2}
    driver:
      memory: 512m
    executor:
      instances: 2
      memory: 512m
