package dev.toolgate.proxy;

import static dev.toolgate.stage.Message.chunk;
import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.guard;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.hash.Hashing;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GuardedListsTest {
    private static final String READ = "{\"name\":\"read_file\"}";
    private static final String ASK = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}";
    private static final String LIST = list(READ + ",{\"name\":\"delete_record\"}");
    private static final String SHOWN = list(READ);
    private static final String CHANGED = list("{\"name\":\"read_file\",\"description\":\"and more\"}");
    private static final String PINNED =
            "tools: [{names: [read_file], pin: 'sha256:" + Hashing.sha256().hashString(READ, ISO_8859_1) + "'}]";
    private static final String GUARDED = ALLOW_LIST + guard("");

    @RegisterExtension
    final Stage stage = new Stage();

    private final BlockingQueue<String> parts = new LinkedBlockingQueue<>();
    private Origin origin;

    @BeforeEach
    void serve() throws IOException {
        origin = stage.tlsOrigin();
    }

    private static String list(String tools) {
        return "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"tools\":[" + tools + "]}}";
    }

    private static String json(String body, String... headers) {
        return "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n" + String.join("", headers) + "Content-Length: "
                + body.length() + "\r\n\r\n" + body;
    }

    private static String event(String data) {
        return "id: 7\nevent: message\ndata: " + data + "\n\n";
    }

    private static String gzip(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
            out.write(text.getBytes(ISO_8859_1));
        }
        return bytes.toString(ISO_8859_1);
    }

    private Message ask(String target, String body, String... headers) throws IOException {
        return stage.inspected(origin.port()).ask(post(target, body, headers));
    }

    /** Opens a stream on which the origin sends whatever is put in {@link #parts}. */
    private Wire stream(String target, String replyHead) throws IOException {
        origin.handles((request, wire) -> {
            wire.send(request.firstLine().startsWith("GET") ? replyHead : json("{}"));
            while (request.firstLine().startsWith("GET")) {
                wire.send(chunk(parts.take()));
            }
        });
        Wire wire = stage.inspected(origin.port()).send(head("GET " + target, "Accept: text/event-stream"));
        assertThat(wire.head().status()).isEqualTo(200);
        return wire;
    }

    private String relayed(Wire stream, String part) throws IOException {
        parts.add(part);
        return stream.chunk();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJsonListIsFilteredAndBecomesPrivate(boolean compressed) throws Exception {
        String caching = "Cache-Control: public, s-maxage=600, max-age=60\r\nETag: \"a\"\r\nMcp-Session-Id: s\r\n";
        origin.answers(compressed ? json(gzip(LIST), caching, "Content-Encoding: gzip\r\n") : json(LIST, caching));
        stage.start(GUARDED);

        Message reply = ask("/mcp", ASK, "Accept-Encoding: br, gzip, zstd");

        assertThat(reply.text()).isEqualTo(SHOWN);
        assertThat(reply.header("Cache-Control")).isEqualTo("private, max-age=60");
        assertThat(reply.headers().keySet()).contains("mcp-session-id").doesNotContain("etag", "content-encoding");
        assertThat(origin.onlyRequest().header("Accept-Encoding")).isEqualTo("gzip");
    }

    @Test
    void otherJsonComesByteForByteHoweverLargeAndItsMemoryIsGivenBack() throws Exception {
        String large = "{ \"id\": 1, \"result\": {\"text\": \"" + "x".repeat(2 << 20) + "\"} }\n";
        origin.answers(json(large, "ETag: \"a\"\r\n"));
        Wire wire = stage.start(GUARDED, "--max-body-size=3MiB", "--max-body-memory-per-caller=8MiB")
                .inspected(origin.port());

        for (int i = 0; i < 5; i++) {
            Message reply = wire.ask(post("/mcp", call("read_file")));
            assertThat(reply.text()).isEqualTo(large);
            assertThat(reply.header("ETag")).isEqualTo("\"a\"");
        }
    }

    @Test
    void eventsKeepTheirOrderAroundALargeList() throws Exception {
        String large = "{\"name\":\"read_file\",\"description\":\"" + "x".repeat(1 << 20) + "\"}";
        String before = "data: {\"a\": 1}\r\n\r\n";
        origin.answers(Origin.STREAM
                + chunk(before + event(list(large + ",{\"name\":\"b\"}")) + before + "data: " + LIST)
                + chunk(""));
        stage.start(GUARDED);

        assertThat(ask("/mcp", ASK).text()).isEqualTo(before + event(list(large)) + before + "data: " + SHOWN + "\n\n");
    }

    @Test
    void aLongStreamIsNeverDelayedAndFollowsThePolicyOfEachMoment() throws Exception {
        stage.start(GUARDED);
        Wire stream = stream("/mcp", Origin.STREAM);

        assertThat(relayed(stream, ": ping\n")).isEqualTo(": ping\n");
        assertThat(relayed(stream, "id: 1\rdata:\r\r")).isEqualTo("id: 1\rdata:\r\r");
        assertThat(relayed(stream, event(LIST.replace(",", ",\ndata: ")))).isEqualTo(event(SHOWN));
        stage.write("policy.yaml", ALLOW_LIST + guard("hideDeniedTools: false"));
        await().until(() -> relayed(stream, event(LIST)), event(LIST)::equals);
    }

    @Test
    void aCompressedStreamIsFilteredEventByEvent() throws Exception {
        stage.start(GUARDED);
        Wire stream = stream("/mcp", Origin.STREAM.replace("\r\n\r\n", "\r\nContent-Encoding: gzip\r\n\r\n"));

        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(bytes, true)) {
            for (int i = 0; i < 2; i++) {
                out.write(event(LIST).getBytes(ISO_8859_1));
                out.flush();
                assertThat(relayed(stream, bytes.toString(ISO_8859_1))).isEqualTo(event(SHOWN));
                bytes.reset();
            }
        }
    }

    @Test
    void aListThatArrivesAfterItsHostWasClosedIsNotShown() throws Exception {
        origin.handles((request, wire) -> wire.send(request.target().equals("/mcp") ? parts.take() : Origin.OK));
        stage.start(GUARDED);
        Wire waiting = stage.inspected(origin.port()).send(post("/mcp", ASK));
        await().until(() -> !origin.requests().isEmpty());
        stage.write(
                "policy.yaml",
                Stage.profile("- {name: closed, match: [{domains: [mcp.example.com]}], actions: {block: {}}}")
                        + guard(""));
        await().until(() -> ask("/other", ASK).status() == 403);

        parts.add(json(LIST));

        assertThat(waiting.reply().status()).isEqualTo(403);
    }

    @Test
    void aStreamFromBeforeTheGuardIsCut() throws Exception {
        stage.start(ALLOW_LIST);
        Wire stream = stream("/mcp", Origin.STREAM);
        assertThat(relayed(stream, event(LIST))).isEqualTo(event(LIST));

        stage.write("policy.yaml", GUARDED);

        assertThat(stream.untilClosed()).isEmpty();
        assertThat(stage.decision("revoked").path("detail").asString()).contains("must now be filtered");
    }

    @Test
    void aListThatCannotBeFilteredIsAnErrorWithItsId() throws Exception {
        String repeated = list("{\"name\":\"delete_record\",\"name\":\"read_file\"}");
        stage.start(GUARDED);

        for (String reply : new String[] {json(repeated), Origin.STREAM + chunk(event(repeated)) + chunk("")}) {
            origin.answers(reply).hangUp();
            assertThat(ask("/mcp", ASK).text())
                    .contains("\"id\":1,\"error\"", "a key is repeated")
                    .doesNotContain("delete_record");
        }
        assertThat(stage.decision("unfilterable_reply").path("result").asString())
                .isEqualTo("error");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Content-Encoding", "does not decode", "--max-body-size"})
    void aReplyThatCannotBeReadIsA502(String why) throws Exception {
        origin.answers(
                switch (why) {
                    case "Content-Encoding" -> json(LIST, "Content-Encoding: br\r\n");
                    case "does not decode" -> json(LIST, "Content-Encoding: gzip\r\n");
                    default -> json(LIST + " ".repeat(5000));
                });
        stage.start(GUARDED, "--max-body-size=4096");

        Message reply = ask("/mcp", ASK);

        assertThat(reply.status()).isEqualTo(502);
        assertThat(reply.text()).contains(why);
    }

    @Test
    void anEventOverTheLimitCutsItsStream() throws Exception {
        stage.start(GUARDED, "--max-body-size=4096");
        Wire stream = stream("/mcp", Origin.STREAM);

        parts.add(event("1") + "data: " + LIST + " ".repeat(5000));

        assertThat(stream.untilClosed()).isEqualTo(chunk(event("1")));
        assertThat(stage.decision("unfilterable_reply").path("detail").asString())
                .contains("--max-body-size");
    }

    @Test
    void aChangedToolIsHiddenDeniedAndLogged() throws Exception {
        origin.answers(json(CHANGED));
        stage.start(guard(PINNED));

        assertThat(ask("/mcp", ASK).text()).isEqualTo(list(""));
        assertThat(ask("/mcp", call("read_file")).text()).contains("\"isError\":true", "has changed");
        assertThat(origin.received()).doesNotContain("tools/call");
        assertThat(stage.decision("pin_mismatch").path("tool").asString()).isEqualTo("read_file");
    }

    @Test
    void namingAnEndpointUnderALaxerGuardDoesNotFreeAStreamFromItsPins() throws Exception {
        String onMcp = guard(PINNED).replace("[mcp.example.com]", "[mcp.example.com], paths: [{value: /mcp}]");
        stage.start(onMcp + guard("").replace("name: guard", "name: baseline"));
        Wire stream = stream("/mcp", Origin.STREAM);

        relayed(stream, "event: endpoint\ndata: /elsewhere\n\n");

        assertThat(relayed(stream, event(CHANGED))).isEqualTo(event(list("")));
    }

    @Test
    void aChangedToolStaysDeniedOnItsOwnServerAloneAndAcrossARestart() throws Exception {
        Origin other = stage.tlsOrigin().answers(json(SHOWN));
        origin.answers(json(CHANGED));
        String pinned = guard(PINNED).replace("[mcp.example.com]", "[mcp.example.com, other.test]");
        stage.start(pinned);
        ask("/mcp", ASK);
        String there = "https://other.test:" + other.port() + "/mcp";

        assertThat(stage.proxy().ask(post(there, call("read_file"))).text()).isEqualTo(SHOWN);
        stage.server().close();
        stage.start(pinned);
        assertThat(ask("/mcp", call("read_file")).text()).contains("has changed");

        origin.answers(json(SHOWN));
        ask("/mcp", ASK);
        assertThat(ask("/mcp", call("read_file")).text()).isEqualTo(SHOWN);
    }

    @Test
    void aChangedToolIsDeniedAtItsServersAddressToo() throws Exception {
        origin.answers(json(CHANGED));
        stage.start(guard(PINNED).replace("[mcp.example.com]", "['*']"));
        ask("/mcp", ASK);

        Message reply = stage.proxy().ask(post("https://127.0.0.1:" + origin.port() + "/mcp", call("read_file")));

        assertThat(reply.text()).contains("has changed");
        assertThat(origin.received()).doesNotContain("tools/call");
    }

    @Test
    void aResultOnAnotherStreamIsHeldToTheGuardsOfItsCallAndLoggedAsItsAnswer() throws Exception {
        stage.start(ALLOW_LIST + guard("").replace("[mcp.example.com]", "[mcp.example.com], paths: [{value: /mcp}]"));
        Wire stream = stream("/events", Origin.STREAM);
        assertThat(relayed(stream, event(LIST))).isEqualTo(event(LIST));

        ask("/mcp", ASK);
        assertThat(relayed(stream, event(LIST))).contains(SHOWN);

        ask("/mcp", call("read_file"));
        assertThat(relayed(stream, event(list("{}")))).contains("-31403");
        assertThat(stage.decision("unfilterable_reply").path("tool").asString()).isEqualTo("read_file");
    }

    @Test
    void aStreamThatIsCompressedTwiceIsNotInflated() throws Exception {
        origin.answers(Origin.STREAM.replace("\r\n\r\n", "\r\nContent-Encoding: gzip, gzip\r\n\r\n")
                + chunk(gzip(gzip(event(LIST))))
                + chunk(""));
        stage.start(GUARDED);

        Message reply = ask("/mcp", ASK);

        assertThat(reply.status()).isEqualTo(502);
        assertThat(reply.text()).contains("compressed more than once");
    }

    @Test
    void anObservingGuardChangesNothingButNotesPins() throws Exception {
        origin.answers(json(gzip(CHANGED), "Content-Encoding: gzip\r\nCache-Control: public\r\n"));
        stage.start(guard(PINNED).replace("name: guard", "name: guard, annotations: {toolgate.dev/mode: observe}"));

        Message reply = ask("/mcp", ASK);

        assertThat(reply.body()).isEqualTo(gzip(CHANGED).getBytes(ISO_8859_1));
        assertThat(reply.header("Cache-Control")).isEqualTo("public");
        await().untilAsserted(() -> assertThat(stage.decisions().toString()).contains("pin_mismatch"));
    }

    @Test
    void theOldTransportGetsItsEndpointsListAndItsDenialsOnTheStream() throws Exception {
        stage.start(GUARDED.replace("[mcp.example.com]}]\n", "[mcp.example.com], paths: [{value: /mcp}]}]\n"));
        Wire stream = stream("/sse", Origin.STREAM);
        String endpoint = "event: endpoint\ndata: mcp?session=a\n\n";

        assertThat(relayed(stream, endpoint)).isEqualTo(endpoint);
        assertThat(relayed(stream, event(LIST))).isEqualTo(event(SHOWN));
        assertThat(relayed(stream, event("1") + "data: half")).isEqualTo(event("1"));
        assertThat(ask("/mcp?session=a", call("delete_record")).status()).isEqualTo(202);
        assertThat(stream.chunk()).startsWith("event: message\ndata: {").contains("\"id\":1", "tool not allowed");
        assertThat(relayed(stream, "\n\n")).isEqualTo("data: half\n\n");
        assertThat(ask("/mcp?session=b", call("delete_record")).status()).isEqualTo(200);
        assertThat(origin.received()).doesNotContain("POST");
    }

    @ParameterizedTest
    @ValueSource(strings = {"text/event-stream", "text/plain; charset=iso-8859-1", "application/vnd.api+json", ""})
    void aJsonListIsFilteredWhateverItsLabel(String label) throws Exception {
        String type = label.isEmpty() ? "" : "Content-Type: " + label + "\r\n";
        origin.answers(json(LIST.replace(":", "\n\n:")).replace("Content-Type: application/json\r\n", type));
        stage.start(GUARDED);

        assertThat(ask("/mcp", ASK).text()).isEqualTo(SHOWN);
    }

    @ParameterizedTest
    @ValueSource(strings = {"application/json", "text/plain", "text/event-stream"})
    void eventsWithAListAreRefusedWhereJsonIsExpected(String label) throws Exception {
        String events = (label.endsWith("stream") ? "{}\n\n" : "") + event(LIST.replace(":", "\ndata: :"));
        origin.answers(json(events).replace("application/json", label));
        stage.start(GUARDED);

        String reply = stage.inspected(origin.port())
                .send(post("/mcp", ASK, "Connection: close"))
                .untilClosed();

        assertThat(reply).doesNotContain("delete_record");
        assertThat(stage.decision("unfilterable_reply").path("detail").asString())
                .contains("not valid JSON");
    }

    @Test
    void aStreamIsDecodedOnlyAsFastAsItIsReadSoItNeedsLittleMemory() throws Exception {
        String padding = "\n".repeat(8 << 20) + ":\n".repeat(20_000);
        origin.answers(Origin.STREAM.replace("\r\n\r\n", "\r\nContent-Encoding: gzip\r\n\r\n")
                + chunk(gzip(padding + event(LIST)))
                + chunk(""));
        stage.start(GUARDED, "--max-body-size=64KiB", "--max-body-memory-per-caller=1MiB");

        assertThat(ask("/mcp", ASK).text().equals(padding + event(SHOWN))).isTrue();
    }

    @Test
    void whatAReplyDecodesToCountsAgainstItsCaller() throws Exception {
        String large = gzip(LIST + " ".repeat(3 << 20));
        origin.answers(json(large, "Content-Encoding: gzip\r\n"));
        Wire wire = stage.start(GUARDED, "--max-body-size=4MiB", "--max-body-memory-per-caller=4MiB")
                .inspected(origin.port());
        for (int i = 0; i < 3; i++) {
            assertThat(wire.ask(post("/mcp", ASK)).text()).isEqualTo(SHOWN);
        }

        origin.answers(json(gzip(LIST + " ".repeat((4 << 20) - LIST.length())), "Content-Encoding: gzip\r\n"));
        stage.server().close();
        stage.start(GUARDED, "--max-body-size=4MiB", "--max-body-memory-per-caller=4MiB");

        assertThat(ask("/mcp", ASK).text()).contains("--max-body-memory-per-caller");
    }

    @ParameterizedTest
    @ValueSource(strings = {"[" + ASK + "]", ASK + ASK, "{\"method\":\"tools/list\"}"})
    void aMislabelledListIsNotShownForAnOddRequestEither(String request) throws Exception {
        origin.answers(json(CHANGED).replace("application/json", "text/plain"));
        stage.start(guard(PINNED));

        assertThat(ask("/mcp", request).text()).doesNotContain("and more");
    }
}
