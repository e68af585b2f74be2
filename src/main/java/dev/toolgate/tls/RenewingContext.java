package dev.toolgate.tls;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.toolgate.net.Host;
import java.security.SecureRandom;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/**
 * TLS for a server built on the JDK, which asks for its context only once. Each connection gets a certificate that is
 * fresh, and from the CA that is in force.
 */
public final class RenewingContext extends SSLContextSpi {
    private final Supplier<CertificateAuthority> authority;
    private final LoadingCache<CertificateAuthority, SSLContext> contexts;

    private RenewingContext(Supplier<CertificateAuthority> authority, Host name, InstantSource clock) {
        this.authority = authority;
        this.contexts = Caffeine.newBuilder()
                .maximumSize(2)
                .expireAfterWrite(Certificates.RENEWAL)
                .ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()))
                .executor(Runnable::run)
                .build(ca -> ca.issue(name).serverContext());
    }

    public static SSLContext of(Supplier<CertificateAuthority> authority, Host name, InstantSource clock) {
        RenewingContext renewing = new RenewingContext(authority, name, clock);
        return new SSLContext(renewing, renewing.current().getProvider(), "TLS") {};
    }

    private SSLContext current() {
        return contexts.get(authority.get());
    }

    @Override
    protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {
        throw new UnsupportedOperationException("its keys come from the CA");
    }

    @Override
    protected SSLSocketFactory engineGetSocketFactory() {
        return current().getSocketFactory();
    }

    @Override
    protected SSLServerSocketFactory engineGetServerSocketFactory() {
        return current().getServerSocketFactory();
    }

    @Override
    protected SSLEngine engineCreateSSLEngine() {
        return current().createSSLEngine();
    }

    @Override
    protected SSLEngine engineCreateSSLEngine(String host, int port) {
        return current().createSSLEngine(host, port);
    }

    @Override
    protected SSLSessionContext engineGetServerSessionContext() {
        return current().getServerSessionContext();
    }

    @Override
    protected SSLSessionContext engineGetClientSessionContext() {
        return current().getClientSessionContext();
    }

    @Override
    protected SSLParameters engineGetDefaultSSLParameters() {
        return current().getDefaultSSLParameters();
    }
}
