package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import java.util.zip.InflaterInputStream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/** A target of {@code scripts/fuzz}: the reader sees the calls that a server which builds the whole tree would see. */
public final class McpReaderFuzzer {
    private static final BodyLimits LIMITS = new BodyLimits(1 << 16, 100);
    private static final ArgumentSelection SELECTION = new ArgumentSelection(List.of(
            new ArgumentSelection.Rule(Set.of(), Set.of("path"), false),
            new ArgumentSelection.Rule(Set.of("a"), Set.of("b"), true)));
    private static final JsonMapper SERVER = new JsonMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(LIMITS.maxDepth())
                    .maxNumberLength(Integer.MAX_VALUE)
                    .build())
            .build());

    private McpReaderFuzzer() {}

    public static void fuzzerTestOneInput(byte[] body) throws IOException {
        ParsedBody plain = read(body, "identity");
        agreesWithTheServer(plain, body);
        ParsedBody guarded = McpReader.read(Headers.of(), Body.of(body), LIMITS, SELECTION);
        assertThat(
                        guarded instanceof ParsedBody.Message one
                                ? Bodies.message(one.id(), one.method(), one.subject())
                                : guarded)
                .isEqualTo(
                        plain instanceof ParsedBody.Message one
                                ? Bodies.message(one.id(), one.method(), one.subject())
                                : plain);
        if (!(plain instanceof ParsedBody.Unreadable)) {
            assertThat(messages(read(Bodies.gzip(body), "gzip"))).isEqualTo(messages(plain));
        }
        for (String coding : List.of("gzip", "deflate")) {
            ParsedBody parsed = read(body, coding);
            if (!messages(parsed).isEmpty()) {
                unpack(body, coding).ifPresent(unpacked -> agreesWithTheServer(parsed, unpacked));
            }
        }
    }

    private static void agreesWithTheServer(ParsedBody parsed, byte[] body) {
        JsonNode tree = parse(body);
        if (parsed.equals(new ParsedBody.Unreadable("the body's method is not a string"))) {
            // The tree has lost a repeated key, so it cannot confirm more than this.
            assertThat(tree.isObject()).isTrue();
            return;
        }
        assertThat(parsed instanceof ParsedBody.Batch).isEqualTo(tree.isArray());
        List<ParsedBody.Message> expected =
                objects(tree).stream().map(McpReaderFuzzer::asked).distinct().toList();
        List<ParsedBody> messages = messages(parsed);
        List<ParsedBody.Message> found = messages.stream()
                .filter(ParsedBody.Message.class::isInstance)
                .map(ParsedBody.Message.class::cast)
                .map(message -> Bodies.message(null, message.method(), message.isToolCall() ? message.subject() : null))
                .distinct()
                .toList();
        if (messages.contains(new ParsedBody.Ambiguous())) {
            assertThat(expected).isNotEmpty().containsAll(found);
        } else {
            assertThat(found).isEqualTo(expected);
        }
        if (parsed instanceof ParsedBody.Message message && message.id() != null) {
            assertThat(SERVER.readTree(message.id())).isEqualTo(tree.path("id"));
        }
    }

    private static ParsedBody.Message asked(JsonNode object) {
        String method = object.path("method").stringValue(null);
        return Bodies.message(
                null,
                method,
                "tools/call".equals(method) ? object.at("/params/name").stringValue(null) : null);
    }

    private static ParsedBody read(byte[] body, String coding) {
        return McpReader.read(Headers.of("content-encoding", coding), Body.of(body), LIMITS, null);
    }

    private static List<ParsedBody> messages(ParsedBody parsed) {
        if (parsed instanceof ParsedBody.Batch batch) {
            return batch.members();
        }
        return parsed instanceof ParsedBody.Message || parsed instanceof ParsedBody.Ambiguous
                ? List.of(parsed)
                : List.of();
    }

    private static List<JsonNode> objects(JsonNode tree) {
        return tree.isObject()
                ? List.of(tree)
                : tree.valueStream().flatMap(member -> objects(member).stream()).toList();
    }

    private static JsonNode parse(byte[] body) {
        try {
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString();
            return SERVER.readTree(text.startsWith("\ufeff") ? text.substring(1) : text);
        } catch (CharacterCodingException | JacksonException malformed) {
            return MissingNode.getInstance();
        }
    }

    /** Absent if the JDK refuses the body, in which case its server runs nothing. */
    private static Optional<byte[]> unpack(byte[] body, String coding) {
        InputStream packed = new ByteArrayInputStream(body);
        try (InputStream plain =
                coding.equals("gzip") ? new GZIPInputStream(packed) : new InflaterInputStream(packed)) {
            return Optional.of(plain.readAllBytes());
        } catch (IOException malformed) {
            return Optional.empty();
        }
    }
}
