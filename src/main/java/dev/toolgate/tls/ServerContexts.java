package dev.toolgate.tls;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.toolgate.net.Host;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;

/** The TLS contexts with which the gateway answers for inspected hosts, one for each host. */
public final class ServerContexts {
    private static final Duration RENEWAL = Certificates.LEAF_LIFETIME.dividedBy(2);
    private static final int SESSIONS_PER_HOST = 256;

    private final CertificateAuthority authority;
    private final AsyncCache<Host, SslContext> contexts;
    private final Executor signers = signers();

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
                .buildAsync();
    }

    /** Never blocks. The future is complete if the host is known, and otherwise completes on another thread. */
    public CompletableFuture<SslContext> forHost(Host host) {
        return contexts.get(host, (key, unused) -> CompletableFuture.supplyAsync(() -> create(key), signers))
                .copy();
    }

    private SslContext create(Host host) {
        Leaf leaf = authority.issue(host);
        try {
            return Contexts.build(
                    SslContextBuilder.forServer(leaf.key(), leaf.chain()).sessionCacheSize(SESSIONS_PER_HOST),
                    Contexts.HTTP_2_OR_1);
        } catch (SSLException e) {
            throw new UncheckedIOException("cannot set up TLS for " + host, e);
        }
    }

    /** A flood of new names gets half of the processors at most. Idle threads end, so there is nothing to close. */
    private static Executor signers() {
        int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                30,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                new DefaultThreadFactory("toolgate-signer", true));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
