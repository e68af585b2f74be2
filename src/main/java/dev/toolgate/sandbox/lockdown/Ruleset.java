package dev.toolgate.sandbox.lockdown;

import static java.util.stream.Collectors.joining;

import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import dev.toolgate.policy.Snapshot;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lockdown as an nftables ruleset, for the host that routes the sandboxes' packets. */
public final class Ruleset {
    /** Hooks that find a sandbox by its interface. Every other packet of the host passes them untouched. */
    private static final String FRAME = """
            # Toolgate's lockdown. Load it on the sandboxes' host with nft -f; it replaces the last one in one step.
            table inet toolgate
            delete table inet toolgate
            table bridge toolgate
            delete table bridge toolgate

            # A bridge would carry frames past the rules below, so a sandbox that is attached to one is cut off.
            table bridge toolgate {
                chain bridged {
                    type filter hook prerouting priority filter
                    iifname %1$s counter drop
                }
            }

            table inet toolgate {
                # The gateway knows a caller by its address, so an address and its interface go only together.
                chain identity {
                    type filter hook prerouting priority raw
                    iif lo accept
                    iifname %1$s %2$s accept
            %3$s
                    iifname %1$s counter drop
                }

                chain to_host {
                    type filter hook input priority filter
                    iifname != %1$s accept
                    %2$s accept
                    jump exits
            %4$s
                }

                chain past_host {
                    type filter hook forward priority filter
                    iifname != %1$s accept
                    jump exits
                    meta l4proto tcp goto refuse
                    meta l4proto udp ct original proto-dst %5$s goto refuse comment "QUIC"
                    ip daddr { 169.254.0.0/16, 224.0.0.0/4 } goto refuse
                    ip6 daddr { fe80::/10, ff00::/8 } goto refuse
                    iifname vmap %6$s
                }

                chain from_host {
                    type filter hook output priority filter
                    oifname %1$s jump inbound
                }

                chain from_elsewhere {
                    type filter hook forward priority filter
                    oifname %1$s jump inbound
                }

                # Only replies pass for being established, so a connection from before the lockdown is judged too.
                chain exits {
                    ct state { invalid, untracked } counter drop
                    ct direction reply accept
            %7$s
                }

                chain inbound {
                    %2$s accept
                    ct direction reply accept
                    ct state related accept
                    # The far end of an untracked outbound connection must not pass for the start of an inbound one.
                    ct state new tcp flags & (syn | ack) != syn counter drop
                    oifname vmap %8$s
                }

                chain refuse {
                    meta l4proto tcp counter reject with tcp reset
                    counter reject with icmpx admin-prohibited
                }
            %9$s}
            """;

    private static final String NEIGHBOURS = "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert }";
    private static final String REFUSE = "goto refuse";

    private record Sandbox(Pod pod, String device, List<TrafficPolicy> policies) {
        String quoted() {
            return '"' + device + '"';
        }
    }

    private final List<Sandbox> sandboxes;
    private final AllowedEndpoints allowed;
    private final @Nullable Integer transparentPort;
    private final List<String> gaps = new ArrayList<>();
    private final TrafficRules rules;

    private Ruleset(
            Snapshot snapshot, List<Sandbox> sandboxes, AllowedEndpoints allowed, @Nullable Integer transparentPort) {
        this.sandboxes = sandboxes;
        this.allowed = allowed;
        this.transparentPort = transparentPort;
        this.rules = new TrafficRules(snapshot.inventory(), name -> null, gaps::add);
    }

    /** With no transparent port, TCP to anything but the allowed endpoints is refused instead of captured. */
    public static RenderedLockdown print(
            Snapshot snapshot,
            List<Attachment> attachments,
            AllowedEndpoints allowed,
            @Nullable Integer transparentPort) {
        if (transparentPort != null && (transparentPort < 1 || transparentPort > TrafficRule.Ports.MAX)) {
            throw new IllegalArgumentException(transparentPort + " is not a port from 1 to 65535");
        }
        Set<Object> taken = new HashSet<>();
        List<Sandbox> sandboxes = new ArrayList<>();
        for (Attachment attachment : attachments) {
            for (Object part : List.of(attachment.pod(), attachment.device())) {
                if (!taken.add(part)) {
                    throw new IllegalArgumentException(part + " is named twice; each Pod needs its own interface");
                }
            }
            Pod pod = pod(snapshot, attachment);
            sandboxes.add(new Sandbox(pod, attachment.device(), snapshot.trafficPolicies(pod)));
        }
        return new Ruleset(snapshot, sandboxes, allowed, transparentPort).print();
    }

