{{- if not .Values.admin.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: toolgate-admin
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 43 | b64enc) (lookup "v1" "Secret" .Release.Namespace "toolgate-admin") | quote }}
{{- end }}
