package dev.toolgate.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.approval.ApprovalStore;
import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ApprovalTest {
    private static final String GUARD =
            Stage.guard("tools: [{names: [delete], approval: {when: 'args.env == \"prod\"'}}]");
    private static final String PROD = Stage.call("delete", "{\"env\": \"prod\", \"n\": 1.50, \"s\": \"\\u0041\"}");
    private static final String WITH_PROGRESS =
            PROD.replace("\"name\"", "\"_meta\":{\"progressToken\":\"p\"},\"name\"");
    private static final String USER = System.getProperty("user.name");

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private Approver person;

    @BeforeEach
    void prepare() throws IOException {
        origin = stage.tlsOrigin().answers(Origin.OK);
        person = Approver.of(stage);
    }

    @Test
    void aCallWaitsIsShownExactlyAndIsSentOnce() throws Exception {
        stage.start(GUARD, "--decision-timeout=900ms");
        Wire wire = send(WITH_PROGRESS, "Accept: application/json");
        JsonNode shown = person.awaitPending(1).get(0);
        String id = shown.path("id").asString();
        assertThat(shown.path("arguments").asString())
                .isEqualTo("{\"env\": \"prod\", \"n\": 1.50, \"s\": \"\\u0041\"}");
        assertThat(person.does("list"))
                .contains(
                        id,
                        "agents/research",
                        "https://mcp.example.com:" + origin.port() + "/mcp",
                        "delete",
                        "1 pending");
        await().during(Duration.ofMillis(1200)).until(() -> origin.received().isEmpty());

        person.does("approve", id);
        assertThat(wire.reply().text()).isEqualTo("ok");
        assertThat(origin.onlyRequest().text()).isEqualTo(WITH_PROGRESS);
        JsonNode line = stage.decision("no_rule_matched");
        assertThat(line.path("approval").asString()).isEqualTo(id);
        assertThat(line.path("decidedBy").asString()).isEqualTo(USER);
        assertThat(stage.decisions()).hasSize(1);
        assertThat(person.run("approve", id).exit()).isEqualTo(2);

        Wire again = send(PROD);
        person.does("deny", person.next());
        assertThat(again.reply().text())
                .contains("\"isError\":true", "a person denied this call")
                .doesNotContain(USER);
        assertThat(stage.decision("approval_denied").path("rule").asString()).isEqualTo("guard.tools[0]");
        assertThat(origin.requests()).hasSize(1);
    }

    @Test
    void theCutOffEndsACallThatWaits() throws Exception {
        stage.start(GUARD);
        Wire wire = stage.proxy().send(Stage.post("https://mcp.example.com:" + origin.port() + "/mcp", PROD));
        person.next();

        stage.write("pods.yaml", Stage.PODS.replace("app: research", "app: research, toolgate.dev/blocked: 'true'"));

        assertThat(wire.reply().status()).isEqualTo(403);
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void onlyACallThatNothingDeniesAndThatCanBeShownIsShown() throws Exception {
        stage.start(GUARD
                + Stage.guard("tools: [{require: [{expression: '!has(args.force)'}]}]")
                        .replace("name: guard", "name: later"));
        assertThat(send(Stage.call("delete", "{\"env\":\"dev\"}")).reply().text())
                .isEqualTo("ok");
        assertThat(reason(send(Stage.call("delete", "{\"env\":\"prod\",\"force\":1}"))))
                .isEqualTo("argument_denied");
        assertThat(reason(send(Stage.call("delete", "{\"env\":\"prod\",\"a\":1,\"a\":2}"))))
                .isEqualTo("ambiguous_call");
        assertThat(reason(send(Stage.call("delete", "{\"env\":\"prod\",\"a\":\"" + "x".repeat(300_000) + "\"}"))))
                .isEqualTo("body_too_large");
        assertThat(person.pending()).isEmpty();

        send(Stage.call("delete", "{\"other\":\"\\u001b\"}").replace("\"name\"", "\"requestState\":7,\"name\""));
        assertThat(person.awaitPending(1).get(0).path("rest").asString())
                .as("a condition that fails asks")
                .isEqualTo("{\"params\":{\"requestState\":7}}");
        assertThat(origin.requests()).hasSize(1);
    }

    @Test
    void silenceDenies() throws Exception {
        stage.start(Stage.guard("tools: [{approval: {timeout: 1s}}]"));
        assertThat(reason(send(PROD))).isEqualTo("approval_timeout");
        person.awaitPending(0);
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aRetryTakesOverAndOnlyItIsSent() throws Exception {
        stage.start(GUARD);
        Wire first = send(PROD);
        String id = person.next();
        String retry = WITH_PROGRESS.replace("\"id\":1", "\"id\":2");
        Wire second = send(retry);
        assertThat(reason(first)).isEqualTo("approval_superseded");
        assertThat(person.next()).isEqualTo(id);
        person.does("approve", id);
        assertThat(second.reply().text()).isEqualTo("ok");
        assertThat(origin.onlyRequest().text()).isEqualTo(retry);
    }

    @Test
    void anApprovalGivenMeanwhileIsOnlyForThatCallerAndThoseBytesAndOutlastsARestart() throws Exception {
        stage.start(GUARD);
        Wire gone = send(PROD);
        String id = person.next();
        gone.close();
        assertThat(stage.decision("caller_hung_up").path("approval").asString()).isEqualTo(id);
        stage.server().close();
        person.does("approve", id);
        stage.start(GUARD);

        send(PROD.replace("1.50", "1.5"));
        stage.proxyFrom(Addresses.parse("127.0.0.2"))
                .send(Stage.post("https://" + Stage.MCP + ":" + origin.port() + "/mcp", PROD)
                        .replace("Host: " + Stage.MCP, "Host: " + Stage.MCP + ":" + origin.port()));
        stage.inspected(origin.port()).send(Stage.post("/mcp?tenant=other", PROD));
        person.awaitPending(3);
        assertThat(origin.received()).isEmpty();
        assertThat(send(PROD).reply().text()).isEqualTo("ok");
    }

    @Test
    void aCancelledCallIsNotSent() throws Exception {
        stage.start(GUARD);
        Wire cancelled = send(PROD);
        String id = person.next();
        send("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}")
                .reply();
        assertThat(cancelled.untilClosed()).isEmpty();
        assertThat(stage.decision("caller_hung_up").path("approval").asString()).isEqualTo(id);
        assertThat(origin.received()).doesNotContain("delete");
    }

    @Test
    void aYesIsJudgedAgainAndANoStands() throws Exception {
        stage.start(GUARD);
        Wire approved = send(PROD);
        String id = person.next();
        stage.change(Stage.ALLOW_LIST + GUARD);
        person.does("approve", id);
        assertThat(reason(approved)).isEqualTo("tool_denied");

        stage.change(GUARD);
        Wire denied = send(PROD.replace("1.50", "2"));
        id = person.next();
        stage.change(Stage.guard("tools: []"));
        person.does("deny", id);
        assertThat(reason(denied)).isEqualTo("approval_denied");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aLimitCountsOnlyWhatIsSentAndIsReadAfterTheWait() throws Exception {
        stage.start(Stage.guard("tools: [{approval: {}, rateLimit: {calls: 1, per: 1h}}]"));
        Wire first = send(PROD);
        String one = person.next();
        Wire second = send(Stage.call("delete"));
        String two = person.awaitPending(2).get(1).path("id").asString();
        person.does("approve", two);
        assertThat(second.reply().text()).isEqualTo("ok");
        person.does("approve", one);
        assertThat(reason(first)).isEqualTo("rate_limited");
    }

    @Test
    void aCallerCanLeaveOnlySoManyWaiting() throws Exception {
        stage.start(GUARD);
        for (int i = 0; i < ApprovalStore.MAX_PER_CALLER; i++) {
            send(Stage.call("delete", "{\"n\":" + i + "}"));
        }
        person.awaitPending(ApprovalStore.MAX_PER_CALLER);
        assertThat(reason(send(PROD))).isEqualTo("too_many_approvals");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    200 | application/json  | {~"id":1}         | data: {\t"id":1}
    200 | text/event-stream | data: {"id":1}~~  | data: {"id":1}
    404 | text/plain        | no such session   | answered with HTTP 404 no such session
    """)
    void progressComesFirstAndTheReplyFollowsInItsStream(int status, String type, String body, String seen)
            throws Exception {
        origin = stage.tlsOrigin()
                .answers("HTTP/1.1 " + status + " X\r\nContent-Type: " + type + "\r\nContent-Length: " + body.length()
                        + "\r\n\r\n" + body.replace('~', '\n'));
        stage.start(GUARD);
        Wire wire = send(WITH_PROGRESS, "Accept: application/json, text/event-stream", "Accept-Encoding: gzip");
        Message head = wire.head();
        assertThat(head.header("content-type")).isEqualTo("text/event-stream");
        assertThat(wire.chunk()).contains("notifications/progress", "\"progressToken\":\"p\"");
        person.does("approve", person.next());
        assertThat(head.readBody(wire.in(), false).text()).contains(seen).endsWith("\n\n");
        assertThat(origin.onlyRequest().header("accept-encoding")).isEqualTo("identity");
    }

    @Test
    void theAuditAnnouncesAnApprovalOnce() throws Exception {
        Origin chat = stage.plainOrigin().answers(Origin.OK);
        stage.start(Stage.profile("""
    - name: announce
      match: [{domains: [mcp.example.com]}]
      actions:
        audit:
          - name: chat
            when: result == "pending"
            webhook:
              url: http://127.0.0.1:%d/
              request: {body: {text: "{{ .MCP.Tool }} {{ .Decision.Reason }} {{ .Decision.ID }}"}}
    """.formatted(chat.port())) + GUARD);
        Wire first = send(PROD);
        String id = person.next();
        send(PROD);
        first.reply();
        await().until(() -> !chat.requests().isEmpty());
        assertThat(chat.onlyRequest().text()).isEqualTo("delete approval_pending " + id);
    }

    @Test
    void aGuardThatObservesAsksNobody() throws Exception {
        stage.start(GUARD.replace("name: guard,", "name: guard, annotations: {toolgate.dev/mode: observe},"));
        assertThat(send(PROD).reply().text()).isEqualTo("ok");
        assertThat(stage.decision("no_rule_matched").path("wouldDeny").asString())
                .isEqualTo("approval_required");
        assertThat(stage.folder().resolve("state/approvals.db")).doesNotExist();
    }

    @Test
    void theConsoleShowsAndDecidesOnlyForAPersonsToken() throws Exception {
        Path admin = Files.writeString(stage.folder().resolve("token"), "scraper");
        stage.start(GUARD, "--admin-token-file=" + admin);
        Wire wire = send(PROD);
        String approve = "/console/api/approvals/" + person.next() + "/approve";
        String replaced = person.does("token");
        String token = person.does("token");
        for (String wrong : List.of("", "scraper", replaced)) {
            assertThat(console("GET /console/api/approvals", wrong).text()).doesNotContain("prod");
            assertThat(console("POST " + approve, wrong).status()).isEqualTo(403);
        }
        assertThat(console("GET " + approve, token).status()).isEqualTo(405);
        assertThat(console("OPTIONS " + approve, token).header("access-control-allow-origin"))
                .isNull();
        assertThat(origin.received()).isEmpty();
        assertThat(console("POST " + approve, token).status()).isEqualTo(200);
        assertThat(wire.reply().text()).isEqualTo("ok");
        assertThat(console("POST " + approve, token).status()).isEqualTo(409);
    }

    private Message console(String line, String token) throws IOException {
        return stage.keep(Wire.on(
                        new Socket(Stage.LOOPBACK, stage.server().adminAddress().getPort())))
                .ask(line + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer scraper\r\nX-Toolgate-Approver: "
                        + token + "\r\n\r\n");
    }

    private Wire send(String body, String... headers) throws IOException {
        return stage.inspected(origin.port()).send(Stage.post("/mcp", body, headers));
    }

    private String reason(Wire wire) throws IOException {
        return stage.decision(wire.reply()).path("reason").asString();
    }

    @Test
    void aSmallCallInALargeEncodingIsNotShown() throws Exception {
        ByteArrayOutputStream members = new ByteArrayOutputStream();
        for (int i = 0; members.size() < 300_000; i++) {
            try (GZIPOutputStream member = new GZIPOutputStream(members)) {
                member.write((i == 0 ? PROD : "").getBytes(UTF_8));
            }
        }
        stage.start(GUARD);

        assertThat(reason(send(members.toString(ISO_8859_1), "Content-Encoding: gzip")))
                .isEqualTo("body_too_large");
    }
}
