# Generated from the types in crds/src by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubeflow/spark-operator/pull/1298
  name: sparkconnects.sparkoperator.k8s.io
spec:
  group: sparkoperator.k8s.io
  names:
    kind: SparkConnect
    plural: sparkconnects
    shortNames:
    - sparkconn
    singular: sparkconnect
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .status.server.podName
      name: PodName
      type: string
    - jsonPath: .status.run.runningExecutors
      name: Executors
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Spark Connect server that stays up, for any number of clients.
        properties:
          spec:
            description: The server's pod and its executors.
            properties:
              dynamicAllocation:
                nullable: true
                properties:
                  enabled:
                    nullable: true
                    type: boolean
                  initialExecutors:
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxExecutors:
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  minExecutors:
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  shuffleTrackingEnabled:
                    nullable: true
                    type: boolean
                  shuffleTrackingTimeout:
                    description: Milliseconds.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: minExecutors may not be above maxExecutors
                  rule: '!has(self.enabled) || !self.enabled || !has(self.minExecutors) || !has(self.maxExecutors) || self.minExecutors <= self.maxExecutors'
              executor:
                properties:
                  cores:
                    format: int32
                    minimum: 1.0
                    nullable: true
                    type: integer
                  instances:
                    description: How many executors to keep running. It may be 0 only under dynamic allocation.
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  memory:
                    description: Such as "512m", "2g" or "1.5Gi". The pod asks for this much, and the overhead.
                    nullable: true
                    pattern: ^([0-9]+([kKmMgGtTpP][iI]?)?[bB]?|[0-9]*\.[0-9]+([KMGTP]i|[MGTP]))$
                    type: string
                  template:
                    description: A pod template.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              hadoopConf:
                additionalProperties:
                  type: string
                description: Settings whose keys get the prefix "spark.hadoop.".
                type: object
              image:
                description: The image of both roles. The default is the one in a role's template, or else the one that the chart names.
                nullable: true
                type: string
              server:
                properties:
                  cores:
                    format: int32
                    minimum: 1.0
                    nullable: true
                    type: integer
                  memory:
                    description: Such as "512m", "2g" or "1.5Gi". The pod asks for this much, and the overhead.
                    nullable: true
                    pattern: ^([0-9]+([kKmMgGtTpP][iI]?)?[bB]?|[0-9]*\.[0-9]+([KMGTP]i|[MGTP]))$
                    type: string
                  service:
                    description: The base of the service through which clients reach the server.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  template:
                    description: A pod template.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Settings. The fields of server and executor win over them.
                type: object
                x-kubernetes-validations:
                - message: spark.master is the operator's to set
                  rule: '!(''spark.master'' in self)'
              sparkVersion:
                description: Copied to the pods' spark-version label.
                nullable: true
                type: string
            required:
            - executor
            - server
            type: object
          status:
            nullable: true
            properties:
              conditions:
                description: ServerPodReady, whose message says what is wrong.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              executors:
                additionalProperties:
                  format: int32
                  type: integer
                description: How many executors are pending, and how many are running.
                type: object
              lastUpdateTime:
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                format: int64
                nullable: true
                type: integer
              run:
                description: The server is run as an application that always restarts. This is that application's status.
                nullable: true
                properties:
                  applicationState:
                    properties:
                      errorMessage:
                        description: Why the application failed, or what it is waiting for.
                        nullable: true
                        type: string
                      state:
                        enum:
                        - ''
                        - SUBMITTED
                        - RUNNING
                        - SUCCEEDING
                        - FAILING
                        - COMPLETED
                        - FAILED
                        - SUBMISSION_FAILED
                        - PENDING_RERUN
                        - INVALIDATING
                        - SUSPENDING
                        - SUSPENDED
                        - RESUMING
                        - UNKNOWN
                        type: string
                    type: object
                  conditions:
                    description: Running, Suspended, Completed, Failed, and Finished for either of the last two.
                    items:
                      properties:
                        lastTransitionTime:
                          format: date-time
                          type: string
                        message:
                          type: string
                        observedGeneration:
                          format: int64
                          type: integer
                        reason:
                          type: string
                        status:
                          type: string
                        type:
                          type: string
                      required:
                      - lastTransitionTime
                      - message
                      - reason
                      - status
                      - type
                      type: object
                    type: array
                  driverInfo:
                    properties:
                      podName:
                        description: Set once the pod exists.
                        nullable: true
                        type: string
                      webUIAddress:
                        description: The service's address and port.
                        nullable: true
                        type: string
                      webUIIngressAddress:
                        nullable: true
                        type: string
                      webUIIngressName:
                        nullable: true
                        type: string
                      webUIPort:
                        format: int32
                        nullable: true
                        type: integer
                      webUIServiceName:
                        nullable: true
                        type: string
                    type: object
                  executionAttempts:
                    description: How many driver pods there have been.
                    format: int32
                    type: integer
                  executorHistory:
                    description: What has become of this submission's executors.
                    properties:
                      backOffUntil:
                        description: No executor is started before this time.
                        format: date-time
                        nullable: true
                        type: string
                      failures:
                        description: How many executors count against spark.executor.maxNumFailures.
                        format: int64
                        type: integer
                      lastFailureTime:
                        format: date-time
                        nullable: true
                        type: string
                      lastId:
                        description: The highest executor id that has been given out.
                        format: int64
                        type: integer
                      leaving:
                        description: Executors that have been replaced, but still run.
                        items:
                          properties:
                            deadline:
                              description: When it counts as ended, even if its node has not said so.
                              format: date-time
                              type: string
                            id:
                              format: int64
                              type: integer
                            node:
                              nullable: true
                              type: string
                            reason:
                              type: string
                          required:
                          - deadline
                          - id
                          - reason
                          type: object
                        type: array
                      recentExits:
                        description: Oldest first.
                        items:
                          properties:
                            causedByApplication:
                              description: Whether the tasks that it was running count as failed.
                              type: boolean
                            id:
                              format: int64
                              type: integer
                            node:
                              nullable: true
                              type: string
                            reason:
                              type: string
                          required:
                          - causedByApplication
                          - id
                          - reason
                          type: object
                        type: array
                    type: object
                  executorState:
                    additionalProperties:
                      enum:
                      - PENDING
                      - RUNNING
                      - COMPLETED
                      - FAILED
                      - UNKNOWN
                      type: string
                    description: 'By pod name: the live executors, and those that ended most recently.'
                    type: object
                  lastSubmissionAttemptTime:
                    format: date-time
                    nullable: true
                    type: string
                  observedGeneration:
                    format: int64
                    nullable: true
                    type: integer
                  progress:
                    description: Tasks since the driver started.
                    nullable: true
                    properties:
                      finishedTasks:
                        format: int64
                        type: integer
                      summary:
                        description: Such as "12/40".
                        type: string
                      tasks:
                        format: int64
                        type: integer
                      updateTime:
                        format: date-time
                        type: string
                    required:
                    - finishedTasks
                    - summary
                    - tasks
                    - updateTime
                    type: object
                  restarts:
                    description: What the restart policy goes by.
                    properties:
                      failedRuns:
                        format: int32
                        type: integer
                      failedSubmissions:
                        format: int32
                        type: integer
                      failuresInARow:
                        description: Failures since the last run that succeeded or lasted.
                        format: int32
                        type: integer
                      nextAttemptTime:
                        description: Set when the run has ended and another is to follow.
                        format: date-time
                        nullable: true
                        type: string
                    type: object
                  runningExecutors:
                    format: int32
                    type: integer
                  sparkApplicationId:
                    description: The driver's spark.app.id, and the pods' spark-app-selector label.
                    nullable: true
                    type: string
                  sparkDefaults:
                    additionalProperties:
                      type: string
                    description: The settings of spark-defaults.conf that shape pods, as they were at submission.
                    nullable: true
                    type: object
                  specDigest:
                    description: Of the spec that the rest describes, leaving out the fields that can change without a rerun.
                    nullable: true
                    type: string
                  submissionAttempts:
                    description: How many times the operator has set out to start a driver.
                    format: int32
                    type: integer
                  submissionID:
                    nullable: true
                    type: string
                  submissionSerial:
                    description: Numbers the submissions. Unlike submissionAttempts, it does not start again when the spec changes.
                    format: int32
                    type: integer
                  terminationTime:
                    format: date-time
                    nullable: true
                    type: string
                  waitingSince:
                    description: Since when the driver, or else every executor, has been waiting to start.
                    format: date-time
                    nullable: true
                    type: string
                type: object
              server:
                properties:
                  podIp:
                    nullable: true
                    type: string
                  podName:
                    nullable: true
                    type: string
                  serviceName:
                    nullable: true
                    type: string
                type: object
              startTime:
                format: date-time
                nullable: true
                type: string
              state:
                description: Provisioning, Ready, NotReady or Failed.
                type: string
            type: object
        required:
        - spec
        title: SparkConnect
        type: object
        x-kubernetes-validations:
        - message: metadata.name must start with a letter, and have no dots and at most 56 characters
          rule: self.metadata.name.matches('^[a-z][-a-z0-9]{0,55}$')
    served: true
    storage: true
    subresources:
      status: {}
