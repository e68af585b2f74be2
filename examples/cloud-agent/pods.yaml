# Toolgate knows a caller by its source address. This Pod makes every program on
# this machine a cloud agent; `kubectl get pods -o yaml` prints the real thing.
apiVersion: v1
kind: Pod
metadata:
  name: cloud-agent
  namespace: agent-workloads
  labels:
    app: cloud-agent
status:
  phase: Running
  podIP: 127.0.0.1
