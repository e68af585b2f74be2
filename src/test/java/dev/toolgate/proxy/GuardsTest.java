package dev.toolgate.proxy;

import static dev.toolgate.stage.Http2Peer.status;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The cut-off, rules over the body, marks and secrets, on real sockets. */
class GuardsTest {
    static final String TOKEN = "ghp_" + "a1B2c3".repeat(6);
    private static final String MARKING = Stage.guard("tools: [{names: [read_mail], marks: [private]}]");
    private static final String CLOSING = """
    ---
    apiVersion: agents.kruise.io/v1alpha1
    kind: TrafficPolicy
    metadata: {name: after-mail, namespace: agents}
    spec:
      priority: 10
      selector: {matchLabels: {mark.toolgate.dev/private: "true"}}
      egress: {rules: [{action: allow, to: [{fqdn: mcp.example.com}]}]}
    """;
    private static final String INJECTING = Stage.profile("""
    - name: key
      match: [{domains: [mcp.example.com]}]
      actions:
        tokenTransformation:
          credentialRef: {secret: {name: key}}
          apiKey: {targetHeader: X-Key, valueTemplate: "{{ .Token }}"}
    """)
            + "---\n{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: agents}, stringData: {apiKey: plain/held-value}}\n";

    @RegisterExtension
    final Stage stage = new Stage();

    private Message post(Origin origin, String body) throws IOException {
        return stage.inspected(origin.port()).ask(Stage.post("/mcp", body));
    }

    private Message elsewhere(Origin origin) throws IOException {
        return stage.proxy()
                .ask("GET http://other.test:%d/ HTTP/1.1\r\nHost: other.test:%<d\r\n\r\n".formatted(origin.port()));
    }

    private String marks(String... arguments) {
        StringWriter out = new StringWriter();
        List<String> all =
                new ArrayList<>(List.of("marks", "--state=" + stage.folder().resolve("state")));
        all.addAll(List.of(arguments));
        assertThat(Toolgate.run(all, Map.of(), new PrintWriter(out), new PrintWriter(out)))
                .as(out::toString)
                .isZero();
        return out.toString();
    }

