apiVersion: v1
kind: ServiceAccount
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolgate:{{ .Release.Namespace }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
rules:
  - apiGroups: [agents.kruise.io]
    resources: [securityprofiles, globalsecurityprofiles, trafficpolicies, globaltrafficpolicies, sandboxes]
    verbs: [list, watch]
  - apiGroups: [toolgate.dev]
    resources: [toolguards, globaltoolguards]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [list, watch]
  {{- if not (.Values.secrets).namespaces }}
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  {{- if .Values.status.write }}
  - apiGroups: [agents.kruise.io]
    resources:
      - securityprofiles/status
      - globalsecurityprofiles/status
      - trafficpolicies/status
      - globaltrafficpolicies/status
    verbs: [patch]
  - apiGroups: [toolgate.dev]
    resources: [toolguards/status, globaltoolguards/status]
    verbs: [patch]
  # Not their status, so the gateway cannot approve a call itself.
  - apiGroups: [toolgate.dev]
    resources: [toolapprovals]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: toolgate:{{ .Release.Namespace }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "toolgate:{{ .Release.Namespace }}"}
subjects:
  - {kind: ServiceAccount, name: toolgate, namespace: {{ .Release.Namespace | quote }}}
{{- if .Values.status.write }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
rules:
  # The election's Lease, and one for each gateway.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, patch, delete]
  # The last good version of each policy.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: toolgate}
subjects:
  - {kind: ServiceAccount, name: toolgate, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
{{- range (.Values.secrets).namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: toolgate:{{ $.Release.Namespace }}:secrets
  namespace: {{ quote . }}
  labels: {{- include "toolgate.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: toolgate:{{ $.Release.Namespace }}:secrets
  namespace: {{ quote . }}
  labels: {{- include "toolgate.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "toolgate:{{ $.Release.Namespace }}:secrets"}
subjects:
  - {kind: ServiceAccount, name: toolgate, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
