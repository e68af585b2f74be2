package dev.toolgate.policy.profile;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Domain;
import dev.toolgate.net.Host;
import dev.toolgate.policy.match.RequestMatcher;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A chain of rules by the hosts they name, so that a lookup costs nothing for the rules of other hosts. */
public final class RuleIndex {
    /**
     * A clause that names some host, with its rule and that rule's place in the chain.
     *
     * @param byAlias whether it names only another name for the host, which is enough to refuse but not to grant
     */
    public record Entry(int position, CompiledRule rule, RequestMatcher matcher, boolean byAlias) {}

    private final Map<String, List<Entry>> byHost = new HashMap<>();
    private final Map<String, List<Entry>> bySuffix = new HashMap<>();
    private final List<Entry> anyHost = new ArrayList<>();
    private final Supplier<Set<Host>> restrainedNames = Suppliers.memoize(this::findRestrainedNames);

    private final List<TcpEntry> tcp;

    public RuleIndex(List<CompiledRule> chain, List<TcpEntry> tcp) {
        this.tcp = tcp;
        for (int position = 0; position < chain.size(); position++) {
            CompiledRule rule = chain.get(position);
            for (RequestMatcher matcher : rule.matchers()) {
                Entry entry = new Entry(position, rule, matcher, false);
                matcher.domains().forEach(domain -> entriesOf(domain).add(entry));
            }
        }
    }

    /** The clauses that name this host, in the order of the chain. The list must not be changed. */
    public List<Entry> lookup(Host host) {
        List<Entry> found = merge(anyHost, byHost.get(host.text()));
        if (!bySuffix.isEmpty()) {
            String name = host.text();
            for (int dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
                found = merge(found, bySuffix.get(name.substring(dot)));
            }
        }
        return found;
    }

    /** As {@link #lookup(Host)}, with the rules that would refuse one of the host's aliases. */
    public List<Entry> lookup(Host host, Set<Host> aliases) {
        List<Entry> found = lookup(host);
        for (Host alias : aliases) {
            found = merge(found, restraints(alias));
        }
        return found;
    }

    /** The first TCP rule that matches, which ends the chain. */
    public @Nullable TcpEntry end(@Nullable InetAddress address, int port) {
        for (int i = 0; i < tcp.size(); i++) {
            if (tcp.get(i).rule().matches(address, port)) {
                return tcp.get(i);
            }
        }
        return null;
    }

    /**
     * Chooses among a name's addresses, so that one verdict holds for whichever is dialled. The first of the result
     * stands for all.
     */
    public List<InetAddress> alike(List<InetAddress> addresses, int port, boolean viaProxy) {
        if (tcp.isEmpty() || addresses.size() < 2) {
            return addresses;
        }
        if (viaProxy) {
            // The company proxy picks its own address, so the one that fares worst decides.
            return ImmutableList.sortedCopyOf(
                    Comparator.comparingLong(address -> leniency(end(address, port))), addresses);
        }
        InetAddress chosen = addresses.stream()
                .filter(address -> leniency(end(address, port)) >= 0)
                .findFirst()
                .orElse(addresses.get(0));
        TcpEntry end = end(chosen, port);
        return addresses.stream()
                .filter(address -> Objects.equals(end(address, port), end))
                .toList();
    }

    /** Negative for a Deny, and positive for an Allow. The earlier either comes, the further it is from zero. */
    private static long leniency(@Nullable TcpEntry end) {
        return end == null ? 0 : (end.rule().allow() ? 1L : -1L) * (Integer.MAX_VALUE - end.position());
    }

    /** The exact names in the chain that some rule could refuse. */
    public Set<Host> restrainedNames() {
        return restrainedNames.get();
    }

    private Set<Host> findRestrainedNames() {
        return byHost.keySet().stream()
                .map(Host::parse)
                .filter(host -> !host.isAddress() && !restraints(host).isEmpty())
                .collect(ImmutableSet.toImmutableSet());
    }

    /** A rule on every host needs no alias to match. */
    private List<Entry> restraints(Host name) {
        return lookup(name).stream()
                .filter(entry -> entry.rule().refuses() || entry.rule().tls() == Actions.Tls.DENY)
                .filter(entry -> !entry.matcher().domains().contains(Domain.ANY))
                .map(entry -> new Entry(entry.position(), entry.rule(), entry.matcher(), true))
                .toList();
    }

    private List<Entry> entriesOf(Domain domain) {
        if (domain.equals(Domain.ANY)) {
            return anyHost;
        }
        String suffix = domain.suffix();
        return suffix == null
                ? byHost.computeIfAbsent(domain.text(), host -> new ArrayList<>())
                : bySuffix.computeIfAbsent(suffix, host -> new ArrayList<>());
    }

    private static List<Entry> merge(List<Entry> left, @Nullable List<Entry> right) {
        if (right == null) {
            return left;
        }
        if (left.isEmpty()) {
            return right;
        }
        List<Entry> merged = new ArrayList<>(left.size() + right.size());
        int l = 0;
        int r = 0;
        while (l < left.size() || r < right.size()) {
            boolean leftFirst = r == right.size()
                    || (l < left.size()
                            && left.get(l).position() <= right.get(r).position());
            merged.add(leftFirst ? left.get(l++) : right.get(r++));
        }
        return merged;
    }
}
