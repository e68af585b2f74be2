package dev.toolgate.source.kubernetes;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The leader's count of the live gateways, from their {@link Presence}. Use it on the status writer's thread only. */
final class Census {
    /** @param at when this version of the Lease was first seen. Only the leader's clock is used, as nodes' may differ. */
    private record Sighting(String resourceVersion, long at, Progress progress) {}

    private final KubernetesClient client;
    private final String namespace;
    private final Presence own;
    private Map<String, Sighting> others = Map.of();
    private @Nullable String failure;

    Census(KubernetesClient client, String namespace, Presence own) {
        this.client = client;
        this.namespace = namespace;
        this.own = own;
    }

    int gateways() {
        return others.size() + 1;
    }

    /** Lists the Leases, and deletes those that have run out. */
    void take() {
        try {
            var leases = client.leases().inNamespace(namespace);
            Map<String, Sighting> alive = new HashMap<>();
            for (Lease lease : leases.withLabel(Presence.LABEL).list().getItems()) {
                ObjectMeta metadata = lease.getMetadata();
                Sighting sighting = sighting(metadata);
                if (System.nanoTime() - sighting.at() > Presence.LIFETIME.toNanos()) {
                    leases.withName(metadata.getName()).delete();
                } else if (!metadata.getName().equals(own.name())) {
                    alive.put(metadata.getName(), sighting);
                }
            }
            others = alive;
            failure = null;
        } catch (KubernetesClientException e) {
            // After an outage, everyone gets a whole lifetime to renew.
            others = Map.of();
            failure = ApiServer.why(e);
        }
    }

    /** The {@code Propagated} condition. The leader made the report from what it enforces, so it counts itself. */
    Condition propagation(StatusReport report) {
        if (report.inForce() == 0) {
            return Condition.unmet(Condition.PROPAGATED, "Quarantined", "No generation is in force.");
        }
        if (failure != null) {
            return Condition.unknown(
                    Condition.PROPAGATED, "Uncounted", "The gateways' Leases cannot be read: " + failure);
        }
        long having = 1
                + others.values().stream()
                        .filter(other -> other.progress().has(report))
                        .count();
        String message =
                "Generation " + report.inForce() + " is in force on " + having + " of " + gateways() + " gateways.";
        if (report.rejection().isPresent()) {
            return Condition.unmet(Condition.PROPAGATED, "Stale", message);
        }
        if (having == gateways() && having > 1 && report.keepsOwnState()) {
            return Condition.met(
                    Condition.PROPAGATED,
                    "StateNotShared",
                    message
                            + " Each keeps its own limits, pins and marks, as there is no --state-store (stateStore in the chart).");
        }
        return having == gateways()
                ? Condition.met(Condition.PROPAGATED, Condition.PROPAGATED, message)
                : Condition.unmet(Condition.PROPAGATED, "Pending", message);
    }

    private Sighting sighting(ObjectMeta lease) {
        Sighting before = others.get(lease.getName());
        return before != null && before.resourceVersion().equals(lease.getResourceVersion())
                ? before
                : new Sighting(
                        lease.getResourceVersion(),
                        System.nanoTime(),
                        Progress.parse(lease.getAnnotations().getOrDefault(Presence.PROGRESS, "")));
    }
}
