package dev.toolgate.node;

import com.github.benmanes.caffeine.cache.AsyncLoadingCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The addresses of the exact {@code fqdn} peers that the rules need, since packets carry no name. */
final class PeerNames {
    private static final Duration REFRESH = Duration.ofSeconds(30);

    private final AsyncLoadingCache<Host, Optional<List<InetAddress>>> cache;

    /** @param resolver gives no address for a name that has none, and fails if DNS cannot say */
    PeerNames(Function<Host, CompletableFuture<List<InetAddress>>> resolver) {
        cache = Caffeine.newBuilder()
                .refreshAfterWrite(REFRESH)
                .expireAfterAccess(REFRESH.multipliedBy(2))
                .buildAsync((name, executor) ->
                        resolver.apply(name).handle((addresses, failure) -> Optional.ofNullable(addresses)));
    }

    /** Null while they are not known. Never waits. */
    @Nullable
    List<InetAddress> addresses(Host name) {
        return cache.get(name).getNow(Optional.empty()).orElse(null);
    }
}
