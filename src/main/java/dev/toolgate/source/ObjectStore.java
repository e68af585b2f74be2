package dev.toolgate.source;

import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Chooses the version of each object that is in force, for files and clusters alike. Not thread-safe. */
public final class ObjectStore {
    /** Holds each object's last good version, or its newest invalid one if it never had a good one. */
    private Snapshot snapshot;

    private final Map<ObjectId, List<Problem>> stale = new HashMap<>();
    private int policies;
    private int invalid;
    private int pods;
    private int observing;

    public ObjectStore(EngineOptions options, BlockedAddresses blockedAddresses) {
        snapshot = Snapshot.of(List.of(), options, blockedAddresses);
    }

    public void put(Manifest version) {
        Manifest current = snapshot.inventory().get(version.id());
        // A Sandbox does not fall back to its last good rules, as they may belong to an earlier tenant.
        if (version instanceof InvalidObject && isGood(current) && version.id().kind() != Kind.SANDBOX) {
            stale.put(version.id(), version.problems());
            return;
        }
        stale.remove(version.id());
        if (!version.equals(current)) {
            count(current, -1);
            count(version, 1);
            snapshot = snapshot.with(version);
        }
    }

    /** Keeps an object whose newest version cannot be read at all. */
    void keep(ObjectId id, List<Problem> why) {
        if (isGood(snapshot.inventory().get(id))) {
            stale.put(id, why);
        }
    }

    public void remove(ObjectId id) {
        count(snapshot.inventory().get(id), -1);
        snapshot = snapshot.without(id);
        stale.remove(id);
    }

    Set<ObjectId> ids() {
        return snapshot.inventory().all(Manifest.class).map(Manifest::id).collect(Collectors.toSet());
    }

    public Snapshot snapshot() {
        return snapshot;
    }

    public PolicyHealth health(int invalidFiles) {
        return new PolicyHealth(policies, stale.size(), invalid, invalidFiles, pods, observing);
    }

    public Faults faults(List<Problem> inFiles) {
        return new Faults(Map.copyOf(stale), List.copyOf(inFiles));
    }

    private static boolean isGood(@Nullable Manifest version) {
        return version != null && !(version instanceof InvalidObject);
    }

    private void count(@Nullable Manifest object, int change) {
        policies += object instanceof Policy ? change : 0;
        observing += object instanceof Policy policy && policy.annotations().observing() ? change : 0;
        invalid += object instanceof InvalidObject ? change : 0;
        pods += object instanceof Pod ? change : 0;
    }
}
