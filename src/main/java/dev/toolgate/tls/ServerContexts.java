package dev.toolgate.tls;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.toolgate.net.Host;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;

/** The TLS contexts with which the gateway answers for inspected hosts, one for each host. */
public final class ServerContexts {
    private static final Duration RENEWAL = Certificates.LEAF_LIFETIME.dividedBy(2);
    private static final int SESSIONS_PER_HOST = 256;

    private final CertificateAuthority authority;
    private final Cache<Host, SslContext> contexts;

    public ServerContexts(CertificateAuthority authority, int maxEntries) {
        // Certificates expire by the wall clock, which unlike nanoTime runs on while a laptop sleeps.
        this(authority, maxEntries, InstantSource.system());
    }

    ServerContexts(CertificateAuthority authority, int maxEntries, InstantSource clock) {
        this.authority = authority;
        this.contexts = Caffeine.newBuilder()
                .maximumSize(maxEntries)
                .expireAfterWrite(RENEWAL)
                .ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()))
                .executor(Runnable::run)
                .build();
    }

    /**
     * Never blocks. The future is complete if the host is known. Otherwise the certificate is signed on the asker's own
     * worker, so nobody waits in another's queue, and not at all if the future is completed before its turn.
     */
    public CompletableFuture<SslContext> forHost(Host host, Executor worker) {
        SslContext known = contexts.getIfPresent(host);
        return known != null
                ? CompletableFuture.completedFuture(known)
                : CompletableFuture.supplyAsync(() -> contexts.get(host, this::create), worker);
    }

    private SslContext create(Host host) {
        Leaf leaf = authority.issue(host);
        try {
            return Contexts.build(
                    SslContextBuilder.forServer(leaf.key(), leaf.chain()).sessionCacheSize(SESSIONS_PER_HOST),
                    Contexts.FASTEST,
                    Contexts.HTTP_2_OR_1);
        } catch (SSLException e) {
            throw new UncheckedIOException("cannot set up TLS for " + host, e);
        }
    }
}
