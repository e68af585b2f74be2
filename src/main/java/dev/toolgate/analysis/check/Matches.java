package dev.toolgate.analysis.check;

import com.google.common.base.Ascii;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.TextMatch;
import java.util.List;

/**
 * Compares entries of {@code match}, ignoring their domains. When unsure, it assumes that two overlap and that neither
 * covers the other.
 */
final class Matches {
    static final List<String> SCHEMES = List.of("http", "https");

    private Matches() {}

    /** All requests on those schemes and ports; an empty list stands for all. */
    static Match on(List<String> schemes, List<Integer> ports) {
        return new Match(List.of(), List.of(), List.of(), ports, schemes, List.of(), List.of());
    }

    static List<String> schemes(Match match) {
        return SCHEMES.stream()
                .filter(scheme -> match.schemes().isEmpty()
                        || match.schemes().stream().anyMatch(own -> Ascii.equalsIgnoreCase(own, scheme)))
                .toList();
    }

    static boolean hasEveryPath(Match match) {
        return match.paths().isEmpty() || match.paths().contains(new TextMatch.Prefix("/"));
    }

    /** Whether the match takes the method that MCP calls and forms are sent with. */
    static boolean takesPost(Match match) {
        return match.methods().isEmpty() || match.methods().contains("POST");
    }

    /** Whether one request could match both. A caller can add any header or query parameter. */
    static boolean overlap(Match a, Match b) {
        return schemes(a).stream().anyMatch(schemes(b)::contains)
                && overlap(a.ports(), b.ports())
                && overlap(a.methods(), b.methods())
                && (a.paths().isEmpty()
                        || b.paths().isEmpty()
                        || a.paths().stream()
                                .anyMatch(one -> b.paths().stream().anyMatch(other -> overlap(one, other))));
    }

    /** Whether every request that matches {@code inner} matches {@code outer}. */
    static boolean covers(Match outer, Match inner) {
        return schemes(outer).containsAll(schemes(inner))
                && covers(outer.ports(), inner.ports())
                && covers(outer.methods(), inner.methods())
                && inner.headers().containsAll(outer.headers())
                && inner.queryParams().containsAll(outer.queryParams())
                && (hasEveryPath(outer)
                        || (!inner.paths().isEmpty()
                                && inner.paths().stream()
                                        .allMatch(
                                                path -> outer.paths().stream().anyMatch(wide -> covers(wide, path)))));
    }

    private static <T> boolean overlap(List<T> a, List<T> b) {
        return a.isEmpty() || b.isEmpty() || a.stream().anyMatch(b::contains);
    }

    private static boolean overlap(TextMatch a, TextMatch b) {
        if (a instanceof TextMatch.Exact exact) {
            return b.matchesIgnoringCase(exact.value());
        } else if (b instanceof TextMatch.Exact exact) {
            return a.matchesIgnoringCase(exact.value());
        } else if (a instanceof TextMatch.Prefix one && b instanceof TextMatch.Prefix other) {
            return a.matchesIgnoringCase(other.value()) || b.matchesIgnoringCase(one.value());
        }
        return true;
    }

    private static <T> boolean covers(List<T> outer, List<T> inner) {
        return outer.isEmpty() || (!inner.isEmpty() && outer.containsAll(inner));
    }

    private static boolean covers(TextMatch outer, TextMatch inner) {
        if (inner instanceof TextMatch.Exact exact) {
            return outer.matches(exact.value());
        }
        return outer.equals(inner)
                || (outer instanceof TextMatch.Prefix
                        && inner instanceof TextMatch.Prefix prefix
                        && outer.matches(prefix.value()));
    }
}
