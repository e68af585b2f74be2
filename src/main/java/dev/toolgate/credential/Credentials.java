package dev.toolgate.credential;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.google.common.collect.Maps;
import dev.toolgate.enforce.CredentialSource;
import dev.toolgate.policy.credential.ProviderQuery;
import dev.toolgate.policy.credential.Token;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The provider's credentials, cached. Concurrent misses make one call, and a failure is not remembered. */
public final class Credentials implements CredentialSource {
    private static final int MAX_CACHED = 10_000;

    /** The steps of an OAuth flow, which are neither cached nor shared. */
    private static final Set<ProviderQuery.Kind> ANSWERED_LOCALLY =
            Set.of(ProviderQuery.Kind.OAUTH_SESSION, ProviderQuery.Kind.OAUTH_POLL, ProviderQuery.Kind.OAUTH_REFRESH);

    private final @Nullable Provider provider;
    private final AsyncCache<ProviderQuery, Provider.Lease> cache = Caffeine.newBuilder()
            .maximumSize(MAX_CACHED)
            .expireAfter(Expiry.<ProviderQuery, Provider.Lease>writing((query, lease) -> lease.lifetime()))
            .buildAsync();

    public Credentials(@Nullable Provider provider) {
        this.provider = provider;
    }

    @Override
    public CompletableFuture<Map<ProviderQuery, Token>> fetch(Set<ProviderQuery> queries) {
        Map<ProviderQuery, CompletableFuture<Provider.Lease>> leases = Maps.toMap(queries, this::lease);
        return CompletableFuture.allOf(leases.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> Maps.toMap(
                        queries,
                        query -> requireNonNull(leases.get(query)).join().token()));
    }

    private CompletableFuture<Provider.Lease> lease(ProviderQuery query) {
        Provider service = provider;
        if (service == null) {
            return CompletableFuture.completedFuture(
                    Provider.Lease.missing("the gateway has no --credential-provider"));
        }
        if (ANSWERED_LOCALLY.contains(query.kind())) {
            // Each of these may change which token the provider hands out, even if its reply is lost.
            ProviderQuery bearer =
                    new ProviderQuery(ProviderQuery.Kind.OAUTH_BEARER, query.provider(), query.resourceId(), Map.of());
            return CompletableFuture.completedFuture(query)
                    .thenComposeAsync(service::fetch)
                    .whenComplete((lease, failure) -> cache.synchronous().invalidate(bearer));
        }
        return cache.get(
                query,
                (key, executor) -> CompletableFuture.completedFuture(key).thenComposeAsync(service::fetch, executor));
    }
}
