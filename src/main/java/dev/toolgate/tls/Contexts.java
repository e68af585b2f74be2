package dev.toolgate.tls;

import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolConfig.Protocol;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectedListenerFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectorFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.util.List;
import javax.net.ssl.SSLException;

/** The TLS settings that both sides of the gateway share. */
final class Contexts {
    static final List<String> HTTP_1 = List.of(ApplicationProtocolNames.HTTP_1_1);
    static final List<String> HTTP_2_OR_1 = List.of(ApplicationProtocolNames.HTTP_2, ApplicationProtocolNames.HTTP_1_1);

    /** OPENSSL, unlike OPENSSL_REFCNT, is freed by the garbage collector, so a context outlives its place in a cache. */
    static final SslProvider FASTEST = OpenSsl.isAvailable() ? SslProvider.OPENSSL : SslProvider.JDK;

    private Contexts() {}

    static SslContext build(SslContextBuilder builder, SslProvider provider, List<String> protocols)
            throws SSLException {
        return builder.sslProvider(provider)
                .protocols("TLSv1.3", "TLSv1.2")
                .applicationProtocolConfig(new ApplicationProtocolConfig(
                        Protocol.ALPN,
                        SelectorFailureBehavior.NO_ADVERTISE,
                        SelectedListenerFailureBehavior.ACCEPT,
                        protocols))
                .build();
    }
}
