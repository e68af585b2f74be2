{{- if not (include "toolgate.onNodes" .) }}
{{- /* The policy is no hook, so that it is in force long before the Pod starts. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: toolgate-test
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: toolgate-test}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {{- include "toolgate.selector" . | nindent 14 }}
      ports: [{protocol: TCP, port: 3128}]
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
---
apiVersion: v1
kind: Pod
metadata:
  # Without --logs, this name is all that Helm says of a failure.
  name: toolgate-networkpolicy-is-enforced
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: toolgate-test}
  annotations: {helm.sh/hook: test, helm.sh/hook-delete-policy: before-hook-creation}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
  nodeSelector: {{ toJson .Values.nodeSelector }}
  tolerations: {{ toJson .Values.tolerations }}
  containers:
    - name: test
      image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
      # The admin port admits everyone, so only this Pod's own egress policy can stop the connection.
      args:
        - try-network-policy
        - toolgate-admin.{{ .Release.Namespace }}.svc
        - --allowed-port=3128
        - --denied-port=9128
      terminationMessagePolicy: FallbackToLogsOnError
      resources:
        requests: {cpu: 50m, memory: 128Mi}
        limits: {memory: 256Mi}
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
{{- end }}
