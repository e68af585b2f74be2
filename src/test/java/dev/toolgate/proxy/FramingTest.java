package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A request has one reading, or it has none. */
class FramingTest {
    private static final String CHUNKED = "Transfer-Encoding: chunked";
    private static final String SMUGGLED = post("/mcp", call("delete_record"));

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;

    @BeforeEach
    void start() throws Exception {
        origin = stage.tlsOrigin();
        stage.start(ALLOW_LIST);
    }

    static Stream<String> faultyHeads() {
        return Stream.of(
                head("POST /", "Content-Length: 1", "Content-Length: 2"),
                head("POST /", "Content-Length: 1, 2"),
                head("POST /", "Content-Length: 1", "Content-Length: 2").replace("HTTP/1.1", "HTTP/1.0"),
                head("POST /", "Content-Length: 1, 2").replace("HTTP/1.1", "HTTP/1.0"),
                head("POST /", "Content-Length: +1"),
                head("POST /", "Content-Length: -1"),
                head("POST /", "Content-Length: 0x1"),
                head("POST /", "Content-Length:"),
                head("POST /", "Content-Length: 99999999999999999999"),
                head("POST /", "Content-Length: 5", CHUNKED),
                head("POST /", "Content-Length : 5"),
                head("POST /", CHUNKED, CHUNKED),
                head("POST /", "Transfer-Encoding: chunked, identity"),
                head("POST /", "Transfer-Encoding: gzip, chunked"),
                head("POST /", "Transfer-Encoding: xchunked"),
                head("POST /", "Transfer-Encoding:"),
                head("POST /", "Transfer-Encoding:", " chunked"),
                head("POST /", CHUNKED).replace("HTTP/1.1", "HTTP/1.0"),
                head("POST /", "X-A: 1\nContent-Length: 5"),
                head("POST /", "X-A: 1\rContent-Length: 5"),
                head("POST /", "X-A: 1\u00002"),
                head("POST /", "No colon"),
                head("POST /", "Host: " + MCP),
                head("GET /a b"),
                head("GET /a\u0001b"),
                head("GET mcp"),
                head("GET /").replace("HTTP/1.1", "HTTP/3.0"),
                head("GET /").replace("Host:", " Host:"),
                head("GET /").replace("Host: " + MCP, "Host: user@" + MCP),
                head("CONNECT " + MCP + ":443"),
                "GET / HTTP/1.1\r\n\r\n");
    }

    @ParameterizedTest
    @MethodSource("faultyHeads")
    void aFaultyHeadGets400AndEndsTheConnection(String head) throws Exception {
        assertRefusedAndClosed(head + "0\r\n\r\n" + SMUGGLED);
        assertThat(origin.received()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "g\r\nx\r\n",
                "\r\nx\r\n",
                "-1\r\nx\r\n",
                "0x1\r\nx\r\n",
                "1 2\r\nx\r\n",
                " 1\r\nx\r\n",
                "1\nx\r\n",
                "1\r\nx\n",
                "1\r\nxx\r\n",
                "1;a\nb\r\nx\r\n",
                "100000001\r\nx\r\n",
                "10000000000000001\r\nx\r\n",
                "0\r\nno colon\r\n\r\n"
            })
    void aMalformedChunkGets400AndEndsTheConnection(String chunk) throws Exception {
        for (String path : List.of("/mcp", "/streamed")) {
            assertRefusedAndClosed(head("POST " + path, CHUNKED) + chunk + "0\r\n\r\n" + SMUGGLED);
        }
        assertThat(origin.requests()).isEmpty();
        assertThat(origin.received()).doesNotContain("/mcp");
    }

    private void assertRefusedAndClosed(String bytes) throws IOException {
        Wire wire = stage.inspected(origin.port());
        Message answer = wire.ask(bytes);

        assertThat(answer.status()).isEqualTo(400);
        assertThat(wire.untilClosed()).isEmpty();
        assertThat(stage.decision(answer).path("reason").asString()).isEqualTo("bad_request");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET /?key=s3cret", "GET ftp://other.test/?key=s3cret", "GET http://user:s3cret@other.test/",
                        "GET http://127.1/",
                "GET http://other.test:0/", "GET http://other.test/?a=b s3cret", "CONNECT other.test",
                        "CONNECT other.test:443/s3cret"
            })
    void aTargetThatNamesNoDestinationGets400AndIsNotQuoted(String line) throws Exception {
        Message answer = stage.proxy().ask(head(line));

        assertThat(answer.status()).isEqualTo(400);
        assertThat(stage.decision(answer).toString()).doesNotContainIgnoringCase("s3cret");
    }

    @Test
    void aBodyThatAServerMightLeaveUnreadEndsItsOriginConnection() throws Exception {
        Wire wire = stage.inspected(origin.port());
        wire.ask(head("GET /", "Content-Length: " + SMUGGLED.length()) + SMUGGLED);
        wire.ask(head("GET /"));

        assertThat(origin.requests().get(0).header("connection")).isEqualTo("close");
        assertThat(origin.connections()).isEqualTo(2);
    }

    @Test
    void bytesBehindAReplyAreNeverTakenForTheNextOne() throws Exception {
        origin.answers(Origin.OK + Origin.OK.replace("ok", "no"));
        Wire wire = stage.inspected(origin.port());

        assertThat(wire.ask(head("GET /")).text()).isEqualTo("ok");
        assertThat(wire.ask(head("GET /")).text()).isEqualTo("ok");
    }
}
