package dev.toolgate.manifest.read;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.TrafficRule.Ports;
import dev.toolgate.manifest.TrafficRule.Protocol;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.net.Cidr;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a TrafficPolicy or a GlobalTrafficPolicy. */
final class TrafficPolicyReader {
    private static final int MAX_RULES = 50;
    private static final int MAX_ENTRIES = 20;

    private TrafficPolicyReader() {}

    static TrafficPolicy read(ObjectId id, Field root) {
        Field spec = root.require("spec").only("selector", "priority", "egress", "ingress");
        if (spec.isPresent()
                && !spec.getOrMisspelt("egress").isPresent()
                && !spec.getOrMisspelt("ingress").isPresent()) {
            spec.fail("needs egress or ingress");
        }
        return new TrafficPolicy(
                id,
                root.location(),
                AnnotationsReader.read(id, root),
                Ordering.created(root),
                Ordering.priority(spec),
                LabelReader.selector(spec.require("selector")),
                rules(id, spec, "egress"),
                rules(id, spec, "ingress"),
                TrafficPolicy.Reach.DECLARED);
    }

    private static @Nullable List<TrafficRule> rules(ObjectId id, Field spec, String direction) {
        Field section = spec.get(direction).only("rules");
        List<TrafficRule> rules = new ArrayList<>();
        for (Field rule : section.get("rules").items(0, MAX_RULES)) {
            rule.only("action", "from", "to", "ports");
            boolean allow = rule.require("action").oneOf("reject", "allow").equals("allow");
            boolean egress = direction.equals("egress");
            List<Peer> from = peers(id, rule.get("from"), !egress || !allow);
            List<Peer> to = peers(id, rule.get("to"), true);
            // A peer on the Pod's own side narrows an allow. Upstream ignores it, so it must not narrow a reject.
            rules.add(new TrafficRule(
                    direction + ".rules[" + rules.size() + "]",
                    rule.location(),
                    allow,
                    allow || !egress ? from : List.of(),
                    allow || egress ? to : List.of(),
                    rule.get("ports").items(0, MAX_ENTRIES).stream()
                            .flatMap(ports -> ports(ports, allow))
                            .toList()));
        }
        return section.isPresent() ? List.copyOf(rules) : null;
    }

    private static List<Peer> peers(ObjectId id, Field list, boolean mayBeNamed) {
        List<Peer> peers = new ArrayList<>();
        for (Field peer : list.items(0, MAX_ENTRIES)) {
            peer.only("cidr", "fqdn", "service", "workload").exactlyOne("cidr", "fqdn", "service", "workload");
            peer.get("cidr").parsed(Cidr::parse).map(Peer.Range::new).ifPresent(peers::add);
            peer.get("fqdn").parsed(Domain::parse).map(Peer.Fqdn::new).ifPresent(peers::add);
            if (peer.get("fqdn").isPresent() && !mayBeNamed) {
                peer.get("fqdn").fail("the source of egress is a Pod, which has no name; did you mean to?");
            }
            if (peer.get("service").isPresent()) {
                peers.add(service(id, peer.get("service").only("name", "namespace")));
            }
            if (peer.get("workload").isPresent()) {
                Field workload = peer.get("workload").only("namespace", "selector");
                peers.add(new Peer.Workload(
                        workload.require("namespace").text(Format.NAMESPACE),
                        LabelReader.allOf(workload.require("selector"))));
            }
        }
        return List.copyOf(peers);
    }

    private static Peer service(ObjectId policy, Field service) {
        Field namespace = service.get("namespace");
        Field name = service.require("name");
        return new Peer.Service(new ObjectId(
                Kind.SERVICE,
                namespace.isPresent() ? namespace.text(Format.NAMESPACE) : policy.namespace(),
                name.text().equals(Peer.Service.EVERY) ? Peer.Service.EVERY : name.text(Format.NAME)));
    }

    /** With no protocol, an allow means TCP and a reject means every protocol. */
    private static Stream<Ports> ports(Field field, boolean allow) {
        field.only("protocol", "port", "endPort");
        Protocol protocol = field.get("protocol").oneOf(Protocol.class, Protocol.TCP);
        Field port = field.get("port");
        Field end = field.get("endPort");
        if (end.isPresent() && !port.isPresent()) {
            end.fail("needs port, where the range starts");
        } else if (port.isPresent() && protocol == Protocol.ICMP) {
            port.fail("ICMP has no ports");
        }
        int first = port.integer(1, Ports.MAX, 1);
        int last = end.integer(first, Ports.MAX, port.isPresent() ? first : Ports.MAX);
        Stream<Protocol> protocols = allow || field.get("protocol").isPresent()
                ? Stream.of(protocol)
                : Stream.of(Protocol.values()).filter(each -> each != Protocol.ICMP || !port.isPresent());
        return protocols.map(each -> new Ports(each, first, last));
    }
}
