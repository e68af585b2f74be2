package dev.toolgate.policy.match;

import com.google.common.base.CaseFormat;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.TextMatch;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The field of a {@code match} entry that a request does not meet.
 *
 * @param wanted what the field asks for. It never holds the value of a header or query key, which may be a credential.
 */
public record Mismatch(Field field, String wanted) {
    public enum Field {
        DOMAINS,
        PORTS,
        SCHEMES,
        METHODS,
        PATHS,
        HEADERS,
        QUERY_PARAMS;

        /** As a manifest spells it. */
        @Override
        public String toString() {
            return CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.LOWER_CAMEL, name());
        }
    }

    public static Mismatch of(Field field, List<?> choices) {
        return new Mismatch(field, choices.stream().map(String::valueOf).collect(Collectors.joining(" or ")));
    }

    static Mismatch of(Field field, Match.Named condition) {
        return new Mismatch(field, "a matching " + condition.name());
    }

    static Mismatch ofPaths(List<TextMatch> paths) {
        return of(Field.PATHS, paths.stream().map(Mismatch::describe).toList());
    }

    private static String describe(TextMatch path) {
        if (path instanceof TextMatch.Exact exact) {
            return "exactly " + exact.value();
        }
        return path instanceof TextMatch.Prefix prefix
                ? "the prefix " + prefix.value()
                : "the pattern " + ((TextMatch.Regex) path).pattern();
    }
}
