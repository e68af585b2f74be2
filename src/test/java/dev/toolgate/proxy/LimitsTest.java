package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Strings;
import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.time.Duration;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each limit refuses by name, and costs another caller nothing. */
class LimitsTest {
    private static final InetAddress BUILDER = Addresses.parse("127.0.0.2");

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private String url;

    @BeforeEach
    void startOrigin() throws IOException {
        origin = stage.plainOrigin();
        url = "http://" + MCP + ":" + origin.port();
    }

    private void assertRefusal(Message answer, int status, String flag) {
        assertThat(answer.status()).isEqualTo(status);
        assertThat(stage.decision(answer).path("detail").asString()).contains(flag);
        if (status != 403) {
            assertThat(answer.text()).contains(flag);
        }
    }

    private void assertServed(Wire wire) throws IOException {
        assertThat(wire.ask(post(url + "/mcp", call("read_file"))).text()).isEqualTo("ok");
    }

    private String unfinishedCall(int size) {
        return head("POST " + url + "/mcp", "Content-Length: " + (size + 1)) + " ".repeat(size);
    }

    @Test
    void aBodyPastTheLimitIsRefusedBeforeItIsAllSent() throws Exception {
        stage.start(ALLOW_LIST, "--max-body-size=1KiB");

        assertRefusal(
                stage.proxy().ask(head("POST " + url + "/mcp", "Content-Length: 1025", "Expect: 100-continue")),
                413,
                "--max-body-size");
        assertRefusal(
                stage.proxy()
                        .ask(head("POST " + url + "/mcp", "Transfer-Encoding: chunked")
                                + Message.chunk(" ".repeat(1025))),
                413,
                "--max-body-size");
        assertThat(origin.received()).isEmpty();
        assertThat(stage.proxy()
                        .ask(post(url + "/mcp", Strings.padEnd(call("read_file"), 1024, ' ')))
                        .status())
                .isEqualTo(200);
        assertThat(stage.proxy()
                        .ask(post(url + "/not-judged", "x".repeat(500_000)))
                        .status())
                .isEqualTo(200);
    }

    @Test
    void aCallerThatSendsAllOfAnOversizedBodyStillHearsWhy() throws Exception {
        stage.start(ALLOW_LIST, "--max-body-size=1KiB");

        assertRefusal(stage.proxy().ask(post(url + "/mcp", " ".repeat(20_000_000))), 413, "--max-body-size");
    }

