apiVersion: v2
name: ferro
description: Runs Apache Spark applications on Kubernetes, with no JVM
type: application
version: 0.1.0
appVersion: 0.1.0
