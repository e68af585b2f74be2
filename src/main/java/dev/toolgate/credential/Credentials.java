package dev.toolgate.credential;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.google.common.collect.Maps;
import dev.toolgate.policy.CredentialPlan;
import dev.toolgate.policy.ProviderQuery;
import dev.toolgate.policy.decision.Decision;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Completes a decision with its credentials. Concurrent misses make one call, and a failure is not remembered. */
public final class Credentials {
    private static final int MAX_CACHED = 10_000;

    private final @Nullable Provider provider;
    private final AsyncCache<ProviderQuery, Provider.Lease> cache = Caffeine.newBuilder()
            .maximumSize(MAX_CACHED)
            .expireAfter(Expiry.<ProviderQuery, Provider.Lease>writing((query, lease) -> lease.lifetime()))
            .buildAsync();

    public Credentials(@Nullable Provider provider) {
        this.provider = provider;
    }

    /** Never blocks. The future is already complete unless the provider has to be asked. */
    public CompletableFuture<Decision> complete(CredentialPlan injections) {
        Map<ProviderQuery, CompletableFuture<Provider.Lease>> leases = Maps.toMap(injections.queries(), this::lease);
        return CompletableFuture.allOf(leases.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> injections.finish(
                        query -> requireNonNull(leases.get(query)).join().token()));
    }

    private CompletableFuture<Provider.Lease> lease(ProviderQuery query) {
        Provider service = provider;
        if (service == null) {
            return CompletableFuture.completedFuture(
                    Provider.Lease.missing("the gateway has no --credential-provider"));
        }
        return cache.get(
                query,
                (key, executor) -> CompletableFuture.completedFuture(key).thenComposeAsync(service::fetch, executor));
    }
}
