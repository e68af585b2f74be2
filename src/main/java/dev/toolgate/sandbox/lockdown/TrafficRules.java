package dev.toolgate.sandbox.lockdown;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.TrafficRule.Protocol;
import dev.toolgate.net.Cidr;
import dev.toolgate.net.Host;
import dev.toolgate.policy.index.Inventory;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the rules of TrafficPolicies into nftables rules. Where it cannot be exact, it allows less, and says so. */
final class TrafficRules {
    private static final int MAX_COMMENT = 127;
    private static final List<Cidr> EVERYWHERE = List.of(Cidr.parse("0.0.0.0/0"), Cidr.parse("::/0"));

    /** Tells which packets of a family come from some ranges. Empty if none can. */
    interface Sources {
        Optional<String> matching(Family family, List<Cidr> ranges);
    }

    private final Inventory inventory;
    private final Function<Host, @Nullable List<InetAddress>> names;
    private final Consumer<String> gaps;
    private final Map<Peer, List<Cidr>> members = new HashMap<>();

    TrafficRules(Inventory inventory, Function<Host, @Nullable List<InetAddress>> names, Consumer<String> gaps) {
        this.names = names;
        this.inventory = inventory;
        this.gaps = gaps;
    }

    /** The first line that matches a packet decides, as the first rule does. */
    List<String> lines(List<TrafficPolicy> policies, Direction direction) {
        return lines(policies, direction, this::byAddress);
    }

    Optional<String> byAddress(Family family, List<Cidr> ranges) {
        return family.set(ranges).map(set -> family + " saddr " + set);
    }

    List<String> lines(List<TrafficPolicy> policies, Direction direction, Sources sources) {
        Map<Boolean, List<TrafficPolicy>> byInherited = policies.stream()
                .filter(policy -> direction.rules(policy) != null)
                .collect(Collectors.partitioningBy(TrafficPolicy::isInherited));
        List<TrafficPolicy> own = requireNonNull(byInherited.get(false));
        if (own.isEmpty() || requireNonNull(byInherited.get(true)).isEmpty()) {
            return lines(policies, direction, sources, "accept");
        }
        // An inherited policy only takes away: what all the rules let pass must pass the Pod's own too.
        List<String> together = lines(policies, direction, sources, "return");
        List<String> lines = new ArrayList<>();
        if (!together.isEmpty()) {
            lines.add("jump { " + String.join("; ", together) + "; }");
        }
        lines.addAll(lines(own, direction, sources, "accept"));
        return lines;
    }

    private List<String> lines(List<TrafficPolicy> policies, Direction direction, Sources sources, String onAllow) {
        List<String> lines = new ArrayList<>();
        for (TrafficPolicy policy : policies) {
            for (TrafficRule rule : requireNonNullElse(direction.rules(policy), List.<TrafficRule>of())) {
                if (!direction.protocols(rule).isEmpty()) {
                    lines.addAll(lines(rule, policy.id() + " " + rule.name(), direction, sources, onAllow));
                }
            }
        }
        return lines;
    }

    private List<String> lines(TrafficRule rule, String name, Direction direction, Sources senders, String onAllow) {
        Consumer<String> report = gap -> gaps.accept(rule.location() + ": " + name + ": " + gap);
        reportLimits(rule, direction, report);
        List<Cidr> from = addresses(rule.from(), rule, direction, report);
        List<Cidr> to = addresses(rule.to(), rule, direction, report);
        // Another table may rewrite the destination. Egress rules match the address that was dialled, and ingress rules
        // the Pod's own.
        String dialled = direction == Direction.EGRESS ? "ct original " : "";
        String verdict = " counter " + (rule.allow() ? onAllow : "goto refuse") + " comment \""
                + Ascii.truncate(RenderedLockdown.sanitize(name), MAX_COMMENT, "...") + "\"";
        List<String> lines = new ArrayList<>();
        for (Family family : Family.values()) {
            Optional<String> sources = rule.from().isEmpty()
                    ? Optional.of("")
                    : senders.matching(family, from).map(match -> match + " ");
            Optional<String> destinations = family.set(to);
            if (sources.isPresent() && destinations.isPresent()) {
                String ends = sources.get()
                        + (rule.to().isEmpty() ? "" : dialled + family + " daddr " + destinations.get() + " ");
                services(rule, direction).forEach(service -> lines.add(ends + service + verdict));
            }
        }
        return lines.stream().distinct().toList();
    }

