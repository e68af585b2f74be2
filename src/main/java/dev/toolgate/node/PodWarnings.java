package dev.toolgate.node;

import com.google.common.collect.Sets;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.source.kubernetes.NodeApi;
import dev.toolgate.source.kubernetes.NodePod;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Tells the owner of an enrolled Pod, by an Event, why it does not start or does not work. */
final class PodWarnings {
    /** A Pod that can be held is let go well within this, even on a busy node. */
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private record Warning(ObjectId pod, String uid, String reason, String message) {}

    private final NodeApi api;
    private final Supplier<List<NodePod>> pods;
    private final Map<String, Instant> waitingSince = new HashMap<>();
    private final Set<Warning> sent = new HashSet<>();

    PodWarnings(NodeApi api, String node) {
        this.api = api;
        this.pods = api.watchPods(node);
    }

    /** @param held the uids of the Pods that the rules hold */
    void review(Set<String> namespaces, Set<String> held, Predicate<String> hasNetwork) throws IOException {
        Set<Warning> due = new HashSet<>();
        Set<String> waiting = new HashSet<>();
        for (NodePod pod : pods.get()) {
            ObjectId id = pod.id();
            String uid = pod.uid();
            if (!namespaces.contains(id.namespace())) {
                continue;
            }
            boolean admitted = pod.firstInitContainer().equals(Hold.CONTAINER);
            boolean running = admitted ? pod.initializing() : pod.running();
            if (!admitted && held.contains(uid)) {
                due.add(
                        new Warning(
                                id,
                                uid,
                                "MissingCA",
                                "This Pod is held, but began before its namespace was enrolled, so it lacks Toolgate's CA and inspected TLS fails. Create it again."));
            } else if (running
                    && waiting.add(uid)
                    && waitingSince
                            .computeIfAbsent(uid, first -> Instant.now())
                            .plus(PATIENCE)
                            .isBefore(Instant.now())) {
                String outcome =
                        admitted ? "Its containers will not start: " : "This Pod runs, and Toolgate cannot hold it: ";
                due.add(new Warning(
                        id, uid, "NotHeld", outcome + cause(pod, held.contains(uid), hasNetwork.test(uid))));
            }
        }
        waitingSince.keySet().retainAll(waiting);
        sent.retainAll(due);
        for (Warning warning : Sets.difference(due, sent).immutableCopy()) {
            api.warn(warning.pod(), warning.uid(), warning.reason(), warning.message());
            sent.add(warning);
        }
    }

    private static String cause(NodePod pod, boolean held, boolean hasNetwork) {
        if (pod.hostNetwork()) {
            return "it uses the node's network.";
        }
        if (held) {
            return "the node's rules are in place, but its test connection did not reach the gateway. The network plugin bypasses netfilter, or the Pod has a second network; the log of "
                    + Hold.CONTAINER + " says which.";
        }
        return hasNetwork
                ? "its network plugin bypasses netfilter: the Pod has no routed or bridged link on the node."
                : "the container runtime has left no record of its network in the folder of CNI results.";
    }
}
