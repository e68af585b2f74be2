package dev.toolgate.expression;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.net.PercentEscaper;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts a URL together from the policy's text and the sandbox's. Only the scheme and host can make it fail. */
final class UrlBuilder {
    static final String NOT_A_URL = "the URL must start with http:// or https:// and a valid host";

    private static final int MAX_PORT = 65_535;
    private static final Pattern ORIGIN = Pattern.compile("[^/?#]*+(?://[^/?#]*+)?+[/?#]");
    /** Servers differ in what they decode before they resolve a path, so every spelling counts. */
    private static final Pattern DOT_SEGMENT =
            Pattern.compile("(?i)(?<=/|%2F|%5C)(?:\\.|%2E){1,2}(?=/|%2F|%5C|;|%3B|$)");

    private static final Pattern DOT = Pattern.compile("(?i)\\.|%2E");
    private static final Pattern STRAY_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");
    private static final PercentEscaper POLICY = new PercentEscaper("-_.~%!$&'()*+,;=:@/?#", false);
    private static final PercentEscaper IN_PATH = new PercentEscaper("-_.~/", false);
    private static final PercentEscaper IN_QUERY = new PercentEscaper("-_.~", false);
    private static final PercentEscaper ESCAPED_IN_PATH = new PercentEscaper("-_.~%+/", false);
    private static final PercentEscaper ESCAPED_IN_QUERY = new PercentEscaper("-_.~%+", false);

    private final StringBuilder origin = new StringBuilder();
    private final StringBuilder path = new StringBuilder();
    /** The query and the fragment, with their leading {@code ?} and {@code #}. */
    private final StringBuilder tail = new StringBuilder();
    /**
     * The offset in the path where the sandbox's text begins. It is -1 until then, and all text goes into {@code
     * origin}.
     */
    private int sandboxFrom = -1;

    /** Where the scheme and authority end in the start of a URL, or -1 if they may go on. */
    static int endOfOrigin(CharSequence text) {
        Matcher matcher = ORIGIN.matcher(text);
        return matcher.lookingAt() ? matcher.end() - 1 : -1;
    }

    static boolean isOrigin(String text) {
        try {
            URI uri = new URI(text);
            String scheme = Ascii.toLowerCase(String.valueOf(uri.getScheme()));
            return (scheme.equals("http") || scheme.equals("https"))
                    && uri.getHost() != null
                    && uri.getPort() != 0
                    && uri.getPort() <= MAX_PORT;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    /** Ends the scheme and host, so that no later text can change them. */
    void beginSandboxText() {
        if (sandboxFrom < 0) {
            int end = endOfOrigin(origin);
            if (end >= 0) {
                appendPolicy(origin.substring(end));
                origin.setLength(end);
            }
            sandboxFrom = tail.isEmpty() ? path.length() : Integer.MAX_VALUE;
        }
    }

    void append(String text, CallerInfluence influence) {
        if (influence != CallerInfluence.NONE) {
            beginSandboxText();
            boolean inPath = tail.isEmpty();
            PercentEscaper escaper = influence == CallerInfluence.ESCAPED
                    ? inPath ? ESCAPED_IN_PATH : ESCAPED_IN_QUERY
                    : inPath ? IN_PATH : IN_QUERY;
            (inPath ? path : tail).append(encode(escaper, text));
        } else if (sandboxFrom < 0) {
            origin.append(text);
        } else {
            appendPolicy(text);
        }
    }

    private void appendPolicy(String text) {
        String encoded = encode(POLICY, text);
        int mark = tail.isEmpty() ? CharMatcher.anyOf("?#").indexIn(encoded) : 0;
        path.append(encoded, 0, mark < 0 ? encoded.length() : mark);
        tail.append(mark < 0 ? "" : encoded.substring(mark));
    }

    private static String encode(PercentEscaper escaper, String text) {
        return STRAY_PERCENT.matcher(escaper.escape(GoText.wellFormed(text))).replaceAll("%25");
    }

    URI build() {
        boolean policyOnly = sandboxFrom < 0;
        beginSandboxText();
        if (!isOrigin(origin.toString())) {
            // The text is left out: a webhook's URL is often its secret.
            throw new Failure(NOT_A_URL);
        }
        if (!path.isEmpty() && path.charAt(0) != '/') {
            path.insert(0, '/');
        }
        // %2E still counts as a dot, so the dots are encoded twice.
        String safePath = DOT_SEGMENT
                .matcher(path)
                .replaceAll(dots -> policyOnly || dots.end() < sandboxFrom
                        ? dots.group()
                        : DOT.matcher(dots.group()).replaceAll("%252E"));
        int fragment = tail.indexOf("#") + 1;
        return URI.create(origin
                + safePath
                + tail.substring(0, fragment)
                + tail.substring(fragment).replace("#", "%23"));
    }
}
