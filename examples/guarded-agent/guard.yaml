apiVersion: toolgate.dev/v1alpha1
kind: ToolGuard
metadata:
  name: research
  namespace: agent-workloads
spec:
  selector:
    matchLabels:
      app: research-agent
  # With no more than this, denied tools leave the list, and a denial no longer ends the session.
  match:
    - domains: [mcp.example.com]
  tools:
    - names: [read_file]
      require:
        - expression: 'pathWithin(args.path, "/workspace")'
          message: only files under /workspace can be read
      rateLimit: {calls: 60, per: 1m}
      # To hold the server to the definition that you approved, add what `toolgate pin URL` prints:
      # pin: "sha256:..."
    - names: [fetch]
      require:
        - expression: 'hostWithin(args.url, "docs.example.com")'
          message: only docs.example.com can be fetched
  resources:
    allow: ["file:///workspace/*"]
  prompts:
    allow: [summarise]
