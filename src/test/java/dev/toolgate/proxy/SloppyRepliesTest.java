package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.*;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A reply with a single reading is delivered in clean framing, and one with two is not. */
class SloppyRepliesTest {
    private static final String CHUNKED = "Transfer-Encoding: chunked\r\n";
    private static final String CHUNKS = "\r\n2\r\nok\r\n0\r\n\r\n";
    private static final String SIZED = "Content-Length: 2\r\n\r\nok";

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private Wire caller;

    @BeforeEach
    void start() throws Exception {
        origin = stage.plainOrigin();
        caller = stage.start("").proxy();
    }

    private Wire get() throws IOException {
        return caller.send(head("GET http://" + OTHER + ":" + origin.port() + "/"));
    }

    private static String ok(String rest) {
        return "HTTP/1.1 200 OK\r\n" + rest;
    }

    static Stream<String> sloppy() {
        return Stream.of(
                ok("Content-Length: 2\r\n" + SIZED),
                ok("Content-Length: 2, 2\r\n\r\nok"),
                ok("Transfer-Encoding: identity\r\n" + SIZED),
                ok("Transfer-Encoding:\r\n" + SIZED),
                ok(CHUNKED + CHUNKED + CHUNKS),
                ok("Transfer-Encoding: chunked, Chunked\r\n" + CHUNKS),
                ok("Transfer-Encoding: identity, chunked\r\n" + CHUNKS),
                ok("Transfer-Encoding: chunked, identity\r\n" + CHUNKS),
                ok("Content-Length: 1\r\n" + CHUNKED + CHUNKS),
                ok("Content-Length: 0\r\n" + CHUNKED + CHUNKS),
                ok(CHUNKED + CHUNKS.replace("\r", "")),
                ok("X(y): 1\r\n: 2\r\n" + SIZED),
                ok("Content-Length of-it: 1\r\n" + SIZED),
                ok("X-A: 1\1772\r\nX-B: \1 b\r\n" + SIZED),
                "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\n" + CHUNKED + CHUNKS,
                "HTTP/1.0 200 OK\r\n" + SIZED);
    }

    @ParameterizedTest
    @MethodSource("sloppy")
    void aSloppyReplyArrivesCleanAndEndsItsConnection(String reply) throws Exception {
        origin.answers(reply);
        for (int i = 0; i < 2; i++) {
            Message clean = get().reply();
            assertThat(clean.text()).isEqualTo("ok");
            assertThat(Iterables.concat(
                            clean.headers().get("content-length"),
                            clean.headers().get("transfer-encoding")))
                    .singleElement()
                    .isIn("2", "chunked");
            assertThat(clean.headers().toString()).doesNotContain("(", "\1", "\177");
        }
        assertThat(origin.connections()).isEqualTo(2);
    }

    static Stream<String> unusual() {
        return Stream.of(
                "HTTP/1.1 200\r\n" + SIZED,
                "HTTP/1.1 200 OK\nContent-Length: 2\n\nok",
                "HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n" + SIZED,
                ok("X-A: 1\r\n 2\r\nContent-Length : 02\r\n\r\nok"),
                ok(CHUNKED + "\r\n00000000000000000001  \r\no\r\n1;a=\"b\"\r\nk\r\n000\r\n\r\n"));
    }

    @ParameterizedTest
    @MethodSource("unusual")
    void anUnusualReplyThatComesAByteAtATimeKeepsItsConnection(String reply) throws Exception {
        origin.handles((request, wire) -> {
            for (String next : Splitter.fixedLength(1).split(reply)) {
                wire.send(next);
            }
        });
        assertThat(get().reply().text()).isEqualTo("ok");
        assertThat(get().reply().text()).isEqualTo("ok");
        assertThat(origin.connections()).isOne();
    }

    static Stream<String> ambiguous() {
        return Stream.of(
                ok("Content-Length: 1\r\n" + SIZED),
                ok("Content-Length: 1, 2\r\n\r\nok"),
                ok("Content-Length: two\r\n\r\nok"),
                ok("Transfer-Encoding: gzip, chunked\r\n" + CHUNKS),
                "HTTP/1.0 200 OK\r\nContent-Length: 1\r\n" + SIZED);
    }

    @ParameterizedTest
    @MethodSource("ambiguous")
    void aReplyWithNoSingleReadingGets502(String reply) throws Exception {
        origin.answers(reply);
        assertThat(get().reply().text()).contains("malformed");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"1\r\nok\r\n", "g\r\n", "\r\n", "-1\r\n", "1 2\r\n", "1\rx\n", "10000000000000001\r\nx\r\n"})
    void aBrokenChunkCutsTheReplyShort(String chunk) throws Exception {
        origin.answers(ok(CHUNKED + "\r\n" + chunk + "0\r\n\r\n"));
        assertThat(get().untilClosed()).startsWith("HTTP/1.1 200").doesNotEndWith("0\r\n\r\n");
    }

    @Test
    void theGatewayDoesNotCountAsAHop() throws Exception {
        Message reply = caller.ask(head("OPTIONS http://" + OTHER + ":" + origin.port() + "/", "Max-Forwards: 0"));

        assertThat(origin.onlyRequest().header("max-forwards")).isEqualTo("0");
        assertThat(origin.onlyRequest().header("via")).isNull();
        assertThat(reply.header("via")).isNull();
    }
}
