# A scanner sees each allowed call and its result, and may rewrite or refuse either:
#   toolgate serve --policy examples/scanned-agent --callout scanner=http://127.0.0.1:9000/scan
apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata:
  name: scanned
  namespace: agent-workloads
  annotations: {toolgate.dev/ignore: "no-paths, open-route, other-hosts-open, callout-holds-reply"}
spec:
  selector: {matchLabels: {app: research-agent}}
  rules:
    - name: scan-calls
      match: [{domains: [mcp.example.com], methods: [POST]}]
      actions:
        mcpToolPolicy:
          rules: [{method: tools/call, toolNames: [read_file, search_docs], action: allow}]
        httpCallout:
          provider: {name: scanner}
          request:
            headers: {enabled: true, filter: {denyList: [Authorization, Cookie]}}
            body: {enabled: true}
          response:
            body: {enabled: true}
