# A process may be both scraped and bridged, so its series are combined with `max`, never `sum`.
groups:
  - name: ferro-applications
    rules:
      - alert: FerroApplicationHasNoExecutors
        expr: |
          max by (application_id, application_name) (ferro_task_scheduler_tasks_pending) > 0
          and max by (application_id, application_name) (ferro_task_scheduler_total_slots) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application_name }} has had tasks but no executor for 10 minutes."
      - alert: FerroExecutorsLost
        expr: |
          max by (application_id, application_name) (
            increase(ferro_executor_allocation_manager_executors_number_executors_exited_unexpectedly_total[15m])
          ) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application_name }} keeps losing executors."
      - alert: FerroTasksFailing
        expr: |
          max by (application_id, application_name) (
            rate(ferro_app_status_tasks_failed_tasks_total[5m]) / rate(ferro_app_status_tasks_completed_tasks_total[5m])
          ) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "In {{ $labels.application_name }}, a task fails for every ten or fewer that succeed."
      - alert: FerroListenerEventsDropped
        expr: |
          max by (application_id, application_name, queue) (
            increase(ferro_live_listener_bus_queue_num_dropped_events_total[10m])
          ) > 0
        labels: {severity: info}
        annotations:
          summary: "The {{ $labels.queue }} queue of {{ $labels.application_name }} drops events, so its figures are low."
      - alert: FerroKafkaRecordsDropped
        expr: max by (application_id, application_name) (increase(ferro_kafka_sink_dropped_records_total[10m])) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.application_name }} cannot deliver all its metrics to Kafka."
  - name: ferro-services
    rules:
      - alert: FerroOperatorAbsent
        expr: absent(ferro_operator_reconcile_errors_total)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No operator has been scraped for 10 minutes, so applications may not be starting.
      - alert: FerroOperatorFailing
        expr: sum(rate(ferro_operator_reconcile_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The operator has been failing to reconcile for 15 minutes.
      - alert: FerroBridgeDisconnected
        expr: ferro_bridge_connected == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The metrics bridge cannot read its topic.
      - alert: FerroBridgeFull
        expr: increase(ferro_bridge_refused_records_total{reason="full"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The metrics bridge refuses new series. Raise monitoring.bridge.maxSize.
