package dev.toolgate.expression;

import com.google.common.collect.Lists;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import dev.cel.common.values.CelByteString;
import dev.cel.runtime.CelEvaluationListener;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Charges CEL calls to a {@link Budget}, since cel-java can limit only iterations. The interpreter reports each value
 * it computes, so a call is charged when its last operand is known, before it runs.
 */
final class CelCosts {
    /** Functions that cost nothing extra: they take constant time, or may skip operands. */
    private static final Set<String> FREE = Set.of("_&&_", "_||_", "_?_:_", "!_", "@not_strictly_false", "type", "dyn");

    private static final Pattern PRECISION = Pattern.compile("%\\.0*+(\\d{1,10})");
    private static final int MAX_PATTERN = 100_000;
    private static final int STATES_PER_UNIT = 4;

    private record Call(String function, List<Long> operands) {}

    private final Map<Long, Call> byOperand = new HashMap<>();
    private long patternWeight;

    CelCosts(CelAbstractSyntaxTree tree) {
        CelNavigableAst.fromAst(tree)
                .getRoot()
                .allNodes()
                .map(CelNavigableExpr::expr)
                .filter(expr -> expr.getKind() == CelExpr.ExprKind.Kind.CALL
                        && !FREE.contains(expr.call().function()))
                .forEach(expr -> add(expr.call()));
    }

    private void add(CelExpr.CelCall call) {
        List<CelExpr> operands = Stream.concat(call.target().stream(), call.args().stream())
                // A macro appends to its accumulator in place.
                .filter(operand -> !operand.identOrDefault().name().equals("@result"))
                .toList();
        Call priced =
                new Call(call.function(), operands.stream().map(CelExpr::id).toList());
        priced.operands().forEach(id -> byOperand.put(id, priced));
        if (call.function().equals("matches")
                && operands.get(1).constantOrDefault().getKind() == CelConstant.Kind.STRING_VALUE) {
            checkPattern(operands.get(1).constant().stringValue());
        }
    }

    /** The work that it took to check the constant patterns. */
    long patternWeight() {
        return patternWeight;
    }

    CelEvaluationListener meter(Budget budget) {
        return new Meter(budget);
    }

    @SuppressWarnings("Immutable") // The interface asks for it, but each evaluation has a meter of its own.
    private final class Meter implements CelEvaluationListener {
        private final Map<Long, Object> values = new HashMap<>();
        private final Budget budget;

        Meter(Budget budget) {
            this.budget = budget;
        }

        @Override
        public void callback(CelExpr expr, Object value) {
            budget.steps(1);
            if (expr.getKind() == CelExpr.ExprKind.Kind.MAP && value instanceof Map<?, ?> map) {
                budget.walk(map.keySet());
            }
            Call call = byOperand.get(expr.id());
            if (call != null) {
                values.put(expr.id(), value);
                if (call.operands().get(call.operands().size() - 1) == expr.id()) {
                    pay(call.function(), Lists.transform(call.operands(), id -> values.getOrDefault(id, "")), budget);
                }
            }
        }
    }

    private static void pay(String function, List<Object> operands, Budget budget) {
        Object first = operands.get(0);
        Object last = operands.get(operands.size() - 1);
        String text = string(operands, 0);
        switch (function) {
            case "_[_]" -> budget.walk(last);
            case "@in" -> budget.walk(last instanceof Map ? first : operands);
            case "size" -> budget.spend(text.length());
            case "_+_" -> operands.forEach(operand -> budget.spend(length(operand)));
            default -> budget.walk(operands);
        }
        if (first instanceof CelByteString) {
            budget.spend(length(first));
        }
        switch (function) {
            case "contains", "indexOf", "lastIndexOf", "split" -> budget.search(text, string(operands, 1));
            case "replace" -> budget.replace(text, string(operands, 1), string(operands, 2));
            case "join" -> budget.spend(length(first) * string(operands, 1).length());
            case "matches" -> {
                Re2 pattern = Re2.measure(string(operands, 1), false);
                budget.steps(pattern.weight() > MAX_PATTERN ? Long.MAX_VALUE : pattern.weight());
                budget.spend(pattern.states() * text.length() / STATES_PER_UNIT);
            }
            case "format" ->
                PRECISION.matcher(text).results().forEach(digits -> budget.steps(Long.parseLong(digits.group(1))));
            case "json.decode" -> budget.steps(text.length());
            case "lists.range" -> budget.steps(first instanceof Long count ? count : 0);
            case "distinct", "sets.contains", "sets.equivalent", "sets.intersects" ->
                budget.spend(length(first) * budget.weigh(last));
            default -> {}
        }
    }

    private static String string(List<Object> operands, int index) {
        return index < operands.size() && operands.get(index) instanceof String text ? text : "";
    }

    private static long length(Object value) {
        if (value instanceof String text) {
            return text.length();
        }
        if (value instanceof CelByteString bytes) {
            return bytes.size();
        }
        return value instanceof List<?> list ? list.size() : 0;
    }

    private void checkPattern(String source) {
        Re2 pattern = Re2.measure(source, false);
        patternWeight += pattern.weight();
        if (pattern.weight() > MAX_PATTERN || patternWeight > Compiled.MAX_WEIGHT) {
            throw Failure.invalid(1, "the regular expression repeats too much: " + source);
        }
        try {
            pattern.compile(0);
        } catch (IllegalArgumentException e) {
            throw Failure.invalid(1, "error parsing regexp: " + e.getMessage() + ": " + source);
        }
    }
}
