package dev.toolgate.analysis.diff;

import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import java.util.List;
import java.util.stream.Stream;

/**
 * Traffic that a node's rules govern and the gateway never sees: ingress, and protocols other than TCP. It is compared
 * as if it were TCP egress. The engine cannot replay it, so what is looser is a doubt.
 */
record Packets(boolean ingress, TrafficRule.Protocol protocol) {
    /** Only the gateway guards loopback and metadata addresses. */
    static final BlockedAddresses NONE_BLOCKED =
            new BlockedAddresses(List.of(Cidr.parse("0.0.0.0/0"), Cidr.parse("::/0")), listener -> false);

    static List<Packets> all() {
        return Stream.of(false, true)
                .flatMap(ingress ->
                        Stream.of(TrafficRule.Protocol.values()).map(protocol -> new Packets(ingress, protocol)))
                .filter(packets -> packets.ingress || packets.protocol != TrafficRule.Protocol.TCP)
                .toList();
    }

    Version asEgress(Version version) {
        List<TrafficPolicy> policies = version.snapshot
                .inventory()
                .all(TrafficPolicy.class)
                .map(policy -> {
                    List<TrafficRule> rules = ingress ? policy.ingress() : policy.egress();
                    return new TrafficPolicy(
                            policy.id(),
                            policy.location(),
                            policy.annotations(),
                            policy.created(),
                            policy.priority(),
                            policy.selector(),
                            rules == null
                                    ? null
                                    : rules.stream().map(this::asEgress).toList(),
                            null,
                            policy.reach());
                })
                .toList();
        return new Version(
                version.side, Snapshot.of(policies, version.snapshot.options(), NONE_BLOCKED), version.marks);
    }

    private TrafficRule asEgress(TrafficRule rule) {
        return new TrafficRule(
                rule.name(),
                rule.location(),
                rule.allow(),
                ingress ? rule.to() : rule.from(),
                ingress ? rule.from() : rule.to(),
                rule.ports().stream()
                        .map(ports -> new TrafficRule.Ports(
                                ports.protocol() == protocol ? TrafficRule.Protocol.TCP : TrafficRule.Protocol.UDP,
                                ports.first(),
                                ports.last()))
                        .toList());
    }

    String describe(Target target) {
        String peer = target.addresses().isEmpty()
                ? target.host().text()
                : Addresses.text(target.addresses().get(0));
        return "a node may now let %s through %s %s%s; the gateway does not see it, so it cannot be replayed"
                .formatted(
                        protocol,
                        ingress ? "from" : "to",
                        peer,
                        protocol == TrafficRule.Protocol.ICMP ? "" : " on port " + target.port());
    }
}
