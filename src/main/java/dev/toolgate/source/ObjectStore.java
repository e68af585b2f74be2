package dev.toolgate.source;

import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.policy.DestinationGuard;
import dev.toolgate.policy.EngineOptions;
import dev.toolgate.policy.PolicyHealth;
import dev.toolgate.policy.Snapshot;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Decides which version of each object counts, wherever the versions come from. For one thread. */
final class ObjectStore {
    /** Each object's last good version, or its newest invalid one if it never had a good one. */
    private final Map<ObjectId, Manifest> effective = new LinkedHashMap<>();

    private final Set<ObjectId> stale = new HashSet<>();

    void put(Manifest version) {
        if (version instanceof InvalidObject && hasGoodVersion(version.id())) {
            stale.add(version.id());
        } else {
            effective.put(version.id(), version);
            stale.remove(version.id());
        }
    }

    /** Keeps an object whose newest version cannot be read at all. */
    void keep(ObjectId id) {
        if (hasGoodVersion(id)) {
            stale.add(id);
        }
    }

    void remove(ObjectId id) {
        effective.remove(id);
        stale.remove(id);
    }

    Set<ObjectId> ids() {
        return Set.copyOf(effective.keySet());
    }

    List<Manifest> objects() {
        return List.copyOf(effective.values());
    }

    Snapshot snapshot(EngineOptions options, DestinationGuard guard) {
        return Snapshot.of(effective.values(), options, guard);
    }

    PolicyHealth health(int invalidFiles) {
        int pods = count(Pod.class);
        int invalid = count(InvalidObject.class);
        return new PolicyHealth(effective.size() - pods - invalid, stale.size(), invalid, invalidFiles, pods);
    }

    private boolean hasGoodVersion(ObjectId id) {
        return effective.containsKey(id) && !(effective.get(id) instanceof InvalidObject);
    }

    private int count(Class<? extends Manifest> type) {
        return (int) effective.values().stream().filter(type::isInstance).count();
    }
}
