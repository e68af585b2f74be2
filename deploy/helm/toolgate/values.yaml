image:
  # Where you pushed what scripts/image built.
  repository: toolgate
  # The chart's appVersion if empty.
  tag: ""
  pullSecrets: []

# node: a gateway on each node holds the Pods of each namespace labelled toolgate.dev/enforce=true.
# central: a proxy behind a Service, which Pods must be set up to use, and a NetworkPolicy.
mode: central

# For mode=node. The gateways use the node's network, so these ports must be free there.
node:
  ports: {capture: 3129, dns: 3153, admin: 9128, admission: 9129}
  clusterDomain: cluster.local
  # Unless a Pod has hostUsers: false, NET_ADMIN lets its root add a link to the node's network, round the gateway.
  # Such a Pod gets a warning. Turn this on to refuse it.
  refuseNetAdmin: false
  # Where containerd and CRI-O record each Pod's network.
  cniResults: /var/lib/cni/results
  # Holds the audit store, the journal, rate limits and pins.
  stateDir: /var/lib/toolgate

# For mode=central, as are sandboxes, service and storage.
replicas: 2

# A Valkey server that makes guards' limits, pins and marks exact across replicas. Without it, each keeps its own.
stateStore:
  # valkey://[USER@]HOST[:PORT][/DATABASE], or valkeys:// for TLS.
  url: ""
  # A Secret with the key `password`.
  passwordSecret: ""
  # A Secret with the key `ca.crt`, to trust instead of the system's certificates.
  caSecret: ""

# More flags for `toolgate serve`, such as --deny-unreadable.
extraArgs: []
# More variables for it, such as {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.observability:4318"}.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

sandboxes:
  # The enrolled namespaces, which must exist. Only these can reach the proxy.
  namespaces: []
  # The Pods there that have no other way out. {} is all of them, so no relabelling can free one.
  podSelector: {}
  # Lets sandboxes ask the cluster's DNS, which is also a way to leak data.
  dns:
    allow: false
    namespace: kube-system
    podLabels: {k8s-app: kube-dns}

# For mode=central: serves an Envoy's ext_proc filter at toolgate-ext-proc:9002.
extProc:
  enabled: false
  # The Envoys, as the peers of a NetworkPolicy. Whoever reaches the port can name any Pod, so this is required.
  from: []
  # For mutual TLS: a Secret with tls.crt, tls.key, and the ca.crt of Envoy's certificate.
  tlsSecret: ""

service:
  # Sandboxes with no DNS are given the Service's address. If this is empty, it is read from the installed Service.
  clusterIP: ""

ca:
  # Your own Secret, with tls.crt and tls.key. If this is empty, the chart makes one and keeps it.
  existingSecret: ""
  # What sandboxes are given to trust, in PEM. If this is empty, it is read from the Secret.
  certificate: ""

admin:
  # Your own Secret, with the key "token". If this is empty, the chart makes one.
  existingSecret: ""

secrets:
  # The only namespaces whose Secrets and ConfigMaps the gateway may read. They must exist. [] is every namespace.
  namespaces: []

crds:
  # Installs each CRD that the cluster lacks. One that came from elsewhere is never touched.
  install: true

status:
  # Turn this off where another controller writes the policies' status.
  write: true

# Each replica's volume for the audit store. Keep it well above --audit-store-size.
storage:
  size: 2Gi
  className: ""

javaOptions: -Xmx512m -XX:MaxDirectMemorySize=256m
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 1Gi}

podAnnotations: {}
nodeSelector: {}
# With mode=node, an empty list tolerates every taint: an enrolled Pod cannot start on a node with no gateway.
tolerations: []
priorityClassName: ""
