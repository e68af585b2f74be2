package dev.toolgate.policy.index;

import dev.toolgate.manifest.ObjectId;
import java.util.Collection;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/** Files a value for each object under any number of keys. Immutable: a change shares all that it does not touch. */
final class Index<K, V> {
    private final PMap<K, PMap<ObjectId, V>> buckets;

    private Index(PMap<K, PMap<ObjectId, V>> buckets) {
        this.buckets = buckets;
    }

    static <K, V> Index<K, V> empty() {
        return new Index<>(HashTreePMap.empty());
    }

    Collection<V> get(K key) {
        return bucket(key).values();
    }

    Index<K, V> with(Collection<K> keys, ObjectId id, V value) {
        PMap<K, PMap<ObjectId, V>> next = buckets;
        for (K key : keys) {
            next = next.plus(key, bucket(key).plus(id, value));
        }
        return new Index<>(next);
    }

    Index<K, V> without(Collection<K> keys, ObjectId id) {
        PMap<K, PMap<ObjectId, V>> next = buckets;
        for (K key : keys) {
            PMap<ObjectId, V> rest = bucket(key).minus(id);
            next = rest.isEmpty() ? next.minus(key) : next.plus(key, rest);
        }
        return new Index<>(next);
    }

    private PMap<ObjectId, V> bucket(K key) {
        return buckets.getOrDefault(key, HashTreePMap.empty());
    }
}
