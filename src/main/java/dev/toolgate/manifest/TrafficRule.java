package dev.toolgate.manifest;

import com.google.common.collect.Range;
import dev.toolgate.manifest.syntax.Location;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * One rule of a TrafficPolicy. Each list is any-of, and an empty one always holds.
 *
 * @param name its path in the manifest, such as {@code egress.rules[0]}
 */
public record TrafficRule(
        String name, Location location, boolean allow, List<Peer> from, List<Peer> to, List<Ports> ports) {
    public enum Protocol {
        TCP,
        UDP,
        ICMP,
        SCTP
    }

    /** A range of destination ports, both ends included. */
    public record Ports(Protocol protocol, int first, int last) {
        public static final int MAX = 65_535;
    }

    public boolean covers(Protocol protocol, int port) {
        for (Ports range : ports) {
            if (range.protocol() == protocol && range.first() <= port && port <= range.last()) {
                return true;
            }
        }
        return ports.isEmpty();
    }

    /** All that it covers, each protocol's ports in a stretch of their own. */
    public List<Range<Integer>> services() {
        int stretch = Ports.MAX + 1;
        return ports.isEmpty()
                ? List.of(Range.closedOpen(0, Protocol.values().length * stretch))
                : ports.stream()
                        .map(range -> {
                            int start = List.of(Protocol.values()).indexOf(range.protocol()) * stretch;
                            // Port 0 cannot be dialled, so it goes with port 1.
                            return Range.closedOpen(
                                    start + (range.first() == 1 ? 0 : range.first()), start + range.last() + 1);
                        })
                        .toList();
    }

    /** Gives that namespace to each Service that has none. */
    TrafficRule withServicesIn(String namespace) {
        UnaryOperator<List<Peer>> complete = peers -> peers.stream()
                .map(peer -> peer instanceof Peer.Service service
                                && service.id().namespace().isEmpty()
                        ? new Peer.Service(new ObjectId(
                                Kind.SERVICE, namespace, service.id().name()))
                        : peer)
                .toList();
        return new TrafficRule(name, location, allow, complete.apply(from), complete.apply(to), ports);
    }
}
