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

    public static final String TABLE = "toolgate_node";

    /** What the chains refer to. */
    public static final String FRAME = """
            table inet toolgate_node {
                set alive { type nf_proto; flags timeout; }
                chain refuse {}
            }
            flush chain inet toolgate_node refuse
            add rule inet toolgate_node refuse meta l4proto tcp counter reject with tcp reset
            add rule inet toolgate_node refuse counter reject with icmpx admin-prohibited
            """;

    /** Ends what passes without the gateway's help, such as UDP. It fails if someone has removed the table. */
    public static final String STOP = "flush set inet toolgate_node alive\n";

    /** Unless this is repeated, it comes to a {@link #STOP}. */
    public static final String HEARTBEAT =
            STOP + "add element inet toolgate_node alive { ipv4 timeout 5s, ipv6 timeout 5s }\n";

    /** In the forward hook only a bridged packet still has this hop limit. */
    static final String NEIGHBOURS =
            "ip6 nexthdr icmpv6 ip6 hoplimit 255 icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert }";

    private static final String FORWARD = "filter hook forward priority filter";
    private static final String REFUSE = "goto refuse";
    private static final int DNS = 53;

    private final Snapshot snapshot;
    private final LinkList links;
    private final NodePorts ports;
    private final TrafficRules rules;
    private final NftTable table;

    private NodeRuleset(Snapshot snapshot, LinkList links, NodePorts ports, TrafficRules rules, long salt) {
        this.snapshot = snapshot;
        this.links = links;
        this.ports = ports;
        this.rules = rules;
        this.table = new NftTable("inet", salt);
    }

    /** {@code names} gives the addresses of an exact {@code fqdn} peer, or null if they are not known. */
    public static List<NftTable> of(
            Snapshot snapshot,
            List<PodLink> links,
            NodePorts ports,
            Function<Host, @Nullable List<InetAddress>> names,
            long salt) {
        LinkList bridged = new LinkList(links).where(link -> link.bridge() != null);
        NodeRuleset ruleset = new NodeRuleset(
                snapshot, new LinkList(links), ports, new TrafficRules(snapshot.inventory(), names, gap -> {}), salt);
        ruleset.identity();
        ruleset.capture();
        ruleset.outbound();
        ruleset.inbound();
        ruleset.onBehalf();
        ruleset.table.hook(FORWARD, BridgeRuleset.witness(bridged));
        return bridged.all().isEmpty()
                ? List.of(ruleset.table)
                : List.of(ruleset.table, BridgeRuleset.of(bridged, salt));
    }

    /** The gateway knows a caller by its address, so an address and its link go only together. */
    private void identity() {
        LinkList routed = links.where(link -> link.bridge() == null);
        table.hook(
                "filter hook prerouting priority raw",
                new Chain("identity")
                        .add("iif lo accept")
                        .add(links.dispatch(
                                "saddr",
                                link -> table.define(new Chain("source")
                                        .add("iifname \""
                                                + (link.bridge() == null
                                                        ? link.device()
                                                        : link.bridge().name()) + "\" accept")
                                        .add("counter drop"))))
                        .add(routed.devices().map(set -> "iifname " + set + " " + NEIGHBOURS + " accept"))
                        .add(routed.devices().map(set -> "iifname " + set + " counter drop")));
    }

    /** Lookups and TCP go to the gateway, before kube-proxy picks an endpoint. */
    private void capture() {
        Chain capture = new Chain("capture");
        for (InetAddress node : ports.addresses()) {
            Family family = Family.of(node);
            String to = " counter dnat " + family + " to " + Host.of(node) + ":";
            links.having(family, "saddr")
                    .forEach(held -> capture.add(held + " meta l4proto { tcp, udp } th dport " + DNS + to + ports.dns())
                            .add(held + " meta l4proto tcp" + to + ports.capture()));
        }
        table.hook("nat hook prerouting priority dstnat - 10", capture);
    }

    private void outbound() {
        // Only replies pass for being established, so what was open before enrolment is judged too.
        String replies = "jump "
                + table.define(new Chain("replies")
                        .add("ct state { invalid, untracked } counter drop")
                        .add("ct direction reply accept"));

        // The listeners serve held Pods alone, and those reach nothing else on the node.
        String listeners = "meta l4proto { tcp, udp } th dport { " + ports.capture() + ", " + ports.dns() + " }";
        String toNode = table.define(new Chain("held_to_node")
                .add(NEIGHBOURS + " accept")
                .add(replies)
                .add("ct status dnat " + listeners + " accept")
                .add(REFUSE));
        table.hook(
                "filter hook input priority filter",
                new Chain("to_node")
                        .add(links.having("saddr").map(held -> held + " goto " + toNode))
                        .add(listeners + " " + REFUSE));

        String always = "jump "
                + table.define(new Chain("held_past_node")
                        .add(replies)
                        .add("meta l4proto tcp " + REFUSE)
                        .add("meta nfproto != @alive " + REFUSE)
                        .add("meta l4proto udp ct original proto-dst " + DNS + " " + REFUSE)
                        .add("meta l4proto udp ct original proto-dst " + AllowedEndpoints.QUIC_PORT + " " + REFUSE)
                        .add("ip daddr { 169.254.0.0/16, 224.0.0.0/4 } " + REFUSE)
                        .add("ip6 daddr { fe80::/10, ff00::/8 } " + REFUSE));
        table.hook(
                FORWARD,
                new Chain("past_node")
                        .add(NEIGHBOURS + " accept")
                        .add(links.dispatch(
                                "saddr",
                                link -> table.define(new Chain("egress")
                                        .add(always)
                                        .add(policies(link).stream()
                                                .flatMap(policies -> rules.lines(policies, Direction.EGRESS).stream()))
                                        .add(REFUSE)))));
    }

    /** What the node itself sends, such as a probe, does not come this way. */
    private void inbound() {
        String always = "jump "
                + table.define(new Chain("inbound")
                        .add("ct direction reply accept")
                        .add("ct state related accept")
                        // The far end of an untracked outbound connection must not pass for the start of an inbound
                        // one.
                        .add("ct state new tcp flags & (syn | ack) != syn counter drop"));
        table.hook(
                FORWARD,
                new Chain("to_held")
                        .add(NEIGHBOURS + " accept")
                        .add(links.dispatch(
                                "daddr", link -> ingress(new Chain("ingress").add(always), link, rules::byAddress))));
    }

    /** The gateway's connections carry the tag of the Pod that they are for, so that they count as that Pod's. */
    private void onBehalf() {
        String tagged = "meta priority " + tags(Stream.concat(Stream.of(PodLink.NO_POD), tagsOf(links.all().stream())));
        String management = ports.management().stream().map(String::valueOf).collect(joining(", ", "{ ", " }"));
        String fromGateway = table.define(new Chain("for_pod")
                .add("fib daddr type local tcp dport " + management + " " + REFUSE)
                .add(links.dispatch("daddr", link -> ingress(new Chain("proxied"), link, this::byTag))));
        table.hook(
                "filter hook output priority filter", new Chain("from_gateway").add(tagged + " goto " + fromGateway));

        table.hook(
                "nat hook postrouting priority srcnat - 10",
                new Chain("as_pod")
                        .add(links.set(link -> Stream.of(tag(link.tag(true)) + " : goto " + asPod(link)))
                                .map(map -> "meta priority vmap " + map)));
    }

    /** This takes the place of kube-proxy's masquerade, so it clears the mark that asks for one. */
    private String asPod(PodLink link) {
        return table.define(new Chain("snat")
                .add(link.addresses().stream()
                        .map(own -> "%1$s daddr != %2$s meta mark set meta mark & 0xffffbfff snat %1$s to %2$s"
                                .formatted(Family.of(own), Addresses.text(own)))));
    }

    private String ingress(Chain start, PodLink link, TrafficRules.Sources sources) {
        Optional<List<TrafficPolicy>> policies = policies(link);
        boolean open = policies.filter(all -> all.stream().allMatch(policy -> policy.ingress() == null))
                .isPresent();
        return table.define(start.add(
                        policies.stream().flatMap(all -> rules.lines(all, Direction.INGRESS, sources).stream()))
                .add(open ? "accept" : REFUSE));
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
        return tags.map(NodeRuleset::tag).collect(joining(", ", "{ ", " }"));
    }

    private static String tag(int tag) {
        return "%04x:%04x".formatted(tag >>> 16, tag & 0xffff);
    }
}
