package dev.toolgate.analysis.check;

import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Pod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Files values by the callers and the place they are about. A search stops at its first hit, and does not try values
 * about other namespaces, other values of a label, or other places. This keeps comparing policies near linear.
 */
final class ScopeIndex<T> {
    /** As a namespace or a label's value, it leads to the entries of them all. */
    private static final String ANY = "*";

    /** The label under which a selector that insists on none is filed. */
    private static final String NO_LABEL = "";

    private record Entry<T>(Callers callers, T value) {}

    private record Shelf(String namespace, String label, String value) {}

    private final Map<Shelf, NavigableMap<String, List<Entry<T>>>> shelves = new HashMap<>();
    private final Map<Shelf, Integer> crowding = new HashMap<>();
    private final Map<String, Set<String>> labelsByNamespace = new HashMap<>();

    void add(Callers callers, DestinationSet place, T value) {
        Optional<LabelSelector.Requirement> rarest = callers.insistences()
                .min(Comparator.comparingInt(label -> label.values().stream()
                        .mapToInt(one -> crowding.getOrDefault(new Shelf(ANY, label.key(), one), 0))
                        .sum()));
        String label = rarest.map(LabelSelector.Requirement::key).orElse(NO_LABEL);
        Set<String> values =
                Sets.union(rarest.map(LabelSelector.Requirement::values).orElse(Set.of()), Set.of(ANY));
        Entry<T> entry = new Entry<>(callers, value);
        for (String namespace : List.of(callers.namespace(), ANY)) {
            labelsByNamespace.computeIfAbsent(namespace, key -> new TreeSet<>()).add(label);
            for (String one : values) {
                Shelf shelf = new Shelf(namespace, label, one);
                crowding.merge(shelf, 1, Integer::sum);
                shelves.computeIfAbsent(shelf, key -> new TreeMap<>())
                        .computeIfAbsent(place.key(), key -> new ArrayList<>(1))
                        .add(entry);
            }
        }
    }

    /** A value that is about some of those callers and some of that place. */
    Optional<T> meeting(Callers callers, DestinationSet place, Predicate<T> wanted) {
        List<Shelf> candidates = new ArrayList<>();
        for (String namespace : callers.namespace().isEmpty() ? List.of(ANY) : List.of(callers.namespace(), "")) {
            for (String label : labelsByNamespace.getOrDefault(namespace, Set.of())) {
                callers.insistences()
                        .filter(own -> own.key().equals(label))
                        .findFirst()
                        .map(own -> own.values().stream().sorted())
                        .orElseGet(() -> Stream.of(ANY))
                        .forEach(value -> candidates.add(new Shelf(namespace, label, value)));
            }
        }
        return find(candidates, place, true, entry -> entry.callers().meets(callers) && wanted.test(entry.value()));
    }

    /** A value that is about all of those callers and all of that place. */
    Optional<T> covering(Callers callers, DestinationSet place, Predicate<T> wanted) {
        Map<String, String> sample = new TreeMap<>();
        callers.insistences().forEach(own -> own.values().forEach(value -> sample.put(own.key(), value)));
        return find(
                shelvesOf(callers.namespace(), sample),
                place,
                false,
                entry -> entry.callers().includes(callers) && wanted.test(entry.value()));
    }

    /** A value that is about that Pod and all of that place. */
    Optional<T> covering(Pod pod, DestinationSet place) {
        return find(
                shelvesOf(pod.namespace(), Callers.labels(pod)),
                place,
                false,
                entry -> entry.callers().includes(pod));
    }

    private static List<Shelf> shelvesOf(String own, Map<String, String> labels) {
        List<Shelf> found = new ArrayList<>();
        for (String namespace : own.isEmpty() ? List.of(own) : List.of(own, "")) {
            found.add(new Shelf(namespace, NO_LABEL, ANY));
            labels.forEach((label, value) -> found.add(new Shelf(namespace, label, value)));
        }
        return found;
    }

    private Optional<T> find(
            List<Shelf> candidates, DestinationSet place, boolean alsoInside, Predicate<Entry<T>> wanted) {
        String key = place.key();
        for (Shelf shelf : candidates) {
            NavigableMap<String, List<Entry<T>>> places = shelves.get(shelf);
            if (places == null) {
                continue;
            }
            Iterable<List<Entry<T>>> inside = alsoInside
                    ? places.subMap(key, false, key + Character.MAX_VALUE, false)
                            .values()
                    : List.of();
            for (Entry<T> entry : Iterables.concat(Iterables.concat(around(places, key), inside))) {
                if (wanted.test(entry)) {
                    return Optional.of(entry.value());
                }
            }
        }
        return Optional.empty();
    }

    /** The values of the keys that start this key, longest first. */
    private static <V> List<V> around(NavigableMap<String, V> places, String key) {
        List<V> found = new ArrayList<>();
        Map.Entry<String, V> next = places.floorEntry(key);
        while (next != null) {
            if (key.startsWith(next.getKey())) {
                found.add(next.getValue());
                next = places.lowerEntry(next.getKey());
            } else {
                next = places.floorEntry(Strings.commonPrefix(key, next.getKey()));
            }
        }
        return found;
    }
}
