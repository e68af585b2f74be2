# An Envoy that asks Toolgate about each request, and dials the address that Toolgate judged. See docs/guides/envoy.md.
#
#   toolgate serve --policy examples/research-agent --ext-proc-listen 127.0.0.1:9002
#   envoy -c deploy/envoy/envoy.yaml
#
# Clients speak plain HTTP to it, as to a proxy. From port 10000 a request goes on in plain, and from 10443 in TLS.
static_resources:
  listeners:
    - name: egress
      address: {socket_address: {address: 127.0.0.1, port_value: 10000}}
      # The largest body that Envoy holds for a rule. Keep it above --max-body-size.
      per_connection_buffer_limit_bytes: 34603008
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: egress
                use_remote_address: true
                skip_xff_append: true
                strip_trailing_host_dot: true
                scheme_header_transformation: {scheme_to_overwrite: http}
                http_protocol_options: {allow_absolute_url: true}
                stream_idle_timeout: 0s
                route_config: &routes
                  virtual_hosts:
                    - name: any
                      domains: ["*"]
                      routes:
                        - match: {prefix: /, headers: [{name: ":scheme", string_match: {exact: https}}]}
                          route: {cluster: tls, timeout: 0s}
                        - match: {prefix: /}
                          route: {cluster: plain, timeout: 0s}
                http_filters: &filters
                  - name: envoy.filters.http.ext_proc
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                      grpc_service: {envoy_grpc: {cluster_name: toolgate}}
                      failure_mode_allow: false
                      allow_mode_override: true
                      # Above --decision-timeout, so that Toolgate says why a decision took too long.
                      message_timeout: 130s
                      processing_mode: {request_header_mode: SEND, response_header_mode: SEND}
                      # Where connections are redirected to Envoy, add destination.address and destination.port.
                      request_attributes: [source.address, connection.requested_server_name]
                      mutation_rules: {disallow_is_error: true}
                      metadata_options: {receiving_namespaces: {untyped: [agentio.route]}}
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                      suppress_envoy_headers: true
    # To decrypt what clients send as well, give this filter chain a transport_socket with a certificate that they trust.
    - name: egress_tls
      address: {socket_address: {address: 127.0.0.1, port_value: 10443}}
      per_connection_buffer_limit_bytes: 34603008
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: egress_tls
                use_remote_address: true
                skip_xff_append: true
                strip_trailing_host_dot: true
                scheme_header_transformation: {scheme_to_overwrite: https}
                http_protocol_options: {allow_absolute_url: true}
                stream_idle_timeout: 0s
                route_config: *routes
                http_filters: *filters
  clusters:
    - name: toolgate
      load_assignment:
        cluster_name: toolgate
        endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 9002}}}}]}]
      # Each open request is a stream, and the default is 1,024.
      circuit_breakers: {thresholds: [{max_requests: 100000, max_pending_requests: 100000}]}
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: {http2_protocol_options: {}}
    - name: plain
      type: ORIGINAL_DST
      lb_policy: CLUSTER_PROVIDED
      original_dst_lb_config: {metadata_key: {key: agentio.route, path: [{key: upstream}, {key: address}]}}
    - name: tls
      type: ORIGINAL_DST
      lb_policy: CLUSTER_PROVIDED
      original_dst_lb_config: {metadata_key: {key: agentio.route, path: [{key: upstream}, {key: address}]}}
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          upstream_http_protocol_options: {auto_sni: true, auto_san_validation: true}
          auto_config: {}
      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
          common_tls_context:
            tls_params: {tls_maximum_protocol_version: TLSv1_3}
            validation_context: {trusted_ca: {filename: /etc/ssl/certs/ca-certificates.crt}}
