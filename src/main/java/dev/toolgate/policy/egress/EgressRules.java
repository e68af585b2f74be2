package dev.toolgate.policy.egress;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.toolgate.dns.SearchList;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.index.Inventory;
import dev.toolgate.policy.input.Destination;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The egress rules of the TrafficPolicies that select one caller, in order. The first that matches decides. */
public final class EgressRules {
    public static final EgressRules NONE =
            new EgressRules(List.of(), InetAddress.getLoopbackAddress(), Inventory.EMPTY, null);

    private record Entry(TrafficRule rule, RuleRef ref) {}

    private final boolean restricted;
    private final List<Entry> entries = new ArrayList<>();
    private final Inventory inventory;

    private final @Nullable SearchList podSearch;
    private final boolean rejectsByName;

    /** The rules without those that are inherited, if any are. These must allow a destination too. */
    private final @Nullable EgressRules own;

    /** With the Pod's own search list, a name stands for what it is completed to, and only the cluster's names for Pods. */
    public EgressRules(
            List<TrafficPolicy> policies, InetAddress source, Inventory inventory, @Nullable SearchList podSearch) {
        this.podSearch = podSearch;
        this.inventory = inventory;
        restricted = policies.stream().anyMatch(policy -> policy.egress() != null);
        for (TrafficPolicy policy : policies) {
            for (TrafficRule rule : requireNonNullElse(policy.egress(), List.<TrafficRule>of())) {
                if (rule.from().isEmpty() || rule.from().stream().anyMatch(peer -> inventory.isAt(peer, source))) {
                    entries.add(new Entry(rule, new RuleRef(policy.id().qualifiedName(), rule.name())));
                }
            }
        }
        rejectsByName = entries.stream()
                .anyMatch(entry -> rejectedNames(entry.rule()).findAny().isPresent());
        List<TrafficPolicy> declared =
                policies.stream().filter(policy -> !policy.isInherited()).toList();
        own = declared.size() == policies.size() ? null : new EgressRules(declared, source, inventory, podSearch);
    }

    /** The exact names whose addresses a rule rejects, ahead of any rule that decides on the destination's own name. */
    public Set<Host> rejectedNames(Destination destination) {
        if (!rejectsByName) {
            return Set.of();
        }
        Set<Host> names = new HashSet<>(own == null ? Set.of() : own.rejectedNames(destination));
        for (Entry entry : entries) {
            TrafficRule rule = entry.rule();
            if (rule.covers(TrafficRule.Protocol.TCP, destination.port())) {
                if (leadsTo(rule, destination, false, (any, peer) -> false)) {
                    break;
                }
                rejectedNames(rule).forEach(names::add);
            }
        }
        return Set.copyOf(names);
    }

    private static Stream<Host> rejectedNames(TrafficRule rule) {
        return rule.allow()
                ? Stream.empty()
                : rule.to().stream()
                        .flatMap(peer ->
                                peer instanceof Peer.Fqdn fqdn ? fqdn.domain().exactName().stream() : Stream.empty())
                        .filter(name -> !name.isStdio());
    }

    /**
     * With no address, only peers that go by name can match.
     *
     * @param sharing those of the {@link #rejectedNames} that resolve to the address
     */
    public EgressVerdict judge(Destination destination, @Nullable InetAddress address, Set<Host> sharing) {
        if (destination.host().isStdio()) {
            return judgeStdio(destination);
        }
        Entry first = first(destination, podSearch != null, at(address, sharing));
        // Another way to write the same destination can lose what this way is allowed, but gains nothing.
        if (first != null && first.rule().allow()) {
            InetAddress inner = address == null ? null : Addresses.unwrap(address);
            if (!destination.aliases().isEmpty() || !Objects.equals(inner, address)) {
                Entry other = entries.stream()
                        .filter(entry ->
                                entry.rule().allow() || !entry.rule().to().isEmpty())
                        .filter(entry -> matches(entry.rule(), destination, true, at(inner, sharing)))
                        .findFirst()
                        .orElse(first);
                first = other.rule().allow() ? first : other;
            }
        }
        EgressVerdict verdict = verdict(first, destination);
        return own == null ? verdict : stricter(verdict, own.judge(destination, address, sharing));
    }

    private static EgressVerdict stricter(EgressVerdict first, EgressVerdict second) {
        return first.allowed() && !second.allowed() ? second : first;
    }

    private BiPredicate<TrafficRule, Peer> at(@Nullable InetAddress address, Set<Host> sharing) {
        return (rule, peer) -> peer instanceof Peer.Fqdn fqdn
                ? !sharing.isEmpty()
                        && !rule.allow()
                        && sharing.stream()
                                .anyMatch(
                                        name -> name.text().equals(fqdn.domain().text()))
                : address != null && inventory.isAt(peer, address);
    }

