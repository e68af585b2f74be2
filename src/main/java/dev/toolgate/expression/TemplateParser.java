package dev.toolgate.expression;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import dev.toolgate.expression.Syntax.Node;
import dev.toolgate.expression.Syntax.Term;
import dev.toolgate.expression.Syntax.Verb;
import dev.toolgate.expression.TemplateLexer.Kind;
import dev.toolgate.expression.TemplateLexer.Token;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses Go's template language, without named templates. */
final class TemplateParser {
    private static final int MAX_DEPTH = 100;

    private final List<Token> tokens;
    /** The name of each variable by number, or null once it is out of scope. */
    private final List<@Nullable String> variables = new ArrayList<>(List.of("$"));

    private int at;
    private int depth;
    private int loops;

    private TemplateParser(List<Token> tokens) {
        this.tokens = tokens;
    }

    static Syntax.Tree parse(String source) {
        if (source.length() > Budget.MAX_SOURCE) {
            throw Failure.invalid(1, "a template may have at most " + Budget.MAX_SOURCE + " characters");
        }
        TemplateParser parser = new TemplateParser(TemplateLexer.tokens(source));
        List<Node> nodes = parser.nodes();
        parser.expect(Kind.END);
        return new Syntax.Tree(nodes, parser.variables.size());
    }

    /** Reads as far as the end, or the word {@code else} or {@code end}. */
    private List<Node> nodes() {
        List<Node> nodes = new ArrayList<>();
        while (peek().kind() != Kind.END) {
            Token token = next();
            if (token.kind() == Kind.TEXT) {
                nodes.add(new Syntax.Text(token.text()));
            } else if (peek().is("else") || peek().is("end")) {
                break;
            } else {
                nodes.add(action());
            }
        }
        return List.copyOf(nodes);
    }

    private Node action() {
        if (peek().is("if") || peek().is("with") || peek().is("range")) {
            return block();
        }
        if (peek().is("break") || peek().is("continue")) {
            if (loops == 0) {
                throw error(peek().text() + " is outside a range");
            }
            Node jump = next().is("break") ? Syntax.Jump.BREAK : Syntax.Jump.CONTINUE;
            expect(Kind.CLOSE);
            return jump;
        }
        Syntax.Head head = head(1);
        return new Syntax.Action(head.variables().isEmpty() ? Verb.PRINT : Verb.SET, head, List.of(), List.of());
    }

    private Node block() {
        deeper();
        Token keyword = next();
        Verb verb = Verb.valueOf(Ascii.toUpperCase(keyword.text()));
        int loop = verb == Verb.RANGE ? 1 : 0;
        int outer = variables.size();
        Syntax.Head head = head(1 + loop);
        int inner = variables.size();
        loops += loop;
        List<Node> body = nodes();
        loops -= loop;
        forget(inner);
        boolean alternative = accept("else");
        List<Node> otherwise = List.of();
        if (alternative && verb != Verb.RANGE && peek().is(keyword.text())) {
            otherwise = List.of(block());
        } else {
            if (alternative) {
                expect(Kind.CLOSE);
                otherwise = nodes();
            }
            if (!accept("end")) {
                throw peek().kind() == Kind.END
                        ? Failure.invalid(keyword.line(), keyword.text() + " has no end")
                        : unexpected();
            }
            expect(Kind.CLOSE);
        }
        forget(outer);
        depth--;
        return new Syntax.Action(verb, head, body, otherwise);
    }

    private void forget(int from) {
        Collections.fill(variables.subList(from, variables.size()), null);
    }

    private Syntax.Head head(int mostVariables) {
        int start = at;
        List<Token> names = new ArrayList<>();
        while (peek().kind() == Kind.VARIABLE && names.size() < mostVariables) {
            names.add(next());
            if (names.size() < mostVariables
                    && tokens.get(Math.min(at + 1, tokens.size() - 1)).kind() == Kind.VARIABLE
                    && accept(",")) {
                continue;
            }
            break;
        }
        boolean reassigns = !names.isEmpty() && accept("=");
        if (names.isEmpty() || !(reassigns || accept(":="))) {
            names.clear();
            at = start;
        }
        Term term = pipeline();
        expect(Kind.CLOSE);
        List<Integer> numbers = new ArrayList<>();
        for (Token name : names) {
            if (!reassigns) {
                variables.add(name.text());
            }
            numbers.add(variable(name));
        }
        return new Syntax.Head(tokens.get(start).line(), List.copyOf(numbers), reassigns, term);
    }

    private Term pipeline() {
        int outer = depth;
        Term term = command(null);
        while (accept("|")) {
            term = command(term);
        }
        depth = outer;
        return term;
    }

