package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Peer;
import dev.toolgate.net.Cidr;
import java.util.stream.Collectors;

/**
 * A set of destinations, such as {@code *.example.com} or {@code 10.0.0.0/8}. Its key is the reversed name or the
 * prefix's bits, so one set contains another exactly if its key is a prefix of the other's. Two sets are therefore
 * nested or disjoint, and a sorted map can find the supersets and subsets of a set.
 */
record DestinationSet(String key, String text) {
    /**
     * The key prefix of all that may resolve to an IPv4 address, so that {@code 0.0.0.0/0} contains names, Services and
     * Pods too.
     */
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
                    IPV4 + "s" + service.id().namespace() + "/"
                            + (service.isWildcard() ? "" : service.id().name() + ";"),
                    service.id().toString());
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

    boolean contains(DestinationSet other) {
        return other.key.startsWith(key);
    }

    /** The smaller of two sets, one of which must contain the other. */
    DestinationSet intersection(DestinationSet other) {
        return contains(other) ? other : this;
    }

    @Override
    public String toString() {
        return text;
    }
}
