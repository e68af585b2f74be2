package dev.toolgate.analysis;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Location;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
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
public record Caller(@Nullable Pod pod, InetAddress source) {
    /** For a Pod that has no address. It is reserved for documentation, so no real rule lists it. */
    public static final InetAddress NOWHERE = Addresses.parse("192.0.2.1");

    /** The Pod as the gateway would know it: by its address, which another Pod may claim too. */
    public static Caller of(Pod pod, Snapshot snapshot) {
        return pod.addresses().stream()
                .min(Comparator.comparing(Addresses::text))
                .map(address -> at(address, snapshot))
                .orElseGet(() -> new Caller(pod, NOWHERE));
    }

    public static Caller at(InetAddress source, Snapshot snapshot) {
        return new Caller(snapshot.inventory().owner(source), source);
    }

    /** A Pod that need not exist. */
    public static Caller imagined(String namespace, String name, Map<String, String> labels, InetAddress source) {
        return new Caller(new Pod(namespace, name, Map.copyOf(labels), Set.of(), new Location("", 0)), source);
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
