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

{{/* Not empty with mode=node. An upgrade with --reuse-values may have no mode at all. */}}
{{- define "toolgate.onNodes" -}}
{{- if eq (.Values.mode | default "central") "node" }}true{{ end }}
{{- end }}

{{- define "toolgate.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* The arguments of `toolgate serve` in both modes. They come last, so that extraArgs does. */}}
{{- define "toolgate.args" -}}
- --kubernetes
- --admin-token-file=/etc/toolgate/admin/token
- --ca-cert=/etc/toolgate/ca/tls.crt
- --ca-key=/etc/toolgate/ca/tls.key
- --state=/var/lib/toolgate
- --decision-log=-
- --admission-name=toolgate-admission.{{ .Release.Namespace }}.svc
{{- if not .Values.status.write }}
- --no-status
{{- end }}
{{- range (.Values.secrets).namespaces }}
- --secret-namespace={{ . }}
{{- end }}
{{- with (.Values.stateStore).url }}
- {{ printf "--state-store=%s" . | quote }}
{{- end }}
{{- if (.Values.stateStore).passwordSecret }}
- --state-store-password-file=/etc/toolgate/store-password/password
{{- end }}
{{- if (.Values.stateStore).caSecret }}
- --state-store-ca=/etc/toolgate/store-ca/ca.crt
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "toolgate.env" -}}
- {name: JDK_JAVA_OPTIONS, value: {{ quote .Values.javaOptions }}}
{{- range .Values.extraEnv }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "toolgate.probes" -}}
startupProbe: {httpGet: {path: /healthz, port: admin}, periodSeconds: 2, failureThreshold: 90}
livenessProbe: {httpGet: {path: /healthz, port: admin}, timeoutSeconds: 5}
readinessProbe: {httpGet: {path: /readyz, port: admin}, periodSeconds: 2, timeoutSeconds: 2}
{{- end }}

{{- define "toolgate.volumeMounts" -}}
- {name: state, mountPath: /var/lib/toolgate}
- {name: ca, mountPath: /etc/toolgate/ca, readOnly: true}
- {name: admin, mountPath: /etc/toolgate/admin, readOnly: true}
# Netty and SQLite unpack their native libraries here.
- {name: tmp, mountPath: /tmp}
{{- if (.Values.stateStore).passwordSecret }}
- {name: store-password, mountPath: /etc/toolgate/store-password, readOnly: true}
{{- end }}
{{- if (.Values.stateStore).caSecret }}
- {name: store-ca, mountPath: /etc/toolgate/store-ca, readOnly: true}
{{- end }}
{{- range .Values.extraVolumeMounts }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "toolgate.volumes" -}}
- name: ca
  secret: {secretName: {{ .Values.ca.existingSecret | default "toolgate-ca" | quote }}, defaultMode: 0440}
- name: admin
  secret: {secretName: {{ .Values.admin.existingSecret | default "toolgate-admin" | quote }}, defaultMode: 0440}
- name: tmp
  emptyDir: {sizeLimit: 256Mi}
{{- with (.Values.stateStore).passwordSecret }}
- name: store-password
  secret: {secretName: {{ quote . }}, items: [{key: password, path: password}], defaultMode: 0440}
{{- end }}
{{- with (.Values.stateStore).caSecret }}
- name: store-ca
  secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}], defaultMode: 0440}
{{- end }}
{{- range .Values.extraVolumes }}
- {{ toJson . }}
{{- end }}
{{- end }}
