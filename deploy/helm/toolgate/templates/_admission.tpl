{{/* The webhooks. It takes the chart's context as "root", and the certificate of the CA as "ca". */}}
{{- define "toolgate.admission" }}
{{- $ := .root }}
{{- $client := dict "namespace" $.Release.Namespace "name" "toolgate-admission" }}
{{- $enrolled := dict "matchLabels" (dict "toolgate.dev/enforce" "true") "matchExpressions" (list (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list $.Release.Namespace))) }}
---
apiVersion: v1
kind: Service
metadata:
  name: toolgate-admission
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "toolgate.labels" $ | nindent 4 }}
spec:
  selector: {{- include "toolgate.selector" $ | nindent 4 }}
  ports: [{name: admission, port: 443, targetPort: admission}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: toolgate.{{ $.Release.Namespace }}
  labels: {{- include "toolgate.labels" $ | nindent 4 }}
webhooks:
  - name: policies.toolgate.dev
    clientConfig: {caBundle: {{ b64enc .ca }}, service: {{ merge (dict "path" "/policies") $client | toJson }}}
    rules:
      - apiGroups: [agents.kruise.io]
        apiVersions: [v1alpha1]
        resources: [securityprofiles, globalsecurityprofiles, trafficpolicies, globaltrafficpolicies]
        operations: [CREATE, UPDATE]
      - {apiGroups: [toolgate.dev], apiVersions: [v1alpha1], resources: [toolguards, globaltoolguards], operations: [CREATE, UPDATE]}
    # It only warns.
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    admissionReviewVersions: [v1]
  {{- if include "toolgate.onNodes" $ }}
  - name: check-pod.toolgate.dev
    clientConfig: {caBundle: {{ b64enc .ca }}, service: {{ merge (dict "path" "/check-pod") $client | toJson }}}
    namespaceSelector: {{ toJson $enrolled }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], operations: [UPDATE]}
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: toolgate.{{ $.Release.Namespace }}
  labels: {{- include "toolgate.labels" $ | nindent 4 }}
webhooks:
  - name: prepare-pod.toolgate.dev
    clientConfig: {caBundle: {{ b64enc .ca }}, service: {{ merge (dict "path" "/prepare-pod") $client | toJson }}}
    namespaceSelector: {{ toJson $enrolled }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    failurePolicy: Fail
    # So that it has the last word on the order of init containers, and covers the sidecars that others add.
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
  {{- end }}
{{- end }}
