package dev.toolgate.source.kubernetes;

import dev.toolgate.manifest.ConfigMap;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.policy.index.Inventory;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Knows which valid version of each policy is in force, and finds a newer one that another gateway kept. */
final class Fallbacks {
    private final @Nullable String namespace;
    private final Map<ObjectId, LastGood> inForce = new HashMap<>();

    /** @param namespace where versions are kept; null if none are, since any found might be long out of date */
    Fallbacks(@Nullable String namespace) {
        this.namespace = namespace;
    }

    void enforced(LastGood version) {
        inForce.put(version.id(), version);
    }

    void forget(ObjectId id) {
        inForce.remove(id);
    }

    @Nullable
    LastGood inForce(ObjectId id) {
        return inForce.get(id);
    }

    /** 0 if no version of that very object is. */
    long generationInForce(Revision of) {
        LastGood version = inForce.get(of.id());
        return version != null && version.uid().equals(of.uid()) ? version.generation() : 0;
    }

    /** What to watch, so that the inventory holds the object's kept version. */
    Optional<Query> query(Revision of) {
        return place(of).map(id -> new Query(id.kind(), id.namespace(), id.name()));
    }

    LastGood.@Nullable Restored newerThanInForce(Revision of, Inventory inventory) {
        Manifest found = place(of).map(inventory::get).orElse(null);
        return found instanceof ConfigMap kept && LastGood.generationIn(kept.data()) > generationInForce(of)
                ? LastGood.restore(kept, of)
                : null;
    }

    private Optional<ObjectId> place(Revision of) {
        return Optional.ofNullable(namespace).map(own -> LastGood.place(own, of.uid()));
    }
}
