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
    /** Stands for the values that no selector mentions, as no label can hold it. */
    private static final String OTHER_VALUE = " ";

    /** A Sandbox selects the Pod of its name, so the name counts as a label, under a key that no label can have. */
    private static final String NAME = " name";

    static Callers of(Policy policy) {
        ObjectId id = policy.id();
        LabelSelector.Requirement named =
                new LabelSelector.Requirement(NAME, LabelSelector.Operator.IN, Set.of(id.name()));
        return new Callers(
                id.namespace(), id.kind() == Kind.SANDBOX ? new LabelSelector(List.of(named)) : policy.selector());
    }

    static Map<String, String> labels(Pod pod) {
        Map<String, String> labels = new HashMap<>(pod.labels());
        labels.put(NAME, pod.name());
        return labels;
    }

    boolean includes(Pod pod) {
        return covers(pod.namespace()) && selector.selects(labels(pod));
    }

    /** Whether each of the others is one of these. */
    boolean includes(Callers others) {
        return covers(others.namespace)
                && selector.requirements().stream().noneMatch(own -> others.canMeet(List.of(opposite(own))));
    }

    /** Whether one Pod could be among both. */
    boolean meets(Callers others) {
        return (covers(others.namespace) || others.covers(namespace)) && canMeet(others.selector.requirements());
    }

    /** The requirements that list the values a label may have. */
    Stream<LabelSelector.Requirement> insistences() {
        return selector.requirements().stream().filter(own -> own.operator() == LabelSelector.Operator.IN);
    }

    /** As in "any Pod in namespace team". */
    String where() {
        return namespace.isEmpty() ? "in any namespace" : "in namespace " + namespace;
    }

    private boolean covers(String other) {
        return namespace.isEmpty() || namespace.equals(other);
    }

    private boolean canMeet(List<LabelSelector.Requirement> more) {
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
