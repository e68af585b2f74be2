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
 * Indexes values by callers and destinations. A search stops at its first hit, and skips the entries for other
 * namespaces, label values and destinations, so comparing all policies takes near-linear time.
 */
final class ScopeIndex<T> {
    /** As a bucket's namespace or label value, it means that the bucket holds the entries for all of them. */
    private static final String ANY = "*";

    /** The bucket label for a selector with no {@code In} requirement. */
    private static final String NO_LABEL = "";

    private record Entry<T>(Callers callers, T value) {}

    private record Bucket(String namespace, String label, String value) {}

    private final Map<Bucket, NavigableMap<String, List<Entry<T>>>> buckets = new HashMap<>();
    private final Map<Bucket, Integer> bucketSizes = new HashMap<>();
    private final Map<String, Set<String>> labelsByNamespace = new HashMap<>();

    void add(Callers callers, DestinationSet destinations, T value) {
        Optional<LabelSelector.Requirement> rarest = callers.inRequirements()
                .min(Comparator.comparingInt(label -> label.values().stream()
                        .mapToInt(one -> bucketSizes.getOrDefault(new Bucket(ANY, label.key(), one), 0))
                        .sum()));
        String label = rarest.map(LabelSelector.Requirement::key).orElse(NO_LABEL);
        Set<String> values =
                Sets.union(rarest.map(LabelSelector.Requirement::values).orElse(Set.of()), Set.of(ANY));
        Entry<T> entry = new Entry<>(callers, value);
        for (String namespace : List.of(callers.namespace(), ANY)) {
            labelsByNamespace.computeIfAbsent(namespace, key -> new TreeSet<>()).add(label);
            for (String one : values) {
                Bucket bucket = new Bucket(namespace, label, one);
                bucketSizes.merge(bucket, 1, Integer::sum);
                buckets.computeIfAbsent(bucket, key -> new TreeMap<>())
                        .computeIfAbsent(destinations.key(), key -> new ArrayList<>(1))
                        .add(entry);
            }
        }
    }

    /** Finds a value whose callers and destinations both overlap the given ones. */
    Optional<T> findOverlapping(Callers callers, DestinationSet destinations, Predicate<T> wanted) {
        List<Bucket> candidates = new ArrayList<>();
        for (String namespace : callers.namespace().isEmpty() ? List.of(ANY) : List.of(callers.namespace(), "")) {
            for (String label : labelsByNamespace.getOrDefault(namespace, Set.of())) {
                callers.inRequirements()
                        .filter(own -> own.key().equals(label))
                        .findFirst()
                        .map(own -> own.values().stream().sorted())
                        .orElseGet(() -> Stream.of(ANY))
                        .forEach(value -> candidates.add(new Bucket(namespace, label, value)));
            }
        }
        return find(
                candidates,
                destinations,
                true,
                entry -> entry.callers().overlaps(callers) && wanted.test(entry.value()));
    }

    /** Finds a value whose callers and destinations include all the given ones. */
    Optional<T> findCovering(Callers callers, DestinationSet destinations, Predicate<T> wanted) {
        Map<String, String> sample = new TreeMap<>();
        callers.inRequirements().forEach(own -> own.values().forEach(value -> sample.put(own.key(), value)));
        return find(
                bucketsOf(callers.namespace(), sample),
                destinations,
                false,
                entry -> entry.callers().includes(callers) && wanted.test(entry.value()));
    }

    /** Finds a value whose callers include that Pod, and whose destinations include all the given ones. */
    Optional<T> findCovering(Pod pod, DestinationSet destinations) {
        return find(
                bucketsOf(pod.namespace(), Callers.labels(pod)),
                destinations,
                false,
                entry -> entry.callers().includes(pod));
    }

    private static List<Bucket> bucketsOf(String own, Map<String, String> labels) {
        List<Bucket> found = new ArrayList<>();
        for (String namespace : own.isEmpty() ? List.of(own) : List.of(own, "")) {
            found.add(new Bucket(namespace, NO_LABEL, ANY));
            labels.forEach((label, value) -> found.add(new Bucket(namespace, label, value)));
        }
        return found;
    }

    private Optional<T> find(
            List<Bucket> candidates, DestinationSet destinations, boolean alsoInside, Predicate<Entry<T>> wanted) {
        String key = destinations.key();
        for (Bucket bucket : candidates) {
            NavigableMap<String, List<Entry<T>>> destinationSets = buckets.get(bucket);
            if (destinationSets == null) {
                continue;
            }
            Iterable<List<Entry<T>>> inside = alsoInside
                    ? destinationSets
                            .subMap(key, false, key + Character.MAX_VALUE, false)
                            .values()
                    : List.of();
            for (Entry<T> entry : Iterables.concat(Iterables.concat(enclosing(destinationSets, key), inside))) {
                if (wanted.test(entry)) {
                    return Optional.of(entry.value());
                }
            }
        }
        return Optional.empty();
    }

    /** The values whose keys are prefixes of this key, longest first. */
    private static <V> List<V> enclosing(NavigableMap<String, V> destinationSets, String key) {
        List<V> found = new ArrayList<>();
        Map.Entry<String, V> next = destinationSets.floorEntry(key);
        while (next != null) {
            if (key.startsWith(next.getKey())) {
                found.add(next.getValue());
                next = destinationSets.lowerEntry(next.getKey());
            } else {
                next = destinationSets.floorEntry(Strings.commonPrefix(key, next.getKey()));
            }
        }
        return found;
    }
}
