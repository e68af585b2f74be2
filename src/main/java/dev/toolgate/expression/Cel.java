package dev.toolgate.expression;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A CEL expression, checked against the variables of its {@link Place}. No class of cel-java loads until one is
 * compiled.
 */
public final class Cel<T extends @Nullable Object> implements Compiled {
    private final String source;
    private final Place place;
    private final Shape shape;
    private final CelProgram program;
    private final Function<@Nullable Object, T> result;

    private Cel(String source, Place place, Shape shape, Function<@Nullable Object, T> result) {
        this.source = source;
        this.place = place;
        this.shape = shape;
        this.program = CelEnvironment.of(place).compile(source, shape);
        this.result = result;
    }

    /**
     * An expression that is true or false. Every factory here throws IllegalArgumentException for an invalid
     * expression.
     */
    public static Cel<Boolean> condition(String source, Place place) {
        return new Cel<>(source, place, Shape.Plain.BOOL, value -> as(Boolean.class, value, "true or false"));
    }

    public static Cel<String> text(String source, Place place) {
        return new Cel<>(source, place, Shape.Plain.STRING, value -> as(String.class, value, "a string"));
    }

    public static Cel<List<String>> names(String source, Place place) {
        return new Cel<>(source, place, new Shape.ListOf(Shape.Plain.STRING), value -> {
            List<?> names = as(List.class, value, "a list of strings");
            return names.stream()
                    .map(name -> as(String.class, name, "a list of strings"))
                    .toList();
        });
    }

    /** An expression that gives any JSON value: a Map, List, String, Number, Boolean or null. */
    @SuppressWarnings("NullAway") // It does not see that T is nullable here.
    public static Cel<@Nullable Object> value(String source, Place place) {
        return new Cel<@Nullable Object>(source, place, Shape.Plain.ANY, value -> value);
    }

    public T evaluate(Facts facts) throws ExpressionException {
        try {
            return result.apply(program.run(name -> variable(place, name, facts)));
        } catch (Failure failure) {
            throw failure.report(place);
        }
    }

    static Optional<Object> variable(Place place, String name, Facts facts) {
        return Variables.in(place).members().stream()
                .filter(member -> member.cel().equals(name))
                .findFirst()
                .map(member -> read(member, facts));
    }

    private static Object read(Shape.Member member, Facts facts) {
        if (member.shape() instanceof Shape.Fields fields) {
            Map<String, Object> values = new LinkedHashMap<>();
            fields.inCel().forEach(field -> values.put(field.cel(), read(field, facts)));
            return values;
        }
        return member.read(facts);
    }

    private static <V> V as(Class<V> type, @Nullable Object value, String expected) {
        if (value == null || !type.isInstance(value)) {
            throw new Failure("the result is not " + expected);
        }
        return type.cast(value);
    }

    @Override
    public long weight() {
        return program.weight();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Cel<?> that
                && source.equals(that.source)
                && place == that.place
                && shape.equals(that.shape);
    }

    @Override
    public int hashCode() {
        return Objects.hash(source, place);
    }

    @Override
    public String toString() {
        return source;
    }
}
