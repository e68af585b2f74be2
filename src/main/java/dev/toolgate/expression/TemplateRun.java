package dev.toolgate.expression;

import dev.toolgate.expression.Syntax.Action;
import dev.toolgate.expression.Syntax.Jump;
import dev.toolgate.expression.Syntax.Node;
import dev.toolgate.expression.Syntax.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One rendering of a template. */
final class TemplateRun {
    /** Receives the rendered text, and tells the run which actions the sandbox influences. */
    interface Output {
        void write(String text, CallerInfluence influence);

        /**
         * Called before each action. An influenced action prints nothing if it fails, and spends a separate budget, so
         * the sandbox cannot make the rendering fail.
         */
        default CallerInfluence begin(Action action) {
            return CallerInfluence.NONE;
        }
    }

    private final @Nullable Object[] variables;
    private final Output output;
    private final Budget sandboxBudget = new Budget();
    private Budget budget = new Budget();
    private boolean influenced;
    private int line = 1;

    private TemplateRun(int variables, Output output) {
        this.variables = new Object[variables];
        this.output = output;
        Arrays.fill(this.variables, "");
    }

    static void render(Syntax.Tree tree, Place place, Facts facts, Output output) {
        TemplateRun run = new TemplateRun(tree.variables(), output);
        run.variables[0] = new GoValues.Struct(Variables.in(place), facts);
        try {
            run.all(tree.nodes(), run.variables[0]);
        } catch (Failure failure) {
            throw failure.at("line " + run.line);
        }
    }

    /** Runs nodes as far as a jump, which it returns. */
    private @Nullable Jump all(List<Node> nodes, @Nullable Object dot) {
        for (Node node : nodes) {
            budget.steps(1);
            if (node instanceof Syntax.Text text) {
                write(text.text(), CallerInfluence.NONE);
                continue;
            }
            Jump jump = node instanceof Action action ? guarded(action, dot) : (Jump) node;
            if (jump != null) {
                return jump;
            }
        }
        return null;
    }

    private @Nullable Jump guarded(Action action, @Nullable Object dot) {
        CallerInfluence influence = output.begin(action);
        if (influence == CallerInfluence.NONE && !influenced) {
            return run(action, dot, influence);
        }
        Budget outerBudget = budget;
        boolean outerInfluenced = influenced;
        budget = sandboxBudget;
        influenced = true;
        try {
            return run(action, dot, influence);
        } catch (Failure failure) {
            return null;
        } finally {
            budget = outerBudget;
            influenced = outerInfluenced;
        }
    }

    private @Nullable Jump run(Action action, @Nullable Object dot, CallerInfluence influence) {
        line = action.head().line();
        Object value = value(action.head().term(), dot);
        action.head().variables().forEach(number -> variables[number] = value);
        return switch (action.verb()) {
            case SET -> null;
            case PRINT -> {
                write(GoFormat.shown(value, budget), influence);
                yield null;
            }
            case IF -> all(GoValues.truth(value) ? action.body() : action.otherwise(), dot);
            case WITH -> GoValues.truth(value) ? all(action.body(), value) : all(action.otherwise(), dot);
            case RANGE -> range(action, value) ? null : all(action.otherwise(), dot);
        };
    }

    /** Tells whether there was anything to range over. */
    private boolean range(Action action, @Nullable Object value) {
        List<Integer> numbers = action.head().variables();
        List<String> keys = value instanceof Map<?, ?> map ? GoValues.keys(map, budget) : List.of();
        long count = keys.size();
        if (value instanceof List<?> list) {
            count = list.size();
        } else if (value instanceof Long times && numbers.size() < 2) {
            count = times;
        } else if (value != null && !(value instanceof Map)) {
            throw new Failure("cannot range over " + GoValues.kind(value));
        }
        for (int i = 0; i < count; i++) {
            budget.steps(1);
            Object key = value instanceof Map ? keys.get(i) : Long.valueOf(i);
            Object item = value instanceof Long ? key : GoValues.index(value, key);
            if (!numbers.isEmpty()) {
                variables[numbers.get(0)] = key;
                variables[numbers.get(numbers.size() - 1)] = item;
            }
            if (all(action.body(), item) == Jump.BREAK) {
                break;
            }
        }
        return count > 0;
    }

    private void write(String text, CallerInfluence influence) {
        budget.output(text.length());
        output.write(text, influence);
    }

    private @Nullable Object value(Term term, @Nullable Object dot) {
        budget.steps(1);
        if (term instanceof Syntax.Literal literal) {
            return literal.value();
        }
        if (term instanceof Syntax.Variable variable) {
            return variables[variable.number()];
        }
        if (term instanceof Syntax.Select select) {
            Object value = value(select.receiver(), dot);
            if (value == null) {
                return null;
            }
            int last = select.names().size() - 1;
            budget.steps(last);
            for (String name : select.names().subList(0, last)) {
                value = GoValues.member(value, name, List.of());
            }
            return GoValues.member(value, select.names().get(last), values(select.arguments(), dot));
        }
        return term instanceof Syntax.Call call ? call(call, dot) : dot;
    }

    private @Nullable Object call(Syntax.Call call, @Nullable Object dot) {
        String name = call.function().name();
        if (name.equals("and") || name.equals("or")) {
            Object value = null;
            for (Term argument : call.arguments()) {
                value = value(argument, dot);
                if (GoValues.truth(value) == name.equals("or")) {
                    break;
                }
            }
            return value;
        }
        return call.function().call(values(call.arguments(), dot), budget);
    }

    private List<@Nullable Object> values(List<Term> terms, @Nullable Object dot) {
        List<@Nullable Object> values = new ArrayList<>(terms.size());
        for (Term term : terms) {
            Object value = value(term, dot);
            budget.spend(value instanceof String text ? text.length() : 0);
            values.add(value);
        }
        return values;
    }
}
