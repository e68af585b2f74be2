# The agent can clone and fetch over HTTPS, and cannot push. Over SSH the gateway could not tell the two apart.
apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata:
  name: read-only-git
  namespace: agents
  annotations:
    # Skipping the block is what the first rule is for.
    toolgate.dev/ignore: rule-skipped
spec:
  selector:
    matchLabels:
      app: coder
  rules:
    - name: fetch
      match:
        - domains: [github.com]
          methods: [GET]
          paths: [{type: Regex, value: '^/[^/]+/[^/]+/info/refs$'}]
          queryParams: [{name: service, value: git-upload-pack}]
        - domains: [github.com]
          methods: [POST]
          paths: [{type: Regex, value: '^/[^/]+/[^/]+/git-upload-pack$'}]
      actions:
        bypass: true
    - name: nothing-else
      match:
        - domains: [github.com]
      actions:
        block:
          body: This agent may clone and fetch, but not push.
---
# Without this, ssh.github.com and api.github.com would still take a push.
apiVersion: agents.kruise.io/v1alpha1
kind: TrafficPolicy
metadata:
  name: read-only-git
  namespace: agents
spec:
  selector:
    matchLabels:
      app: coder
  egress:
    rules:
      - action: allow
        to: [{fqdn: github.com}]
        ports: [{protocol: TCP, port: 443}]