    private static Pod pod(Snapshot snapshot, Attachment attachment) {
        if (!(snapshot.inventory().get(attachment.pod()) instanceof Pod pod)) {
            throw new IllegalArgumentException("the policy has no " + attachment.pod());
        }
        String subject = pod.location() + ": " + pod.id();
        if (pod.addresses().isEmpty()) {
            throw new IllegalArgumentException(subject + " owns no address; it needs status.podIP");
        }
        for (InetAddress address : pod.addresses()) {
            if (address.isLoopbackAddress()) {
                throw new IllegalArgumentException(subject + " has the loopback address " + Addresses.text(address)
                        + "; a lockdown needs a sandbox with its own network, or use toolgate run");
            }
            if (snapshot.inventory().owner(address) == null) {
                throw new IllegalArgumentException(
                        subject + " shares " + Addresses.text(address) + " with another Pod");
            }
        }
        return pod;
    }

    private RenderedLockdown print() {
        String devices = eachSandbox(Sandbox::quoted);
        List<String> captured = transparentPort == null
                ? List.of(REFUSE)
                : List.of("ct status dnat tcp dport " + transparentPort + " accept comment \"captured\"", REFUSE);
        String text = FRAME.formatted(
                devices,
                NEIGHBOURS,
                body(sandboxes.stream().flatMap(Ruleset::identity).toList()),
                body(captured),
                AllowedEndpoints.QUIC_PORT,
                eachSandbox(sandbox -> sandbox.quoted() + " : goto egress_" + sandbox.device()),
                body(allowRules()),
                eachSandbox(sandbox -> sandbox.quoted() + " : goto ingress_" + sandbox.device()),
                capture(devices) + sandboxes.stream().map(this::chains).collect(joining()));
        return new RenderedLockdown(text, gaps);
    }

    private static Stream<String> identity(Sandbox sandbox) {
        List<Cidr> own = sandbox.pod().addresses().stream().map(Family::only).toList();
        return Stream.of(Family.values())
                .flatMap(family -> family.set(own).map(set -> family + " saddr " + set).stream())
                .flatMap(source ->
                        Stream.of(source + " iifname " + sandbox.quoted() + " accept", source + " counter drop"));
    }

    private List<String> allowRules() {
        return Stream.concat(
                        allowed.gateways().stream().map(gateway -> allowRule("tcp", gateway, "gateway")),
                        allowed.resolvers().stream().map(resolver -> allowRule("{ tcp, udp }", resolver, "DNS")))
                .toList();
    }

    private static String allowRule(String protocols, InetSocketAddress endpoint, String name) {
        return "ct original %s daddr %s meta l4proto %s ct original proto-dst %s accept comment \"%s\""
                .formatted(
                        Family.of(endpoint.getAddress()),
                        Addresses.text(endpoint.getAddress()),
                        protocols,
                        endpoint.getPort(),
                        name);
    }

    private String capture(String devices) {
        if (transparentPort == null) {
            return "";
        }
        List<String> lines = new ArrayList<>();
        lines.add("type nat hook prerouting priority dstnat - 10");
        lines.add("iifname != " + devices + " accept");
        lines.add("fib daddr type local accept");
        lines.addAll(allowRules());
        lines.add("meta l4proto tcp counter redirect to :" + transparentPort);
        return chain("capture", "TCP goes to the gateway, but not what is meant for an exit or for this host.", lines);
    }

    private String chains(Sandbox sandbox) {
        if (sandbox.policies().stream().allMatch(policy -> policy.egress() == null)) {
            gaps.add(sandbox.pod().id() + " has no egress rules, so the gateway will connect it to any address that is"
                    + " not guarded, this host's own included");
        }
        List<String> egress = new ArrayList<>(rules.lines(sandbox.policies(), Direction.EGRESS));
        egress.add(REFUSE);
        List<String> ingress = new ArrayList<>(rules.lines(sandbox.policies(), Direction.INGRESS));
        ingress.add(sandbox.policies().stream().anyMatch(policy -> policy.ingress() != null) ? REFUSE : "accept");
        return chain("egress_" + sandbox.device(), "From " + sandbox.pod().id() + ", all but TCP.", egress)
                + chain("ingress_" + sandbox.device(), "To " + sandbox.pod().id() + ".", ingress);
    }

    private String eachSandbox(Function<Sandbox, String> element) {
        return sandboxes.stream().map(element).collect(joining(", ", "{ ", " }"));
    }

    private static String chain(String name, String purpose, List<String> lines) {
        return "\n    # " + RenderedLockdown.sanitize(purpose) + "\n    chain " + name + " {\n" + body(lines)
                + "\n    }\n";
    }

    private static String body(List<String> lines) {
        return String.join("\n", lines).indent(8).stripTrailing();
    }
}
