package dev.toolgate.manifest.read;

import com.google.common.collect.ImmutableMap;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.LabelSelector.Operator;
import dev.toolgate.manifest.LabelSelector.Requirement;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Reads labels and selectors. A requirement with an error is left out, so a broken selector matches more Pods, never
 * fewer.
 */
final class LabelReader {
    private LabelReader() {}

    static Map<String, String> labels(Field field) {
        Map<String, String> labels = new LinkedHashMap<>();
        for (String key : field.mapping().keys()) {
            Field label = field.get(key);
            if (!Format.LABEL_KEY.accepts(key)) {
                label.fail("is not " + Format.LABEL_KEY.description());
            }
            String value = label.text(Format.LABEL_VALUE);
            if (!label.failed()) {
                labels.put(key, value);
            }
        }
        return ImmutableMap.copyOf(labels);
    }

    /** A selector written as plain labels. */
    static LabelSelector allOf(Field field) {
        return new LabelSelector(labels(field).entrySet().stream()
                .map(label -> new Requirement(label.getKey(), Operator.IN, Set.of(label.getValue())))
                .toList());
    }

    static LabelSelector selector(Field field) {
        field.only("matchLabels", "matchExpressions");
        List<Requirement> requirements =
                new ArrayList<>(allOf(field.get("matchLabels")).requirements());
        for (Field expression : field.get("matchExpressions").items()) {
            requirement(expression).ifPresent(requirements::add);
        }
        return new LabelSelector(List.copyOf(requirements));
    }

    private static Optional<Requirement> requirement(Field field) {
        field.only("key", "operator", "values");
        Field key = field.require("key");
        Field operator = field.require("operator");
        Field values = field.get("values");
        List<Field> items = values.items();
        Requirement requirement = new Requirement(
                key.text(Format.LABEL_KEY),
                operator.oneOf(Operator.class, Operator.EXISTS),
                Set.copyOf(items.stream()
                        .map(item -> item.text(Format.LABEL_VALUE))
                        .toList()));
        boolean takesValues = requirement.operator() == Operator.IN || requirement.operator() == Operator.NOT_IN;
        if (!operator.failed() && takesValues == items.isEmpty()) {
            values.fail(requirement.operator() + (takesValues ? " needs at least one value" : " takes no values"));
        }
        boolean failed =
                Stream.concat(Stream.of(key, operator, values), items.stream()).anyMatch(Field::failed);
        return failed ? Optional.empty() : Optional.of(requirement);
    }
}
