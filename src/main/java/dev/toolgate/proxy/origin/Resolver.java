package dev.toolgate.proxy.origin;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.toolgate.dns.DnsAnswer;
import dev.toolgate.dns.DnsClient;
import dev.toolgate.dns.SearchList;
import dev.toolgate.enforce.NameResolver;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.Resolution;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.resolver.DefaultHostsFileEntriesResolver;
import io.netty.resolver.ResolvedAddressTypes;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Names to addresses, without blocking. One bounded cache serves every loop, and concurrent misses ask once. */
public final class Resolver implements NameResolver {
    /** Short enough to follow a failover, whatever the record's own lifetime. */
    private static final Duration REMEMBER = Duration.ofSeconds(10);

    private static final Duration REMEMBER_FAILURE = Duration.ofSeconds(2);

    private static final DefaultHostsFileEntriesResolver HOSTS = new DefaultHostsFileEntriesResolver();

    /**
     * @param name as the search list completed it
     * @param doubts the answers that were not definite, by the type that was asked for
     */
    private record Lookup(Host name, List<InetAddress> addresses, Map<DnsRecordType, DnsAnswer> doubts) {
        static Lookup of(Host name, DnsAnswer v4, DnsAnswer v6) {
            return new Lookup(
                    name,
                    Stream.concat(v4.addresses(), v6.addresses()).distinct().toList(),
                    Map.copyOf(Maps.filterValues(
                            Map.of(DnsRecordType.A, v4, DnsRecordType.AAAA, v6), answer -> !answer.isDefinite())));
        }

        /** A later candidate that is missing too does not settle what this one left open. */
        Lookup orElse(Lookup next) {
            return next.addresses.isEmpty()
                    ? new Lookup(
                            name,
                            List.of(),
                            ImmutableMap.<DnsRecordType, DnsAnswer>builder()
                                    .putAll(doubts)
                                    .putAll(next.doubts)
                                    .buildKeepingLast())
                    : next;
        }

        boolean timedOut() {
            return doubts.values().stream().anyMatch(answer -> answer.code() == null);
        }

        RejectedException failure(Host asked) {
            if (timedOut()) {
                return RejectedException.failed(Reason.DNS_FAILED, 504, "DNS timed out resolving " + asked);
            }
            String why = doubts.values().stream()
                    .map(answer -> String.valueOf(answer.code()))
                    .findAny()
                    .orElse("no such host");
            return RejectedException.failed(Reason.DNS_FAILED, 502, "DNS could not resolve " + asked + ": " + why);
        }
    }

    private final Map<Host, List<InetAddress>> fixed;
    private final @Nullable UpstreamProxy upstreamProxy;
    private final SearchList search;
    private final AsyncCache<List<Host>, Lookup> cache;
    private final Supplier<DnsClient> dns;

    public Resolver(
            Map<Host, List<InetAddress>> fixed,
            SearchList search,
            Supplier<DnsClient> dns,
            @Nullable UpstreamProxy upstreamProxy,
            int cacheSize) {
        this.search = search;
        this.fixed = fixed;
        this.upstreamProxy = upstreamProxy;
        this.cache = Caffeine.newBuilder()
                .maximumSize(cacheSize)
                .expireAfter(Expiry.<List<Host>, Lookup>writing((names, lookup) ->
                        !lookup.addresses().isEmpty() && lookup.doubts().isEmpty() ? REMEMBER : REMEMBER_FAILURE))
                .buildAsync();
        this.dns = dns;
    }

    @Override
    public CompletableFuture<Resolution> resolve(Host host) {
        return resolve(host, search, search.candidates(host));
    }

    @Override
    public CompletableFuture<Resolution> resolve(Host host, CallerPolicy caller) {
        SearchList own = caller.searchList();
        return own == null || host.isAddress()
                ? resolve(host)
                : resolve(
                        host,
                        own,
                        own.candidates(host).stream().filter(caller::mayLookUp).toList());
    }

    private CompletableFuture<Resolution> resolve(Host host, SearchList search, List<Host> candidates) {
        return lookUp(host, candidates).thenCompose(lookup -> {
            // Behind a company proxy, outside names often resolve nowhere else.
            boolean viaProxy = upstreamProxy != null && upstreamProxy.carries(host, lookup.addresses());
            Set<Host> spellings = Sets.difference(search.spellings(lookup.name()), Set.of(host))
                    .immutableCopy();
            // If the name as typed was not asked for, the policy has the better reason.
            return !lookup.addresses().isEmpty() || viaProxy || !candidates.contains(host)
                    ? CompletableFuture.completedFuture(new Resolution(
                            lookup.addresses(), viaProxy, lookup.addresses().isEmpty() ? Set.of() : spellings))
                    : CompletableFuture.failedFuture(lookup.failure(host));
        });
    }

