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
        # increase() does not see what a new gateway lost before its first scrape.
        expr: >-
          increase(toolgate_audit_lost_total[10m]) > 0
          or increase(toolgate_decision_log_lost_total[10m]) > 0
          or (toolgate_audit_lost_total > 0 unless toolgate_audit_lost_total offset 10m)
          or (toolgate_decision_log_lost_total > 0 unless toolgate_decision_log_lost_total offset 10m)
        labels: {severity: critical}
        annotations:
          summary: The audit trail or the decision log of {{ $labels.instance }} has a gap.
          description: Its standard error names the cause, most often a full disk or a full audit store.
      - alert: ToolgateStoreFailing
        expr: toolgate_store_failing > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.store }} store of {{ $labels.instance }} cannot be used.
          description: Its standard error names the cause, most often a full volume.
      - alert: ToolgateStoreReplaced
        # A store that is replaced at the start is counted before the first scrape.
        expr: toolgate_store_replaced_total > 0 unless toolgate_store_replaced_total == toolgate_store_replaced_total offset 1h
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.store }} store of {{ $labels.instance }} was damaged or deleted.
          description: A new one is in use. What was left of the old one is in the state folder.
      - alert: ToolgateThreadDied
        expr: toolgate_worker_up == 0 or increase(toolgate_thread_deaths_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: A thread of {{ $labels.instance }} has died.
          description: Its standard error has the cause. Restart the gateway if /healthz fails.
      - alert: ToolgateCaExpiring
        expr: toolgate_ca_expiry_timestamp_seconds - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: The CA of {{ $labels.instance }} has less than 30 days left.
          description: Have the sandboxes trust the next CA, then replace the CA's files. No restart is needed.
      - alert: ToolgateCaExpiring
        expr: toolgate_ca_expiry_timestamp_seconds - time() < 3 * 86400
        labels: {severity: critical}
        annotations:
          summary: The CA of {{ $labels.instance }} has less than 3 days left, or has expired.
          description: Once it expires, every inspected connection fails. Replace the CA's files.
      - alert: ToolgateCaRefused
        expr: toolgate_ca_refused > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The new CA files of {{ $labels.instance }} cannot be used.
          description: The old CA is still in use, but a restart would fail. Its standard error names the cause.
