package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an agent really sends over HTTP/1.1 works as if no gateway were there. */
class Http1Test {
    private static final String[] WEBSOCKET = {"Connection: Upgrade", "Upgrade: websocket"};
    private static final String SWITCHED =
            "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n";

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private Wire wire;

    @BeforeEach
    void start() throws Exception {
        origin = stage.tlsOrigin();
        wire = stage.start(ALLOW_LIST).inspected(origin.port());
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrderAndEachIsJudged() throws Exception {
        origin.handles((request, to) -> to.send("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n" + request.target()));
        wire.send((head("GET /a") + post("/mcp", call("delete_record")) + post("/b", "body")).repeat(50));

        for (int i = 0; i < 50; i++) {
            assertThat(List.of(
                            wire.reply().text(),
                            wire.reply().text(),
                            wire.reply().text()))
                    .containsExactly("/a", "tool not allowed", "/b");
        }
        assertThat(origin.received()).doesNotContain("delete_record");
    }

    @Test
    void aCallerThatHalfClosesStillGetsALargeReply() throws Exception {
        int size = 20_000_000;
        Origin plain = stage.plainOrigin()
                .answers("HTTP/1.1 200 OK\r\nContent-Length: " + size + "\r\n\r\n" + "x".repeat(size));
        Wire caller = stage.proxy().send(head("GET http://" + OTHER + ":" + plain.port() + "/"));
        caller.socket().shutdownOutput();

        assertThat(caller.reply().body()).hasSize(size);
        assertThat(caller.untilClosed()).isEmpty();
    }

    @Test
    void aJudgedBodyIsInvitedByTheGateway() throws Exception {
        String body = call("read_file");
        wire.send(head("POST /mcp", "Expect: 100-continue", "Content-Length: " + body.length()));

        assertThat(wire.head().status()).isEqualTo(100);
        assertThat(origin.received()).isEmpty();
        assertThat(wire.ask(body).text()).isEqualTo("ok");
        assertThat(origin.onlyRequest().header("expect")).isNull();
    }

    @Test
    void anyOtherBodyIsInvitedOrDeclinedByTheOrigin() throws Exception {
        origin.runs(to -> {
            to.head();
            to.send("HTTP/1.1 100 Continue\r\n\r\n").read(4);
            to.send(Origin.OK).head();
            to.send("HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n").untilClosed();
        });
        String head = head("PUT /upload", "Expect: 100-continue", "Content-Length: 4");

        assertThat(wire.send(head).head().status()).isEqualTo(100);
        assertThat(wire.ask("body").text()).isEqualTo("ok");
        assertThat(wire.ask(head).status()).isEqualTo(401);
        assertThat(wire.untilClosed()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "HEAD, 200, Content-Length: 50",
        "HEAD, 200, Transfer-Encoding: chunked",
        "GET, 204, X-A: 1",
        "GET, 204, Content-Length: 0",
        "GET, 304, Content-Length: 50"
    })
    void aReplyWithNoBodyLeavesBothConnectionsUsable(String method, int status, String header) throws Exception {
        origin.handles((request, to) -> to.send(
                request.target().equals("/next") ? Origin.OK : "HTTP/1.1 " + status + " X\r\n" + header + "\r\n\r\n"));

        Message head = wire.send(head(method + " /")).head();

        assertThat(head.status()).isEqualTo(status);
        assertThat(head.header("content-length")).isEqualTo(header.endsWith("50") ? "50" : null);
        assertThat(wire.ask(head("GET /next")).text()).isEqualTo("ok");
        assertThat(origin.connections()).isOne();
    }

    @Test
    void theGatewaysOwnAnswerToHeadHasNoBody() throws Exception {
        assertThat(wire.send(head("HEAD /a/../b")).head().status()).isEqualTo(400);
        assertThat(wire.ask(head("GET /")).text()).isEqualTo("ok");
    }

    @Test
    void interimRepliesAndTrailersPass() throws Exception {
        origin.answers("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + Origin.STREAM + Message.chunk("a")
                + "0\r\nX-Sum: 1\r\n\r\n");

        assertThat(wire.send(head("GET /")).head().header("link")).isEqualTo("</a>");
        assertThat(wire.reply().header("x-sum")).isEqualTo("1");
    }

    @Test
    void aReplyThatEndsWithItsConnectionArrivesWhole() throws Exception {
        origin.handles((request, to) -> to.send("HTTP/1.0 200 OK\n\nall of it").close());

        assertThat(wire.ask(head("GET /")).text()).isEqualTo("all of it");
        assertThat(wire.ask("GET / HTTP/1.0\r\n\r\n").text()).isEqualTo("all of it");
    }

    @Test
    void aReplyThatTheOriginCutsShortLooksCutShort() throws Exception {
        origin.handles(
                (request, to) -> to.send(Origin.STREAM + Message.chunk("half")).close());

        assertThat(wire.send(head("GET /")).head().status()).isEqualTo(200);
        assertThat(wire.untilClosed()).isEqualTo(Message.chunk("half"));
    }

    @Test
    void anOriginsEarlyRefusalOfAnUploadReachesTheCaller() throws Exception {
        origin.runs(to -> {
            to.head();
            to.send("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n").untilClosed();
        });

        assertThat(wire.ask(post("/upload", "x".repeat(10_000_000))).status()).isEqualTo(413);
    }

    @Test
    void bytesAboveAsciiPassAsSent() throws Exception {
        String bytes = new String("é查".getBytes(UTF_8), ISO_8859_1);
        origin.answers("HTTP/1.1 200 OK\r\nX-Name: " + bytes + "\r\nContent-Length: 0\r\n\r\n");

        assertThat(wire.ask(head("GET /" + bytes, "X-Name: " + bytes)).header("x-name"))
                .isEqualTo(bytes);
        assertThat(origin.onlyRequest().target()).isEqualTo("/" + bytes);
        assertThat(origin.onlyRequest().header("x-name")).isEqualTo(bytes);
    }

    @Test
    void aWebSocketCarriesTheFramesRightBehindItsHandshake() throws Exception {
        origin.handles((request, to) ->
                to.send(SWITCHED + "first").send(to.read(5)).send(to.read(4)).close());

        assertThat(wire.send(head("GET /socket", WEBSOCKET) + "eager").head().header("upgrade"))
                .isEqualTo("websocket");
        assertThat(wire.read(10)).isEqualTo("firsteager");
        assertThat(wire.send("last").untilClosed()).isEqualTo("last");
        assertThat(origin.onlyRequest().header("connection")).isEqualTo("Upgrade");
    }

    @Test
    void anUpgradeThatTheOriginDeclinesLeavesTheNextRequestJudged() throws Exception {
        wire.send(head("GET /socket", WEBSOCKET) + post("/mcp", call("delete_record")));

        assertThat(List.of(wire.reply().status(), wire.reply().status())).containsExactly(200, 403);
        assertThat(origin.received()).doesNotContain("delete_record");
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2c", "HTTP/2.0", "TLS/1.2"})
    void noUpgradeCarriesRequestsPastTheRules(String protocol) throws Exception {
        origin.answers(SWITCHED);

        assertThat(wire.ask(head("GET /", "Connection: Upgrade", "Upgrade: " + protocol))
                        .status())
                .isEqualTo(502);
        assertThat(origin.onlyRequest().header("upgrade")).isNull();
    }

    @Test
    void aCallerThatHangsUpCancelsTheOriginRequest() throws Exception {
        CountDownLatch cancelled = new CountDownLatch(2);
        origin.handles((request, to) -> {
            to.send(request.target().equals("/streaming") ? Origin.STREAM : "").untilClosed();
            cancelled.countDown();
        });
        wire.send(head("GET /streaming")).head();
        Wire waiting = stage.inspected(origin.port()).send(head("GET /waiting"));
        await().until(() -> origin.requests().size() == 2);

        wire.close();
        waiting.close();

        await().until(() -> cancelled.getCount() == 0);
        assertThat(stage.decision("caller_hung_up").path("path").asString()).isEqualTo("/waiting");
    }

    @Test
    void aReaderThatStopsStopsTheOrigin() throws Exception {
        AtomicLong sent = new AtomicLong();
        long total = 128 << 20;
        origin.handles((request, to) -> {
            to.send("HTTP/1.1 200 OK\r\nContent-Length: " + total + "\r\n\r\n");
            while (sent.get() < total) {
                to.send(new byte[1 << 16]);
                sent.addAndGet(1 << 16);
            }
        });
        wire.send(head("GET /")).head();

        AtomicLong before = new AtomicLong(-1);
        await().pollInterval(Duration.ofMillis(300)).until(() -> before.getAndSet(sent.get()) == sent.get());
        assertThat(sent.get()).isLessThan(total / 2);
        wire.in().skipNBytes(total);
    }

    @Test
    void callersNeverShareAnOriginConnection() throws Exception {
        Origin plain = stage.plainOrigin();
        String request = head("GET http://" + OTHER + ":" + plain.port() + "/");
        // Each event loop has its own pool, so the first caller leaves an idle connection in every one.
        for (int i = 0; i < 2 * Runtime.getRuntime().availableProcessors(); i++) {
            stage.proxy().ask(request);
        }
        int before = plain.connections();

        stage.proxyFrom(Addresses.parse("127.0.0.2")).ask(request);

        assertThat(plain.connections()).isEqualTo(before + 1);
    }
}
