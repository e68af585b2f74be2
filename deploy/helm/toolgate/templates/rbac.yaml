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
    resources: [pods, services, secrets, configmaps]
    verbs: [list, watch]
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
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [toolgate]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: toolgate}
subjects:
  - {kind: ServiceAccount, name: toolgate, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
