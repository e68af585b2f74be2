package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Peer;
import dev.toolgate.net.Cidr;
import java.util.stream.Collectors;

/**
 * A set of destinations. One place holds another exactly if its key starts the other's, so two places are either nested
 * or apart, and a sorted map can find both kinds of neighbour.
 */
record DestinationSet(String key, String text) {
    /** Whatever may stand for an IPv4 address is filed under this, which {@code 0.0.0.0/0} therefore holds. */
    private static final String IPV4 = "4";

    private static final String IPV6 = "6";
    private static final int IPV4_BYTES = 4;

    static final DestinationSet EVERYWHERE = new DestinationSet("", "any address");
    static final DestinationSet ANY_NAME = new DestinationSet(IPV4 + "n", "any host");

    static DestinationSet of(Domain domain) {
        if (domain.equals(Domain.ANY)) {
            return ANY_NAME;
        }
        String suffix = domain.suffix();
        return new DestinationSet(
                ANY_NAME.key + new StringBuilder(suffix != null ? suffix : " " + domain.text()).reverse(),
                domain.text());
    }

    static DestinationSet of(Peer peer) {
        if (peer instanceof Peer.Fqdn fqdn) {
            return of(fqdn.domain());
        } else if (peer instanceof Peer.Range range) {
            return of(range.cidr());
        } else if (peer instanceof Peer.Service service) {
            return new DestinationSet(
                    IPV4 + "s" + service.id() + ";", service.id().toString());
        }
        Peer.Workload workload = (Peer.Workload) peer;
        String labels = workload.selector().requirements().stream()
                .map(label -> label.key() + "=" + String.join("|", label.values()))
                .sorted()
                .collect(Collectors.joining(","));
        String pods = workload.namespace() + "/" + labels;
        return new DestinationSet(IPV4 + "w" + pods + (labels.isEmpty() ? "" : ";"), "the Pods " + pods);
    }

    private static DestinationSet of(Cidr cidr) {
        byte[] bytes = cidr.base().getAddress();
        StringBuilder key = new StringBuilder(bytes.length == IPV4_BYTES ? IPV4 : IPV6);
        for (int bit = 0; bit < cidr.prefix(); bit++) {
            key.append((bytes[bit / Byte.SIZE] >> (Byte.SIZE - 1 - bit % Byte.SIZE)) & 1);
        }
        return new DestinationSet(key.toString(), cidr.toString());
    }

    boolean holds(DestinationSet other) {
        return other.key.startsWith(key);
    }

    /** What this has in common with a place that it holds, or that holds it. */
    DestinationSet and(DestinationSet other) {
        return holds(other) ? other : this;
    }

    @Override
    public String toString() {
        return text;
    }
}
