package dev.toolgate.tls;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;

/** The client side of TLS to origins. There is no way to turn verification off. */
public final class OriginContexts {
    private final SslContext http1;
    private final SslContext http2;

    private OriginContexts(TrustManagerFactory trust) throws SSLException {
        SslContextBuilder builder =
                SslContextBuilder.forClient().trustManager(trust).endpointIdentificationAlgorithm("HTTPS");
        this.http1 = Contexts.build(builder, Contexts.HTTP_1);
        this.http2 = Contexts.build(builder, Contexts.HTTP_2_OR_1);
    }

    /** Trusts what the JDK trusts, and every certificate in these PEM files. */
    public static OriginContexts create(List<Path> extraCaFiles) throws IOException {
        List<X509Certificate> extra = new ArrayList<>();
        for (Path file : extraCaFiles) {
            extra.addAll(Pem.certificates(file));
        }
        try {
            return new OriginContexts(Trust.inSystemAnd(extra));
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot read the system's trusted certificates: " + e.getMessage(), e);
        }
    }

    /** A handler whose handshake fails unless the origin proves that it is this host. */
    public SslHandler newHandler(ByteBufAllocator allocator, Authority origin, boolean offerHttp2) {
        Host host = origin.host();
        SslHandler handler = (offerHttp2 ? http2 : http1).newHandler(allocator, host.text(), origin.port());
        if (!host.isAddress()) {
            sendName(handler.engine(), host.text());
        }
        return handler;
    }

    /** By default, the engine sends no SNI for a name without a dot, such as a Kubernetes Service's. */
    private static void sendName(SSLEngine engine, String name) {
        try {
            SSLParameters parameters = engine.getSSLParameters();
            parameters.setServerNames(List.of(new SNIHostName(name)));
            engine.setSSLParameters(parameters);
        } catch (IllegalArgumentException outsideRfc1123) {
            // For example, a name with an underscore. The JDK cannot verify it either, so the handshake fails with a
            // clear error.
        }
    }
}