    /** A pipe is no part of the network, so only a rule that names stdio servers has a say. */
    private EgressVerdict judgeStdio(Destination destination) {
        EgressVerdict verdict = entries.stream()
                .filter(entry -> entry.rule().covers(TrafficRule.Protocol.TCP, destination.port()))
                .filter(entry -> entry.rule().to().stream()
                        .anyMatch(peer -> peer instanceof Peer.Fqdn fqdn
                                && fqdn.domain().text().endsWith(Host.STDIO_SUFFIX)
                                && fqdn.domain().matches(destination.host())))
                .findFirst()
                .map(entry -> verdict(entry, destination))
                .orElse(EgressVerdict.UNRESTRICTED);
        return own == null ? verdict : stricter(verdict, own.judgeStdio(destination));
    }

    /** The best that the name could get, whichever address it has. */
    public EgressVerdict atBest(Destination destination) {
        if (destination.host().isStdio()) {
            return judgeStdio(destination);
        }
        Entry best = null;
        for (Host full : podSearch == null ? List.of(destination.host()) : podSearch.candidates(destination.host())) {
            Entry entry = first(spelt(full, destination.port()), true, hopeful(full));
            best = best == null || (entry != null && entry.rule().allow()) ? entry : best;
        }
        EgressVerdict verdict = verdict(best, destination);
        return own == null ? verdict : stricter(verdict, own.atBest(destination));
    }

    /** Whether some address of that full name could be allowed, on any port of any protocol. */
    public boolean couldAllow(Host full) {
        if (own != null && !own.couldAllow(full)) {
            return false;
        }
        Destination destination = spelt(full, 0);
        RangeSet<Integer> rejected = TreeRangeSet.create();
        for (Entry entry : entries) {
            TrafficRule rule = entry.rule();
            if (leadsTo(rule, destination, true, hopeful(full))) {
                if (!rule.allow()) {
                    rejected.addAll(rule.services());
                } else if (!rejected.enclosesAll(rule.services())) {
                    return true;
                }
            }
        }
        return !restricted;
    }

    private Destination spelt(Host full, int port) {
        return new Destination(new Authority(full, port), podSearch == null ? Set.of() : podSearch.spellings(full));
    }

    /** Takes the name to have whichever address would help it. */
    private BiPredicate<TrafficRule, Peer> hopeful(Host full) {
        boolean mayBeInCluster = podSearch == null || podSearch.covers(full);
        return (rule, peer) ->
                rule.allow() && !(peer instanceof Peer.Fqdn) && (mayBeInCluster || peer instanceof Peer.Range);
    }

    public Stream<Domain> domains() {
        return entries.stream()
                .flatMap(entry -> entry.rule().to().stream())
                .flatMap(peer -> peer instanceof Peer.Fqdn fqdn ? Stream.of(fqdn.domain()) : Stream.empty());
    }

    private @Nullable Entry first(
            Destination destination, boolean spellings, BiPredicate<TrafficRule, Peer> byAddress) {
        for (Entry entry : entries) {
            if (matches(entry.rule(), destination, spellings, byAddress)) {
                return entry;
            }
        }
        return null;
    }

    private static boolean matches(
            TrafficRule rule, Destination destination, boolean spellings, BiPredicate<TrafficRule, Peer> byAddress) {
        return rule.covers(TrafficRule.Protocol.TCP, destination.port())
                && leadsTo(rule, destination, spellings, byAddress);
    }

    private EgressVerdict verdict(@Nullable Entry entry, Destination destination) {
        if (entry == null) {
            return restricted
                    ? rejection(Reason.NO_TRAFFIC_RULE, "no TrafficPolicy rule allows ", destination, null)
                    : EgressVerdict.UNRESTRICTED;
        }
        return entry.rule().allow()
                ? new EgressVerdict(Reason.TRAFFIC_ALLOWED, entry.ref(), "")
                : rejection(Reason.TRAFFIC_REJECTED, "a TrafficPolicy rejects ", destination, entry.ref());
    }

    private static boolean leadsTo(
            TrafficRule rule, Destination destination, boolean spellings, BiPredicate<TrafficRule, Peer> byAddress) {
        for (Peer peer : rule.to()) {
            if ((peer instanceof Peer.Fqdn fqdn && names(fqdn.domain(), destination, spellings))
                    || byAddress.test(rule, peer)) {
                return true;
            }
        }
        return rule.to().isEmpty();
    }

    private static boolean names(Domain domain, Destination destination, boolean spellings) {
        if (domain.matches(destination.host())) {
            return true;
        }
        // A wildcard resolves to nothing, so only an exact name stands for a bare address.
        return destination.host().isAddress()
                ? destination.aliases().stream().anyMatch(alias -> alias.text().equals(domain.text()))
                : spellings && destination.aliases().stream().anyMatch(domain::matches);
    }

    private static EgressVerdict rejection(Reason reason, String why, Destination destination, @Nullable RuleRef rule) {
        return new EgressVerdict(reason, rule, why + destination.authority());
    }
}
