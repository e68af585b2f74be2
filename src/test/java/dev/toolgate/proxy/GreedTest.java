package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Addresses;
import dev.toolgate.proxy.limit.Quota;
import dev.toolgate.proxy.limit.Quotas;
import dev.toolgate.proxy.limit.Workers;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.stage.Console;
import dev.toolgate.stage.Http2Peer;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import io.netty.handler.codec.http2.Http2Headers;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever a caller makes the gateway hold comes out of its own share, and goes back when it lets go. */
class GreedTest {
    private static final String SHARE = "--max-body-memory-per-caller=1MiB";
    private static final String PADDING = "p".repeat(60_000);
    private static final String START = "GET /events HTTP/1.1\r\nHost: " + MCP + "\r\n";

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;

    @BeforeEach
    void start() throws Exception {
        origin = stage.plainOrigin();
        stage.start(ALLOW_LIST, SHARE);
    }

    private Message largeCall(Wire wire) throws IOException {
        return wire.ask(post("http://" + MCP + ":" + origin.port() + "/mcp", call("read_file") + " ".repeat(900_000)));
    }

    private void awaitWholeShare() {
        await().ignoreExceptions().until(() -> largeCall(stage.proxy()).status() == 200);
    }

    static Stream<Named<String>> holdings() {
        String record = "\026\003\001\072\230"; // 15,000 bytes of a TLS handshake follow
        return Stream.of(
                Named.of("an unfinished header", START + "x: " + PADDING),
                Named.of("an unfinished head of small headers", START + "a:b\r\n".repeat(700)),
                Named.of("the parser's buffer after a long line", head("GET /", "x: " + PADDING)),
                Named.of(
                        "an unfinished TLS hello",
                        record + "\001\000\372\000" + "\0".repeat(14_996) + (record + "\0".repeat(15_000)).repeat(3)));
    }

    @ParameterizedTest
    @MethodSource("holdings")
    void whatConnectionsHoldCountsAgainstTheirCaller(String bytes) throws Exception {
        List<Wire> held = new ArrayList<>();
        for (int i = 0; i < 120; i++) {
            held.add(stage.tunnel(MCP, origin.port()).send(bytes));
        }

        assertThat(stage.decision("body_memory_full").path("pod").asString()).isEqualTo("research");
        assertThat(largeCall(stage.proxyFrom(Addresses.parse("127.0.0.2"))).text())
                .isEqualTo("ok");
        for (Wire wire : held) {
            wire.socket().setSoLinger(true, 0);
            wire.close();
        }
        awaitWholeShare();
    }

    @Test
    void theHeadsOfOpenRequestsCountAgainstTheirCaller() throws Exception {
        Http2Peer deaf = stage.keep(Http2Peer.origin(true));
        Http2Peer caller = stage.keep(Http2Peer.caller(stage, deaf.port(), true));
        // Many small headers weigh much and are quick to send. Long ones take the leak detector a stack trace for each
        // byte.
        Http2Headers head = Http2Peer.request("GET", "/events");
        for (int i = 0; i < 100; i++) {
            head.add("x", "p");
        }
        for (int i = 0; i < 60; i++) {
            caller.open().send(head, true);
        }

        assertThat(stage.decision("body_memory_full").path("status").asInt()).isEqualTo(429);
    }

    @Test
    void smallRepliesThatAreNeverReadCountAgainstTheirCaller() throws Exception {
        Origin brief = stage.tlsOrigin()
                .handles((request, wire) ->
                        wire.send("HTTP/1.1 200 OK\r\nContent-Length: 3000\r\n\r\n" + "r".repeat(3000)));
        Http2Peer caller =
                stage.keep(Http2Peer.caller(stage, brief.port(), true)).withoutWindows();

        for (int i = 0; i < 360; i++) {
            caller.open().send(Http2Peer.request("GET", "/notes"), true).headers();
        }

        assertThat(stage.decision("body_memory_full").path("kind").asString())
                .as("a reply was cut")
                .isEqualTo("tunnel");
        caller.close();
        awaitWholeShare();
    }

    @Test
    void whatHasPassedThroughAConnectionCostsNothing() throws Exception {
        for (int i = 0; i < 12; i++) {
            assertThat(largeCall(stage.proxy()).text()).isEqualTo("ok");
        }
    }

    @Test
    void aPausedUploadEndsWithItsHttp2Connection() throws Exception {
        Http2Peer deaf = stage.keep(Http2Peer.origin(true));
        Http2Peer caller = stage.keep(Http2Peer.caller(stage, deaf.port(), true));
        Http2Peer.Frames upload = caller.open().send(Http2Peer.request("POST", "/upload"), false);
        Http2Peer.Frames arrived = deaf.accept();
        arrived.channel().config().setAutoRead(false);
        upload.send("x".repeat(2_000_000), false);
        await().during(Duration.ofMillis(300)).until(() -> !upload.channel().isWritable());

        caller.close();

        assertThat(stage.decision("caller_hung_up").path("path").asString()).isEqualTo("/upload");
        arrived.channel().close().sync(); // or the origin's own unread frames would leak
    }

    @Test
    void hangingUpWhileABodyIsJudgedEarnsNoSecondShare() throws RejectedException {
        Duration any = Duration.ofSeconds(1);
        Quotas quotas = new Quotas(new Limits(1, 1, 1, 1, 1, 1, any, any, any, any, any), Workers.forBodiesUpTo(1));
        Quota first = quotas.join(Stage.LOOPBACK);
        first.openStream(0);
        first.closeConnection();

        assertThat(quotas.join(Stage.LOOPBACK)).isSameAs(first);
        first.closeConnection();
        first.closeStream(0);
        assertThat(quotas.join(Stage.LOOPBACK)).isNotSameAs(first);
    }

    @Test
    void closingTlsToACallerThatIsNotReadingLogsNoWarning() throws Exception {
        AtomicLong sent = new AtomicLong();
        Origin endless = stage.tlsOrigin().handles((request, wire) -> {
            wire.send("HTTP/1.1 200 OK\r\n\r\n");
            while (true) {
                wire.send(PADDING);
                sent.incrementAndGet();
            }
        });
        Wire deaf = stage.inspected(endless.port()).send(head("GET /"));
        assertThat(deaf.head().status()).isEqualTo(200);
        await().pollInterval(Duration.ofMillis(500)).until(() -> sent.getAndSet(0) == 0);

        assertThat(Console.complaintsDuring(stage.server()::close)).isEmpty();
    }
}
