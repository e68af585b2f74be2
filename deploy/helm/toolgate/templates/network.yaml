apiVersion: v1
kind: Service
metadata:
  name: toolgate-admin
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "toolgate.selector" . | nindent 4 }}
  ports: [{name: admin, port: 9128, targetPort: admin}]
{{- if not (include "toolgate.onNodes" .) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
spec:
  {{- with .Values.service.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  selector: {{- include "toolgate.selector" . | nindent 4 }}
  ports: [{name: proxy, port: 3128, targetPort: proxy}]
  # The 2024 transport's stream and its POSTs must reach one replica. A day is the longest that Kubernetes allows.
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 86400}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "toolgate.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{protocol: TCP, port: 9128}, {protocol: TCP, port: 9129}]
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: toolgate-test}}}]
      ports: [{protocol: TCP, port: 3128}]
    {{- with .Values.sandboxes.namespaces }}
    # Not from another replica: a call tunnelled through one would arrive as that replica's, free of the sandbox's policy.
    - from:
        - namespaceSelector:
            matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}]
      ports: [{protocol: TCP, port: 3128}]
    {{- end }}
    {{- if (.Values.extProc).enabled }}
    - from: {{ toJson .Values.extProc.from }}
      ports: [{protocol: TCP, port: 9002}]
---
apiVersion: v1
kind: Service
metadata:
  name: toolgate-ext-proc
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
spec:
  selector: {{- include "toolgate.selector" . | nindent 4 }}
  ports: [{name: grpc, port: 9002, targetPort: ext-proc, appProtocol: grpc}]
  # A call and the stream that carries its result must reach one replica.
  sessionAffinity: ClientIP
    {{- end }}
{{- end }}
