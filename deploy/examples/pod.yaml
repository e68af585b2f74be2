# A plain Pod in an enrolled namespace.
apiVersion: v1
kind: Pod
metadata:
  name: research-agent
  namespace: agent-workloads
  labels: {app: research-agent}
spec:
  automountServiceAccountToken: false
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  initContainers:
    # The gateway relays TLS that no rule needs to read, so the public CAs stay in the bundle.
    - name: trust
      image: my-agent
      command: [sh, -c, "cat /etc/ssl/certs/ca-certificates.crt /ca/ca.crt > /etc/toolgate/bundle.pem"]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts:
        - {name: toolgate-ca, mountPath: /ca}
        - {name: toolgate-trust, mountPath: /etc/toolgate}
  containers:
    - name: agent
      image: my-agent
      envFrom: [{configMapRef: {name: toolgate-env}}]
      # Without NET_RAW, it cannot forge another sandbox's address.
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts:
        - {name: toolgate-trust, mountPath: /etc/toolgate, readOnly: true}
  volumes:
    - {name: toolgate-ca, configMap: {name: toolgate-ca}}
    - {name: toolgate-trust, emptyDir: {}}
