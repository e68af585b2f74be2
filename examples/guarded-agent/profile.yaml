# The profile says which tools may be called at all. The guard beside it can only take away from that.
apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata:
  name: research-tools
  namespace: agent-workloads
  annotations:
    # By choice, this example covers every path of one host, and says nothing of other hosts.
    toolgate.dev/ignore: no-paths,other-hosts-open
spec:
  selector:
    matchLabels:
      app: research-agent
  rules:
    - name: read-only-tools
      match:
        - domains: [mcp.example.com]
      actions:
        mcpToolPolicy:
          defaultAction: deny
          rules:
            - method: tools/call
              toolNames: [read_file, fetch]
              action: allow
          # Under the guard, this text reaches the model as a tool error.
          denyResponse:
            body: This agent may call only read_file and fetch.
