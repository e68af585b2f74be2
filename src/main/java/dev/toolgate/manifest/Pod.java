package dev.toolgate.manifest;

import java.net.InetAddress;
import java.util.Map;
import java.util.Set;

/**
 * A caller.
 *
 * @param addresses those it owns: none once it has finished, or if it uses the host's network
 */
public record Pod(
        String namespace, String name, Map<String, String> labels, Set<InetAddress> addresses, Location location)
        implements Manifest {

    @Override
    public ObjectId id() {
        return new ObjectId(Kind.POD, namespace, name);
    }
}
