package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Ordinary MCP traffic that has broken other gateways. */
class FieldReportsTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;

    @BeforeEach
    void startOrigin() throws IOException {
        origin = stage.tlsOrigin();
    }

    private Wire connect(String... flags) throws Exception {
        return stage.start(ALLOW_LIST, flags).inspected(origin.port());
    }

    @Test
    void aCallThatAsksTheClientAQuestionGetsItsAnswer() throws Exception {
        String answer = "{\"jsonrpc\":\"2.0\",\"id\":\"q\",\"result\":{}}";
        CountDownLatch answered = new CountDownLatch(1);
        origin.handles((request, to) -> {
            if (request.text().equals(answer)) {
                to.send("HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n");
                answered.countDown();
            } else {
                to.send(Origin.STREAM + Message.chunk("data: question\n\n"));
                answered.await();
                to.send(Message.chunk("data: result\n\n"));
            }
        });
        Wire call = connect().send(post("/mcp", call("read_file")));
        call.head();

        assertThat(call.chunk()).isEqualTo("data: question\n\n");
        assertThat(stage.inspected(origin.port()).ask(post("/mcp", answer)).status())
                .isEqualTo(202);
        assertThat(call.chunk()).isEqualTo("data: result\n\n");
    }

    @Test
    void aSilentStreamHasItsHeadAtOnceAndOutlivesEveryTimeout() throws Exception {
        CountDownLatch speak = new CountDownLatch(1);
        origin.handles((request, to) -> {
            to.send(Origin.STREAM);
            speak.await();
            to.send(Message.chunk("data: late\n\n"));
        });
        Wire stream = connect("--head-timeout=2s", "--body-timeout=2s", "--idle-timeout=2s", "--reply-timeout=2s");

        assertThat(stream.send(head("GET /mcp")).head().header("content-type")).isEqualTo("text/event-stream");
        assertThat(stage.proxy().untilClosed())
                .as("a later connection has idled out")
                .isEmpty();
        speak.countDown();
        assertThat(stream.chunk()).isEqualTo("data: late\n\n");
    }

    @Test
    void aSessionsHeadersPassBothWaysAndDeleteEndsIt() throws Exception {
        origin.answers(
                "HTTP/1.1 200 OK\r\nMcp-Session-Id: s-1\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nContent-Length: 0\r\n\r\n");
        Wire wire = connect();

        Message reply = wire.ask(post("/mcp", "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"initialize\"}"));
        wire.ask(head("DELETE /mcp", "Mcp-Session-Id: s-1"));

        assertThat(reply.headers().keySet()).containsExactly("mcp-session-id", "set-cookie", "content-length");
        assertThat(reply.headers().get("set-cookie")).containsExactly("a=1", "b=2");
        assertThat(origin.received()).endsWith(head("DELETE /mcp", "Mcp-Session-Id: s-1"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "br"})
    void aCompressedListIsRelayedWhole(String coding) throws Exception {
        String opaque = "\u001f\u008b\0\u00ff not for the gateway to read";
        origin.answers("HTTP/1.1 200 OK\r\nContent-Encoding: " + coding + "\r\nContent-Length: " + opaque.length()
                + "\r\n\r\n" + opaque);

        Message reply = connect()
                .ask(post(
                        "/mcp",
                        "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}",
                        "Accept-Encoding: " + coding));

        assertThat(reply.body()).isEqualTo(opaque.getBytes(ISO_8859_1));
        assertThat(reply.header("content-encoding")).isEqualTo(coding);
        assertThat(origin.onlyRequest().header("accept-encoding")).isEqualTo(coding);
    }

    @Test
    void aCallWithNoVersionHeaderCanBeJudgedAnyway() throws Exception {
        Wire wire = connect("--assume-mcp-version=2025-03-26");
        UnaryOperator<String> old = tool -> post("/mcp", call(tool)).replace("MCP-Protocol-Version", "X-Other");

        assertThat(wire.ask(old.apply("delete_record")).status()).isEqualTo(403);
        assertThat(wire.ask(old.apply("read_file")).status()).isEqualTo(200);
        assertThat(origin.onlyRequest().text()).isEqualTo(call("read_file"));
    }

    @Test
    void aLegacyEndpointEventSplitAcrossChunksArrivesWhole() throws Exception {
        origin.answers(Origin.STREAM + Message.chunk("event: endp") + Message.chunk("oint\ndata: /mcp/m?s=1\n\n")
                + "0\r\n\r\n");

        assertThat(connect().ask(head("GET /mcp/sse")).text()).isEqualTo("event: endpoint\ndata: /mcp/m?s=1\n\n");
    }

    @Test
    void anOAuthChallengeAndItsDiscoveryPassUnchanged() throws Exception {
        String challenge = "Bearer resource_metadata=\"https://mcp.example.com/.well-known/oauth-protected-resource\"";
        origin.handles((request, to) -> to.send(
                request.target().equals("/mcp")
                        ? "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: " + challenge
                                + "\r\nContent-Length: 0\r\n\r\n"
                        : Origin.OK));
        Wire wire = connect();

        assertThat(wire.ask(post("/mcp", call("read_file"))).header("www-authenticate"))
                .isEqualTo(challenge);
        assertThat(wire.ask(head("GET /.well-known/oauth-protected-resource")).text())
                .isEqualTo("ok");
    }

    @Test
    void anEscapedSlashIsForwardedAsSent() throws Exception {
        connect().ask(head("GET /@scope%2fname?a=%2F+b"));

        assertThat(origin.onlyRequest().target()).isEqualTo("/@scope%2fname?a=%2F+b");
    }

    static Stream<Arguments> disguises() {
        String denied = call("delete_record");
        return Stream.of(
                Arguments.of(post("/mcp", denied).replace(MCP, MCP + "."), 403),
                Arguments.of(post("/mcp", "[" + call("read_file") + "," + denied + "]"), 403),
                Arguments.of(post("/mcp", call("read_file\",\"Name\":\"delete_record")), 403),
                Arguments.of(post("/mcp", denied, "Content-Type: Application/JSON"), 403),
                Arguments.of(post("/mcp", denied).replace(MCP, OTHER), 421),
                Arguments.of(post("https://" + OTHER + "/mcp", denied), 421),
                Arguments.of(post("/open/../mcp", denied), 400));
    }

    @ParameterizedTest
    @MethodSource("disguises")
    void aDisguisedCallNeverArrives(String request, int status) throws Exception {
        assertThat(connect().ask(request).status()).isEqualTo(status);
        assertThat(origin.received()).isEmpty();
    }
}
