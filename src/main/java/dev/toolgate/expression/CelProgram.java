package dev.toolgate.expression;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.values.NullValue;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelVariableResolver;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A checked CEL expression that runs within a {@link Budget} and gives a JSON value. */
final class CelProgram {
    private static final double EXACT_INTEGERS = 0x1p53;

    private final CelRuntime.Program program;
    private final CelCosts costs;
    private final long weight;
    private final CelAbstractSyntaxTree tree;

    CelProgram(CelAbstractSyntaxTree tree, CelRuntime.Program program, long checkingWeight) {
        this.program = program;
        this.costs = new CelCosts(tree);
        this.tree = tree;
        this.weight = checkingWeight + costs.patternWeight();
    }

    long weight() {
        return weight;
    }

    CelReads reads(String variable) {
        return CelReads.of(tree, variable);
    }

    @Nullable
    Object run(Function<String, Optional<Object>> variables) {
        Budget budget = new Budget();
        CelVariableResolver resolver = variables::apply;
        try {
            return json(program.trace(resolver, costs.meter(budget)), budget);
        } catch (CelEvaluationException e) {
            budget.spend(0);
            throw explain(e);
        }
    }

    /** The library's own message quotes values, so only its error code counts as safe to show. */
    private static Failure explain(CelEvaluationException e) {
        for (Throwable cause : Throwables.getCausalChain(e)) {
            if (cause instanceof Failure failure) {
                return failure;
            }
        }
        String problem = switch (e.getErrorCode()) {
            case ATTRIBUTE_NOT_FOUND -> "no such key";
            case INTERNAL_ERROR -> "a function failed";
            default -> Ascii.toLowerCase(e.getErrorCode().name()).replace('_', ' ');
        };
        return new Failure(problem, String.valueOf(e.getMessage()));
    }

    private static @Nullable Object json(@Nullable Object value, Budget budget) {
        budget.steps(1);
        budget.output(value instanceof String text ? text.length() : 1);
        if (value instanceof List<?> list) {
            return list.stream().map(item -> json(item, budget)).toList();
        }
        if (value instanceof Map<?, ?> map) {
            Map<String, @Nullable Object> object = new LinkedHashMap<>();
            map.forEach((key, item) -> {
                if (!(json(key, budget) instanceof String name)) {
                    throw new Failure("the result has a key that is not a string");
                }
                object.put(name, json(item, budget));
            });
            return Collections.unmodifiableMap(object);
        }
        if (value instanceof Double number && number == Math.rint(number) && Math.abs(number) <= EXACT_INTEGERS) {
            // Every decoded number is a double, and 1 should not come back as 1.0.
            return number.longValue();
        }
        if (value instanceof String
                || value instanceof Boolean
                || (value instanceof Number number && Double.isFinite(number.doubleValue()))) {
            return value;
        }
        if (value instanceof NullValue) {
            return null;
        }
        throw new Failure("the result is not a JSON value");
    }
}
