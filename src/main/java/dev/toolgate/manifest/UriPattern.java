package dev.toolgate.manifest;

import dev.toolgate.net.LoosePaths;
import java.util.regex.Pattern;

/** An entry of {@code resources.allow}: one URI, or with a final {@code *} all that start with {@code stem}. */
public record UriPattern(String stem, boolean open) {
    private static final Pattern OPEN_IN_A_HOST = Pattern.compile("(?i)(https?|wss?|ftp)://[^/]+");

    public static UriPattern parse(String text) {
        boolean open = text.endsWith("*");
        String stem = open ? text.substring(0, text.length() - 1) : text;
        if (text.isEmpty() || stem.contains("*")) {
            throw new IllegalArgumentException("write a URI, with * only at its end");
        }
        if (open && OPEN_IN_A_HOST.matcher(stem).matches()) {
            throw new IllegalArgumentException("this would match other hosts too; put a / before the *");
        }
        return new UriPattern(stem, open);
    }

    public boolean matches(String uri) {
        return open ? uri.startsWith(stem) && (stem.isEmpty() || !LoosePaths.mayClimb(uri)) : uri.equals(stem);
    }

    /** Whether some expansion of a URI template could match. */
    public boolean overlaps(String template) {
        int variable = template.indexOf('{');
        return matches(template) || (variable >= 0 && stem.startsWith(template.substring(0, variable)));
    }
}
