package dev.toolgate.manifest;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import dev.toolgate.manifest.syntax.Location;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A caller.
 *
 * @param uid distinguishes it from an earlier Pod of the same name; empty if its manifest has none
 * @param addresses those it owns: none once it has finished, or if it uses the host's network
 * @param marks each is among its {@code labels} too
 */
public record Pod(
        String namespace,
        String name,
        String uid,
        Map<String, String> labels,
        Set<InetAddress> addresses,
        Location location,
        List<Mark> marks)
        implements Manifest {
    /** The location of a Pod that flags describe, and that is gone when its command ends. */
    public static final Location COMMAND_LINE = new Location("--label", 0);

    public static final String BLOCKED = "toolgate.dev/blocked";

    public Pod(
            String namespace, String name, Map<String, String> labels, Set<InetAddress> addresses, Location location) {
        this(namespace, name, "", labels, addresses, location);
    }

    public Pod(
            String namespace,
            String name,
            String uid,
            Map<String, String> labels,
            Set<InetAddress> addresses,
            Location location) {
        this(namespace, name, uid, labels, addresses, location, List.of());
    }

    /** Tells this Pod from every other, an earlier one of the same name included. */
    public String key() {
        return namespace + "/" + name + "/" + uid;
    }

    /** The id of the Pod with that {@link #key}. */
    public static ObjectId idOf(String key) {
        List<String> parts = Splitter.on('/').limit(3).splitToList(key);
        return new ObjectId(Kind.POD, parts.get(0), parts.get(1));
    }

    public Pod with(List<Mark> left) {
        Map<String, String> all = new LinkedHashMap<>(labels);
        left.forEach(mark -> all.put(Mark.PREFIX + mark.name(), "true"));
        return new Pod(namespace, name, uid, ImmutableMap.copyOf(all), addresses, location, left);
    }

    /** Whether the operator has cut it off, whatever any policy says. */
    public boolean isBlocked() {
        return "true".equals(labels.get(BLOCKED));
    }

    /** The name that the Pods of one application share, as they come and go: its label, or else this Pod's own name. */
    public String workload() {
        String application = labels.getOrDefault("app.kubernetes.io/name", "");
        if (application.isEmpty()) {
            application = labels.getOrDefault("app", "");
        }
        return application.isEmpty() ? name : application;
    }

    public Pod at(Set<InetAddress> others) {
        return new Pod(namespace, name, uid, labels, others, location, marks);
    }

    @Override
    public ObjectId id() {
        return new ObjectId(Kind.POD, namespace, name);
    }
}
