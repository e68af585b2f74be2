package dev.toolgate.proxy.origin;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import dev.toolgate.enforce.NameResolver;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.Resolution;
import dev.toolgate.proxy.wire.Transport;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsErrorCauseException;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.DnsNameResolverTimeoutException;
import io.netty.resolver.dns.NoopAuthoritativeDnsServerCache;
import io.netty.resolver.dns.NoopDnsCache;
import io.netty.resolver.dns.NoopDnsCnameCache;
import io.netty.resolver.dns.SequentialDnsServerAddressStreamProvider;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Names to addresses, without blocking. One bounded cache serves every loop, and concurrent misses ask once. */
public final class Resolver implements NameResolver {
    /** Short enough to follow a failover, whatever the record's own lifetime. */
    private static final Duration REMEMBER = Duration.ofSeconds(10);

    private static final Duration REMEMBER_FAILURE = Duration.ofSeconds(2);

    /** {@code answered} is false if DNS could not say whether the name has an address. */
    private record Lookup(
            List<InetAddress> addresses, @Nullable RejectedException failure, boolean answered) {}

    private final Map<Host, List<InetAddress>> fixed;
    private final @Nullable UpstreamProxy upstreamProxy;
    private final AsyncCache<String, Lookup> cache;
    private final Supplier<DnsNameResolver> dns;

    /** With no {@code servers}, the system's are asked. */
    public Resolver(
            Map<Host, List<InetAddress>> fixed,
            List<InetSocketAddress> servers,
            @Nullable UpstreamProxy upstreamProxy,
            int cacheSize,
            Transport transport,
            EventLoop loop) {
        this.fixed = fixed;
        this.upstreamProxy = upstreamProxy;
        this.cache = Caffeine.newBuilder()
                .maximumSize(cacheSize)
                .expireAfter(Expiry.<String, Lookup>writing(
                        (name, lookup) -> lookup.failure() == null ? REMEMBER : REMEMBER_FAILURE))
                .buildAsync();
        this.dns = Suppliers.memoize(() -> client(servers, transport, loop));
    }

    private static DnsNameResolver client(List<InetSocketAddress> servers, Transport transport, EventLoop loop) {
        DnsNameResolverBuilder builder = new DnsNameResolverBuilder(loop)
                .datagramChannelFactory(transport.datagrams())
                .socketChannelFactory(transport.sockets())
                .resolvedAddressTypes(ResolvedAddressTypes.IPV4_PREFERRED)
                .completeOncePreferredResolved(false)
                // Netty's own caches have no bound, and callers choose the names.
                .resolveCache(NoopDnsCache.INSTANCE)
                .cnameCache(NoopDnsCnameCache.INSTANCE)
                .authoritativeDnsServerCache(NoopAuthoritativeDnsServerCache.INSTANCE);
        if (!servers.isEmpty()) {
            builder.nameServerProvider(new SequentialDnsServerAddressStreamProvider(servers))
                    .searchDomains(List.of());
        }
        return builder.build();
    }

    @Override
    public CompletableFuture<Resolution> resolve(Host host) {
        return lookUp(host).thenCompose(lookup -> {
            // Behind a company proxy, outside names often resolve nowhere else.
            boolean viaProxy = upstreamProxy != null && upstreamProxy.carries(host, lookup.addresses());
            return lookup.failure() == null || viaProxy
                    ? CompletableFuture.completedFuture(new Resolution(lookup.addresses(), viaProxy))
                    : CompletableFuture.failedFuture(lookup.failure());
        });
    }

    /** At least one address, for a host that is dialled directly whatever the exceptions say. */
    CompletableFuture<List<InetAddress>> addressesOf(Host host) {
        return lookUp(host)
                .thenCompose(lookup -> lookup.failure() == null
                        ? CompletableFuture.completedFuture(lookup.addresses())
                        : CompletableFuture.failedFuture(lookup.failure()));
    }

    @Override
    public CompletableFuture<Set<Host>> namesOf(InetAddress address, Set<Host> names) {
        Map<Host, CompletableFuture<Lookup>> lookups = Maps.toMap(names, this::lookUp);
        return CompletableFuture.allOf(lookups.values().toArray(CompletableFuture<?>[]::new))
                .thenCompose(done -> {
                    Set<Host> found = new HashSet<>();
                    for (Host name : names) {
                        Lookup lookup = requireNonNull(lookups.get(name)).join();
                        if (!lookup.answered()) {
                            return CompletableFuture.failedFuture(RejectedException.failed(
                                    Reason.DNS_FAILED,
                                    502,
                                    "DNS failed for a name in the policy, so it is not known whether "
                                            + Addresses.text(address) + " is that host; ask for the host by name"));
                        }
                        if (lookup.addresses().contains(address)) {
                            found.add(name);
                        }
                    }
                    return CompletableFuture.completedFuture(found);
                });
    }

    private CompletableFuture<Lookup> lookUp(Host name) {
        List<InetAddress> known = name.address() == null ? fixed.get(name) : List.of(name.address());
        return known == null
                ? cache.get(name.text(), (text, executor) -> ask(text))
                : CompletableFuture.completedFuture(new Lookup(known, null, true));
    }

    private CompletableFuture<Lookup> ask(String name) {
        CompletableFuture<Lookup> lookup = new CompletableFuture<>();
        Future<List<InetAddress>> answer = dns.get().resolveAll(name);
        answer.addListener(done -> lookup.complete(
                answer.isSuccess()
                        ? new Lookup(List.copyOf(answer.getNow()), null, true)
                        : failure(name, answer.cause())));
        return lookup;
    }

    private static Lookup failure(String name, Throwable cause) {
        if (Throwables.getCausalChain(cause).stream().anyMatch(DnsNameResolverTimeoutException.class::isInstance)) {
            return new Lookup(
                    List.of(),
                    RejectedException.failed(Reason.DNS_FAILED, 504, "DNS timed out resolving " + name),
                    false);
        }
        DnsResponseCode code =
                Throwables.getRootCause(cause) instanceof DnsErrorCauseException error ? error.getCode() : null;
        String why = code == null ? "no address" : code.toString();
        return new Lookup(
                List.of(),
                RejectedException.failed(Reason.DNS_FAILED, 502, "DNS could not resolve " + name + ": " + why),
                !DnsResponseCode.SERVFAIL.equals(code));
    }
}
