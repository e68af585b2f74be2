# An allow-list whose every decision goes to a collector, and whose denials also go to a chat channel.
apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata:
  name: audited-tools
  namespace: audited-workloads
  annotations: {toolgate.dev/ignore: no-paths} # the host serves only MCP
spec:
  selector: {matchLabels: {app: audited-agent}}
  inputs:
    - {name: chat, configMap: {name: chat-webhook}}
  audit:
    - name: collector
      webhook:
        url: https://audit.example.com/events
        request:
          body:
            json:
              id: "{{ .Decision.ID }}"
              pod: "{{ .Pod.Namespace }}/{{ .Pod.Name }}"
              host: "{{ .Request.Host }}"
              tool: "{{ .MCP.Tool }}"
              result: "{{ .Result }}"
              reason: "{{ .Decision.Reason }}"
    - name: chat
      when: decision.reason == "tool_denied"
      webhook:
        url: "{{ .Inputs.chat.url }}"
        request:
          body:
            json:
              text: "{{ .Pod.Name }} was denied {{ .MCP.Tool | html }} on {{ .Request.Host }}"
  rules:
    - name: read-only-tools
      match: [{domains: [mcp.example.com]}]
      actions:
        mcpToolPolicy:
          rules: [{method: tools/call, toolNames: [read_file, search_docs], action: allow}]
---
apiVersion: agents.kruise.io/v1alpha1
kind: TrafficPolicy
metadata: {name: audited-egress, namespace: audited-workloads}
spec:
  selector: {matchLabels: {app: audited-agent}}
  egress:
    rules:
      - action: allow
        to: [{fqdn: mcp.example.com}]
        ports: [{protocol: TCP, port: 443}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: chat-webhook, namespace: audited-workloads}
data: {url: "https://chat.example.com/hooks/REPLACE-ME"}
---
apiVersion: v1
kind: Pod
metadata: {name: audited, namespace: audited-workloads, labels: {app: audited-agent}}
status: {podIP: 127.0.0.3}
