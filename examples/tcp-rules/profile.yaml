# The agent may call one tool on its MCP server, and reach its cache. No other private address is open to it.
apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata:
  name: private-network
  namespace: agent-workloads
  annotations: {toolgate.dev/ignore: "no-paths, other-hosts-open"}
spec:
  selector: {matchLabels: {app: research-agent}}
  rules:
    - name: read-only-tools
      match: [{domains: [mcp.example.com]}]
      actions:
        mcpToolPolicy:
          rules: [{method: tools/call, toolNames: [read_file], action: allow}]
  # These run after the rules, on the address that would be dialled. The first that matches decides.
  tcpRules:
    - {name: cache, action: Allow, match: [{cidrs: [10.9.0.0/24], ports: [6379]}]}
    - {name: private, action: Deny, match: [{cidrs: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]}]}
