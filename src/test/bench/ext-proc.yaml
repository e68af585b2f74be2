- name: envoy.filters.http.ext_proc
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
    grpc_service: {envoy_grpc: {cluster_name: toolgate}}
    allow_mode_override: true
    message_timeout: 30s
    request_attributes: [source.address]
