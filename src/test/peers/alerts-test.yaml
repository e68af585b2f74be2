# For `promtool test rules`. Each instance shows one case, and samples are a minute apart.
rule_files:
  - ../../../deploy/monitoring/alerts.yaml
  - ../../../deploy/monitoring/alerts-kubernetes.yaml
tests:
  - name: only lasting faults fire
    interval: 1m
    input_series:
      - {series: 'toolgate_policies{instance="stale", state="stale"}', values: 1+0x20}
      - {series: 'toolgate_policies{instance="mended", state="invalid"}', values: 0+0x15 1 1 1 0 0}
      - {series: 'toolgate_invalid_files{instance="file"}', values: 1+0x20}
      - {series: 'toolgate_audit_events{instance="backlog", state="pending"}', values: 101+1x20}
      - {series: 'toolgate_audit_events{instance="burst", state="pending"}', values: 0+0x12 500+0x7}
      - {series: 'toolgate_audit_events{instance="parked", state="parked"}', values: 1+0x20}
      - {series: 'toolgate_snapshot_age_seconds{instance="away"}', values: 0+0x18 30 90}
      - {series: 'toolgate_snapshot_age_seconds{instance="blip"}', values: 0+0x19 30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="ToolgatePolicyNotAsWritten", instance="stale"}', value: 1}
          - {labels: '{alertname="ToolgatePolicyNotAsWritten", instance="file"}', value: 1}
          - {labels: '{alertname="ToolgateAuditBacklog", instance="backlog"}', value: 1}
          - {labels: '{alertname="ToolgateAuditParked", instance="parked"}', value: 1}
          - {labels: '{alertname="ToolgateBehindTheCluster", instance="away"}', value: 1}
    alert_rule_test:
      - alertname: ToolgateAuditParked
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: parked, state: parked}
            exp_annotations:
              summary: A receiver has refused audit events from parked.
              description: Mend the receiver, then run toolgate audit resend.

  - name: a recent loss fires, even one from before the first scrape
    interval: 1m
    input_series:
      - {series: 'toolgate_audit_lost_total{instance="audit"}', values: 0+0x17 1 1 1}
      - {series: 'toolgate_decision_log_lost_total{instance="log"}', values: 0+0x17 1 1 1}
      - {series: 'toolgate_audit_lost_total{instance="new-audit"}', values: _x18 3 3 3}
      - {series: 'toolgate_decision_log_lost_total{instance="new-log"}', values: _x18 3 3 3}
      - {series: 'toolgate_decision_log_lost_total{instance="new-and-well"}', values: _x18 0 0 0}
      - {series: 'toolgate_decision_log_lost_total{instance="long-ago"}', values: 0 5+0x19}
      - {series: 'toolgate_decision_log_lost_total{instance="restarted"}', values: 5+0x17 0 0 0}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ToolgateRecordsLost", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{instance="audit"}', value: 1}
          - {labels: '{instance="log"}', value: 1}
          - {labels: '{instance="new-audit"}', value: 1}
          - {labels: '{instance="new-log"}', value: 1}

  - name: a CA fires as it nears its end, and while its replacement is refused
    interval: 1m
    input_series:
      - {series: 'toolgate_ca_expiry_timestamp_seconds{instance="31-days"}', values: 2678400+0x20}
      - {series: 'toolgate_ca_expiry_timestamp_seconds{instance="29-days"}', values: 2505600+0x20}
      - {series: 'toolgate_ca_expiry_timestamp_seconds{instance="expired"}', values: 60+0x20}
      - {series: 'toolgate_ca_expiry_timestamp_seconds{instance="replaced"}', values: 60+0x17 31536000+0x2}
      - {series: 'toolgate_ca_refused{instance="refused"}', values: 0+0x15 1+0x4}
      - {series: 'toolgate_ca_refused{instance="mended"}', values: 1+0x18 0 0}
    promql_expr_test:
      - expr: count by (alertname, instance, severity) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="ToolgateCaExpiring", instance="29-days", severity="warning"}', value: 1}
          - {labels: '{alertname="ToolgateCaExpiring", instance="expired", severity="warning"}', value: 1}
          - {labels: '{alertname="ToolgateCaExpiring", instance="expired", severity="critical"}', value: 1}
          - {labels: '{alertname="ToolgateCaRefused", instance="refused", severity="critical"}', value: 1}
