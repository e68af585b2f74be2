package dev.toolgate.manifest;

import com.google.common.base.CaseFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A Kubernetes label selector. Each entry of {@code matchLabels} is an {@code In} with one value. */
public record LabelSelector(List<Requirement> requirements) {
    public static final LabelSelector EVERYTHING = new LabelSelector(List.of());

    public enum Operator {
        IN,
        NOT_IN,
        EXISTS,
        DOES_NOT_EXIST;

        @Override
        public String toString() {
            return CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, name());
        }
    }

    public record Requirement(String key, Operator operator, Set<String> values) {
        public boolean holdsFor(Map<String, String> labels) {
            String value = labels.get(key);
            return switch (operator) {
                case IN -> value != null && values.contains(value);
                case NOT_IN -> value == null || !values.contains(value);
                case EXISTS -> value != null;
                case DOES_NOT_EXIST -> value == null;
            };
        }
    }

    /** It selects the Pods that this one would with some marks, or with none. */
    public LabelSelector ignoringMarks() {
        return new LabelSelector(
                requirements.stream().filter(one -> !Mark.isLabel(one.key())).toList());
    }

    public boolean selects(Map<String, String> labels) {
        for (Requirement requirement : requirements) {
            if (!requirement.holdsFor(labels)) {
                return false;
            }
        }
        return true;
    }
}
