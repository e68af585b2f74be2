package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.statistics.Statistics;
import net.jqwik.api.statistics.StatisticsReport;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/** Holds the streaming reader to a plain reading of the same text, done on a tree that keeps repeated keys. */
class McpReaderPropertiesTest {
    private static final JsonMapper JSON = JsonMapper.shared();
    private static final List<String> PROTOCOL_KEYS = List.of("method", "params", "name");

    @Property(seed = "20260728", tries = 3000, edgeCases = EdgeCasesMode.NONE)
    @StatisticsReport(onFailureOnly = true)
    void agreesWithATreeParse(@ForAll("bodies") String body, @ForAll boolean compressed) throws IOException {
        byte[] bytes = body.getBytes(UTF_8);
        ParsedBody parsed =
                compressed ? Bodies.read(Bodies.gzip(bytes), "Content-Encoding", "gzip") : Bodies.read(bytes);
        assertThat(summary(parsed)).isEqualTo(expected(body));

        String kind = parsed instanceof ParsedBody.Message message && message.subject() != null
                ? "named"
                : parsed instanceof ParsedBody.Batch
                        ? "batch"
                        : parsed.getClass().getSimpleName();
        Statistics.collect(kind);
        Statistics.coverage(coverage -> Stream.of("named", "batch", "Message", "Ambiguous", "Unreadable")
                .forEach(each -> coverage.check(each).count(count -> count >= 30)));
    }

    @Provide
    Arbitrary<String> bodies() {
        Arbitrary<String> scalar =
                Arbitraries.of("1", "-2.5e3", "null", "true", "'a'", "'查询😀'", "'\\\\'", "'}\\''", "'tools/call'");
        Arbitrary<String> noise = Arbitraries.of(
                "id",
                "arguments",
                "uri",
                "a",
                "A",
                "name",
                "Name",
                "method",
                "METHOD",
                "params",
                "paramſ",
                "name\\u0000");
        Arbitrary<String> value = Arbitraries.recursive(
                () -> scalar, inner -> Arbitraries.oneOf(scalar, array(inner), object(field(noise, inner))), 3);
        Arbitrary<String> name = field(Arbitraries.of("name", "n\\u0061me"), Arbitraries.oneOf(scalar, value));
        Arbitrary<String> method = field(
                Arbitraries.of("method", "\\u006dethod"),
                Arbitraries.of("'tools/call'", "'tools\\/call'", "'prompts/get'", "'resources/read'", "'ping'", "7"));
        Arbitrary<String> params =
                field(Arbitraries.just("params"), object(Arbitraries.oneOf(name, field(noise, value))));
        Arbitrary<String> message = Arbitraries.oneOf(
                object(Arbitraries.oneOf(method, params, field(noise, value))),
                Combinators.combine(method, params).as((one, other) -> "{" + other + ",\n" + one + "}"));
        Arbitrary<String> damaged = Combinators.combine(
                        message,
                        Arbitraries.integers().between(0, 200),
                        Arbitraries.of("", "{}", "}", "'", ",", "\\", "\0"))
                .as((text, at, insert) -> {
                    int cut = text.offsetByCodePoints(0, at % text.codePointCount(0, text.length()));
                    return text.substring(0, cut) + insert + text.substring(text.offsetByCodePoints(cut, 1));
                });
        return Arbitraries.frequencyOf(
                        Tuple.of(6, message),
                        Tuple.of(
                                2,
                                Combinators.combine(method, name, field(noise, value))
                                        .as((m, n, other) -> "{" + m + ",'params':{" + other + "," + n + "}}")),
                        Tuple.of(1, array(Arbitraries.oneOf(message, value))),
                        Tuple.of(2, damaged),
                        Tuple.of(1, value))
                .map(text -> text.replace('\'', '"'));
    }

    private static Arbitrary<String> field(Arbitrary<String> key, Arbitrary<String> value) {
        return Combinators.combine(key, value).as((k, v) -> "'" + k + "': " + v);
    }

    private static Arbitrary<String> object(Arbitrary<String> field) {
        return field.list().ofMaxSize(3).map(fields -> "{" + String.join(",", fields) + "}");
    }

    private static Arbitrary<String> array(Arbitrary<String> item) {
        return item.list().ofMaxSize(3).map(items -> "[" + String.join(",", items) + "]");
    }

    private static Object summary(ParsedBody parsed) {
        if (parsed instanceof ParsedBody.Batch batch) {
            return batch.members().stream()
                    .map(McpReaderPropertiesTest::summary)
                    .toList();
        }
        return parsed instanceof ParsedBody.Message message
                ? message.method() + " of " + message.subject()
                : parsed.getClass();
    }

    private static Object expected(String body) {
        try (JsonParser json = JSON.createParser(body)) {
            if (!JSON.readTree(body).isContainer()) {
                return ParsedBody.Unreadable.class;
            }
            json.nextToken();
            Node root = Node.parse(json);
            return root.token() == JsonToken.START_ARRAY
                    ? members(root).distinct().toList()
                    : expected(root);
        } catch (JacksonException e) {
            return ParsedBody.Unreadable.class;
        }
    }

    private static Stream<Object> members(Node node) {
        return node.token() == JsonToken.START_OBJECT
                ? Stream.of(expected(node) == ParsedBody.Unreadable.class ? ParsedBody.Ambiguous.class : expected(node))
                : node.children().stream().flatMap(McpReaderPropertiesTest::members);
    }

    private static Object expected(Node message) {
        Node params = message.last("params");
        boolean call = message.children().stream()
                .anyMatch(field -> fold(field.key()).equals("method") && "tools/call".equals(field.string()));
        if (call && (hasLooseKeys(message) || hasLooseKeys(params))) {
            return ParsedBody.Ambiguous.class;
        }
        if (message.children().stream()
                .anyMatch(field -> fold(field.key()).equals("method") && field.string() == null)) {
            return ParsedBody.Unreadable.class;
        }
        String method = message.last("method").string();
        String subject = switch (String.valueOf(method)) {
            case "tools/call", "prompts/get" -> params.last("name").string();
            case "resources/read" -> params.last("uri").string();
            default -> null;
        };
        return method + " of " + subject;
    }

    private static boolean hasLooseKeys(Node object) {
        Set<String> seen = new HashSet<>();
        return object.token() == JsonToken.START_OBJECT
                && object.children().stream()
                        .map(Node::key)
                        .anyMatch(key ->
                                !seen.add(fold(key)) || (PROTOCOL_KEYS.contains(fold(key)) && !key.equals(fold(key))));
    }

    private static String fold(String key) {
        return key.replaceFirst("\0.*", "").toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT);
    }

    private record Node(String key, JsonToken token, String string, List<Node> children) {
        static Node parse(JsonParser json) {
            JsonToken token = json.currentToken();
            String string = token == JsonToken.VALUE_STRING ? json.getString() : null;
            Node node = new Node(json.currentName(), token, string, new ArrayList<>());
            while (token.isStructStart() && !json.nextValue().isStructEnd()) {
                node.children.add(parse(json));
            }
            return node;
        }

        Node last(String name) {
            return children.stream()
                    .filter(child -> name.equals(child.key))
                    .reduce(new Node(name, JsonToken.VALUE_NULL, null, List.of()), (earlier, later) -> later);
        }
    }
}