    @Test
    void theBlockedLabelEndsWhatIsOpenAndRefusesTheRest() throws Exception {
        Origin echo = stage.plainOrigin().echoes();
        Origin origin = stage.plainOrigin();
        stage.start(Stage.ALLOW_LIST);
        Wire open = stage.tunnel(Stage.OTHER, echo.port()).send("\0ping");
        assertThat(open.read(5)).isEqualTo("\0ping");

        stage.write("pods.yaml", Stage.PODS.replace("app: research", "app: research, toolgate.dev/blocked: 'true'"));

        assertThat(open.untilClosed()).isEmpty();
        assertThat(stage.decision(elsewhere(origin)).path("reason").asString()).isEqualTo("pod_blocked");
        assertThat(origin.connections()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    200 | {"model": "m", "messages": [], "tools": [{"name": "t"}, {"type": "function"}], "prompt": "hi"}
    403 | {"id": 1, "mcp_servers": []}
    403 | {"mcp\\u005fservers": []}
    403 | {"MCP_Servers": []}
    403 | {"requests": [{"params": {"mcp_servers": []}}]}
    403 | {"tools": [{"type": "mcp"}]}
    403 | {"tools": [{"type": "mcp"}], "tools": []}
    403 | {"tools": [{"mcpServers": []}]}
    403 | {"prompt": {"id": "stored"}}
    403 | [{"mcp_servers": []}]
    """)
    void theExampleKeepsAModelFromCallingServers(int status, String body) throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(Files.readString(Path.of("examples/model-api/guard.yaml")).replace("api.anthropic.com", Stage.MCP));

        assertThat(post(origin, body).status()).isEqualTo(status);
        assertThat(origin.requests()).hasSize(status == 200 ? 1 : 0);
    }

    @Test
    void aMarkClosesTheWayOutUntilItIsCleared() throws Exception {
        Origin mail = stage.tlsOrigin();
        Origin echo = stage.plainOrigin().echoes();
        Origin outside = stage.plainOrigin();
        stage.start(MARKING + CLOSING);
        Wire open = stage.tunnel(Stage.OTHER, echo.port()).send("\0ping");
        assertThat(open.read(5)).isEqualTo("\0ping");

        assertThat(post(mail, Stage.call("read_mail")).text()).isEqualTo("ok");

        assertThat(open.untilClosed()).isEmpty();
        assertThat(elsewhere(outside).text()).contains("marked private by read_mail on mcp.example.com");
        stage.server().close();
        stage.start(MARKING + CLOSING);
        assertThat(elsewhere(outside).status()).isEqualTo(403);
        assertThat(outside.connections()).isZero();
        assertThat(marks("list")).startsWith("agents/research  private");
        assertThat(marks("clear", "agents/research")).startsWith("1 cleared");
        assertThat(elsewhere(outside).status()).isEqualTo(200);
    }

    @Test
    void neitherAManifestNorAnObservingGuardGivesAMark() throws Exception {
        stage.start(
                MARKING.replace("name: guard,", "name: guard, annotations: {toolgate.dev/mode: observe},") + CLOSING);
        stage.write("pods.yaml", Stage.PODS.replace("app: research", "mark.toolgate.dev/private: 'true'"));
        stage.change(
                MARKING.replace("name: guard,", "name: guard, annotations: {toolgate.dev/mode: observe},") + CLOSING);

        assertThat(post(stage.tlsOrigin(), Stage.call("read_mail")).text()).isEqualTo("ok");

        assertThat(elsewhere(stage.plainOrigin()).status()).isEqualTo(200);
        await().until(() -> stage.decisions().toString().contains("would mark: private"));
    }

    @Test
    void aCallWithASecretNeverArrivesAndNoRecordHoldsIt() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(INJECTING + Stage.guard("secrets: {inRequests: Deny, exceptTools: [vault]}"));

        for (String call : List.of(
                Stage.call("post", "{\"a\": [{\"b\": \"see " + TOKEN.replace("g", "\\u0067") + "\"}]}"),
                Stage.call("post", "{\"plain\\/held-value\": 1}"),
                Stage.call("post", "{\"a\": \"" + " ".repeat(262_050) + TOKEN + " ".repeat(100) + "\"}"),
                Stage.call(TOKEN))) {
            assertThat(post(origin, call).text()).contains("the call holds a secret");
        }
        assertThat(origin.received()).isEmpty();
        assertThat(post(origin, Stage.call("vault", "{\"a\": \"" + TOKEN + "\"}"))
                        .text())
                .isEqualTo("ok");
        await().until(() -> stage.decisions().size() == 5);
        assertThat(stage.decisions().toString()).doesNotContain(TOKEN, "held-value");
    }

    @ParameterizedTest
    @CsvSource({
        "Redact, 200, application/json, is [REDACTED]., secret_redacted",
        "Redact, 200, text/event-stream, is [REDACTED]., secret_redacted",
        "Redact, 401, text/plain, is [REDACTED]., secret_redacted",
        "Deny, 200, application/json, isError, secret_in_reply",
        "Deny, 200, text/event-stream, isError, secret_in_reply"
    })
    void anEchoedKeyDoesNotReachTheSandbox(String action, int status, String type, String shown, String reason)
            throws Exception {
        Origin origin = stage.tlsOrigin().handles((request, wire) -> {
            String result = "{\"jsonrpc\":\"2.0\",\"id\":1,\n\"result\":{\"text\":\"key\\nis " + request.header("X-Key")
                    + ".\"}}";
            String body = type.contains("stream") ? "data: " + result.replace("\n", "\ndata: ") + "\n\n" : result;
            wire.send("HTTP/1.1 %d X\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s"
                    .formatted(status, type, body.length(), body));
        });
        stage.start(INJECTING + Stage.guard("secrets: {inReplies: " + action + "}"));

        assertThat(post(origin, Stage.call("whoami")).text()).contains(shown).doesNotContain("held-value");
        assertThat(origin.onlyRequest().header("X-Key")).isEqualTo("plain/held-value");
        assertThat(stage.decision(reason).path("tool").asString()).isEqualTo("whoami");
    }

    @Test
    void anObservingGuardOnlyLogsSecrets() throws Exception {
        String result = "{\"id\":1,\"result\":\"" + TOKEN + "\"}";
        Origin origin = stage.tlsOrigin()
                .answers("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " + result.length()
                        + "\r\n\r\n" + result);
        stage.start(Stage.guard("secrets: {inRequests: Deny, inReplies: Redact}")
                .replace("name: guard,", "name: guard, annotations: {toolgate.dev/mode: observe},"));

        assertThat(post(origin, Stage.call("post", "{\"a\": \"" + TOKEN + "\"}"))
                        .text())
                .isEqualTo(result);
        await().untilAsserted(() -> assertThat(stage.decisions().toString())
                .contains("secret_in_request", "secret_in_reply")
                .doesNotContain(TOKEN));
    }

    @Test
    void aResultDoesNotGainAnExceptionByTheIdOfAnotherCall() throws Exception {
        String result = "{\"id\":1,\"result\":\"" + TOKEN + "\"}";
        Origin origin = stage.tlsOrigin()
                .handles((request, wire) -> wire.send(
                        request.text().contains("whoami")
                                ? "HTTP/1.1 202 X\r\nContent-Length: 0\r\n\r\n"
                                : "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: "
                                        + result.length() + "\r\n\r\n" + result));
        Wire wire = stage.start(Stage.guard("secrets: {inReplies: Redact, exceptTools: [vault]}"))
                .inspected(origin.port());
        String vault = Stage.post("/mcp", Stage.call("vault"), "Mcp-Session-Id: s");
        assertThat(wire.ask(vault).text()).contains(TOKEN);

        wire.ask(Stage.post("/mcp", Stage.call("whoami"), "Mcp-Session-Id: s"));

        assertThat(wire.ask(vault).text()).contains("[REDACTED]");
    }

    @Test
    void aStreamThatIsCutForASecretIsLoggedOnceForThat() throws Exception {
        Origin origin = stage.tlsOrigin()
                .answers(Origin.STREAM + Message.chunk("data: {\"method\":\"log\",\"params\":\"" + TOKEN + "\"}\n\n"));
        Wire wire = stage.start(Stage.guard("secrets: {inReplies: Deny}")).inspected(origin.port());

        assertThat(wire.send(Stage.post("/mcp", Stage.call("whoami"))).untilClosed())
                .doesNotContain(TOKEN);

        stage.decision(stage.proxy().ask(Stage.head("GET /not-a-url")));
        assertThat(stage.decisions())
                .filteredOn(line -> line.toString().contains("secret_in_reply"))
                .hasSize(1);
    }
}
