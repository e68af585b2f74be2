package dev.toolgate.schema;

import static dev.toolgate.manual.Markdown.code;
import static dev.toolgate.manual.Markdown.plain;

import dev.toolgate.manual.Markdown;
import dev.toolgate.schema.Schema.Property;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Every field of the policy kinds, from the same model as the CRDs. A shape that recurs is spelt out once. */
public final class FieldsPage {
    private final Map<List<Property>, String> firstPaths = new HashMap<>();

    public static Markdown write() {
        Markdown page = new Markdown().block("# Fields").block("""
                        These are the fields of each kind's `spec`. `[]` marks a list. Each kind has a `Global` form with the same fields,
                        which selects Pods in every namespace. A missing `metadata.namespace` is `default`.""");
        FieldsPage fields = new FieldsPage();
        for (Definition definition : Definition.ALL) {
            if (!definition.kind().isGlobal()) {
                page.block("## " + definition.kind())
                        .table(List.of("Field", "Type", "Meaning"), fields.rows(definition, "", definition.spec()));
            }
        }
        return page;
    }

    private List<List<String>> rows(Definition definition, String prefix, Schema object) {
        List<List<String>> rows = new ArrayList<>();
        for (Property property : object.properties()) {
            Schema schema = property.schema();
            Schema item = schema.element() == null ? schema : schema.element();
            String path = prefix + property.name() + (schema.element() == null ? "" : schema.isList() ? "[]" : ".NAME");
            String first = item.properties().isEmpty()
                    ? null
                    : firstPaths.putIfAbsent(item.properties(), "%s's %s".formatted(definition.kind(), code(path)));
            rows.add(List.of(
                    code(path),
                    (first == null ? type(item.keywords()) : "as " + first) + (property.required() ? ", required" : ""),
                    plain((String) schema.keywords().get("description"))));
            if (first == null) {
                rows.addAll(rows(definition, path + ".", item));
            }
        }
        return rows;
    }

    private static String type(Map<String, Object> keywords) {
        if (keywords.get("enum") instanceof List<?> choices) {
            return choices.stream().map(choice -> code((String) choice)).collect(Collectors.joining(", "));
        }
        return keywords.containsKey("minimum")
                ? keywords.get("minimum") + " to " + keywords.get("maximum")
                : (String) keywords.get("type");
    }
}
