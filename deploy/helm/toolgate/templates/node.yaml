{{- if include "toolgate.onNodes" . }}
{{- if .Values.sandboxes.namespaces }}
{{- fail "sandboxes.namespaces is for mode=central; with mode=node, label each namespace toolgate.dev/enforce=true" }}
{{- end }}
{{- $ports := .Values.node.ports }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "toolgate.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "toolgate.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "toolgate.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: toolgate
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      enableServiceLinks: false
      securityContext:
        # Kubernetes gives capabilities to no other user.
        runAsUser: 0
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ merge (dict) .Values.nodeSelector (dict "kubernetes.io/os" "linux") | toJson }}
      tolerations: {{ .Values.tolerations | default (list (dict "operator" "Exists")) | toJson }}
      priorityClassName: {{ .Values.priorityClassName | default "system-node-critical" | quote }}
      containers:
        - name: toolgate
          image: {{ include "toolgate.image" . | quote }}
          args:
            - serve
            - --node=$(NODE_NAME)
            - --node-address=$(NODE_ADDRESSES)
            - --node-capture-port={{ $ports.capture }}
            - --node-dns-port={{ $ports.dns }}
            - --admin-listen=0.0.0.0:{{ $ports.admin }}
            - --admission-listen=0.0.0.0:{{ $ports.admission }}
            - {{ print "--cluster-domain=" .Values.node.clusterDomain | quote }}
            - {{ print "--hold-image=" (include "toolgate.image" .) | quote }}
            {{- if .Values.node.refuseNetAdmin }}
            - --refuse-net-admin
            {{- end }}
            - --pod-ca=/etc/toolgate/published/ca.crt
            {{- include "toolgate.args" . | nindent 12 }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NODE_ADDRESSES, valueFrom: {fieldRef: {fieldPath: status.hostIPs}}}
            # The next gateway starts only when this one has gone, and until then the node's Pods reach nothing.
            - {name: TOOLGATE_DRAIN_TIMEOUT, value: 5s}
            {{- include "toolgate.env" . | nindent 12 }}
          ports:
            - {name: admin, containerPort: {{ $ports.admin }}}
            - {name: admission, containerPort: {{ $ports.admission }}}
          {{- include "toolgate.probes" . | nindent 10 }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [NET_ADMIN]}
          volumeMounts:
            - {name: cni-results, mountPath: /var/lib/cni/results, readOnly: true}
            - {name: published, mountPath: /etc/toolgate/published, readOnly: true}
            {{- include "toolgate.volumeMounts" . | nindent 12 }}
      volumes:
        - name: state
          hostPath: {path: {{ quote .Values.node.stateDir }}, type: DirectoryOrCreate}
        - name: cni-results
          hostPath: {path: {{ quote .Values.node.cniResults }}, type: DirectoryOrCreate}
        - name: published
          configMap: {name: toolgate-ca}
        {{- include "toolgate.volumes" . | nindent 8 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolgate-node:{{ .Release.Namespace }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [toolgate], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: toolgate-node:{{ .Release.Namespace }}
  labels: {{- include "toolgate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "toolgate-node:{{ .Release.Namespace }}"}
subjects:
  - {kind: ServiceAccount, name: toolgate, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
