{{- /* The Secret and its published copies are in one file, as each call of genCA makes another CA. */}}
{{- $name := .Values.ca.existingSecret | default "toolgate-ca" }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
{{- if not .Values.ca.existingSecret }}
{{- if not $data }}
{{- $ca := genCA (print "Toolgate CA " (randAlphaNum 8)) 3650 }}
{{- $data = dict "tls.crt" (b64enc $ca.Cert) "tls.key" (b64enc $ca.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
  annotations: {helm.sh/resource-policy: keep}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- end }}
{{- $certificate := .Values.ca.certificate | default (get $data "tls.crt" | b64dec) }}
{{- $unreadable := printf "cannot read tls.crt of the Secret %s: create it first, or set ca.certificate" $name }}
{{- $onNodes := include "toolgate.onNodes" . }}
{{- if or $certificate $onNodes }}
{{- include "toolgate.admission" (dict "root" . "ca" (required $unreadable $certificate)) }}
{{- end }}
{{- range ternary (list .Release.Namespace) .Values.sandboxes.namespaces (not (empty $onNodes)) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: toolgate-ca
  namespace: {{ quote . }}
  labels: {{- include "toolgate.labels" $ | nindent 4 }}
data:
  ca.crt: {{ required $unreadable $certificate | quote }}
{{- end }}
