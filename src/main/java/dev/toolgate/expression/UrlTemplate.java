package dev.toolgate.expression;

import com.google.common.base.Ascii;
import dev.toolgate.expression.Syntax.Action;
import dev.toolgate.expression.Syntax.Node;
import dev.toolgate.expression.Syntax.Verb;
import java.net.URI;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A template for an absolute http or https URL. The sandbox can fill in parts of its path and query, but can neither
 * send it elsewhere nor make it fail, which would let it suppress its own audit event.
 */
public final class UrlTemplate {
    /** In the text known at parse time, a placeholder for the output of an action that the sandbox cannot influence. */
    private static final String UNKNOWN = "\0";
    /** Replaces the known text once the host has ended, or may have. */
    private static final String PAST_HOST = UNKNOWN + "/";

    private static final Pattern WHOLE_HOST = Pattern.compile("(?s).*://.*[\\p{Alnum}\\]]");
    private static final Pattern AFTER_HOST = Pattern.compile("(?s)[/?#].*");

    private final Template template;
    /** The actions that the sandbox influences and that may print. The host ends where the first begins. */
    private final Set<Action> printing = Collections.newSetFromMap(new IdentityHashMap<>());

    private UrlTemplate(Template template) {
        this.template = template;
        findPrinting(template.nodes());
        checkOrigin(follow(template.nodes(), "", false));
    }

    /** Throws IllegalArgumentException as {@link Template#parse} does, and for a scheme or host that cannot work. */
    public static UrlTemplate parse(String source, Place place) {
        return new UrlTemplate(Template.parse(source.strip(), place));
    }

    public URI render(Facts facts) throws ExpressionException {
        UrlBuilder url = new UrlBuilder();
        try {
            if (template.checked().readsInputs()) {
                // Fails now, so that it does not depend on the branch that the sandbox picks.
                Variables.INPUTS.read(facts);
            }
            template.render(facts, new TemplateRun.Output() {
                @Override
                public void write(String text, CallerInfluence influence) {
                    url.append(text, influence);
                }

                @Override
                public CallerInfluence begin(Action action) {
                    if (printing.contains(action)) {
                        url.beginSandboxText();
                    }
                    return template.checked().influence(action);
                }
            });
            return url.build();
        } catch (Failure failure) {
            throw failure.report(template.place());
        }
    }

    private boolean findPrinting(List<Node> nodes) {
        boolean any = false;
        for (Node node : nodes) {
            if (node instanceof Action action) {
                boolean body = findPrinting(action.body());
                boolean otherwise = findPrinting(action.otherwise());
                boolean prints = body || otherwise || action.verb() == Verb.PRINT;
                if (prints && template.checked().influence(action) != CallerInfluence.NONE) {
                    printing.add(action);
                }
                any |= prints;
            }
            any |= node instanceof Syntax.Text;
        }
        return any;
    }

    /** Extends the text known so far, refusing sandbox text that would plainly land in the scheme or host. */
    private String follow(List<Node> nodes, String before, boolean influenced) {
        String known = before;
        for (Node node : nodes) {
            if (known.equals(PAST_HOST)) {
                break;
            }
            if (node instanceof Syntax.Text text) {
                if (influenced && !AFTER_HOST.matcher(text.text()).matches()) {
                    throw inHost();
                }
                known += text.text();
                if (UrlBuilder.endOfOrigin(known) >= 0 || (known.startsWith(UNKNOWN) && !known.contains("://"))) {
                    known = checkOrigin(known);
                }
            } else if (node instanceof Action action && action.verb() != Verb.SET) {
                known = follow(action, known, influenced);
            }
        }
        return known;
    }

    private String follow(Action action, String known, boolean influenced) {
        if (printing.contains(action)) {
            if (known.endsWith(UNKNOWN)) {
                return checkOrigin(known);
            }
            if (!WHOLE_HOST.matcher(known).matches()
                    || (action.verb() == Verb.PRINT && template.checked().influence(action) != CallerInfluence.PATH)) {
                throw inHost();
            }
            follow(action.body(), known, true);
            follow(action.otherwise(), known, true);
            return checkOrigin(known);
        }
        if (action.verb() == Verb.PRINT) {
            return known + UNKNOWN;
        }
        String body = follow(action.body(), known, influenced);
        String otherwise = follow(action.otherwise(), known, influenced);
        return body.equals(otherwise) ? body : known + UNKNOWN;
    }

    /** Checks as much as is known of a scheme and host that have ended. */
    private static String checkOrigin(String known) {
        int end = UrlBuilder.endOfOrigin(known);
        String origin = end < 0 ? known : known.substring(0, end);
        int unknown = origin.indexOf(UNKNOWN);
        String start = Ascii.toLowerCase(unknown < 0 ? origin : origin.substring(0, unknown));
        boolean possible = unknown < 0
                ? UrlBuilder.isOrigin(origin)
                : Stream.of("http://", "https://")
                        .anyMatch(scheme -> scheme.startsWith(start) || start.startsWith(scheme));
        if (!possible) {
            throw new IllegalArgumentException(UrlBuilder.NOT_A_URL);
        }
        return PAST_HOST;
    }

    private static IllegalArgumentException inHost() {
        return new IllegalArgumentException("the scheme, host and port cannot depend on .Request, .MCP or .Matched,"
                + " which the sandbox controls; use those after a / or ?");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof UrlTemplate that && template.equals(that.template);
    }

    @Override
    public int hashCode() {
        return template.hashCode();
    }

    @Override
    public String toString() {
        return template.toString();
    }
}
