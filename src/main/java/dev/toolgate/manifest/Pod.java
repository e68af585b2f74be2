package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.net.InetAddress;
import java.util.Map;
import java.util.Set;

/**
 * A caller.
 *
 * @param uid distinguishes it from an earlier Pod of the same name; empty if its manifest has none
 * @param addresses those it owns: none once it has finished, or if it uses the host's network
 */
public record Pod(
        String namespace,
        String name,
        String uid,
        Map<String, String> labels,
        Set<InetAddress> addresses,
        Location location)
        implements Manifest {
    /** The location of a Pod that flags describe, and that is gone when its command ends. */
    public static final Location COMMAND_LINE = new Location("--label", 0);

    public static final String BLOCKED = "toolgate.dev/blocked";

    public Pod(
            String namespace, String name, Map<String, String> labels, Set<InetAddress> addresses, Location location) {
        this(namespace, name, "", labels, addresses, location);
    }

    /** Whether the operator has cut it off, whatever any policy says. */
    public boolean isBlocked() {
        return "true".equals(labels.get(BLOCKED));
    }

    public Pod at(Set<InetAddress> others) {
        return new Pod(namespace, name, uid, labels, others, location);
    }

    @Override
    public ObjectId id() {
        return new ObjectId(Kind.POD, namespace, name);
    }
}
