package dev.toolgate.cli;

import static dev.toolgate.stage.Message.chunk;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Pin;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PinCommandTest {
    private static final String FIRST = "{\"description\":\"d\",\"name\":\"a\"}";
    private static final String SECOND = "{\"name\":\"b\\u001b[2J\"}";

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private String url;
    private String lastPage = "";

    /** A stateless server with two pages. The second comes on a stream that stays open. */
    @BeforeEach
    void serve() throws IOException {
        origin = stage.tlsOrigin().handles((request, wire) -> {
            JsonNode call = JsonMapper.shared().readTree(request.body());
            String reply = "{\"id\":" + call.get("id") + ",\"result\":{%s}}";
            if (call.at("/params/cursor").isString()) {
                wire.send(Origin.STREAM
                        + chunk("data:\n\ndata: {\"method\":\"notifications/message\"}\n\ndata: "
                                + reply.formatted("\"tools\":[" + SECOND + "]" + lastPage) + "\n\n"));
                return;
            }
            String body = reply.formatted(
                    request.header("Mcp-Method").equals("server/discover")
                            ? "\"supportedVersions\":[\"2026-07-28\"]"
                            : "\"tools\":[{ \"name\":\"a\", \"description\":\"d\" }],\"nextCursor\":\"2\"");
            wire.send("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " + body.length()
                    + "\r\n\r\n" + body);
        });
        url = "https://127.0.0.1:" + origin.port() + "/mcp";
    }

    private static String digest(String canonical) {
        return "sha256:" + Hashing.sha256().hashString(canonical, UTF_8);
    }

    private Pin pin(String flag) {
        return Pin.run(Map.of(), url, "--ca=" + stage.originCa(), flag);
    }

    @Test
    void everyPageIsListedWithNamesThatCannotActOnATerminal() {
        assertThat(pin("--header=Authorization: Bearer k").out().lines())
                .containsExactly(digest(FIRST) + "  a", digest(SECOND) + "  b\\u001b[2J");
        assertThat(origin.requests())
                .extracting(request -> request.header("Authorization"))
                .containsOnly("Bearer k");
    }

    @Test
    void theProxyOfTheEnvironmentIsUsed() throws Exception {
        stage.start(Stage.ALLOW_LIST);
        String proxy = "http://127.0.0.1:" + stage.server().proxyAddress().getPort();

        Pin run = Pin.run(Map.of("HTTPS_PROXY", proxy), url, "--ca=" + stage.gatewayCa(), "--output=json");

        assertThat(run.exitCode()).as(run.err()).isZero();
        JsonNode printed = JsonMapper.shared().readTree(run.out());
        assertThat(printed.path("mcpVersion").asString()).isEqualTo("2026-07-28");
        assertThat(printed.at("/tools/0/pin").asString()).isEqualTo(digest(FIRST));
    }

    @Test
    void eachFailureNamesItsCause() {
        assertFails(pin("--header=Bearer secret"), "--header must be");
        assertFails(Pin.run(Map.of(), url), "(see --ca)");
        lastPage = ",\"nextCursor\":\"2\"";
        assertFails(pin("--output=text"), "a cursor that it has given before");
        origin.answers("HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n");
        assertFails(pin("--output=text"), "HTTP 401");
        origin.answers(Origin.STREAM);
        assertFails(pin("--timeout=300ms"), "(--timeout)");
    }

    private static void assertFails(Pin run, String cause) {
        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.out()).isEmpty();
        assertThat(run.err()).contains(cause).doesNotContain("secret").hasLineCount(1);
    }
}
