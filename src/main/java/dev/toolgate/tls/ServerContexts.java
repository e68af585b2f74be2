package dev.toolgate.tls;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.toolgate.net.Host;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.UncheckedIOException;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;

/** The TLS contexts with which the gateway answers for inspected hosts, one for each host. */
public final class ServerContexts {

    private static final int SESSIONS_PER_HOST = 256;

    /** A context holds its own sessions and ticket keys, so none is resumed once the CA has changed. */
    private record Key(CertificateAuthority authority, Host host) {}

    private final Supplier<CertificateAuthority> authority;
    private final Cache<Key, SslContext> contexts;

    /** @param authority the CA that is in force */
    public ServerContexts(Supplier<CertificateAuthority> authority, int maxEntries) {
        // Certificates expire by the wall clock, which unlike nanoTime runs on while a laptop sleeps.
        this(authority, maxEntries, InstantSource.system());
    }

    ServerContexts(Supplier<CertificateAuthority> authority, int maxEntries, InstantSource clock) {
        this.authority = authority;
        this.contexts = Caffeine.newBuilder()
                .maximumSize(maxEntries)
                .expireAfterWrite(Certificates.RENEWAL)
                .ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()))
                .executor(Runnable::run)
                .build();
    }

    /**
     * Never blocks. The future is complete if the host is known. Otherwise the certificate is signed on the asker's own
     * worker, so nobody waits in another's queue, and not at all if the future is completed before its turn.
     */
    public CompletableFuture<SslContext> forHost(Host host, Executor worker) {
        SslContext known = contexts.getIfPresent(new Key(authority.get(), host));
        return known != null
                ? CompletableFuture.completedFuture(known)
                : CompletableFuture.supplyAsync(
                        () -> contexts.get(new Key(authority.get(), host), ServerContexts::create), worker);
    }

    private static SslContext create(Key key) {
        Leaf leaf = key.authority().issue(key.host());
        try {
            return Contexts.build(
                    SslContextBuilder.forServer(leaf.key(), leaf.chain()).sessionCacheSize(SESSIONS_PER_HOST),
                    Contexts.FASTEST,
                    Contexts.HTTP_2_OR_1);
        } catch (SSLException e) {
            throw new UncheckedIOException("cannot set up TLS for " + key.host(), e);
        }
    }
}
