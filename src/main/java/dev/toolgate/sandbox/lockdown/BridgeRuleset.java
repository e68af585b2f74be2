package dev.toolgate.sandbox.lockdown;

import static dev.toolgate.sandbox.lockdown.NodeRuleset.NEIGHBOURS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.toolgate.net.Addresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * A bridge carries frames between Pods past the node's IP rules. These rules hand every packet from or to a held Pod
 * to the node, which then routes it, and let only true ARP and neighbour discovery cross the bridge.
 */
final class BridgeRuleset {
    private BridgeRuleset() {}

    static String print(List<PodLink> all) {
        LinkList links = new LinkList(all).where(link -> link.bridge() != null);
        if (links.all().isEmpty()) {
            return "table bridge toolgate_node\ndelete table bridge toolgate_node\n";
        }
        Chain arriving = new Chain("arriving", "No other port may use a held Pod's addresses.")
                .add("type filter hook prerouting priority filter")
                .add(links.set(link -> Stream.of('"' + link.device() + "\" : goto " + links.chain("from", link)))
                        .map(map -> "iifname vmap " + map))
                .add(links.set(link -> Stream.of(bridge(link).podMac()))
                        .map(set -> "ether saddr " + set + " counter drop"))
                .add(links.having("saddr").map(held -> held + " counter drop"))
                .add(links.set(link -> LinkList.addresses(link, Family.IPV4))
                        .map(set -> "arp saddr ip " + set + " counter drop"))
                .add(NEIGHBOURS + " accept")
                .add(links.set(link -> Stream.of(bridge(link).podMac() + " : goto " + links.chain("route", link)))
                        .map(map -> "ether type { ip, ip6 } ether daddr vmap " + map));
        Chain crossing = new Chain("crossing", "Whatever was not handed to the node, such as a broadcast.")
                .add("type filter hook forward priority filter")
                .add("ether type arp accept")
                .add(NEIGHBOURS + " accept")
                .add(links.devices()
                        .flatMap(set ->
                                Stream.of("iifname " + set + " counter drop", "oifname " + set + " counter drop")));
        return "table bridge toolgate_node\nflush table bridge toolgate_node\ntable bridge toolgate_node {"
                + arriving + crossing
                + links.all().stream()
                        .map(link -> from(link, links) + route(link, links))
                        .collect(joining())
                + "}\n";
    }

    private static String from(PodLink link, LinkList links) {
        String mac = bridge(link).podMac();
        Chain chain = new Chain(links.chain("from", link), "From " + link.pod() + ".")
                .add("ether saddr != " + mac + " counter drop");
        LinkList.addresses(link, Family.IPV4)
                .forEach(own -> chain.add("arp saddr ip " + own + " arp saddr ether " + mac + " accept"));
        List<InetAddress> own6 =
                link.addresses().stream().filter(Inet6Address.class::isInstance).toList();
        if (!own6.isEmpty()) {
            List<InetAddress> claims =
                    Stream.concat(own6.stream(), Stream.of(linkLocal(mac))).toList();
            String sender = claims.stream().map(Addresses::text).collect(joining(", ", "ip6 saddr { ::, ", " } "));
            // The target of an advertisement starts 64 bits into it.
            String forgedTarget = claims.stream()
                    .map(address -> " @th,64,128 != 0x" + HexFormat.of().formatHex(address.getAddress()))
                    .collect(joining());
            chain.add("icmpv6 type nd-neighbor-advert" + forgedTarget + " counter drop")
                    .add(sender + NEIGHBOURS + " accept");
        }
        return chain.add(new LinkList(List.of(link))
                        .having("saddr")
                        .map(own -> own + " goto " + links.chain("route", link)))
                .add("counter drop")
                .toString();
    }

    private static String route(PodLink link, LinkList links) {
        return new Chain(links.chain("route", link), "Addresses the frame to the node.")
                .add("meta pkttype set host ether daddr set " + bridge(link).mac())
                .toString();
    }

    /** As the kernel makes it from the hardware address; see RFC 4291, appendix A. */
    private static InetAddress linkLocal(String mac) {
        String digits = mac.replace(":", "");
        byte[] bytes =
                HexFormat.of().parseHex("fe80000000000000" + digits.substring(0, 6) + "fffe" + digits.substring(6));
        bytes[8] ^= 2;
        return Addresses.of(bytes);
    }

    private static PodLink.Bridge bridge(PodLink link) {
        return requireNonNull(link.bridge());
    }
}
