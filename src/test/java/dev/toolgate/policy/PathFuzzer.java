package dev.toolgate.policy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.toolgate.net.WireText;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A target of {@code scripts/fuzz}: no spelling of a path takes a request to a blocked resource. */
public final class PathFuzzer {
    private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");
    private static final Pattern PARAMETERS = Pattern.compile(";[^/]*");
    private static final Pattern QUERY_OR_FRAGMENT = Pattern.compile("(?s)[?#].*");

    private static final CallerPolicy POLICY = Policies.policy(Policies.profile(
            Policies.rule("public", "domains: [a.test], paths: [{value: /p/}]", "bypass: true"),
            Policies.rule(
                    "secret", "domains: [a.test], paths: [{value: /s/}, {type: Exact, value: /x/y}]", "block: {}"),
            Policies.rule("query", "domains: [a.test], queryParams: [{name: k, value: v}]", "block: {}")));

    /** What servers do to a path before they resolve its segments. */
    private static final List<UnaryOperator<String>> SERVERS = List.of(
            path -> path,
            PathFuzzer::decode,
            path -> decode(dropParameters(path)),
            path -> dropParameters(decode(path)),
            path -> decode(path).replace('\\', '/'));

    private PathFuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) {
        String target = "/" + new String(bytes, ISO_8859_1);
        if (Policies.get(POLICY, "a.test", target).forwards()) {
            String path = QUERY_OR_FRAGMENT.matcher(target).replaceFirst("");
            for (UnaryOperator<String> server : SERVERS) {
                assertThat(resolve(server.apply(path)))
                        .as(target)
                        .doesNotStartWith("/s/")
                        .isNotEqualTo("/x/y");
            }
        }
        String decoded = target;
        while (!decode(decoded).equals(decoded)) {
            decoded = decode(decoded);
        }
        assertThat(WireText.unescapeFully(target)).isEqualTo(decoded);
    }

    private static String decode(String path) {
        return ESCAPE.matcher(path)
                .replaceAll(hex -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(hex.group(1), 16))));
    }

    private static String dropParameters(String path) {
        return PARAMETERS.matcher(path).replaceAll("");
    }

    private static String resolve(String path) {
        Deque<String> kept = new ArrayDeque<>();
        boolean directory = false;
        for (String segment : Splitter.on('/').split(path)) {
            directory = List.of("", ".", "..").contains(segment);
            if (segment.equals("..")) {
                kept.pollLast();
            } else if (!directory) {
                kept.addLast(segment);
            }
        }
        return "/" + String.join("/", kept) + (directory && !kept.isEmpty() ? "/" : "");
    }
}
