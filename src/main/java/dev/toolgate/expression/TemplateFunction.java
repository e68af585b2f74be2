package dev.toolgate.expression;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A function that templates can call: Go's built-in ones, then the helpers, which take their subject last. */
record TemplateFunction(String name, int minArguments, int maxArguments, Shape result, Body body) {
    interface Body {
        @Nullable
        Object apply(Arguments arguments);
    }

    record Arguments(List<@Nullable Object> all, Budget budget) {
        @Nullable
        Object get(int index) {
            return all.get(index);
        }

        String text(int index) {
            return GoValues.string(get(index));
        }

        List<@Nullable Object> rest() {
            return all.subList(1, all.size());
        }
    }

    private static final int MANY = Integer.MAX_VALUE;

    static final ImmutableMap<String, TemplateFunction> ALL = Maps.uniqueIndex(
            List.of(
                    any("and", 1, MANY, TemplateFunction::lazy),
                    any("or", 1, MANY, TemplateFunction::lazy),
                    test("not", 1, in -> !GoValues.truth(in.get(0))),
                    new TemplateFunction(
                            "eq",
                            2,
                            MANY,
                            Shape.Plain.BOOL,
                            in -> in.rest().stream().anyMatch(other -> GoValues.equal(in.get(0), other))),
                    test("ne", 2, in -> !GoValues.equal(in.get(0), in.get(1))),
                    order("lt", sign -> sign < 0),
                    order("le", sign -> sign <= 0),
                    order("gt", sign -> sign > 0),
                    order("ge", sign -> sign >= 0),
                    new TemplateFunction("len", 1, 1, Shape.Plain.INT, in -> (long) GoValues.length(in.get(0))),
                    any("index", 1, MANY, TemplateFunction::index),
                    any("slice", 1, 4, TemplateFunction::slice),
                    text("print", 0, MANY, in -> GoFormat.print(in.all(), in.budget())),
                    text("println", 0, MANY, in -> joined(in.all().stream(), " ", in.budget()) + "\n"),
                    text("printf", 1, MANY, in -> GoFormat.printf(in.text(0), in.rest(), in.budget())),
                    escaper("html", GoText::html),
                    escaper("js", GoText::js),
                    escaper("urlquery", GoText::urlQuery),
                    any(
                            "default",
                            1,
                            2,
                            in -> in.all().size() == 2 && GoValues.truth(in.get(1)) ? in.get(1) : in.get(0)),
                    text("json", 1, 1, in -> json(in.get(0), in.budget())),
                    any("fromJson", 1, 1, in -> fromJson(in, false)),
                    any("mustFromJson", 1, 1, in -> fromJson(in, true)),
                    test("kindIs", 2, in -> in.text(0).equals(GoValues.kind(in.get(1)))),
                    text("trim", 1, 1, in -> CharMatcher.whitespace().trimFrom(in.text(0))),
                    text("lower", 1, 1, in -> GoText.mapCase(in.text(0), false)),
                    text("upper", 1, 1, in -> GoText.mapCase(in.text(0), true)),
                    test("contains", 2, TemplateFunction::contains),
                    test("hasPrefix", 2, in -> in.text(1).startsWith(in.text(0))),
                    test("hasSuffix", 2, in -> in.text(1).endsWith(in.text(0))),
                    text("trimPrefix", 2, 2, in -> trimPrefix(in.text(0), in.text(1))),
                    text("trimSuffix", 2, 2, in -> trimSuffix(in.text(0), in.text(1))),
                    text("replace", 3, 3, in -> replace(in.text(0), in.text(1), in.text(2), in.budget())),
                    new TemplateFunction(
                            "splitList",
                            2,
                            2,
                            new Shape.ListOf(Shape.Plain.STRING),
                            in -> split(in.text(0), in.text(1), in.budget())),
                    text("join", 2, 2, TemplateFunction::join),
                    any("fail", 1, 1, TemplateFunction::fail),
                    any("values", 1, 1, TemplateFunction::values),
                    any("first", 1, 1, TemplateFunction::first)),
            TemplateFunction::name);

    @Nullable
    Object call(List<@Nullable Object> arguments, Budget budget) {
        try {
            Object value = body.apply(new Arguments(arguments, budget));
            budget.spend(value instanceof String text ? text.length() : 0);
            return value;
        } catch (Failure failure) {
            throw failure.at(name);
        }
    }

    String arity() {
        String count = minArguments == maxArguments
                ? "" + minArguments
                : maxArguments == MANY ? "at least " + minArguments : minArguments + " to " + maxArguments;
        return count + (count.endsWith("1") ? " argument" : " arguments");
    }

    private static TemplateFunction any(String name, int minArguments, int maxArguments, Body body) {
        return new TemplateFunction(name, minArguments, maxArguments, Shape.Plain.ANY, body);
    }

    private static TemplateFunction text(String name, int minArguments, int maxArguments, Body body) {
        return new TemplateFunction(name, minArguments, maxArguments, Shape.Plain.STRING, body);
    }

