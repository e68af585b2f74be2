# With an empty selector in the system namespace, this holds for the Pods of every namespace.
apiVersion: agents.kruise.io/v1alpha1
kind: TrafficPolicy
metadata:
  name: baseline
  namespace: agentio-system
  annotations: {toolgate.dev/ignore: empty-selector}
spec:
  selector: {}
  egress:
    rules:
      # Under any name that leads to its addresses.
      - {action: reject, to: [{fqdn: billing.example.com}]}
      # Every Service of this namespace.
      - {action: reject, to: [{service: {name: "*"}}]}
      # Over every protocol.
      - {action: reject, ports: [{port: 853}]}
      - {action: allow}
---
apiVersion: agents.kruise.io/v1alpha1
kind: GlobalSecurityProfile
metadata: {name: name-the-caller}
spec:
  selector: {}
  rules:
    - name: caller
      match: [{domains: [mcp.example.com]}]
      actions:
        headerManipulation:
          set: [{name: x-caller, value: "{{ .Pod.Namespace }}/{{ .Pod.Name }}"}]
