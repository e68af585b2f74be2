package dev.toolgate.sandbox.lockdown;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Snapshot;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nftables rules that hold the enrolled Pods of one Kubernetes node. Other Pods' packets pass them untouched. */
public final class NodeRuleset {
    public static final String REMOVE = """
            table inet toolgate_node
            delete table inet toolgate_node
            table bridge toolgate_node
            delete table bridge toolgate_node
            """;

    /** Ends what passes without the gateway's help, such as UDP. It fails if someone has removed the table. */
    public static final String STOP = "flush set inet toolgate_node alive\n";

    /** Unless this is repeated, it comes to a {@link #STOP}. */
    public static final String HEARTBEAT =
            STOP + "add element inet toolgate_node alive { ipv4 timeout 5s, ipv6 timeout 5s }\n";

    /** Flushed, not deleted: while a hook is replaced, a packet can miss both the old chain and the new. */
    private static final String FRAME = """
            table inet toolgate_node
            flush table inet toolgate_node
            table inet toolgate_node {
                set alive { type nf_proto; flags timeout; }

                chain refuse {
                    meta l4proto tcp counter reject with tcp reset
                    counter reject with icmpx admin-prohibited
                }

                chain replies {
                    ct state { invalid, untracked } counter drop
                    ct direction reply accept
                }
            %s}
            """;

    static final String NEIGHBOURS =
            "ip6 nexthdr icmpv6 ip6 hoplimit 255 icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert }";

    private static final String REFUSE = "goto refuse";
    private static final int DNS = 53;

    private final Snapshot snapshot;
    private final LinkList links;
    private final NodePorts ports;
    private final TrafficRules rules;
    private final StringBuilder chains = new StringBuilder();

    private NodeRuleset(Snapshot snapshot, List<PodLink> links, NodePorts ports, TrafficRules rules) {
        this.snapshot = snapshot;
        this.links = new LinkList(links);
        this.ports = ports;
        this.rules = rules;
    }

    /** @param names the addresses of an exact {@code fqdn} peer, or null if they are not known */
    public static String print(
            Snapshot snapshot,
            List<PodLink> links,
            NodePorts ports,
            Function<Host, @Nullable List<InetAddress>> names) {
        NodeRuleset ruleset =
                new NodeRuleset(snapshot, links, ports, new TrafficRules(snapshot.inventory(), names, gap -> {}));
        ruleset.identity();
        ruleset.capture();
        ruleset.outbound();
        ruleset.inbound();
        ruleset.onBehalf();
        return FRAME.formatted(ruleset.chains) + BridgeRuleset.print(links);
    }

    private void identity() {
        LinkList routed = links.where(link -> link.bridge() == null);
        add(new Chain(
                        "identity",
                        "The gateway knows a caller by its address, so an address and its link go only together.")
                .add("type filter hook prerouting priority raw")
                .add("iif lo accept")
                .add(links.dispatch("saddr", "source"))
                .add(routed.devices().map(set -> "iifname " + set + " " + NEIGHBOURS + " accept"))
                .add(routed.devices().map(set -> "iifname " + set + " counter drop")));
        for (PodLink link : links.all()) {
            add(new Chain(links.chain("source", link), link.pod().toString())
                    .add("iifname \""
                            + (link.bridge() == null
                                    ? link.device()
                                    : link.bridge().name()) + "\" accept")
                    .add("counter drop"));
        }
    }

    private void capture() {
        Chain capture = new Chain("capture", "Lookups and TCP go to the gateway, before kube-proxy picks an endpoint.")
                .add("type nat hook prerouting priority dstnat - 10");
        for (InetAddress node : ports.addresses()) {
            Family family = Family.of(node);
            String to = " counter dnat " + family + " to " + Host.of(node) + ":";
            links.having(family, "saddr")
                    .forEach(held -> capture.add(held + " meta l4proto { tcp, udp } th dport " + DNS + to + ports.dns())
                            .add(held + " meta l4proto tcp" + to + ports.capture()));
        }
        add(capture);
    }

