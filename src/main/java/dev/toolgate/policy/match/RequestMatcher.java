package dev.toolgate.policy.match;

import com.google.common.base.Ascii;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.RequestTarget;
import dev.toolgate.policy.profile.RuleIndex;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One entry of a rule's {@code match}. Its domains are left to the {@link RuleIndex}. */
public final class RequestMatcher {
    private final Match match;
    private final boolean loose;
    private final int[] ports;

    /** The paths with their own escapes decoded, to compare with a canonical path. */
    private final List<TextMatch> decodedPaths;

    /** {@code loose} is whether the rule has a use for {@link MatchStrength#LOOSE}. */
    public RequestMatcher(Match match, boolean loose) {
        this.loose = loose;
        this.match = match;
        ports = match.ports().stream().mapToInt(Integer::intValue).sorted().toArray();
        decodedPaths = match.paths().stream().map(RequestMatcher::decoded).toList();
    }

    public List<Domain> domains() {
        return match.domains();
    }

    public boolean hasPaths() {
        return !decodedPaths.isEmpty();
    }

    public boolean coversPort(int port) {
        return ports.length == 0 || Arrays.binarySearch(ports, port) >= 0;
    }

    public boolean coversScheme(String scheme) {
        return anyOf(match.schemes(), scheme);
    }

    public MatchStrength match(Request request, RequestTarget target) {
        boolean holds = coversPort(request.authority().port())
                && coversScheme(request.scheme())
                && anyOf(match.methods(), request.method())
                && failingHeader(request) == null
                && failingParameter(target) == null;
        return holds ? matchPath(target) : MatchStrength.NONE;
    }

    /** The first field that does not hold, or null. Headers and the query come last, as a log holds neither. */
    @Nullable
    public Mismatch mismatch(Request request, RequestTarget target) {
        if (!coversPort(request.authority().port())) {
            return Mismatch.of(Mismatch.Field.PORTS, match.ports());
        }
        if (!coversScheme(request.scheme())) {
            return Mismatch.of(Mismatch.Field.SCHEMES, match.schemes());
        }
        if (!anyOf(match.methods(), request.method())) {
            return Mismatch.of(Mismatch.Field.METHODS, match.methods());
        }
        if (matchPath(target) == MatchStrength.NONE) {
            return Mismatch.ofPaths(match.paths());
        }
        Match.Named header = failingHeader(request);
        if (header != null) {
            return Mismatch.of(Mismatch.Field.HEADERS, header);
        }
        Match.Named parameter = failingParameter(target);
        return parameter == null ? null : Mismatch.of(Mismatch.Field.QUERY_PARAMS, parameter);
    }

    private Match.@Nullable Named failingHeader(Request request) {
        for (Match.Named header : match.headers()) {
            String value = request.headers().last(header.name());
            if (value == null || !header.value().matches(WireText.toText(value))) {
                return header;
            }
        }
        return null;
    }

    private Match.@Nullable Named failingParameter(RequestTarget target) {
        for (Match.Named parameter : match.queryParams()) {
            String value = target.queryParam(parameter.name());
            if (value == null || !parameter.value().matches(value)) {
                return parameter;
            }
        }
        return null;
    }

    /** The parts of a request that this clause asks about. */
    public Facts.Matched matched(Facts.Request request) {
        Map<String, String> headers = new HashMap<>();
        match.headers()
                .forEach(header -> headers.put(header.name(), request.headers().getOrDefault(header.name(), "")));
        Map<String, String> query = new HashMap<>();
        match.queryParams()
                .forEach(key -> query.put(
                        key.name(),
                        request.query().getOrDefault(key.name(), List.of("")).get(0)));
        return new Facts.Matched(
                request.host(),
                match.methods().isEmpty() ? "" : request.method(),
                hasPaths() ? request.path() : "",
                ports.length == 0 ? 0 : request.port(),
                headers,
                query);
    }

    private MatchStrength matchPath(RequestTarget target) {
        if (!hasPaths() || anyMatches(match.paths(), target.asSent())) {
            return MatchStrength.AS_SENT;
        }
        for (String path : target.canonical()) {
            if (anyMatches(decodedPaths, path)) {
                return MatchStrength.CANONICAL;
            }
        }
        return loose && matchesLoosely(target) ? MatchStrength.LOOSE : MatchStrength.NONE;
    }

    private boolean matchesLoosely(RequestTarget target) {
        for (String path : target.canonical()) {
            String otherEnding = path.endsWith("/") ? path.substring(0, path.length() - 1) : path + "/";
            for (TextMatch condition : decodedPaths) {
                if (condition.matchesIgnoringCase(path) || condition.matchesIgnoringCase(otherEnding)) {
                    return true;
                }
            }
        }
        return target.startsWithAuthority();
    }

    private static boolean anyMatches(List<TextMatch> conditions, String path) {
        for (TextMatch condition : conditions) {
            if (condition.matches(path)) {
                return true;
            }
        }
        return false;
    }

    private static boolean anyOf(List<String> choices, String value) {
        for (String choice : choices) {
            if (Ascii.equalsIgnoreCase(choice, value)) {
                return true;
            }
        }
        return choices.isEmpty();
    }

    /** The condition as it is put to a canonical path. */
    public static TextMatch decoded(TextMatch path) {
        if (path instanceof TextMatch.Exact exact) {
            return new TextMatch.Exact(decoded(exact.value()));
        }
        return path instanceof TextMatch.Prefix prefix ? new TextMatch.Prefix(decoded(prefix.value())) : path;
    }

    private static String decoded(String path) {
        return WireText.toText(WireText.unescape(WireText.toBytes(path)));
    }
}
