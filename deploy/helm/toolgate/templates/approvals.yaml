{{- if .Values.status.write }}
# Bound to nobody. A RoleBinding lets someone decide the calls of one namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolgate:{{ .Release.Namespace }}:approver
  labels: {{- include "toolgate.labels" . | nindent 4 }}
rules:
  - apiGroups: [toolgate.dev]
    resources: [toolapprovals]
    verbs: [get, list, watch]
  - apiGroups: [toolgate.dev]
    resources: [toolapprovals/status]
    verbs: [get, patch]
---
# An object does not remember who changed it, so the API server checks the name that goes into the decision log.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: toolgate-approver.{{ .Release.Namespace }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [toolgate.dev], apiVersions: ["*"], operations: [UPDATE], resources: [toolapprovals/status]}
  validations:
    - expression: "!has(object.status) || object.status.by == request.userInfo.username"
      messageExpression: "'status.by must be your own name, ' + request.userInfo.username"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: toolgate-approver.{{ .Release.Namespace }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
spec:
  policyName: toolgate-approver.{{ .Release.Namespace }}
  validationActions: [Deny]
{{- end }}
