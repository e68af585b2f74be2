package dev.toolgate.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ForwardingMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Go's rules for the values of a template: null, Boolean, Long, Double, String, List, Map and {@link Struct}. A
 * string is measured, indexed and ordered by its UTF-8 bytes.
 */
final class GoValues {
    private GoValues() {}

    record Struct(Shape.Fields shape, Facts facts) {
        Map<String, Object> fields() {
            Map<String, Object> fields = new LinkedHashMap<>();
            for (Shape.Member member : shape.members()) {
                if (!member.method() && !member.template().isEmpty()) {
                    fields.put(member.template(), typed(member.read(facts), member.shape()));
                }
            }
            return fields;
        }
    }

    /** A map that knows the shape of its values, and so what a missing key gives. */
    private static final class TypedMap extends ForwardingMap<Object, Object> {
        private final Map<Object, Object> entries;
        private final Shape element;

        TypedMap(Map<?, ?> entries, Shape element) {
            this.entries = Collections.unmodifiableMap(entries);
            this.element = element;
        }

        @Override
        protected Map<Object, Object> delegate() {
            return entries;
        }

        Object getOrZero(String key) {
            Object zero = element instanceof Shape.MapOf ? Map.of() : element instanceof Shape.ListOf ? List.of() : "";
            return typed(entries.getOrDefault(key, zero), element);
        }
    }

    private static Object typed(Object value, Shape shape) {
        if (shape instanceof Shape.Fields fields) {
            return new Struct(fields, (Facts) value);
        }
        return shape instanceof Shape.MapOf map ? new TypedMap((Map<?, ?>) value, map.element()) : value;
    }

    static @Nullable Object member(@Nullable Object receiver, String name, List<@Nullable Object> arguments) {
        if (receiver instanceof Map && arguments.isEmpty()) {
            return index(receiver, name);
        }
        if (receiver instanceof Struct struct) {
            Shape.Member member = struct.shape().inTemplates(name);
            if (member != null && arguments.size() == (member.method() ? 1 : 0)) {
                String argument = member.method() ? string(arguments.get(0)) : "";
                return typed(member.reader().apply(struct.facts(), argument), member.shape());
            }
        }
        throw new Failure("cannot read " + name + " of " + kind(receiver));
    }

    static @Nullable Object index(@Nullable Object subject, @Nullable Object key) {
        if (subject instanceof Map<?, ?> map) {
            return map instanceof TypedMap typed ? typed.getOrZero(string(key)) : map.get(string(key));
        }
        if (subject instanceof List<?> list) {
            return list.get(position(key, list.size() - 1));
        }
        byte[] bytes = string(subject).getBytes(UTF_8);
        return Byte.toUnsignedLong(bytes[position(key, bytes.length - 1)]);
    }

    static Object slice(@Nullable Object subject, List<@Nullable Object> bounds) {
        int to = length(subject);
        if (bounds.size() == 3 && subject instanceof String) {
            throw new Failure("a string takes at most two bounds");
        }
        for (int i = bounds.size() - 1; i > 0; i--) {
            to = position(bounds.get(i), to);
        }
        int from = bounds.isEmpty() ? 0 : position(bounds.get(0), to);
        return subject instanceof List<?> list
                // A view of a view would grow slower with each slice.
                ? new ArrayList<>(list.subList(from, to))
                : new String(string(subject).getBytes(UTF_8), from, to - from, UTF_8);
    }

    private static int position(@Nullable Object index, int most) {
        if (!(index instanceof Long number)) {
            throw wrong("int", index);
        }
        if (number < 0 || number > most) {
            throw new Failure("index out of range", number.toString());
        }
        return number.intValue();
    }

    static int length(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return list.size();
        }
        return value instanceof Map<?, ?> map ? map.size() : string(value).getBytes(UTF_8).length;
    }

    static List<String> keys(Map<?, ?> map, Budget budget) {
        budget.walk(map.keySet());
        budget.steps(map.size());
        return map.keySet().stream()
                .map(key -> Map.entry(((String) key).getBytes(UTF_8), (String) key))
                .sorted(Map.Entry.comparingByKey(Arrays::compareUnsigned))
                .map(Map.Entry::getValue)
                .toList();
    }

    static boolean truth(@Nullable Object value) {
        if (value instanceof Boolean flag) {
            return flag;
        }
        if (value instanceof Number number) {
            return number.doubleValue() != 0;
        }
        if (value instanceof String text) {
            return !text.isEmpty();
        }
        return value instanceof Struct || (value != null && length(value) > 0);
    }

    static boolean equal(@Nullable Object a, @Nullable Object b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return (a instanceof Boolean && b instanceof Boolean) ? a.equals(b) : compare(a, b) == 0;
    }

    static int compare(@Nullable Object a, @Nullable Object b) {
        if (a instanceof Long x && b instanceof Long y) {
            return x.compareTo(y);
        }
        if (a instanceof Double x && b instanceof Double y) {
            return x < y ? -1 : x > y ? 1 : 0;
        }
        if (a instanceof String x && b instanceof String y) {
            return Arrays.compareUnsigned(x.getBytes(UTF_8), y.getBytes(UTF_8));
        }
        throw new Failure("cannot compare " + kind(a) + " with " + kind(b));
    }

    /** The name that Go's reflection has for a value's kind. */
    static String kind(@Nullable Object value) {
        if (value instanceof Number) {
            return value instanceof Long ? "int" : "float64";
        }
        if (value instanceof String || value instanceof Boolean) {
            return value instanceof String ? "string" : "bool";
        }
        if (value instanceof List || value instanceof Map) {
            return value instanceof List ? "slice" : "map";
        }
        return value == null ? "invalid" : "struct";
    }

    static String string(@Nullable Object value) {
        if (value instanceof String text) {
            return text;
        }
        throw wrong("string", value);
    }

    static Failure wrong(String expected, @Nullable Object value) {
        return new Failure("expected " + expected + ", but got " + (value == null ? "no value" : kind(value)));
    }
}
