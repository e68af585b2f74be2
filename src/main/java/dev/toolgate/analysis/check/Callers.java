package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Every Pod that a policy would select, whether or not it exists.
 *
 * @param namespace empty for all namespaces
 */
record Callers(String namespace, LabelSelector selector) {
    /** Represents any label value that no selector mentions. It is not a valid value, so it equals none of theirs. */
    private static final String OTHER_VALUE = " ";

    /** A Sandbox selects the Pod of its name, so the name counts as a label, under a key that no label can have. */
    private static final String NAME = " name";

    static Callers of(Policy policy) {
        ObjectId id = policy.id();
        LabelSelector.Requirement named =
                new LabelSelector.Requirement(NAME, LabelSelector.Operator.IN, Set.of(id.name()));
        return new Callers(
                policy.governedNamespace(),
                id.kind() == Kind.SANDBOX ? new LabelSelector(List.of(named)) : policy.selector());
    }

    static Map<String, String> labels(Pod pod) {
        Map<String, String> labels = new HashMap<>(pod.labels());
        labels.put(NAME, pod.name());
        return labels;
    }

    Callers ignoringMarks() {
        return new Callers(namespace, selector.ignoringMarks());
    }

    boolean includes(Pod pod) {
        return covers(pod.namespace()) && selector.selects(labels(pod));
    }

    /** Whether every Pod in {@code others} is also in this set. */
    boolean includes(Callers others) {
        return covers(others.namespace)
                && selector.requirements().stream().noneMatch(own -> others.canSatisfy(List.of(opposite(own))));
    }

    /** Whether some Pod could be in both sets. */
    boolean overlaps(Callers others) {
        return (covers(others.namespace) || others.covers(namespace)) && canSatisfy(others.selector.requirements());
    }

    /** The selector's {@code In} requirements, which include its {@code matchLabels}. */
    Stream<LabelSelector.Requirement> inRequirements() {
        return selector.requirements().stream().filter(own -> own.operator() == LabelSelector.Operator.IN);
    }

    /** As in "any Pod in namespace team". */
    String where() {
        return namespace.isEmpty() ? "in any namespace" : "in namespace " + namespace;
    }

    private boolean covers(String other) {
        return namespace.isEmpty() || namespace.equals(other);
    }

    private boolean canSatisfy(List<LabelSelector.Requirement> more) {
        return Stream.concat(selector.requirements().stream(), more.stream())
                .collect(Collectors.groupingBy(LabelSelector.Requirement::key))
                .entrySet()
                .stream()
                .allMatch(label -> canHold(label.getKey(), new LabelSelector(label.getValue())));
    }

    private static boolean canHold(String label, LabelSelector onLabel) {
        return onLabel.selects(Map.of())
                || onLabel.selects(Map.of(label, OTHER_VALUE))
                || onLabel.requirements().stream()
                        .flatMap(requirement -> requirement.values().stream())
                        .anyMatch(value -> onLabel.selects(Map.of(label, value)));
    }

    private static LabelSelector.Requirement opposite(LabelSelector.Requirement requirement) {
        LabelSelector.Operator operator = switch (requirement.operator()) {
            case IN -> LabelSelector.Operator.NOT_IN;
            case NOT_IN -> LabelSelector.Operator.IN;
            case EXISTS -> LabelSelector.Operator.DOES_NOT_EXIST;
            case DOES_NOT_EXIST -> LabelSelector.Operator.EXISTS;
        };
        return new LabelSelector.Requirement(requirement.key(), operator, requirement.values());
    }
}
