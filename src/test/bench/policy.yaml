apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata: {name: tools}
spec:
  selector: {matchLabels: {app: agent}}
  rules:
    - name: read-only-tools
      match: [{domains: [mcp.example.com, guarded.example.com, searched.example.com, files.stdio.internal]}]
      actions:
        mcpToolPolicy:
          denyResponse: {body: tool not allowed}
          rules: [{method: tools/call, toolNames: [read_file, search_docs], action: allow}]
---
apiVersion: v1
kind: Pod
metadata: {name: agent, labels: {app: agent}}
status: {podIP: 127.0.0.1}
