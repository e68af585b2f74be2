package dev.toolgate.analysis.check;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.toolgate.manifest.Pod;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds the Pods that a selector matches, trying only those with its rarest label. */
final class KnownPods {
    /** An empty namespace or label stands for all. */
    private record Key(String namespace, String label, String value) {}

    private final ListMultimap<Key, Pod> pods = ArrayListMultimap.create();
    private final Map<Callers, Boolean> answers = new HashMap<>();

    KnownPods(List<Pod> all) {
        for (Pod pod : all) {
            for (String namespace : List.of(pod.namespace(), "")) {
                pods.put(new Key(namespace, "", ""), pod);
                Callers.labels(pod).forEach((label, value) -> pods.put(new Key(namespace, label, value), pod));
            }
        }
    }

    boolean isEmpty() {
        return pods.isEmpty();
    }

    boolean anyAmong(Callers callers) {
        return answers.computeIfAbsent(callers, key -> among(key).findAny().isPresent());
    }

    Stream<Pod> among(Callers callers) {
        return callers
                .inRequirements()
                .map(label -> label.values().stream()
                        .sorted()
                        .map(value -> pods.get(new Key(callers.namespace(), label.key(), value)))
                        .toList())
                .min(Comparator.comparingInt(
                        lists -> lists.stream().mapToInt(List::size).sum()))
                .orElseGet(() -> List.of(pods.get(new Key(callers.namespace(), "", ""))))
                .stream()
                .flatMap(List::stream)
                .filter(callers::includes);
    }
}
