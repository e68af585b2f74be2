{{- /* A gateway that stops leaves its rules, unless this Job has marked the DaemonSet first. */}}
{{- define "toolgate.uninstallMetadata" -}}
name: toolgate-uninstall
namespace: {{ .Release.Namespace | quote }}
annotations: {helm.sh/hook: pre-delete, helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
{{- end }}
{{- if include "toolgate.onNodes" . }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "toolgate.uninstallMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "toolgate.uninstallMetadata" . | nindent 2 }}
rules:
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [toolgate], verbs: [get, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "toolgate.uninstallMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: toolgate-uninstall}
subjects:
  - {kind: ServiceAccount, name: toolgate-uninstall, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "toolgate.uninstallMetadata" . | nindent 2 }}
spec:
  template:
    spec:
      serviceAccountName: toolgate-uninstall
      restartPolicy: OnFailure
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: uninstall
          image: {{ include "toolgate.image" . | quote }}
          args: [uninstall-nodes]
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
{{- end }}
