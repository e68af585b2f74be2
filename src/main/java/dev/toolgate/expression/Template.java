package dev.toolgate.expression;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A Go template, checked against the variables of its {@link Place}. */
public final class Template {
    private final String source;
    private final Place place;
    private final Syntax.Tree tree;
    private final TemplateChecker checked;

    private Template(String source, Place place) {
        this.source = source;
        this.place = place;
        this.tree = TemplateParser.parse(source);
        this.checked = new TemplateChecker(tree, place);
    }

    /** Throws IllegalArgumentException for bad syntax, or a function, field or method that does not exist. */
    public static Template parse(String source, Place place) {
        return new Template(source, place);
    }

    public String render(Facts facts) throws ExpressionException {
        StringBuilder text = new StringBuilder();
        try {
            render(facts, (piece, influence) -> text.append(piece));
        } catch (Failure failure) {
            throw failure.report(place);
        }
        return text.toString();
    }

    void render(Facts facts, TemplateRun.Output output) {
        TemplateRun.render(tree, place, facts, output);
    }

    List<Syntax.Node> nodes() {
        return tree.nodes();
    }

    TemplateChecker checked() {
        return checked;
    }

    Place place() {
        return place;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Template that && source.equals(that.source) && place == that.place;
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