    private Term command(@Nullable Term piped) {
        deeper();
        Token start = peek();
        if (start.is("nil")) {
            throw error("nil is not a command");
        }
        TemplateFunction function = isFunction(start) ? function(next()) : null;
        Term first = function == null ? operand() : null;
        boolean parenthesized = tokens.get(at - 1).is(")");
        List<Term> arguments = new ArrayList<>();
        while (peek().kind() != Kind.CLOSE && !peek().is("|") && !peek().is(")")) {
            if (!peek().spaced()) {
                throw unexpected();
            }
            arguments.add(operand());
        }
        if (piped != null) {
            arguments.add(piped);
        }
        if (function != null) {
            return call(function, arguments);
        }
        if (arguments.isEmpty()) {
            return requireNonNull(first);
        }
        if (first instanceof Syntax.Select select && !parenthesized) {
            return new Syntax.Select(select.receiver(), select.names(), List.copyOf(arguments));
        }
        throw error(start.text() + " is not a function, so it takes no arguments");
    }

    private Term operand() {
        Token start = peek();
        List<String> names = new ArrayList<>();
        if (start.kind() == Kind.FIELD) {
            names.add(next().text().substring(1));
        }
        Term term = names.isEmpty() ? primary() : new Syntax.Dot();
        boolean mayHaveFields = start.kind() == Kind.FIELD || start.kind() == Kind.VARIABLE || start.is("(");
        while (mayHaveFields && peek().kind() == Kind.FIELD && !peek().spaced()) {
            names.add(next().text().substring(1));
        }
        return names.isEmpty() ? term : new Syntax.Select(term, List.copyOf(names), List.of());
    }

    private Term primary() {
        Token token = peek();
        if (accept("(")) {
            Term inner = pipeline();
            if (!accept(")")) {
                throw peek().kind() == Kind.CLOSE ? error("( is not closed") : unexpected();
            }
            return inner;
        }
        Term term = switch (token.kind()) {
            case STRING -> literal(GoLiterals.string(token.text()));
            case CHARACTER -> literal(GoLiterals.character(token.text()));
            case NUMBER -> literal(GoLiterals.number(token.text()));
            case VARIABLE -> new Syntax.Variable(variable(token));
            case WORD ->
                isFunction(token)
                        ? call(function(token), List.of())
                        : new Syntax.Literal(token.is("nil") ? null : token.is("true"));
            default -> {
                if (!token.is(".")) {
                    throw token.kind() == Kind.CLOSE ? error("a value is missing") : unexpected();
                }
                yield new Syntax.Dot();
            }
        };
        at++;
        return term;
    }

    private Term literal(@Nullable Object value) {
        if (value == null) {
            throw error("malformed or out of range: " + peek().text());
        }
        return new Syntax.Literal(value);
    }

    private static boolean isFunction(Token token) {
        return token.kind() == Kind.WORD && !token.is("true") && !token.is("false") && !token.is("nil");
    }

    private TemplateFunction function(Token name) {
        TemplateFunction function = TemplateFunction.ALL.get(name.text());
        if (function != null) {
            return function;
        }
        throw error(
                switch (name.text()) {
                    case "define", "template", "block", "call" -> name.text() + " is not supported";
                    default ->
                        "unknown function " + name.text() + "; "
                                + Failure.hint(name.text(), TemplateFunction.ALL.keySet());
                });
    }

    private Term call(TemplateFunction function, List<Term> arguments) {
        if (arguments.size() < function.minArguments() || arguments.size() > function.maxArguments()) {
            throw error(function.name() + " takes " + function.arity() + ", not " + arguments.size());
        }
        return new Syntax.Call(function, List.copyOf(arguments));
    }

    private int variable(Token name) {
        int number = variables.lastIndexOf(name.text());
        if (number < 0) {
            throw Failure.invalid(name.line(), "undefined variable " + name.text());
        }
        return number;
    }

    private void deeper() {
        if (++depth > MAX_DEPTH) {
            throw error("blocks, parentheses and pipes nest more than " + MAX_DEPTH + " deep");
        }
    }

    private Token peek() {
        return tokens.get(at);
    }

    private Token next() {
        return tokens.get(at++);
    }

    private boolean accept(String symbolOrWord) {
        boolean found = peek().is(symbolOrWord);
        at += found ? 1 : 0;
        return found;
    }

    private void expect(Kind kind) {
        if (peek().kind() != kind) {
            throw unexpected();
        }
        at++;
    }

    private IllegalArgumentException unexpected() {
        return error("unexpected " + peek().text());
    }

    private IllegalArgumentException error(String problem) {
        return Failure.invalid(peek().line(), problem);
    }
}
