package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Sets;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.Resolution;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The first checks of every message: who is calling, and whether it may reach the destination. */
final class Router {
    private Router() {}

    /** The refusal that no lookup could change, if there is one. */
    static Optional<Routing.Unreachable> refusal(CallerPolicy policy, Authority authority) {
        if (policy.refusal().isPresent()) {
            return Optional.of(
                    new Routing.Unreachable(null, null, policy.refusal().get()));
        }
        InetAddress address = authority.host().address();
        // A name that no address could make reachable is never looked up: DNS carries data out too.
        EgressVerdict egress = address == null
                ? policy.reachAtBest(Destination.of(authority))
                : policy.checkBlocked(address, authority.port());
        return egress.allowed() ? Optional.empty() : Optional.of(new Routing.Unreachable(address, egress));
    }

    /** The lookup that {@link #route} still lacks. No name is looked up twice, so a later DNS failure changes nothing. */
    static Optional<Need<?>> lookup(CallerPolicy policy, Authority authority, Known known) {
        Host host = authority.host();
        if (host.isStdio()) {
            return Optional.empty();
        }
        Need.Addresses addresses = new Need.Addresses(host);
        if (known.answer(addresses) == null) {
            return Optional.of(addresses);
        }
        InetAddress address = host.address();
        if (address == null) {
            Need.Sharing sharing = sharing(policy, authority, known);
            return sharing == null || known.answer(sharing) != null ? Optional.empty() : Optional.of(sharing);
        }
        Set<Host> names = policy.names();
        for (Need.Aliases asked : known.asked(Need.Aliases.class)) {
            names = Sets.difference(names, asked.names()).immutableCopy();
        }
        return names.isEmpty() ? Optional.empty() : Optional.of(new Need.Aliases(Addresses.unwrap(address), names));
    }

    /** Null unless a reject of another name could cover one of this name's addresses. */
    private static Need.@Nullable Sharing sharing(CallerPolicy policy, Authority authority, Known known) {
        Set<Host> names = authority.host().isAddress() ? Set.of() : policy.rejectedNames(Destination.of(authority));
        if (names.isEmpty()) {
            return null;
        }
        List<InetAddress> addresses = requireNonNull(known.answer(new Need.Addresses(authority.host())))
                .addresses();
        return addresses.isEmpty() ? null : new Need.Sharing(addresses, names);
    }

    /** Keeps the addresses that the caller may reach. */
    static Routing route(CallerPolicy policy, Authority authority, Known known) {
        Resolution found = authority.host().isStdio()
                ? new Resolution(List.of(), false)
                : requireNonNull(known.answer(new Need.Addresses(authority.host())));
        Destination destination = new Destination(authority, known.aliases());
        if (found.addresses().isEmpty()) {
            EgressVerdict byName = policy.reach(destination, null);
            return byName.allowed()
                    ? policy.route(destination, List.of(), found.viaProxy(), byName)
                    : new Routing.Unreachable(null, byName);
        }
        Need.Sharing asked = sharing(policy, authority, known);
        Map<InetAddress, Set<Host>> sharing = asked == null ? Map.of() : requireNonNull(known.answer(asked));
        List<InetAddress> permitted = new ArrayList<>(found.addresses().size());
        EgressVerdict allowed = null;
        Routing refused = null;
        for (InetAddress address : found.addresses()) {
            EgressVerdict egress = policy.reach(destination, address, sharing.getOrDefault(address, Set.of()));
            if (egress.allowed()) {
                permitted.add(address);
                allowed = requireNonNullElse(allowed, egress);
            } else if (refused == null) {
                refused = new Routing.Unreachable(address, egress);
            }
        }
        // A company proxy picks its own address for the name, so every one of them must pass.
        return allowed == null || (refused != null && found.viaProxy())
                ? requireNonNull(refused)
                : policy.route(destination, permitted, found.viaProxy(), allowed);
    }
}
