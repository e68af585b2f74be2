groups:
  - name: toolgate
    rules:
      - alert: ToolgatePolicyNotAsWritten
        expr: toolgate_policies{state=~"stale|invalid"} > 0 or toolgate_invalid_files > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The policy in force on {{ $labels.instance }} is not the policy as written.
          description: An edit was rejected. Run toolgate check, or read the object's status, for the field at fault.
      - alert: ToolgateAuditBacklog
        expr: min_over_time(toolgate_audit_events{state="pending"}[10m]) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Audit events are piling up on {{ $labels.instance }}.
          description: A receiver is down or slow. Run toolgate audit to see which.
      - alert: ToolgateAuditParked
        expr: toolgate_audit_events{state="parked"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A receiver has refused audit events from {{ $labels.instance }}.
          description: Mend the receiver, then run toolgate audit resend.
      - alert: ToolgateRecordsLost
        expr: increase(toolgate_audit_lost_total[10m]) > 0 or increase(toolgate_decision_log_lost_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The audit trail or the decision log of {{ $labels.instance }} has a gap.
          description: Its standard error names the cause, most often a full disk or a full audit store.
