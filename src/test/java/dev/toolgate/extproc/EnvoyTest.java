package dev.toolgate.extproc;

import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Envoy;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** A real Envoy with the shipped configuration, and with each setting that could let a call past. */
@Tag("peers")
class EnvoyTest {
    private static final String LIST = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}";
    private static final String TOOLS =
            "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"tools\":[{\"name\":\"read_file\"},{\"name\":\"delete_record\"}]}}";
    private static final String GUARDED =
            Stage.ALLOW_LIST + Stage.guard("tools: [{names: [read_file], require: [{expression: 'true'}]}]");
    private static final String OVERRIDES = "allow_mode_override: true";
    private static final String MODE = "request_header_mode: SEND";

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private String url;

    @BeforeEach
    void startOrigin() throws IOException {
        origin = stage.plainOrigin();
        url = "http://" + Stage.MCP + ":" + origin.port() + "/mcp";
    }

    private Wire start(String policy, String... replacements) throws Exception {
        stage.start(policy, "--ext-proc-listen=127.0.0.1:0");
        return connect(Envoy.start(stage, false, replacements));
    }

    private Wire connect(int port) throws IOException {
        return stage.keep(Wire.on(new Socket(Stage.LOOPBACK, port)));
    }

    private static String json(String body) {
        return "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n"
                + body;
    }

    @Test
    void onlyTheAllowedCallArrivesAndNoHeaderChoosesTheCaller() throws Exception {
        Wire wire = start(Stage.ALLOW_LIST);
        Message denied = wire.ask(post(url, call("delete_record"), "X-Forwarded-For: 127.0.0.2"));
        assertThat(denied.text()).isEqualTo("tool not allowed");
        assertThat(stage.decision(denied).toString()).contains("research");
        assertThat(origin.received()).isEmpty();

        assertThat(wire.ask(post(url + "?a=b", call("read_file"))).text()).isEqualTo("ok");
        assertThat(origin.onlyRequest().target()).isEqualTo("/mcp?a=b");
        assertThat(origin.onlyRequest().text()).isEqualTo(call("read_file"));
        assertThat(stage.decision("tool_allowed").path("status").asInt()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"NONE", "STREAMED", "BUFFERED_PARTIAL", "FULL_DUPLEX_STREAMED, request_trailer_mode: SEND"})
    void anEnvoyThatIgnoresOverridesSendsTheOriginNothing(String mode) throws Exception {
        Wire wire = start(
                Stage.ALLOW_LIST,
                OVERRIDES,
                "allow_mode_override: false",
                MODE,
                MODE + ", request_body_mode: " + mode,
                "34603008",
                "1024");
        wire.send(post(url, call("delete_record", "{\"text\":\"" + "x".repeat(40_000) + "\"}")));
        assertThat(wire.head().status()).isGreaterThanOrEqualTo(400);
        await().until(() -> stage.decisions().size() == 1);
        assertThat(stage.decisions().get(0).toString())
                .containsPattern("allow_mode_override|request_body_mode|tool_denied");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aBodyOverEnvoysBufferNamesTheSetting() throws Exception {
        Wire wire = start(Stage.ALLOW_LIST, "34603008", "1024");
        wire.send(Stage.head("POST " + url, "Transfer-Encoding: chunked") + Message.chunk("x"));
        await().until(() -> stage.decisions().size() == 1 || wire.send(Message.chunk("x".repeat(100))) == null);
        assertThat(stage.decisions().get(0).toString()).contains("per_connection_buffer_limit_bytes");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aListInJsonIsFiltered() throws Exception {
        origin.answers(json(TOOLS));
        Message reply = start(GUARDED).ask(post(url, LIST));
        assertThat(reply.status()).isEqualTo(200);
        assertThat(reply.text()).contains("read_file").doesNotContain("delete_record");
    }

    @Test
    void anEventStreamIsFilteredWhileItIsOpenAndCutWhenThePolicyChanges() throws Exception {
        origin.handles((request, wire) -> wire.send(Origin.STREAM + Message.chunk("data: " + TOOLS.substring(0, 50)))
                .send(Message.chunk(TOOLS.substring(50) + "\n\n")));
        Wire wire = start(GUARDED).send(Stage.head("GET " + url, "Accept: text/event-stream"));
        assertThat(wire.head().status()).isEqualTo(200);
        assertThat(wire.chunk()).contains("read_file").doesNotContain("delete_record");

        stage.change(Stage.profile("- {name: none, match: [{domains: ['*']}], actions: {block: {}}}"));
        assertThat(wire.untilClosed()).isEmpty();
        assertThat(stage.decision("revoked").path("result").asString()).isEqualTo("blocked");
    }

    @Test
    void aCalloutRewritesACallAndItsResult() throws Exception {
        Origin provider = stage.plainOrigin()
                .handles((request, wire) -> wire.send(json(JsonMapper.shared()
                        .writeValueAsString(
                                request.text().contains("statusCode")
                                        ? Map.of("version", "0.1", "response", Map.of("body", "redacted"))
                                        : Map.of("version", "0.1", "request", Map.of("body", call("search_docs")))))));
        Path file = Files.writeString(
                stage.folder().resolve("callouts.yaml"), "providers: [{name: scanner, timeout: 20s}]");
        stage.start(
                Stage.profile("""
                - name: scan
                  match: [{domains: [mcp.example.com]}]
                  actions:
                    httpCallout: {provider: {name: scanner}, request: {body: {enabled: true}}, response: {body: {enabled: true}}}
                """),
                "--ext-proc-listen=127.0.0.1:0",
                "--callout-file=" + file,
                "--callout=scanner=http://127.0.0.1:" + provider.port());
        assertThat(connect(Envoy.start(stage, false))
                        .ask(post(url, call("read_file")))
                        .text())
                .isEqualTo("redacted");
        assertThat(origin.onlyRequest().text()).isEqualTo(call("search_docs"));
    }
}
