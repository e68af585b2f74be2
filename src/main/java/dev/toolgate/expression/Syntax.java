package dev.toolgate.expression;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A parsed template. A pipeline is nested calls: {@code a | f b} is {@code f b a}. */
final class Syntax {
    private Syntax() {}

    /** Variables are numbered by declaration, from 0 for {@code $}. */
    record Tree(List<Node> nodes, int variables) {}

    sealed interface Node {}

    record Text(String text) implements Node {}

    enum Jump implements Node {
        BREAK,
        CONTINUE
    }

    enum Verb {
        PRINT,
        SET,
        IF,
        WITH,
        RANGE
    }

    /** Evaluates a term, stores it in the variables if there are any, and does as its verb says. */
    record Action(Verb verb, Head head, List<Node> body, List<Node> otherwise) implements Node {}

    record Head(int line, List<Integer> variables, boolean reassigns, Term term) {}

    sealed interface Term {}

    record Literal(@Nullable Object value) implements Term {}

    record Dot() implements Term {}

    record Variable(int number) implements Term {}

    /** A chain of fields, of which the last takes the arguments. */
    record Select(Term receiver, List<String> names, List<Term> arguments) implements Term {}

    record Call(TemplateFunction function, List<Term> arguments) implements Term {}
}
