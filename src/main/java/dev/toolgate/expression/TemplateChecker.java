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
 * Type-checks a template, and finds the actions that the sandbox can influence. A variable gets the union of all that
 * is ever assigned to it, so the check repeats until nothing changes.
 */
final class TemplateChecker {
    private record Inferred(Shape shape, CallerInfluence influence) {
        /** The influence on the value and all its fields, as when it is printed. */
        CallerInfluence whole() {
            return shape instanceof Shape.Fields fields
                    ? fields.members().stream().map(Shape.Member::influence).reduce(influence, CallerInfluence::and)
                    : influence;
        }

        Inferred or(Inferred other) {
            return shape.equals(other.shape)
                    ? new Inferred(shape, influence.and(other.influence))
                    : new Inferred(Shape.Plain.ANY, whole().and(other.whole()));
        }
    }

    /** The state at a node. {@code influenced} is true if the sandbox can affect whether the node runs. */
    private record Context(
            Inferred dot, boolean influenced, @Nullable Action loop) {}

    private final Map<Integer, Inferred> variables = new HashMap<>();
    private final IdentityHashMap<Action, CallerInfluence> influences = new IdentityHashMap<>();
    private boolean changed;
    private boolean readsInputs;
    private int line;
    private @Nullable IllegalArgumentException error;

    TemplateChecker(Syntax.Tree tree, Place place) {
        Inferred root = new Inferred(Variables.in(place), CallerInfluence.NONE);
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

    /** The sandbox's influence on what an action prints or stores, or on how a block runs. */
    CallerInfluence influence(Action action) {
        return influences.getOrDefault(action, CallerInfluence.NONE);
    }

    boolean readsInputs() {
        return readsInputs;
    }

    private void check(List<Node> nodes, Context context) {
        for (Node node : nodes) {
            if (node instanceof Action action) {
                check(action, context);
            } else if (node instanceof Syntax.Jump && context.influenced()) {
                mark(requireNonNull(context.loop()), CallerInfluence.ESCAPED);
            }
        }
    }

    private void check(Action action, Context context) {
        line = action.head().line();
        Inferred value = infer(action.head().term(), context.dot());
        mark(action, action.verb() == Verb.PRINT ? value.whole() : value.influence());
        boolean influenced = context.influenced() || influence(action) != CallerInfluence.NONE;
        boolean loops = action.verb() == Verb.RANGE;
        Inferred item = loops ? new Inferred(element(value.shape()), value.whole()) : value;
        List<Integer> numbers = action.head().variables();
        for (int i = 0; i < numbers.size(); i++) {
            Inferred stored = i == numbers.size() - 1 ? item : new Inferred(Shape.Plain.ANY, item.influence());
            if (loops && (action.head().reassigns() || !action.otherwise().isEmpty())) {
                // If there is nothing to range over, the variables hold the collection itself.
                stored = stored.or(value);
            }
            store(
                    numbers.get(i),
                    influenced && action.head().reassigns()
                            ? stored.or(new Inferred(stored.shape(), CallerInfluence.ESCAPED))
                            : stored);
        }
        check(
                action.body(),
                new Context(
                        action.verb() == Verb.IF ? context.dot() : item, influenced, loops ? action : context.loop()));
        check(action.otherwise(), new Context(context.dot(), influenced, context.loop()));
    }

    private void mark(Action action, CallerInfluence influence) {
        CallerInfluence before = influence(action);
        influences.put(action, before.and(influence));
        changed |= influence(action) != before;
    }

    private void store(int number, Inferred value) {
        Inferred before = variables.get(number);
        Inferred after = variables.merge(number, value, Inferred::or);
        changed |= before != null && !before.equals(after);
    }

    private Inferred infer(Term term, Inferred dot) {
        if (term instanceof Syntax.Variable variable) {
            return requireNonNull(variables.get(variable.number()));
        }
        if (term instanceof Syntax.Literal literal) {
            return new Inferred(
                    literal.value() instanceof String ? Shape.Plain.STRING : Shape.Plain.ANY, CallerInfluence.NONE);
        }
        if (term instanceof Syntax.Call call) {
            CallerInfluence influence = influenceOf(call.arguments(), dot);
            boolean escapes =
                    influence != CallerInfluence.NONE && call.function().name().equals("urlquery");
            return new Inferred(call.function().result(), escapes ? CallerInfluence.ESCAPED : influence);
        }
        if (term instanceof Syntax.Select select) {
            Inferred value = infer(select.receiver(), dot);
            for (int i = 0; i < select.names().size(); i++) {
                value = member(
                        value,
                        select.names().get(i),
                        i == select.names().size() - 1 ? select.arguments().size() : 0);
            }
            return new Inferred(value.shape(), value.influence().and(influenceOf(select.arguments(), dot)));
        }
        return dot;
    }

    private CallerInfluence influenceOf(List<Term> arguments, Inferred dot) {
        CallerInfluence influence = CallerInfluence.NONE;
        for (Term argument : arguments) {
            influence = influence.and(infer(argument, dot).whole());
        }
        return influence;
    }

    private Inferred member(Inferred receiver, String name, int arguments) {
        Shape shape = receiver.shape();
        if (shape instanceof Shape.Fields fields) {
            Shape.Member member = fields.inTemplates(name);
            if (member != null) {
                readsInputs |= member.equals(Variables.INPUTS);
                if (arguments != (member.method() ? 1 : 0)) {
                    refuse(name + (member.method() ? " takes 1 argument, not " + arguments : " takes no arguments"));
                }
                return new Inferred(
                        member.shape(),
                        member.influence() == CallerInfluence.PATH
                                ? CallerInfluence.PATH
                                : receiver.influence().and(member.influence()));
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
        return new Inferred(element(shape), receiver.whole());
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
