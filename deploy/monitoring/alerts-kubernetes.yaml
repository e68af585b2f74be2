# For a gateway that runs with --kubernetes. Load it beside alerts.yaml.
groups:
  - name: toolgate-kubernetes
    rules:
      - alert: ToolgateBehindTheCluster
        expr: toolgate_snapshot_age_seconds > 60
        labels: {severity: warning}
        annotations:
          summary: The gateway on {{ $labels.instance }} has not been able to follow the cluster for over a minute.
          description: It enforces its last snapshot, so new Pods may be refused and edits missed. Its log names the cause.
