package dev.toolgate.telemetry;

import io.grpc.netty.NettyChannelBuilder;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.IdentityCipherSuiteFilter;
import io.netty.handler.ssl.JdkSslContext;
import io.opentelemetry.common.ComponentLoader;
import io.opentelemetry.exporter.sender.grpc.managedchannel.internal.UpstreamGrpcSender;
import io.opentelemetry.sdk.common.export.GrpcSender;
import io.opentelemetry.sdk.common.export.GrpcSenderConfig;
import io.opentelemetry.sdk.common.export.GrpcSenderProvider;
import io.opentelemetry.sdk.common.export.RetryPolicy;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import javax.net.ssl.SSLContext;

/** OTLP over grpc-netty. The SDK's own provider for it ignores the variables for TLS, and never retries. */
final class GrpcSenders implements GrpcSenderProvider {
    /** Finds the SDK's parts as usual, but for this one. */
    static final ComponentLoader LOADER = new ComponentLoader() {
        @Override
        public <T> Iterable<T> load(Class<T> kind) {
            return kind == GrpcSenderProvider.class
                    ? List.of(kind.cast(new GrpcSenders()))
                    : ServiceLoader.load(kind, GrpcSenders.class.getClassLoader());
        }
    };

    @Override
    public GrpcSender createSender(GrpcSenderConfig config) {
        URI endpoint = config.getEndpoint();
        boolean tls = endpoint.getScheme().equals("https");
        int usualPort = tls ? 443 : 80;
        NettyChannelBuilder channel = NettyChannelBuilder.forAddress(
                endpoint.getHost(), endpoint.getPort() < 0 ? usualPort : endpoint.getPort());
        if (!tls) {
            channel.usePlaintext();
        } else if (config.getSslContext() != null) {
            channel.sslContext(forNetty(config.getSslContext()));
        }
        if (config.getRetryPolicy() != null) {
            channel.disableServiceConfigLookUp().defaultServiceConfig(retrying(config.getRetryPolicy()));
        }
        return new UpstreamGrpcSender(
                channel.build(),
                config.getFullMethodName(),
                config.getCompressor(),
                /* shutdownChannel= */ true,
                config.getTimeout(),
                config.getHeadersSupplier(),
                config.getExecutorService());
    }

    private static JdkSslContext forNetty(SSLContext context) {
        return new JdkSslContext(
                context,
                /* isClient= */ true,
                /* ciphers= */ null,
                IdentityCipherSuiteFilter.INSTANCE,
                new ApplicationProtocolConfig(
                        ApplicationProtocolConfig.Protocol.ALPN,
                        ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                        ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                        ApplicationProtocolNames.HTTP_2),
                ClientAuth.NONE,
                /* protocols= */ null,
                /* startTls= */ false);
    }

    /** A service config for every method. OTLP names the codes. */
    private static Map<String, ?> retrying(RetryPolicy policy) {
        Map<String, ?> retry = Map.of(
                "maxAttempts",
                (double) policy.getMaxAttempts(),
                "initialBackoff",
                policy.getInitialBackoff().toMillis() / 1e3 + "s",
                "maxBackoff",
                policy.getMaxBackoff().toMillis() / 1e3 + "s",
                "backoffMultiplier",
                policy.getBackoffMultiplier(),
                "retryableStatusCodes",
                List.of("CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE", "UNAVAILABLE", "DATA_LOSS"));
        return Map.of("methodConfig", List.of(Map.of("name", List.of(Map.of()), "retryPolicy", retry)));
    }
}
