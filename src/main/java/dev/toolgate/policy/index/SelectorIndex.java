package dev.toolgate.policy.index;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * Finds the policies that select a Pod without trying the others: each is filed under a label that it insists on.
 * Immutable.
 */
public final class SelectorIndex<T> {
    private static final String ALL_NAMESPACES = "";

    /** A policy that insists on no label is filed under an empty one, and a Sandbox's with its name as the value. */
    private record Key(String namespace, String label, String value) {}

    private record Entry<T>(LabelSelector selector, T policy) {}

    private final Index<Key, Entry<T>> entries;
    private final PMap<ObjectId, List<Key>> keysById;

    private SelectorIndex(Index<Key, Entry<T>> entries, PMap<ObjectId, List<Key>> keysById) {
        this.entries = entries;
        this.keysById = keysById;
    }

    public static <T> SelectorIndex<T> empty() {
        return new SelectorIndex<>(Index.empty(), HashTreePMap.empty());
    }

    /** The id must be free. */
    public SelectorIndex<T> with(ObjectId id, LabelSelector selector, T policy) {
        return with(id, id.namespace(), selector, policy);
    }

    /** For a policy that governs the Pods of that namespace, or of all if it is empty. */
    public SelectorIndex<T> with(ObjectId id, String namespace, LabelSelector selector, T policy) {
        List<Key> keys = selector.requirements().stream()
                .filter(requirement -> requirement.operator() == LabelSelector.Operator.IN)
                .map(requirement -> requirement.values().stream()
                        .map(value -> new Key(namespace, requirement.key(), value))
                        .toList())
                .min(Comparator.comparingInt(this::crowding))
                .orElse(List.of(new Key(namespace, "", id.kind() == Kind.SANDBOX ? id.name() : "")));
        return new SelectorIndex<>(entries.with(keys, id, new Entry<>(selector, policy)), keysById.plus(id, keys));
    }

    public SelectorIndex<T> without(ObjectId id) {
        List<Key> keys = keysById.get(id);
        return keys == null ? this : new SelectorIndex<>(entries.without(keys, id), keysById.minus(id));
    }

    /** In no order. */
    public List<T> selecting(Pod pod) {
        List<T> found = new ArrayList<>();
        if (!keysById.isEmpty()) {
            collect(new Key(pod.namespace(), "", pod.name()), pod, found);
            for (String namespace : List.of(ALL_NAMESPACES, pod.namespace())) {
                collect(new Key(namespace, "", ""), pod, found);
                pod.labels().forEach((label, value) -> collect(new Key(namespace, label, value), pod, found));
            }
        }
        return found;
    }

    private void collect(Key key, Pod pod, List<T> found) {
        for (Entry<T> entry : entries.get(key)) {
            if (entry.selector().selects(pod.labels())) {
                found.add(entry.policy());
            }
        }
    }

    private int crowding(List<Key> keys) {
        return keys.stream().mapToInt(key -> entries.get(key).size()).sum();
    }
}
