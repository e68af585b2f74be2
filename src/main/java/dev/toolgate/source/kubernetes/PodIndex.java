package dev.toolgate.source.kubernetes;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Table;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Finds whether a selector matches any Pod. It tries only the Pods that have one of the selector's required labels. */
final class PodIndex {
    private record Key(String namespace, String label, String value) {}

    private final SetMultimap<Key, String> names =
            MultimapBuilder.hashKeys().hashSetValues(1).build();
    private final Table<String, String, Pod> pods = HashBasedTable.create();

    void add(Pod pod) {
        pods.put(pod.namespace(), pod.name(), pod);
        pod.labels().forEach((label, value) -> names.put(new Key(pod.namespace(), label, value), pod.name()));
    }

    void remove(Pod pod) {
        pods.remove(pod.namespace(), pod.name());
        pod.labels().forEach((label, value) -> names.remove(new Key(pod.namespace(), label, value), pod.name()));
    }

    /** The namespaces in which the policy selects a Pod. */
    Stream<String> namespacesOf(Policy policy) {
        String governed = policy.governedNamespace();
        return (governed.isEmpty() ? pods.rowKeySet().stream() : Stream.of(governed))
                .filter(namespace -> selectsAny(policy.selector(), namespace));
    }

    private boolean selectsAny(LabelSelector selector, String namespace) {
        Map<String, Pod> local = pods.row(namespace);
        return selector.requirements().stream()
                .filter(requirement -> requirement.operator() == LabelSelector.Operator.IN)
                .map(requirement -> requirement.values().stream()
                        .map(value -> names.get(new Key(namespace, requirement.key(), value)))
                        .toList())
                .min(Comparator.comparingInt(
                        sets -> sets.stream().mapToInt(Set::size).sum()))
                .orElse(List.of(local.keySet()))
                .stream()
                .flatMap(Set::stream)
                .anyMatch(
                        name -> selector.selects(requireNonNull(local.get(name)).labels()));
    }
}
