package dev.toolgate.schema;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The shape of a value, in the part of JSON Schema that a CRD may use too. */
record Schema(Map<String, Object> keywords, List<Property> properties, Schema element) {
    static final Schema TEXT = typed("string");
    static final Schema FLAG = typed("boolean");
    static final Schema INTEGER = typed("integer");
    /** Kept whole by an API server, for the gateway to judge. */
    static final Schema ANYTHING = new Schema(Map.of("x-kubernetes-preserve-unknown-fields", true), List.of(), null);

    record Property(String name, boolean required, Schema schema) {}

    static Property required(String name, Schema schema, String description) {
        return new Property(name, true, schema.with("description", description));
    }

    static Property optional(String name, Schema schema, String description) {
        return new Property(name, false, schema.with("description", description));
    }

    static Schema object(Property... properties) {
        return new Schema(Map.of("type", "object"), List.of(properties), null);
    }

    static Schema listOf(Schema item) {
        return new Schema(Map.of("type", "array"), List.of(), item);
    }

    static Schema mapOf(Schema value) {
        return new Schema(Map.of("type", "object"), List.of(), value);
    }

    static Schema oneOf(Object... choices) {
        return TEXT.with("enum", Stream.of(choices).map(String::valueOf).toList());
    }

    static Schema between(int least, int most) {
        return INTEGER.with("minimum", least).with("maximum", most);
    }

    Schema with(String keyword, Object value) {
        Map<String, Object> more = new LinkedHashMap<>(keywords);
        more.put(keyword, value);
        return new Schema(more, properties, element);
    }

    boolean isList() {
        return "array".equals(keywords.get("type"));
    }

    /** @param closed whether to refuse unknown fields, which an editor must be told and an API server must not */
    Map<String, Object> render(boolean closed) {
        Map<String, Object> rendered = new LinkedHashMap<>(keywords);
        if (element != null) {
            rendered.put(isList() ? "items" : "additionalProperties", element.render(closed));
        }
        if (properties.isEmpty()) {
            return rendered;
        }
        List<String> required = new ArrayList<>();
        Map<String, Object> fields = new LinkedHashMap<>();
        for (Property property : properties) {
            fields.put(property.name(), property.schema().render(closed));
            if (property.required()) {
                required.add(property.name());
            }
        }
        if (!required.isEmpty()) {
            rendered.put("required", required);
        }
        if (closed) {
            rendered.put("additionalProperties", false);
        }
        rendered.put("properties", fields);
        return rendered;
    }

    private static Schema typed(String type) {
        return new Schema(Map.of("type", type), List.of(), null);
    }
}
