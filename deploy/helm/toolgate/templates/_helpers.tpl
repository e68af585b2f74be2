{{/* What tells the gateway's Pods from others. There is one gateway to a namespace, so names are fixed. */}}
{{- define "toolgate.selector" -}}
app.kubernetes.io/name: toolgate
{{- end }}

{{- define "toolgate.labels" -}}
{{ include "toolgate.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
