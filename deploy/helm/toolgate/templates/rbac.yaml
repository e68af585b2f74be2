apiVersion: v1
kind: ServiceAccount
metadata:
  name: toolgate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolgate:{{ .Release.Namespace }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
rules:
  - apiGroups: [agents.kruise.io]
    resources: [securityprofiles, globalsecurityprofiles, trafficpolicies, globaltrafficpolicies, sandboxes]
    verbs: [get, list, watch]
  - apiGroups: [toolgate.dev]
    resources: [toolguards, globaltoolguards]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods, services, secrets, configmaps]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  {{- if .Values.status.write }}
  - apiGroups: [agents.kruise.io]
    resources:
      - securityprofiles/status
      - globalsecurityprofiles/status
      - trafficpolicies/status
      - globaltrafficpolicies/status
    verbs: [patch, update]
  - apiGroups: [toolgate.dev]
    resources: [toolguards/status, globaltoolguards/status]
    verbs: [patch, update]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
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
metadata:
  name: toolgate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
rules:
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [toolgate]
    verbs: [get, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: toolgate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: toolgate}
subjects:
  - {kind: ServiceAccount, name: toolgate, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
