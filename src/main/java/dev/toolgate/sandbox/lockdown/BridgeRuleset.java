package dev.toolgate.sandbox.lockdown;

import static dev.toolgate.sandbox.lockdown.NodeRuleset.NEIGHBOURS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import dev.toolgate.net.Addresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.HexFormat;
import java.util.stream.Stream;

/**
 * On a bridge, the node's IP rules see only the bridge and not its ports, and see bridged frames only through
 * {@code br_netfilter}. These rules tie each held Pod to its port, and drop its frames if the IP rules have not seen them.
 */
final class BridgeRuleset {
    /** The priority that the IP rules leave on a frame. A veth resets it, so no Pod can send it. */
    static final String SEEN = "3fff:ffff";

    private BridgeRuleset() {}

    /** For the forward hook of the IP rules. */
    static Chain witness(LinkList links) {
        return new Chain("bridged")
                .add(links.set(link -> Stream.of('"' + bridge(link).name() + '"'))
                        .flatMap(bridges -> Stream.concat(links.having("saddr"), links.having("daddr"))
                                .map(held -> "oifname " + bridges + " " + held + " meta priority set " + SEEN)));
    }

    static NftTable of(LinkList links, long salt) {
        NftTable table = new NftTable("bridge", salt);
        table.hook(
                "filter hook prerouting priority filter",
                new Chain("arriving")
                        .add(links.set(link -> Stream.of('"' + link.device() + "\" : goto " + table.define(from(link))))
                                .map(map -> "iifname vmap " + map))
                        // No other port may use a held Pod's addresses.
                        .add(links.set(link -> Stream.of(bridge(link).podMac()))
                                .map(set -> "ether saddr " + set + " counter drop"))
                        .add(links.having("saddr").map(held -> held + " counter drop"))
                        .add(links.set(link -> LinkList.addresses(link, Family.IPV4))
                                .map(set -> "arp saddr ip " + set + " counter drop")));
        // After br_netfilter, whose priority is -1.
        table.hook(
                "filter hook forward priority 10",
                new Chain("crossing")
                        .add("meta priority " + SEEN + " accept")
                        .add("ether type arp accept")
                        .add(NEIGHBOURS + " accept")
                        .add(links.devices()
                                .flatMap(set -> Stream.of(
                                        "iifname " + set + " counter drop", "oifname " + set + " counter drop"))));
        return table;
    }

    private static Chain from(PodLink link) {
        String mac = bridge(link).podMac();
        Chain chain = new Chain("from").add("ether saddr != " + mac + " counter drop");
        LinkList.addresses(link, Family.IPV4)
                .forEach(own -> chain.add("ip saddr " + own + " accept")
                        .add("arp saddr ip " + own + " arp saddr ether " + mac + " accept"));
        for (InetAddress own : Iterables.filter(link.addresses(), Inet6Address.class)) {
            InetAddress local = linkLocal(mac);
            // The target of an advertisement starts 64 bits into it.
            String forgedTarget = Stream.of(own, local)
                    .map(address -> " @th,64,128 != 0x" + HexFormat.of().formatHex(address.getAddress()))
                    .collect(joining());
            chain.add("icmpv6 type nd-neighbor-advert" + forgedTarget + " counter drop")
                    .add("ip6 saddr " + Addresses.text(own) + " accept")
                    .add("ip6 saddr { ::, " + Addresses.text(local) + " } " + NEIGHBOURS + " accept");
        }
        return chain.add("counter drop");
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
