package dev.toolgate.analysis;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.manifest.syntax.Spelling;
import dev.toolgate.net.Addresses;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Snapshot;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a call.
 *
 * @param pod null for an address that belongs to no single Pod
 */
public record SimulatedCaller(@Nullable Pod pod, InetAddress source) {
    /** For a Pod that has no address. It is reserved for documentation, so no real rule lists it. */
    public static final InetAddress NOWHERE = Addresses.parse("192.0.2.1");

    /** The Pod as the gateway would know it: by its address, which another Pod may claim too. */
    public static SimulatedCaller of(Pod pod, Snapshot snapshot) {
        return pod.addresses().stream()
                .min(Comparator.comparing(Addresses::text))
                .map(address -> at(address, snapshot))
                .orElseGet(() -> new SimulatedCaller(pod, NOWHERE));
    }

    public static SimulatedCaller at(InetAddress source, Snapshot snapshot) {
        return new SimulatedCaller(snapshot.inventory().owner(source), source);
    }

    /** Any Pod with those labels. */
    public static SimulatedCaller labelled(String namespace, Map<String, String> labels) {
        return imagined(namespace, "any-pod", labels, NOWHERE);
    }

    /** A Pod that need not exist. */
    public static SimulatedCaller imagined(
            String namespace, String name, Map<String, String> labels, InetAddress source) {
        return new SimulatedCaller(new Pod(namespace, name, Map.copyOf(labels), Set.of(), new Location("", 0)), source);
    }

    /** The Pod {@code namespace/name}. The exception for one that is not known suggests a name. */
    public static Pod named(String qualifiedName, Snapshot snapshot) {
        int slash = qualifiedName.indexOf('/');
        checkArgument(slash > 0, "'%s' is not NAMESPACE/NAME", qualifiedName);
        Pod pod = find(qualifiedName.substring(0, slash), qualifiedName.substring(slash + 1), snapshot);
        if (pod != null) {
            return pod;
        }
        String meant = Spelling.nearest(
                qualifiedName,
                snapshot.inventory()
                        .all(Pod.class)
                        .map(known -> known.id().qualifiedName())
                        .toList());
        throw new IllegalArgumentException(
                "no Pod is named " + qualifiedName + (meant == null ? "" : "; did you mean " + meant + "?"));
    }

    public static @Nullable Pod find(String namespace, String name, Snapshot snapshot) {
        return snapshot.inventory().get(new ObjectId(Kind.POD, namespace, name)) instanceof Pod pod ? pod : null;
    }

    CallerPolicy policy(Snapshot snapshot) {
        return pod == null || pod.equals(snapshot.inventory().owner(source))
                ? snapshot.policyFor(source)
                : snapshot.policyFor(pod, source);
    }

    @Override
    public String toString() {
        return pod == null ? Addresses.text(source) : pod.id().qualifiedName();
    }
}
