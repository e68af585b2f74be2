package dev.toolgate.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.OpenSslEngine;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import io.netty.internal.tcnative.SSL;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.security.AlgorithmConstraints;
import java.security.AlgorithmParameters;
import java.security.CryptoPrimitive;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.crypto.interfaces.DHPublicKey;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.StandardConstants;
import org.jspecify.annotations.Nullable;

/** The client side of TLS to origins. There is no way to turn verification off. */
public final class OriginContexts {
    /** What the gateway offers in its hello. Both are sound, so forcing the second gains an attacker nothing. */
    public enum Offer {
        /** BoringSSL's, where it loads: fast, and enough for any server that browsers reach. */
        USUAL,
        /** The JDK's, which adds DHE, CBC with SHA-2, X448, and certificates with Edwards or P-521 keys. */
        WIDE
    }

    /** Best first. Each provider takes those that it has. */
    private static final List<String> CIPHERS = List.of(
            "TLS_AES_128_GCM_SHA256",
            "TLS_AES_256_GCM_SHA384",
            "TLS_CHACHA20_POLY1305_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
            "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
            "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
            "TLS_DHE_RSA_WITH_AES_128_GCM_SHA256",
            "TLS_DHE_RSA_WITH_AES_256_GCM_SHA384",
            "TLS_DHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA384",
            "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
            "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",
            "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256",
            "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA384",
            "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA",
            "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
            "TLS_DHE_RSA_WITH_AES_128_CBC_SHA256",
            "TLS_DHE_RSA_WITH_AES_256_CBC_SHA256",
            "TLS_DHE_RSA_WITH_AES_128_CBC_SHA",
            "TLS_DHE_RSA_WITH_AES_256_CBC_SHA",
            "TLS_RSA_WITH_AES_128_GCM_SHA256",
            "TLS_RSA_WITH_AES_256_GCM_SHA384",
            "TLS_RSA_WITH_AES_128_CBC_SHA256",
            "TLS_RSA_WITH_AES_256_CBC_SHA256",
            "TLS_RSA_WITH_AES_128_CBC_SHA",
            "TLS_RSA_WITH_AES_256_CBC_SHA");

    private record ByAlpn(SslContext http1, SslContext http2) {}

    // Setting these up takes a third as long as the rest of the start, so each waits for its first use.
    private final Supplier<OriginVerifier> verifier;
    private final Supplier<ByAlpn> usual;
    private final Supplier<ByAlpn> wide;

    private OriginContexts(Supplier<OriginVerifier> trust, UnaryOperator<SslContextBuilder> identity) {
        this.verifier = Suppliers.memoize(trust::get);
        this.usual = Suppliers.memoize(() -> build(identity.apply(client(verifier.get())), Contexts.FASTEST));
        this.wide = Suppliers.memoize(() -> build(identity.apply(client(verifier.get())), SslProvider.JDK));
    }

    /** Does now what the first connection would have to. */
    public OriginContexts prepare() {
        ByAlpn unused = usual.get();
        return this;
    }

    private static SslContextBuilder client(OriginVerifier verifier) {
        return SslContextBuilder.forClient()
                .trustManager(verifier)
                .endpointIdentificationAlgorithm("HTTPS")
                .ciphers(CIPHERS, SupportedCipherSuiteFilter.INSTANCE);
    }

    private static ByAlpn build(SslContextBuilder builder, SslProvider provider) {
        try {
            return new ByAlpn(
                    Contexts.build(builder, provider, Contexts.HTTP_1),
                    Contexts.build(builder, provider, Contexts.HTTP_2_OR_1));
        } catch (SSLException e) {
            throw new UncheckedIOException("cannot set up TLS to origins", e);
        }
    }

