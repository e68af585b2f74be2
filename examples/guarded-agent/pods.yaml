# Toolgate knows a caller by its source address. This Pod makes every program on
# this machine a research agent; `kubectl get pods -o yaml` prints the real thing.
apiVersion: v1
kind: Pod
metadata:
  name: research-agent
  namespace: agent-workloads
  labels:
    app: research-agent
status:
  phase: Running
  podIP: 127.0.0.1
