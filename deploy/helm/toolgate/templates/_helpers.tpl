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

{{/* The metadata of the one object of its kind in the gateway's namespace. */}}
{{- define "toolgate.metadata" -}}
name: toolgate
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "toolgate.labels" . | nindent 2 }}
{{- end }}

{{/* The proxy's URL, as a sandbox can use it. */}}
{{- define "toolgate.proxy" -}}
{{- $address := .Values.service.clusterIP | default (dig "spec" "clusterIP" "" (lookup "v1" "Service" .Release.Namespace "toolgate")) }}
{{- if .Values.sandboxes.dns.allow -}}
http://toolgate.{{ .Release.Namespace }}.svc:3128
{{- else if contains ":" $address -}}
http://[{{ $address }}]:3128
{{- else -}}
http://{{ required "sandboxes have no DNS, so they need the Service's address: install first and enrol them in an upgrade, or set service.clusterIP" $address }}:3128
{{- end }}
{{- end }}
