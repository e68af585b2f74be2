package dev.toolgate.analysis.learn;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.policy.Snapshot;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Pods to learn from, and the label selector for the learnt policy. */
public final class PodSelection {
    /** Controllers set these for one Pod or one revision, so a selector with them would soon stop matching. */
    private static final Set<String> TRANSIENT_LABELS = Set.of(
            "pod-template-hash",
            "controller-revision-hash",
            "pod-template-generation",
            "controller-uid",
            "job-name",
            "batch.kubernetes.io/controller-uid",
            "batch.kubernetes.io/job-name",
            "batch.kubernetes.io/job-completion-index",
            "statefulset.kubernetes.io/pod-name",
            "apps.kubernetes.io/pod-index",
            "agents.kruise.io/sandbox-id");

    private final boolean named;
    private final List<String> names;
    private final Map<String, String> labels;

    /** Those that only the log describes. Runs can use one name with different labels. */
    private final Set<Pod> logged = new HashSet<>();

    /** The names that are those of a known workload. */
    private final Set<String> workloads;

    private final Snapshot snapshot;
    private String namespace;

    /**
     * Each pattern is {@code namespace/name}. The name is a {@link Pod#workload workload}'s, or else a Pod's, and may end in {@code *}. With none, the choice is the Pods whose
     * labels are in the log.
     */
    public PodSelection(List<String> patterns, Map<String, String> labels, Snapshot snapshot) {
        this.named = !patterns.isEmpty();
        this.namespace = named ? patterns.get(0).split("/", -1)[0] : "";
        for (String pattern : patterns) {
            checkArgument(
                    pattern.matches("[^/]+/([^/*]+\\*?|\\*)") && Format.NAMESPACE.accepts(namespace),
                    "'%s' is not NAMESPACE/NAME or NAMESPACE/PREFIX*",
                    pattern);
            checkArgument(pattern.startsWith(namespace + "/"), "a profile is for one namespace; learn each on its own");
        }
        this.names = patterns.stream()
                .map(pattern -> pattern.substring(namespace.length() + 1))
                .toList();
        this.labels = labels;
        this.snapshot = snapshot;
        this.workloads = known().map(Pod::workload).filter(names::contains).collect(Collectors.toSet());
    }

    String namespace() {
        return namespace;
    }

    boolean isNamed() {
        return named;
    }

    /** Whether a Pod that the log describes is chosen. */
    boolean includes(Pod pod) {
        if (!has(pod, labels) || (named && !(pod.namespace().equals(namespace) && isNamed(pod)))) {
            return false;
        }
        checkArgument(
                namespace.isEmpty() || namespace.equals(pod.namespace()),
                "the log has runs in the namespaces %s and %s; choose one with --pod 'NAMESPACE/*'",
                namespace,
                pod.namespace());
        namespace = pod.namespace();
        logged.add(pod);
        return true;
    }

    /** A Pod that is gone has no labels to check, so a bare {@code *} is not enough to choose it. */
    boolean includes(String name) {
        Pod pod = SimulatedCaller.find(namespace, name, snapshot);
        return pod != null
                ? has(pod, labels) && isNamed(pod)
                : names.stream().anyMatch(pattern -> !pattern.equals("*") && fits(pattern, name));
    }

    private boolean isNamed(Pod pod) {
        return names.stream()
                .anyMatch(pattern ->
                        pattern.equals(pod.workload()) || (!workloads.contains(pattern) && fits(pattern, pod.name())));
    }

    /** Whether the Pod may be left out only because it is gone. A workload's Pods are usually named after it. */
    boolean misses(String name) {
        return names.stream().anyMatch(pattern -> pattern.equals("*") || name.startsWith(pattern + "-"))
                && SimulatedCaller.find(namespace, name, snapshot) == null;
    }

    /** The labels that were given, or else those that all chosen Pods share, without the transient ones. */
    SortedMap<String, String> selector() {
        if (!labels.isEmpty()) {
            return new TreeMap<>(labels);
        }
        List<Pod> chosen = Stream.concat(logged.stream(), known().filter(pod -> includes(pod.name())))
                .toList();
        SortedMap<String, String> shared =
                new TreeMap<>(chosen.isEmpty() ? Map.of() : chosen.get(0).labels());
        chosen.forEach(pod -> shared.entrySet().retainAll(pod.labels().entrySet()));
        shared.keySet().removeIf(key -> TRANSIENT_LABELS.contains(key) || Mark.isLabel(key) || key.equals(Pod.BLOCKED));
        checkArgument(
                !shared.isEmpty()
                        || (logged.stream().anyMatch(pod -> pod.location().equals(Pod.COMMAND_LINE))
                                && chosen.stream().allMatch(pod -> pod.labels().isEmpty())),
                "%s; give the selector as --label KEY=VALUE",
                chosen.isEmpty() ? "the chosen Pods are no longer known" : "the chosen Pods share no lasting label");
        return shared;
    }

    /** The Pods that the selector matches although they were not chosen. */
    List<String> alsoSelected() {
        Map<String, String> selector = selector();
        return known().filter(pod -> has(pod, selector) && !includes(pod.name()))
                .map(Pod::name)
                .sorted()
                .toList();
    }

    private Stream<Pod> known() {
        return snapshot.inventory().all(Pod.class).filter(pod -> pod.namespace().equals(namespace));
    }

    private static boolean has(Pod pod, Map<String, String> labels) {
        return pod.labels().entrySet().containsAll(labels.entrySet());
    }

    private static boolean fits(String pattern, String name) {
        return pattern.endsWith("*")
                ? name.startsWith(pattern.substring(0, pattern.length() - 1))
                : pattern.equals(name);
    }
}
