static_resources:
  listeners:
    - address: {socket_address: {address: 127.0.0.1, port_value: @envoy@}}
      filter_chains:
        - transport_socket:
            name: tls
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
              common_tls_context:
                alpn_protocols: [h2, http/1.1]
                tls_certificates: [{certificate_chain: {filename: cert.pem}, private_key: {filename: cert.pem.key}}]
          filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: bench
                use_remote_address: true
                route_config:
                  virtual_hosts: [{name: any, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: origin}}]}]
                http_filters:
                  - name: router
                    typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
  clusters:
    - name: origin
      load_assignment:
        cluster_name: origin
        endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: @origin@}}}}]}]
      transport_socket:
        name: tls
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
          sni: mcp.example.com
          common_tls_context:
            tls_params: {tls_maximum_protocol_version: TLSv1_3}
            validation_context: {trusted_ca: {filename: cert.pem}}
    - name: toolgate
      load_assignment:
        cluster_name: toolgate
        endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: @extProc@}}}}]}]
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: {http2_protocol_options: {}}