    private static TemplateFunction test(String name, int count, Body body) {
        return new TemplateFunction(name, count, count, Shape.Plain.BOOL, body);
    }

    private static TemplateFunction order(String name, IntPredicate holds) {
        return test(name, 2, in -> holds.test(GoValues.compare(in.get(0), in.get(1))));
    }

    private static TemplateFunction escaper(String name, UnaryOperator<String> escape) {
        return text(name, 0, MANY, in -> {
            List<@Nullable Object> values = new ArrayList<>(in.all());
            values.replaceAll(value -> value == null ? GoFormat.shown(null, in.budget()) : value);
            return escape.apply(GoFormat.print(values, in.budget()));
        });
    }

    private static Object lazy(Arguments unused) {
        throw new IllegalStateException("TemplateRun evaluates and and or itself, as they skip arguments");
    }

    private static @Nullable Object index(Arguments in) {
        Object value = in.get(0);
        for (Object key : in.rest()) {
            in.budget().spend(value instanceof String text ? text.length() : 0);
            value = GoValues.index(value, key);
        }
        return value;
    }

    private static Object slice(Arguments in) {
        in.budget().spend(GoValues.length(in.get(0)));
        return GoValues.slice(in.get(0), in.rest());
    }

    private static String json(@Nullable Object value, Budget budget) {
        if (value instanceof List<?> list) {
            budget.steps(list.size());
            return list.stream().map(item -> json(item, budget)).collect(Collectors.joining(",", "[", "]"));
        }
        if (value instanceof Map<?, ?> map) {
            return jsonObject(GoValues.keys(map, budget), map, budget);
        }
        if (value instanceof GoValues.Struct struct) {
            Map<String, Object> fields = struct.fields();
            return jsonObject(fields.keySet(), fields, budget);
        }
        if (value instanceof Double number) {
            return GoNumbers.json(number);
        }
        return value instanceof String text ? GoText.json(text) : String.valueOf(value);
    }

    private static String jsonObject(Collection<String> keys, Map<?, ?> map, Budget budget) {
        return keys.stream()
                .map(key -> GoText.json(key) + ":" + json(map.get(key), budget))
                .collect(Collectors.joining(",", "{", "}"));
    }

    private static @Nullable Object fromJson(Arguments in, boolean must) {
        String text = in.text(0);
        in.budget().steps(text.length() + 64L);
        try {
            return Json.read(text, null);
        } catch (Failure failure) {
            if (must) {
                throw failure;
            }
            return null;
        }
    }

    private static boolean contains(Arguments in) {
        in.budget().search(in.text(1), in.text(0));
        return in.text(1).contains(in.text(0));
    }

    private static String trimPrefix(String prefix, String text) {
        return text.startsWith(prefix) ? text.substring(prefix.length()) : text;
    }

    private static String trimSuffix(String suffix, String text) {
        return text.endsWith(suffix) ? text.substring(0, text.length() - suffix.length()) : text;
    }

    private static String replace(String old, String replacement, String text, Budget budget) {
        budget.replace(text, old, replacement);
        if (old.isEmpty() && !text.isEmpty()) {
            return replacement + String.join(replacement, split("", text, budget)) + replacement;
        }
        return text.replace(old, replacement);
    }

    private static List<String> split(String separator, String text, Budget budget) {
        budget.search(text, separator);
        Stream<String> parts = separator.isEmpty()
                ? text.codePoints().mapToObj(Character::toString)
                : Splitter.on(separator).splitToStream(text);
        List<String> paid = new ArrayList<>();
        parts.forEach(part -> {
            budget.steps(1);
            paid.add(part);
        });
        return paid;
    }

    private static String join(Arguments in) {
        Stream<?> items = in.get(1) instanceof List<?> list ? list.stream() : Stream.ofNullable(in.get(1));
        in.budget().steps(in.get(1) instanceof List<?> list ? list.size() : 0);
        return joined(items.filter(Objects::nonNull), in.text(0), in.budget());
    }

    private static String joined(Stream<?> items, String separator, Budget budget) {
        return items.map(item -> {
                    budget.spend(separator.length());
                    return GoFormat.plain(item, budget);
                })
                .collect(Collectors.joining(separator));
    }

    private static Object fail(Arguments in) {
        throw new Failure("the template gave up", in.text(0));
    }

    private static Object values(Arguments in) {
        if (in.get(0) instanceof Map<?, ?> map) {
            return GoValues.keys(map, in.budget()).stream()
                    .map(key -> GoValues.index(map, key))
                    .toList();
        }
        throw GoValues.wrong("map", in.get(0));
    }

    private static @Nullable Object first(Arguments in) {
        if (in.get(0) instanceof List<?> list) {
            return list.isEmpty() ? null : list.get(0);
        }
        throw GoValues.wrong("slice", in.get(0));
    }
}
