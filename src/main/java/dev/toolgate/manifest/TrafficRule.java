package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.util.List;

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
}
