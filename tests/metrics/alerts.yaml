# For `promtool test rules`.
rule_files: [../../charts/ferro/monitoring/rules.yaml]
tests:
  - name: all is well
    interval: 1m
    input_series:
      - {series: ferro_task_scheduler_tasks_pending, values: 5+0x30}
      - {series: ferro_task_scheduler_total_slots, values: 0+0x5 4+0x25}
      - {series: ferro_executor_allocation_manager_executors_number_executors_exited_unexpectedly_total, values: 0+0x20 1+0x10}
      - {series: ferro_app_status_tasks_failed_tasks_total, values: 0+1x30}
      - {series: ferro_app_status_tasks_completed_tasks_total, values: 0+100x30}
      - {series: ferro_live_listener_bus_queue_num_dropped_events_total, values: 7+0x30}
      - {series: ferro_kafka_sink_dropped_records_total, values: 7+0x30}
      - {series: ferro_operator_reconcile_errors_total, values: 0+0x26 1+0x4}
      - {series: ferro_bridge_connected, values: 1+0x27 0+0x3}
      - {series: 'ferro_bridge_refused_records_total{reason="malformed"}', values: 0+1x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: []}
  - name: all is wrong
    interval: 1m
    input_series:
      - {series: ferro_task_scheduler_tasks_pending, values: 5+0x30}
      - {series: ferro_task_scheduler_total_slots, values: 0+0x30}
      - {series: ferro_executor_allocation_manager_executors_number_executors_exited_unexpectedly_total, values: 0+1x30}
      - {series: ferro_app_status_tasks_failed_tasks_total, values: 0+20x30}
      - {series: ferro_app_status_tasks_completed_tasks_total, values: 0+100x30}
      - {series: ferro_live_listener_bus_queue_num_dropped_events_total, values: 0+1x30}
      - {series: ferro_kafka_sink_dropped_records_total, values: 0+1x30}
      - {series: ferro_operator_reconcile_errors_total, values: 0+1x30}
      - {series: ferro_bridge_connected, values: 0+0x30}
      - {series: 'ferro_bridge_refused_records_total{reason="full"}', values: 0+1x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="FerroApplicationHasNoExecutors"}', value: 1}
          - {labels: '{alertname="FerroExecutorsLost"}', value: 1}
          - {labels: '{alertname="FerroTasksFailing"}', value: 1}
          - {labels: '{alertname="FerroListenerEventsDropped"}', value: 1}
          - {labels: '{alertname="FerroKafkaRecordsDropped"}', value: 1}
          - {labels: '{alertname="FerroOperatorFailing"}', value: 1}
          - {labels: '{alertname="FerroBridgeDisconnected"}', value: 1}
          - {labels: '{alertname="FerroBridgeFull"}', value: 1}
  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="FerroOperatorAbsent"}', value: 1}
