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
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          args:
            - serve
            - --kubernetes
            - --listen=0.0.0.0:3128
            - --admin-listen=0.0.0.0:9128
            - --admin-token-file=/etc/toolgate/admin/token
            - --ca-cert=/etc/toolgate/ca/tls.crt
            - --ca-key=/etc/toolgate/ca/tls.key
            - --state=/var/lib/toolgate
            - --decision-log=-
            {{- if not .Values.status.write }}
            - --no-status
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: JDK_JAVA_OPTIONS, value: {{ quote .Values.javaOptions }}}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: proxy, containerPort: 3128}
            - {name: admin, containerPort: 9128}
          startupProbe: {httpGet: {path: /healthz, port: admin}, periodSeconds: 2, failureThreshold: 90}
          livenessProbe: {httpGet: {path: /healthz, port: admin}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: admin}, periodSeconds: 2, timeoutSeconds: 2}
          # New connections still arrive until every node has dropped the endpoint.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/toolgate}
            - {name: ca, mountPath: /etc/toolgate/ca, readOnly: true}
            - {name: admin, mountPath: /etc/toolgate/admin, readOnly: true}
            # Netty and SQLite unpack their native libraries here.
            - {name: tmp, mountPath: /tmp}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: ca
          secret: {secretName: {{ .Values.ca.existingSecret | default "toolgate-ca" | quote }}, defaultMode: 0440}
        - name: admin
          secret: {secretName: {{ .Values.admin.existingSecret | default "toolgate-admin" | quote }}, defaultMode: 0440}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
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