    /** At least one address, for a host that is dialled directly whatever the exceptions say. */
    CompletableFuture<List<InetAddress>> addressesOf(Host host) {
        return lookUp(host)
                .thenCompose(lookup -> lookup.addresses().isEmpty()
                        ? CompletableFuture.failedFuture(lookup.failure(host))
                        : CompletableFuture.completedFuture(lookup.addresses()));
    }

    @Override
    public CompletableFuture<Set<Host>> namesOf(InetAddress address, Set<Host> names) {
        DnsRecordType type = address instanceof Inet4Address ? DnsRecordType.A : DnsRecordType.AAAA;
        Map<Host, CompletableFuture<Lookup>> lookups = Maps.toMap(names, this::lookUp);
        return CompletableFuture.allOf(lookups.values().toArray(CompletableFuture<?>[]::new))
                .thenCompose(done -> {
                    Set<Host> found = new HashSet<>();
                    for (Host name : names) {
                        Lookup lookup = requireNonNull(lookups.get(name)).join();
                        if (lookup.doubts().containsKey(type)) {
                            return CompletableFuture.failedFuture(RejectedException.failed(
                                    Reason.DNS_FAILED,
                                    502,
                                    "DNS failed for a name in the policy, so it is not known whether "
                                            + Addresses.text(address)
                                            + " is that host; ask for the host by name, or mend DNS for " + name));
                        }
                        if (lookup.addresses().contains(address)) {
                            found.add(name);
                        }
                    }
                    return CompletableFuture.completedFuture(found);
                });
    }

    /** The addresses of a name: none if it has none. It fails if DNS cannot say. */
    public CompletableFuture<List<InetAddress>> addressesOrNone(Host name) {
        return lookUp(name)
                .thenCompose(lookup ->
                        lookup.addresses().isEmpty() && !lookup.doubts().isEmpty()
                                ? CompletableFuture.failedFuture(lookup.failure(name))
                                : CompletableFuture.completedFuture(lookup.addresses()));
    }

    /** Whether the name has an address, or is the company proxy's to resolve. It fails if DNS cannot say. */
    public CompletableFuture<Boolean> mayExist(Host name) {
        if (name.isStdio()) {
            return CompletableFuture.completedFuture(true); // the dialer knows these by name
        }
        return upstreamProxy != null && upstreamProxy.carries(name, List.of())
                ? CompletableFuture.completedFuture(true)
                : addressesOrNone(name).thenApply(addresses -> !addresses.isEmpty());
    }

    /** For records other than addresses, which are not cached. */
    public CompletableFuture<DnsAnswer> ask(Host name, DnsRecordType type) {
        return name.isStdio()
                ? CompletableFuture.completedFuture(new DnsAnswer(DnsResponseCode.NOERROR, List.of()))
                : dns.get().ask(name.text(), type);
    }

    private CompletableFuture<Lookup> lookUp(Host name) {
        return lookUp(name, search.candidates(name));
    }

    private CompletableFuture<Lookup> lookUp(Host name, List<Host> candidates) {
        List<InetAddress> known = name.address() == null ? fixed.get(name) : List.of(name.address());
        if (known == null) {
            known = HOSTS.addresses(name.text(), ResolvedAddressTypes.IPV4_PREFERRED);
        }
        known = requireNonNullElse(known, List.of());
        return known.isEmpty() && !candidates.isEmpty() && !name.isStdio()
                ? cache.get(candidates, (key, executor) -> firstOf(key))
                : CompletableFuture.completedFuture(new Lookup(name, known, Map.of()));
    }

    private CompletableFuture<Lookup> firstOf(List<Host> candidates) {
        Host name = candidates.get(0);
        return dns.get()
                .ask(name.text(), DnsRecordType.A)
                .thenCombine(dns.get().ask(name.text(), DnsRecordType.AAAA), (v4, v6) -> Lookup.of(name, v4, v6))
                .thenCompose(lookup -> !lookup.addresses().isEmpty() || lookup.timedOut() || candidates.size() == 1
                        ? CompletableFuture.completedFuture(lookup)
                        : firstOf(candidates.subList(1, candidates.size())).thenApply(lookup::orElse));
    }
}
