package dev.toolgate.sandbox.lockdown;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.TrafficRule.Protocol;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.policy.Snapshot;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The lockdown as a Kubernetes NetworkPolicy. It restricts only egress, so OpenKruise's agent-runtime stays reachable.
 * Names need no escaping, as Kubernetes' syntax allows no quotes in them; they are quoted so that YAML reads {@code no}
 * as text.
 */
public record NetworkPolicy(
        String name,
        PodGroup sandboxes,
        AllowedEndpoints allowed,
        PodGroup.@Nullable Port gateway,
        PodGroup.@Nullable Port resolver) {
    private static final String HEAD = """
            apiVersion: networking.k8s.io/v1
            kind: NetworkPolicy
            metadata:
              name: "%s"
              namespace: "%s"
            spec:
              podSelector: %s
              policyTypes: [Egress]
              egress:
            """;
    private static final List<Protocol> PROXY = List.of(Protocol.TCP);
    private static final List<Protocol> DNS = List.of(Protocol.UDP, Protocol.TCP);

    public NetworkPolicy {
        PodGroup.checked(name, Format.NAME);
        for (PodGroup.Port endpoint : Stream.concat(Stream.ofNullable(gateway), Stream.ofNullable(resolver))
                .toList()) {
            if (sandboxes.includes(endpoint.pods())) {
                throw new IllegalArgumentException(
                        "the sandboxes include the gateway's or the resolver's Pods, which would be locked in too");
            }
        }
        if (resolver != null) {
            AllowedEndpoints.requireResolverPort(resolver.number());
        }
    }

    /** The snapshot is used only to warn of TrafficPolicy rules that a NetworkPolicy does not enforce. */
    public RenderedLockdown print(@Nullable Snapshot snapshot) {
        StringBuilder text =
                new StringBuilder(HEAD.formatted(name, sandboxes.namespace(), selector(sandboxes.labels())));
        if (gateway != null) {
            text.append(rule(gateway, PROXY));
        }
        allowed.gateways().forEach(address -> text.append(rule(address, PROXY)));
        if (resolver != null) {
            text.append(rule(resolver, DNS));
        }
        allowed.resolvers().forEach(address -> text.append(rule(address, DNS)));
        return new RenderedLockdown(text.toString(), gaps(snapshot));
    }

    private List<String> gaps(@Nullable Snapshot snapshot) {
        List<String> gaps = new ArrayList<>();
        gaps.add("a NetworkPolicy governs TCP, UDP and SCTP; ICMP, traffic to the Pod's own node and forged source"
                + " addresses are up to the network plugin, and any other NetworkPolicy can open more");
        if (snapshot == null) {
            gaps.add("no --policy was given, so TrafficPolicy rules that this form leaves out are not listed");
            return gaps;
        }
        snapshot.inventory()
                .all(TrafficPolicy.class)
                .filter(sandboxes::mayBeSelectedBy)
                .sorted(TrafficPolicy.ORDER)
                .forEach(policy -> gaps.addAll(gapsOf(policy)));
        return gaps;
    }

    private static List<String> gapsOf(TrafficPolicy policy) {
        List<String> gaps = new ArrayList<>();
        for (TrafficRule rule : requireNonNullElse(policy.egress(), List.<TrafficRule>of())) {
            List<Protocol> unseen = Direction.EGRESS.protocols(rule);
            if (rule.allow() && !unseen.isEmpty()) {
                gaps.add(rule.location() + ": " + policy.id() + " " + rule.name() + ": this form does not open "
                        + unseen.stream().map(Protocol::name).collect(joining(", ")));
            }
        }
        if (policy.ingress() != null) {
            gaps.add(policy.location() + ": " + policy.id()
                    + ": ingress is not enforced, as this form leaves inbound traffic alone");
        }
        return gaps;
    }

    private static String rule(PodGroup.Port endpoint, List<Protocol> protocols) {
        // Both selectors go in one peer, so both must match. With two peers, matching either would be enough.
        String peer = "namespaceSelector: "
                + selector(Map.of("kubernetes.io/metadata.name", endpoint.pods().namespace()))
                + "\n          podSelector: " + selector(endpoint.pods().labels());
        return rule(peer, endpoint.number(), protocols);
    }

    private static String rule(InetSocketAddress endpoint, List<Protocol> protocols) {
        return rule("ipBlock: {cidr: \"" + Family.only(endpoint.getAddress()) + "\"}", endpoint.getPort(), protocols);
    }

    private static String rule(String peer, int port, List<Protocol> protocols) {
        return "    - to:\n        - " + peer + "\n      ports: "
                + protocols.stream()
                        .map(protocol -> "{protocol: " + protocol + ", port: " + port + "}")
                        .collect(joining(", ", "[", "]\n"));
    }

    private static String selector(Map<String, String> labels) {
        return labels.entrySet().stream()
                .map(label -> '"' + label.getKey() + "\": \"" + label.getValue() + '"')
                .collect(joining(", ", "{matchLabels: {", "}}"));
    }
}