    /** Trusts what the system and the JDK trust, and every certificate in these PEM files. */
    public static OriginContexts create(List<Path> extraCaFiles) throws IOException {
        List<X509Certificate> extra = new ArrayList<>();
        for (Path file : extraCaFiles) {
            extra.addAll(Pem.certificates(file));
        }
        OriginContexts contexts = new OriginContexts(
                () -> {
                    try {
                        return new OriginVerifier(Trust.inSystemAnd(extra));
                    } catch (GeneralSecurityException | IOException e) {
                        throw new IllegalArgumentException(
                                "cannot read the system's trusted certificates: " + e.getMessage(), e);
                    }
                },
                UnaryOperator.identity());
        // A store that the operator names may be wrong, which must stop the start.
        return System.getProperty("javax.net.ssl.trustStore") == null ? contexts : contexts.prepare();
    }

    /** For one service: trusts only {@code ca} if that is given, and presents the certificate if one is. All are PEM. */
    public OriginContexts forService(@Nullable Path ca, @Nullable Path certificate, @Nullable Path key)
            throws IOException {
        if (ca == null && key == null) {
            return this;
        }
        try {
            OriginVerifier trust = ca == null ? verifier.get() : new OriginVerifier(Trust.in(Pem.certificates(ca)));
            if (certificate == null || key == null) {
                return new OriginContexts(() -> trust, UnaryOperator.identity()).prepare();
            }
            List<X509Certificate> chain = Pem.certificates(certificate);
            PrivateKey own = Pem.keyOf(chain.get(0), key);
            return new OriginContexts(() -> trust, builder -> builder.keyManager(own, chain)).prepare();
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot use " + requireNonNullElse(key, ca) + ": " + e.getMessage(), e);
        }
    }

    /** A handler whose handshake fails unless the origin proves that it is this host. */
    public SslHandler newHandler(ByteBufAllocator allocator, Authority origin, boolean offerHttp2, Offer offer) {
        Host host = origin.host();
        ByAlpn contexts = (offer == Offer.USUAL ? usual : wide).get();
        SslHandler handler =
                (offerHttp2 ? contexts.http2() : contexts.http1()).newHandler(allocator, host.text(), origin.port());
        SSLEngine engine = handler.engine();
        SSLParameters parameters = engine.getSSLParameters();
        if (!(engine instanceof OpenSslEngine)) {
            parameters.setAlgorithmConstraints(new NoSmallGroups());
        }
        if (!host.isAddress()) {
            sendName(engine, parameters, host.text());
        }
        engine.setSSLParameters(parameters);
        return handler;
    }

    /** By default, no SNI is sent for a name without a dot, as a Kubernetes Service's is, or with an underscore. */
    private static void sendName(SSLEngine engine, SSLParameters parameters, String name) {
        try {
            parameters.setServerNames(List.of(new SNIHostName(name)));
        } catch (IllegalArgumentException outsideRfc1123) {
            parameters.setEndpointIdentificationAlgorithm(""); // OriginVerifier then matches the name itself
            if (engine instanceof OpenSslEngine boring) {
                SSL.setTlsExtHostName(boring.sslPointer(), name); // Netty takes only an SNIHostName
            } else {
                parameters.setServerNames(
                        List.of(new SNIServerName(StandardConstants.SNI_HOST_NAME, name.getBytes(US_ASCII)) {}));
            }
        }
    }

    /** The JDK would accept Diffie-Hellman with 1,024 bits. Its own constraints apply as well. */
    private static final class NoSmallGroups implements AlgorithmConstraints {
        private static final int MIN_BITS = 2048;

        @Override
        public boolean permits(Set<CryptoPrimitive> uses, Key key) {
            return !(key instanceof DHPublicKey dh) || dh.getParams().getP().bitLength() >= MIN_BITS;
        }

        @Override
        public boolean permits(Set<CryptoPrimitive> uses, String algorithm, Key key, AlgorithmParameters parameters) {
            return permits(uses, key);
        }

        @Override
        public boolean permits(Set<CryptoPrimitive> uses, String algorithm, AlgorithmParameters parameters) {
            return true;
        }
    }
}
