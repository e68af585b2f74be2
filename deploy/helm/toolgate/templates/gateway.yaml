{{- /* An upgrade with --reuse-values has no such key. */}}
{{- $extProc := .Values.extProc | default dict }}
{{- if and $extProc.enabled (or (include "toolgate.onNodes" .) (not $extProc.from)) }}
{{- fail "extProc.enabled needs mode=central, and extProc.from to say which Pods are Envoy" }}
{{- end }}
{{- if not (include "toolgate.onNodes" .) }}
{{- if lookup "apps/v1" "DaemonSet" .Release.Namespace "toolgate" }}
{{- fail "this release has mode=node, whose rules would stay on the nodes: set mode=node, or uninstall it first" }}
{{- end }}
{{- /* A StatefulSet, so that a replaced replica finds its undelivered audit events again. */}}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: toolgate-admin
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "toolgate.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "toolgate.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: toolgate
      # Service links are named TOOLGATE_*, as the variables for flags are.
      enableServiceLinks: false
      # The pause before the stop, then --drain-timeout, and a margin.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "toolgate.selector" . | nindent 14 }}
      containers:
        - name: toolgate
          image: {{ include "toolgate.image" . | quote }}
          args:
            - serve
            - --listen=0.0.0.0:3128
            - --admin-listen=0.0.0.0:9128
            - --admission-listen=0.0.0.0:9129
            {{- if $extProc.enabled }}
            - --ext-proc-listen=0.0.0.0:9002
            {{- if $extProc.tlsSecret }}
            - --ext-proc-cert=/etc/toolgate-ext-proc/tls.crt
            - --ext-proc-key=/etc/toolgate-ext-proc/tls.key
            - --ext-proc-client-ca=/etc/toolgate-ext-proc/ca.crt
            {{- end }}
            {{- end }}
            {{- include "toolgate.args" . | nindent 12 }}
          env: {{- include "toolgate.env" . | nindent 12 }}
          ports:
            - {name: proxy, containerPort: 3128}
            - {name: admin, containerPort: 9128}
            - {name: admission, containerPort: 9129}
            {{- if $extProc.enabled }}
            - {name: ext-proc, containerPort: 9002}
            {{- end }}
          {{- include "toolgate.probes" . | nindent 10 }}
          # New connections still arrive until every node has dropped the endpoint.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: {{- include "toolgate.volumeMounts" . | nindent 12 }}
            {{- if and $extProc.enabled $extProc.tlsSecret }}
            - {name: ext-proc, mountPath: /etc/toolgate-ext-proc, readOnly: true}
            {{- end }}
      volumes: {{- include "toolgate.volumes" . | nindent 8 }}
        {{- if and $extProc.enabled $extProc.tlsSecret }}
        - {name: ext-proc, secret: {secretName: {{ quote $extProc.tlsSecret }}}}
        {{- end }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.storage.size }}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "toolgate.selector" . | nindent 6 }}
{{- end }}