    @Test
    void theBodyLimitHoldsOnceDecoded() throws Exception {
        ByteArrayOutputStream bomb = new ByteArrayOutputStream();
        try (OutputStream gzip = new GZIPOutputStream(bomb)) {
            gzip.write(call("read_file", "\"" + "x".repeat(2 << 20) + "\"").getBytes(UTF_8));
        }
        stage.start(ALLOW_LIST, "--max-body-size=1MiB");

        assertRefusal(
                stage.proxy().ask(post(url + "/mcp", bomb.toString(ISO_8859_1), "Content-Encoding: gzip")),
                413,
                "--max-body-size");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aBodyPastTheDepthIsUnreadable() throws Exception {
        stage.start(ALLOW_LIST, "--max-json-depth=10");

        assertRefusal(
                stage.proxy().ask(post(url + "/mcp", call("read_file", "[".repeat(9) + "]".repeat(9)))),
                403,
                "--max-json-depth");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aHeadPastTheLimitIsRefused() throws Exception {
        stage.start(ALLOW_LIST);

        assertRefusal(stage.proxy().ask(head("GET " + url, "X-A: " + "a".repeat(66_000))), 431, "--max-header-size");
        assertRefusal(stage.proxy().ask(head("GET " + url + "/" + "a".repeat(66_000))), 414, "--max-header-size");
        assertThat(origin.received()).isEmpty();
        assertThat(stage.proxy()
                        .ask(head("GET " + url, "X-A: " + "a".repeat(65_000)))
                        .status())
                .isEqualTo(200);
    }

    @Test
    void aSlowHeadOrJudgedBodyTimesOut() throws Exception {
        stage.start(ALLOW_LIST, "--head-timeout=200ms", "--body-timeout=200ms");

        assertRefusal(stage.proxy().ask("POST " + url + "/mcp HTTP/1.1\r\nHo"), 408, "--head-timeout");
        assertRefusal(stage.proxy().ask(unfinishedCall(10)), 408, "--body-timeout");
        assertRefusal(stage.proxy().ask(unfinishedCall(0)), 408, "--body-timeout");
        assertThat(stage.tunnel(MCP, origin.port()).send("\u0016\u0003\u0001").untilClosed())
                .isEmpty();
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void connectionsAreCountedForEachCaller() throws Exception {
        stage.start(ALLOW_LIST, "--max-connections-per-caller=1");
        Wire first = stage.proxy();
        assertServed(first);

        assertRefusal(stage.proxy().reply(), 429, "--max-connections-per-caller");
        assertServed(stage.proxyFrom(BUILDER));
        first.close();
        await().pollInterval(Duration.ofMillis(400))
                .until(() -> stage.proxy().ask(head("GET " + url)).status() == 200);
    }

    @Test
    void streamsAreCountedForEachCaller() throws Exception {
        origin.handles((request, to) -> to.send(request.target().equals("/events") ? Origin.STREAM : Origin.OK));
        stage.start(ALLOW_LIST, "--max-streams-per-caller=1");
        Wire stream = stage.proxy().send(head("GET " + url + "/events"));
        stream.head();

        Wire second = stage.proxy();
        assertRefusal(second.ask(head("GET " + url)), 429, "--max-streams-per-caller");
        assertServed(stage.proxyFrom(BUILDER));
        stream.close();
        await().until(() -> second.ask(head("GET " + url)).status() == 200);
    }

    @Test
    void heldBodiesAreCountedForEachCallerAndGivenBack() throws Exception {
        stage.start(ALLOW_LIST, "--max-body-memory-per-caller=1MiB");
        String large = post(url + "/mcp", call("read_file") + " ".repeat(400_000));

        assertRefusal(stage.proxy().ask(unfinishedCall(1_100_000)), 429, "--max-body-memory-per-caller");
        Wire wire = stage.proxy();
        for (int i = 0; i < 5; i++) {
            assertThat(wire.ask(large).status()).isEqualTo(200);
        }
    }

    @Test
    void aGreedyCallerCannotTakeTheLastOfTheMemory() throws Exception {
        stage.start(ALLOW_LIST, "--max-body-memory=4MiB");
        stage.proxy().send(unfinishedCall(3_300_000));

        await().until(() ->
                stage.proxy().ask(post(url + "/mcp", " ".repeat(500_000))).status() == 503);

        assertThat(stage.decision("body_memory_full").path("detail").asString()).contains("(--max-body-memory)");
        assertServed(stage.proxyFrom(BUILDER));
    }

    @Test
    void repliesThatAreNeverReadCountAgainstTheirCaller() throws Exception {
        origin.handles((request, to) -> {
            to.send(Origin.STREAM);
            while (true) {
                to.send(Message.chunk("x".repeat(1 << 16)));
            }
        });
        stage.start(ALLOW_LIST, "--max-body-memory-per-caller=100KiB");
        for (int i = 0; i < 4; i++) {
            stage.proxy().send(head("GET " + url));
        }

        assertThat(stage.decision("body_memory_full").path("pod").asString()).isEqualTo("research");
    }

    @ParameterizedTest
    @ValueSource(strings = {"POST", "PUT"}) // a PUT is also kept, in case it must be sent again
    void aBodyThatNoRuleNeedsStreamsThoughItsCallerCouldNotHoldIt(String method) throws Exception {
        stage.start(ALLOW_LIST, "--max-body-memory-per-caller=2KiB");
        Wire wire = stage.proxy();
        String upload = post(url + "/upload", "x".repeat(1500)).replaceFirst("POST", method);

        wire.ask(head("GET " + url)); // so that the upload need not wait for a connection

        assertThat(wire.ask(upload).text()).isEqualTo("ok");
    }
}