    private void outbound() {
        String listeners = "meta l4proto { tcp, udp } th dport { " + ports.capture() + ", " + ports.dns() + " }";
        add(new Chain("to_node", "The listeners serve held Pods alone, and those reach nothing else on the node.")
                .add("type filter hook input priority filter")
                .add(links.having("saddr").map(held -> held + " goto held_to_node"))
                .add(listeners + " " + REFUSE));
        add(new Chain("held_to_node", "From a held Pod to its node.")
                .add(NEIGHBOURS + " accept")
                .add("jump replies")
                .add("ct status dnat " + listeners + " accept")
                .add(REFUSE));
        add(new Chain("past_node", "Neighbour discovery comes here only over a bridge, with its hop limit untouched.")
                .add("type filter hook forward priority filter")
                .add(NEIGHBOURS + " accept")
                .add(links.having("saddr").map(held -> held + " goto held_past_node")));
        add(new Chain(
                        "held_past_node",
                        "Only replies pass for being established, so what was open before enrolment is judged too.")
                .add("jump replies")
                .add("meta l4proto tcp " + REFUSE)
                .add("meta nfproto != @alive " + REFUSE)
                .add("meta l4proto udp ct original proto-dst { " + DNS + ", " + AllowedEndpoints.QUIC_PORT + " } "
                        + REFUSE)
                .add("ip daddr { 169.254.0.0/16, 224.0.0.0/4 } " + REFUSE)
                .add("ip6 daddr { fe80::/10, ff00::/8 } " + REFUSE)
                .add(links.dispatch("saddr", "egress")));
        for (PodLink link : links.all()) {
            add(new Chain(links.chain("egress", link), "From " + link.pod() + ", all but TCP.")
                    .add(policies(link).stream().flatMap(policies -> rules.lines(policies, Direction.EGRESS).stream()))
                    .add(REFUSE));
        }
    }

    private void inbound() {
        add(new Chain("to_held", "What the node itself sends, such as a probe, does not come this way.")
                .add("type filter hook forward priority filter")
                .add(NEIGHBOURS + " accept")
                .add(links.having("daddr").map(held -> held + " goto inbound")));
        add(new Chain(
                        "inbound",
                        "The far end of an untracked outbound connection must not pass for the start of an inbound one.")
                .add("ct direction reply accept")
                .add("ct state related accept")
                .add("ct state new tcp flags & (syn | ack) != syn counter drop")
                .add(links.dispatch("daddr", "ingress")));
        links.all().forEach(link -> add(ingress("ingress", link, rules::byAddress)));
    }

    /** The gateway's own connections carry the tag of the Pod that they are for. */
    private void onBehalf() {
        String tagged = "meta priority " + tags(Stream.concat(Stream.of(PodLink.NO_POD), tagsOf(links.all().stream())));
        String management = " tcp dport { "
                + ports.management().stream().map(String::valueOf).collect(joining(", ")) + " } ";
        add(new Chain("from_gateway", "An ingress rule judges the calling Pod, not its gateway.")
                .add("type filter hook output priority filter")
                .add(tagged + " fib daddr type local" + management + REFUSE)
                .add(links.dispatch("daddr", "proxied").map(dispatch -> tagged + " " + dispatch)));
        links.all().forEach(link -> add(ingress("proxied", link, this::byTag)));

        Chain asPod = new Chain(
                        "as_pod",
                        "Other Pods see the caller's address. This takes the place of kube-proxy's masquerade.")
                .add("type nat hook postrouting priority srcnat - 10");
        for (PodLink link : links.all()) {
            for (InetAddress address : link.addresses()) {
                asPod.add("meta priority %1$s %2$s daddr != %3$s meta mark set meta mark & 0xffffbfff snat %2$s to %3$s"
                        .formatted(tags(Stream.of(link.tag(true))), Family.of(address), Addresses.text(address)));
            }
        }
        add(asPod);
    }

    private Chain ingress(String name, PodLink link, TrafficRules.Sources sources) {
        Optional<List<TrafficPolicy>> policies = policies(link);
        boolean open = policies.filter(all -> all.stream().allMatch(policy -> policy.ingress() == null))
                .isPresent();
        return new Chain(links.chain(name, link), "To " + link.pod() + ".")
                .add(policies.stream().flatMap(all -> rules.lines(all, Direction.INGRESS, sources).stream()))
                .add(open ? "accept" : REFUSE);
    }

    private Optional<String> byTag(Family family, List<Cidr> ranges) {
        List<PodLink> callers = links.all().stream()
                .filter(link -> link.addresses().stream()
                        .filter(address -> Family.of(address) == family)
                        .anyMatch(address -> ranges.stream().anyMatch(range -> range.contains(address))))
                .toList();
        return callers.isEmpty()
                ? Optional.empty()
                : Optional.of("meta nfproto " + Ascii.toLowerCase(family.name()) + " meta priority "
                        + tags(tagsOf(callers.stream())));
    }

    /** Empty, which refuses everything, if the Pod is not known or one of its TrafficPolicies is invalid. */
    private Optional<List<TrafficPolicy>> policies(PodLink link) {
        return snapshot.inventory().get(link.pod()) instanceof Pod pod
                        && pod.uid().equals(link.uid())
                        && !snapshot.isCutOff(pod)
                ? Optional.of(snapshot.trafficPolicies(pod))
                : Optional.empty();
    }

    private static Stream<Integer> tagsOf(Stream<PodLink> links) {
        return links.flatMap(link -> Stream.of(link.tag(false), link.tag(true)));
    }

    private static String tags(Stream<Integer> tags) {
        return tags.map(tag -> "%04x:%04x".formatted(tag >>> 16, tag & 0xffff)).collect(joining(", ", "{ ", " }"));
    }

    private void add(Chain chain) {
        chains.append(chain);
    }
}
