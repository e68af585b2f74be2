package dev.toolgate.expression;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import dev.toolgate.expression.Syntax.Action;
import dev.toolgate.expression.Syntax.Node;
import dev.toolgate.expression.Syntax.Term;
import dev.toolgate.expression.Syntax.Verb;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows shapes and taints through a template: it refuses fields that cannot exist, and finds the actions in which
 * the sandbox has a say. A variable stands for all that is ever assigned to it, so passes repeat until none changes.
 */
final class TemplateChecker {
    private record Known(Shape shape, CallerInfluence taint) {
        /** The taint of the value as a whole, as when it is printed. */
        CallerInfluence whole() {
            return shape instanceof Shape.Fields fields
                    ? fields.members().stream().map(Shape.Member::taint).reduce(taint, CallerInfluence::and)
                    : taint;
        }

        Known or(Known other) {
            return shape.equals(other.shape)
                    ? new Known(shape, taint.and(other.taint))
                    : new Known(Shape.Plain.ANY, whole().and(other.whole()));
        }
    }

    /** What is in force at a node. It is {@code steered} if the sandbox has a say in whether it runs. */
    private record Context(
            Known dot, boolean steered, @Nullable Action loop) {}

    private final Map<Integer, Known> variables = new HashMap<>();
    private final IdentityHashMap<Action, CallerInfluence> taints = new IdentityHashMap<>();
    private boolean changed;
    private boolean readsInputs;
    private int line;
    private @Nullable IllegalArgumentException error;

    TemplateChecker(Syntax.Tree tree, Place place) {
        Known root = new Known(Variables.in(place), CallerInfluence.NONE);
        variables.put(0, root);
        do {
            changed = false;
            error = null;
            check(tree.nodes(), new Context(root, false, null));
        } while (changed);
        if (error != null) {
            throw error;
        }
    }

    /** The sandbox's say in what an action prints or stores, or in how a block runs. */
    CallerInfluence taint(Action action) {
        return taints.getOrDefault(action, CallerInfluence.NONE);
    }

    boolean readsInputs() {
        return readsInputs;
    }

    private void check(List<Node> nodes, Context context) {
        for (Node node : nodes) {
            if (node instanceof Action action) {
                check(action, context);
            } else if (node instanceof Syntax.Jump && context.steered()) {
                mark(requireNonNull(context.loop()), CallerInfluence.ESCAPED);
            }
        }
    }

    private void check(Action action, Context context) {
        line = action.head().line();
        Known value = known(action.head().term(), context.dot());
        mark(action, action.verb() == Verb.PRINT ? value.whole() : value.taint());
        boolean steered = context.steered() || taint(action) != CallerInfluence.NONE;
        boolean loops = action.verb() == Verb.RANGE;
        Known item = loops ? new Known(element(value.shape()), value.whole()) : value;
        List<Integer> numbers = action.head().variables();
        for (int i = 0; i < numbers.size(); i++) {
            Known stored = i == numbers.size() - 1 ? item : new Known(Shape.Plain.ANY, item.taint());
            if (loops && (action.head().reassigns() || !action.otherwise().isEmpty())) {
                // If there is nothing to range over, the variables hold the collection itself.
                stored = stored.or(value);
            }
            store(
                    numbers.get(i),
                    steered && action.head().reassigns()
                            ? stored.or(new Known(stored.shape(), CallerInfluence.ESCAPED))
                            : stored);
        }
        check(
                action.body(),
                new Context(action.verb() == Verb.IF ? context.dot() : item, steered, loops ? action : context.loop()));
        check(action.otherwise(), new Context(context.dot(), steered, context.loop()));
    }

    private void mark(Action action, CallerInfluence taint) {
        CallerInfluence before = taint(action);
        taints.put(action, before.and(taint));
        changed |= taint(action) != before;
    }

    private void store(int number, Known value) {
        Known before = variables.get(number);
        Known after = variables.merge(number, value, Known::or);
        changed |= before != null && !before.equals(after);
    }

    private Known known(Term term, Known dot) {
        if (term instanceof Syntax.Variable variable) {
            return requireNonNull(variables.get(variable.number()));
        }
        if (term instanceof Syntax.Literal literal) {
            return new Known(
                    literal.value() instanceof String ? Shape.Plain.STRING : Shape.Plain.ANY, CallerInfluence.NONE);
        }
        if (term instanceof Syntax.Call call) {
            CallerInfluence taint = taintOf(call.arguments(), dot);
            boolean escapes =
                    taint != CallerInfluence.NONE && call.function().name().equals("urlquery");
            return new Known(call.function().result(), escapes ? CallerInfluence.ESCAPED : taint);
        }
        if (term instanceof Syntax.Select select) {
            Known value = known(select.receiver(), dot);
            for (int i = 0; i < select.names().size(); i++) {
                value = member(
                        value,
                        select.names().get(i),
                        i == select.names().size() - 1 ? select.arguments().size() : 0);
            }
            return new Known(value.shape(), value.taint().and(taintOf(select.arguments(), dot)));
        }
        return dot;
    }

    private CallerInfluence taintOf(List<Term> arguments, Known dot) {
        CallerInfluence taint = CallerInfluence.NONE;
        for (Term argument : arguments) {
            taint = taint.and(known(argument, dot).whole());
        }
        return taint;
    }

    private Known member(Known receiver, String name, int arguments) {
        Shape shape = receiver.shape();
        if (shape instanceof Shape.Fields fields) {
            Shape.Member member = fields.inTemplates(name);
            if (member != null) {
                readsInputs |= member.equals(Variables.INPUTS);
                if (arguments != (member.method() ? 1 : 0)) {
                    refuse(name + (member.method() ? " takes 1 argument, not " + arguments : " takes no arguments"));
                }
                return new Known(
                        member.shape(),
                        member.taint() == CallerInfluence.PATH
                                ? CallerInfluence.PATH
                                : receiver.taint().and(member.taint()));
            }
            refuse(fields.name() + " has no field " + name + "; " + Failure.hint(name, fields.templateNames()));
        } else if (shape instanceof Shape.MapOf) {
            if (arguments > 0) {
                refuse(name + " is a key, so it takes no arguments");
            }
        } else if (shape != Shape.Plain.ANY) {
            refuse("a " + (shape instanceof Shape.ListOf ? "list" : Ascii.toLowerCase(shape.toString()))
                    + " value has no field " + name);
        }
        return new Known(element(shape), receiver.whole());
    }

    private static Shape element(Shape shape) {
        if (shape instanceof Shape.ListOf list) {
            return list.element();
        }
        return shape instanceof Shape.MapOf map ? map.element() : Shape.Plain.ANY;
    }

    private void refuse(String problem) {
        if (error == null) {
            error = Failure.invalid(line, problem);
        }
    }
}
