apiVersion: toolgate.dev/v1alpha1
kind: ToolGuard
metadata: {name: secrets}
spec:
  selector: {matchLabels: {app: agent}}
  match: [{domains: [searched.example.com]}]
  secrets: {inRequests: Deny}
