{{- if has .Release.Namespace .Values.sandboxes.namespaces }}
{{- fail "sandboxes.namespaces includes the gateway's own, which would lock the gateway in too" }}
{{- end }}
{{- range .Values.sandboxes.namespaces }}
{{- $proxy := include "toolgate.proxy" $ }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: toolgate-env
  namespace: {{ quote . }}
  labels: {{- include "toolgate.labels" $ | nindent 4 }}
data:
  {{- range list "http_proxy" "https_proxy" "HTTP_PROXY" "HTTPS_PROXY" }}
  {{ . }}: {{ quote $proxy }}
  {{- end }}
  {{- range list "no_proxy" "NO_PROXY" }}
  {{ . }}: "localhost,127.0.0.1,::1"
  {{- end }}
  {{- range list "SSL_CERT_FILE" "CURL_CA_BUNDLE" "GIT_SSL_CAINFO" "REQUESTS_CA_BUNDLE" "PIP_CERT" "AWS_CA_BUNDLE" "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH" "NODE_EXTRA_CA_CERTS" }}
  {{ . }}: /etc/toolgate/bundle.pem
  {{- end }}
  NODE_USE_ENV_PROXY: "1"
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: toolgate-lockdown
  namespace: {{ quote . }}
  labels: {{- include "toolgate.labels" $ | nindent 4 }}
spec:
  podSelector: {{ toJson $.Values.sandboxes.podSelector }}
  # Ingress is left alone, so that agent-runtime stays reachable.
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote $.Release.Namespace }}}
          podSelector:
            matchLabels: {{- include "toolgate.selector" $ | nindent 14 }}
      ports: [{protocol: TCP, port: 3128}]
    {{- with $.Values.sandboxes.dns }}
    {{- if .allow }}
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote .namespace }}}
          podSelector:
            matchLabels: {{ toJson .podLabels }}
      ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
    {{- end }}
    {{- end }}
{{- end }}
