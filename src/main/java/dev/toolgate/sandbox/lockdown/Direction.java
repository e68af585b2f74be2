package dev.toolgate.sandbox.lockdown;

import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.TrafficRule.Protocol;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The egress or the ingress section of a TrafficPolicy. */
enum Direction {
    EGRESS,
    INGRESS;

    @Nullable
    List<TrafficRule> rules(TrafficPolicy policy) {
        return this == EGRESS ? policy.egress() : policy.ingress();
    }

    /** The rule's protocols that the firewall must enforce: all except outbound TCP, which the gateway checks. */
    List<Protocol> protocols(TrafficRule rule) {
        return Stream.of(Protocol.values())
                .filter(protocol -> this == INGRESS || protocol != Protocol.TCP)
                .filter(protocol ->
                        rule.ports().isEmpty() || rule.ports().stream().anyMatch(ports -> ports.protocol() == protocol))
                .toList();
    }
}
