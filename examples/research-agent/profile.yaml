# Research agents may read and search through one MCP server, and call nothing else on it.
# `toolgate demo` enforces this very file.
apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata:
  name: research-tools
  namespace: agent-workloads
  annotations:
    # Two notes of `toolgate check` that hold here by choice: see the comment on `match`.
    toolgate.dev/ignore: no-paths,other-hosts-open
spec:
  # The calling Pods, in this namespace, that the profile applies to.
  selector:
    matchLabels:
      app: research-agent
  rules:
    - name: read-only-tools
      # With no schemes, ports or paths, there is no way round the rule on this host.
      # Other hosts stay open: a profile governs only what it names.
      match:
        - domains: [mcp.example.com]
      actions:
        mcpToolPolicy:
          # A tool that no rule names is denied, and so is a body that cannot be read.
          # MCP's other methods, such as initialize and tools/list, pass.
          defaultAction: deny
          unsupportedVersionAction: deny
          rules:
            - method: tools/call
              toolNames: [read_file, search_docs]
              action: allow
          # What the agent gets instead. The server receives no byte of the call.
          denyResponse:
            statusCode: 403
            body: This agent may call only read_file and search_docs.
