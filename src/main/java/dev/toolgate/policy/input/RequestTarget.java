package dev.toolgate.policy.input;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import dev.toolgate.net.WireText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The path and query of one request, in each way that a server might read them. Each is worked out on first use. */
public final class RequestTarget {
    private static final Splitter SEGMENTS = Splitter.on('/');
    private static final Splitter PARAMETERS = Splitter.on('&').omitEmptyStrings();

    private final String target;
    private final String path;
    private final boolean plain;
    private @Nullable List<String> canonical;
    private @Nullable Map<String, List<String>> query;

    public RequestTarget(Request request) {
        target = request.target();
        path = request.path();
        plain = isPlain(path);
    }

    public String asSent() {
        return plain ? path : WireText.toText(path);
    }

    /** Whether servers disagree on which resource this names, so that no rule on paths can judge it. */
    public boolean isAmbiguous() {
        if (plain) {
            return false;
        }
        String decoded = WireText.unescapeFully(path);
        if (path.indexOf('#') >= 0 || decoded.indexOf('\\') >= 0) {
            return true;
        }
        return Iterables.contains(SEGMENTS.split(withoutParameters(decoded)), "..");
    }

    /** Whether a server that resolves this as a URL would take its first segment for a host. */
    public boolean startsWithAuthority() {
        return path.startsWith("//");
    }

    /** The canonical path; two if it matters whether a server drops {@code ;parameters} before it decodes. */
    public List<String> canonical() {
        if (canonical == null) {
            canonical = plain
                    ? List.of(path)
                    : ImmutableSet.of(canonicalize(path), canonicalize(withoutParameters(path)))
                            .asList();
        }
        return canonical;
    }

    /** The first value of that query key, decoded. */
    @Nullable
    public String queryParam(String name) {
        List<String> values = query().get(name);
        return values == null ? null : values.get(0);
    }

    /** Every query key with its values, decoded. */
    Map<String, List<String>> query() {
        if (query == null) {
            query = new LinkedHashMap<>();
            for (String pair : PARAMETERS.split(target.substring(Math.min(path.length() + 1, target.length())))) {
                int equals = pair.indexOf('=');
                query.computeIfAbsent(
                                formDecode(equals < 0 ? pair : pair.substring(0, equals)), key -> new ArrayList<>(1))
                        .add(equals < 0 ? "" : formDecode(pair.substring(equals + 1)));
            }
        }
        return query;
    }

    /** Whether every server reads this path as it is spelt, which is the usual case. */
    private static boolean isPlain(String path) {
        char previous = '/';
        for (int i = 0; i < path.length(); i++) {
            char c = path.charAt(i);
            boolean oddSegment = previous == '/' && (c == '.' || (c == '/' && i > 0));
            if (oddSegment || c == '%' || c == ';' || c == '#' || c == '\\' || c > Ascii.MAX) {
                return false;
            }
            previous = c;
        }
        return true;
    }

    private static String canonicalize(String path) {
        StringBuilder canonical = new StringBuilder();
        boolean finalSlash = false;
        for (String segment : SEGMENTS.split(withoutParameters(WireText.unescape(path)))) {
            finalSlash = segment.isEmpty() || segment.equals(".");
            if (!finalSlash) {
                canonical.append('/').append(segment);
            }
        }
        return WireText.toText(canonical + (finalSlash ? "/" : ""));
    }

    private static String withoutParameters(String path) {
        StringBuilder kept = new StringBuilder(path.length());
        boolean parameter = false;
        for (int i = 0; i < path.length(); i++) {
            char c = path.charAt(i);
            parameter = c == ';' || (parameter && c != '/');
            if (!parameter) {
                kept.append(c);
            }
        }
        return kept.toString();
    }

    private static String formDecode(String bytes) {
        return WireText.toText(WireText.unescape(bytes.replace('+', ' ')));
    }
}