    private static void reportLimits(TrafficRule rule, Direction direction, Consumer<String> report) {
        if (direction == Direction.EGRESS && rule.allow() && rule.covers(Protocol.UDP, AllowedEndpoints.QUIC_PORT)) {
            report.accept("UDP 443 stays shut, as QUIC would carry calls past the gateway");
        }
        if (direction == Direction.INGRESS
                && direction.protocols(rule).contains(Protocol.TCP)
                && rule.from().stream()
                        .anyMatch(peer -> peer instanceof Peer.Workload || peer instanceof Peer.Service)) {
            report.accept("TCP from a locked-down Pod arrives from the gateway's address, and is judged as that");
        }
    }

    private List<Cidr> addresses(List<Peer> peers, TrafficRule rule, Direction direction, Consumer<String> report) {
        List<Cidr> addresses = new ArrayList<>(peers.isEmpty() ? EVERYWHERE : List.of());
        for (Peer peer : peers) {
            if (peer instanceof Peer.Range range) {
                addresses.add(range.cidr());
            } else if (peer instanceof Peer.Fqdn fqdn) {
                Optional<List<InetAddress>> resolved = fqdn.domain().exactName().map(names);
                if (resolved.isPresent()) {
                    resolved.get().forEach(address -> addresses.add(Family.only(address)));
                    continue;
                }
                report.accept("packets carry no name, so for "
                        + direction.protocols(rule).stream().map(Protocol::name).collect(joining(", "))
                        + " the peer " + fqdn.domain().text()
                        + (rule.allow() ? " allows nothing" : " rejects every address"));
                addresses.addAll(rule.allow() ? List.of() : EVERYWHERE);
            } else {
                List<Cidr> found = members.computeIfAbsent(peer, this::membersOf);
                report.accept((peer instanceof Peer.Service service ? service.id() : "a workload peer")
                        + (found.isEmpty()
                                ? " has no address now, and matches nothing"
                                : " is fixed at its present addresses")
                        + "; load a new ruleset when that changes");
                addresses.addAll(found);
            }
        }
        return addresses;
    }

    private List<Cidr> membersOf(Peer peer) {
        return (peer instanceof Peer.Service service
                        ? inventory.addressesOf(service)
                        : inventory
                                .all(Pod.class)
                                .filter(((Peer.Workload) peer)::includes)
                                .flatMap(pod -> pod.addresses().stream()))
                .map(Family::only)
                .toList();
    }

    private static List<String> services(TrafficRule rule, Direction direction) {
        Stream<Protocol> protocols = direction.protocols(rule).stream();
        if (rule.ports().isEmpty()) {
            return List.of(protocols.map(TrafficRules::keywords).collect(joining(", ", "meta l4proto { ", " }")));
        }
        String port = direction == Direction.EGRESS ? " ct original proto-dst " : " th dport ";
        return protocols
                .map(protocol -> "meta l4proto { " + keywords(protocol) + " }"
                        + (protocol == Protocol.ICMP ? "" : port + ports(rule, protocol)))
                .toList();
    }

    private static String keywords(Protocol protocol) {
        return protocol == Protocol.ICMP ? "icmp, icmpv6" : Ascii.toLowerCase(protocol.name());
    }

    private static String ports(TrafficRule rule, Protocol protocol) {
        RangeSet<Integer> merged = TreeRangeSet.create();
        rule.ports().stream()
                .filter(ports -> ports.protocol() == protocol)
                .forEach(ports -> merged.add(Range.closed(ports.first(), ports.last())));
        return merged.asRanges().stream()
                .map(range -> range.lowerEndpoint()
                        + (range.lowerEndpoint().equals(range.upperEndpoint()) ? "" : "-" + range.upperEndpoint()))
                .collect(joining(", ", "{ ", " }"));
    }
}
