package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.guard;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static dev.toolgate.stage.Stage.profile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import dev.toolgate.tls.CertificateAuthority;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class CalloutTest {
    private static final String CONTINUE = "{'version':'0.1'}";
    private static final String BODY = "{body: {enabled: true, maxBytes: 200}}";

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private Origin provider;

    @BeforeEach
    void startServers() throws IOException {
        origin = stage.tlsOrigin();
        provider = stage.plainOrigin();
    }

    private static String http(String body) {
        return "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n"
                + body;
    }

    private static String answer(String json) {
        return http(json.replace('\'', '"'));
    }

    private static String replacing(String phase, String body) {
        return http(JsonMapper.shared().writeValueAsString(Map.of("version", "0.1", phase, Map.of("body", body))));
    }

    private static String callout(String fields) {
        return "- {name: scan, match: [{domains: [mcp.example.com]}], actions: {httpCallout: {provider: {name: scanner}, "
                + fields + "}}}\n";
    }

    /** With more than the usual time, so that a busy machine fails no callout. */
    private Wire start(String policy) throws Exception {
        return start(policy, "8s");
    }

    private Wire start(String policy, String timeout) throws Exception {
        Path file = Files.writeString(
                stage.folder().resolve("callouts.yaml"), "providers: [{name: scanner, timeout: " + timeout + "}]");
        return stage.start(
                        policy,
                        "--callout=scanner=http://127.0.0.1:" + provider.port() + "/scan",
                        "--callout-file=" + file,
                        "--decision-timeout=20s")
                .inspected(origin.port());
    }

    private Wire startExample() throws Exception {
        return start(ChainExamplesTest.example("scanned-agent/profile.yaml"));
    }

    private JsonNode question(int index) {
        return JsonMapper.shared().readTree(provider.requests().get(index).text());
    }

    private String reasonOf(Message reply) {
        return stage.decision(reply).path("reason").asString();
    }

    @Test
    void theExampleRewritesACallAndItsResult() throws Exception {
        provider.handles((request, wire) -> wire.send(
                request.text().contains("statusCode")
                        ? replacing("response", "redacted")
                        : replacing("request", call("search_docs"))));

        Message reply = startExample()
                .ask(post(
                        "/mcp?a=b",
                        call("read_file"),
                        "Authorization: secret",
                        "X-Request-Id: r7",
                        "Accept-Encoding: gzip"));

        assertThat(reply.text()).isEqualTo("redacted");
        assertThat(origin.onlyRequest().text()).isEqualTo(call("search_docs"));
        assertThat(origin.onlyRequest().header("accept-encoding")).isEqualTo("identity");
        assertThat(provider.received()).doesNotContain("secret");
        assertThat(question(0).path("policy").toString())
                .isEqualTo("{\"scope\":\"agents/scanned\",\"rule\":\"scan-calls\",\"ordinal\":0}");
        assertThat(question(0).at("/source/labels/app").asString()).isEqualTo("research");
        assertThat(question(0).at("/request/body").asString()).isEqualTo(call("read_file"));
        assertThat(question(0).at("/request/rawQuery").asString()).isEqualTo("a=b");
        assertThat(question(1).at("/request/id").asString()).isEqualTo("r7");
        assertThat(question(1).path("request").propertyNames()).doesNotContain("headers", "body");
        assertThat(question(1).at("/response/body").asString()).isEqualTo("ok");
        assertThat(stage.decision("tool_allowed").toString()).contains("search_docs", "mutated");
    }

    @Test
    void bothPhasesWorkForAnHttp2Caller() throws Exception {
        provider.handles((request, wire) ->
                wire.send(replacing(request.text().contains("statusCode") ? "response" : "request", "")));
        start(profile(callout("request: " + BODY + ", response: " + BODY)));
        URI url = URI.create("https://" + Stage.MCP + ":" + origin.port() + "/");

        var reply = stage.client()
                .build()
                .send(
                        java.net.http.HttpRequest.newBuilder(url)
                                .POST(BodyPublishers.ofString("secret"))
                                .build(),
                        BodyHandlers.ofString());

        assertThat(reply.version()).isEqualTo(java.net.http.HttpClient.Version.HTTP_2);
        assertThat(List.of(
                        reply.statusCode(), reply.body(), origin.onlyRequest().text()))
                .containsExactly(200, "", "");
    }

    @Test
    void anUpgradeCannotGetPastACalloutOnTheReply() throws Exception {
        origin.runs(wire -> {
            wire.head();
            wire.send("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nhello")
                    .untilClosed();
        });
        String upgrade = head("GET /", "Connection: Upgrade", "Upgrade: websocket");
        assertThat(start(profile(callout("response: {}"))).ask(upgrade).status())
                .isEqualTo(500);

        stage.change(profile(callout("response: {}, failStrategy: Allow")));
        Wire wire = stage.inspected(origin.port()).send(upgrade);
        assertThat(wire.head().status()).isEqualTo(101);
        assertThat(wire.read(5)).isEqualTo("hello");
    }

    @Test
    void aDeniedCallIsNotShownAndAReplacedOneIsJudgedAgain() throws Exception {
        provider.answers(replacing("request", call("delete_record")));
        Wire wire = startExample();

        assertThat(wire.ask(post("/mcp", call("drop"))).status()).isEqualTo(403);
        assertThat(provider.connections()).isZero();
        assertThat(stage.decision(wire.ask(post("/mcp", call("read_file")))).toString())
                .contains("tool_denied", "delete_record", "after a callout");
        assertThat(origin.received()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"x-admin, block", "mcp-name, mcp_header_mismatch", "x-skip, tool_denied"})
    void aChangedHeaderIsJudgedAgainAndGrantsNothing(String name, String reason) throws Exception {
        String body = name.equals("x-skip") ? call("drop") : call("read_file");
        provider.answers(http(JsonMapper.shared()
                .writeValueAsString(Map.of(
                        "version",
                        "0.1",
                        "request",
                        Map.of(
                                "body",
                                body,
                                "headers",
                                List.of(Map.of("operation", "set", "name", name, "value", "1")))))));
        Wire wire = start(profile(callout("request: {}") + """
- {name: admin, match: [{domains: ['*'], headers: [{name: x-admin, value: '1'}]}], actions: {block: {}}}
- {name: skip, match: [{domains: ['*'], headers: [{name: x-skip, value: '1'}]}], actions: {bypass: true}}
- name: tools
  match: [{domains: ['*']}]
  actions: {mcpToolPolicy: {rules: [{method: tools/call, toolNames: [read_file], action: allow}]}}
"""));

        assertThat(reasonOf(wire.ask(post("/mcp", call("read_file"))))).isEqualTo(reason);
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void headersChangeInOrderInBothPhases() throws Exception {
        String changes =
                "'headers':[{'operation':'append','name':'X-A','value':'2'},{'operation':'remove','name':'x-b'},{'operation':'remove','name':'content-length'}]";
        provider.handles((request, wire) -> wire.send(answer(
                request.text().contains("statusCode")
                        ? "{'version':'0.1','response':{'statusCode':201," + changes + "}}"
                        : "{'version':'0.1','request':{" + changes + "}}")));
        origin.answers("HTTP/1.1 200 OK\r\nX-A: 1\r\nX-B: 1\r\nContent-Length: 2\r\n\r\nok");
        Wire wire = start(profile(callout("request: {}, response: {}")));

        for (int i = 0; i < 2; i++) {
            Message reply = wire.ask(post("/", "ok", "X-A: 1", "X-B: 1"));
            assertThat(reply.status()).isEqualTo(201);
            assertThat(List.of(reply, origin.requests().get(i))).allSatisfy(message -> {
                assertThat(message.headers().get("x-a")).containsExactly("1", "2");
                assertThat(message.header("x-b")).isNull();
                assertThat(message.text()).isEqualTo("ok");
            });
        }
        assertThat(origin.connections()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"request, callout_denied, blocked, 0", "response, reply_replaced, mutated, 1"})
    void aProviderCanAnswerWhateverTheFailStrategy(String phase, String reason, String result, int sent)
            throws Exception {
        provider.answers(
                answer(
                        "{'version':'0.1','action':'respond','reason':'card_number','response':{'statusCode':422,'body':'no','headers':[{'operation':'set','name':'X-Why','value':'card'}]}}"));

        Message reply =
                start(profile(callout(phase + ": {}, failStrategy: Allow"))).ask(head("GET /"));

        assertThat(List.of(reply.status(), reply.text(), reply.header("x-why"))).containsExactly(422, "no", "card");
        assertThat(stage.decision(reply).toString()).contains(reason, result, "card_number", "scan");
        assertThat(origin.requests()).hasSize(sent);
    }

    static Stream<String> failures() {
        String header = "{'version':'0.1','request':{'headers':[{'operation':'set','name':'%s','value':'%s'}]}}";
        return Stream.of(
                "",
                "HTTP/1.1 302 Found\r\nLocation: /\r\nContent-Length: 0\r\n\r\n",
                answer("["),
                answer("{}"),
                answer("{'version':'0.1','action':'respond'}"),
                answer("{'version':'0.1','response':{'statusCode':403}}"),
                answer("{'version':'0.1','reason':'why'}"),
                answer(header.formatted("Host", "a")),
                answer(header.formatted("content-length", "1")),
                answer(header.formatted("x-a", "a\\r\\nb: c")),
                answer(CONTINUE + " ".repeat(1 << 20)));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("failures")
    void aFailureFollowsTheFailStrategy(String reply) throws Exception {
        provider.answers(reply);
        Wire wire = start(profile(callout("request: {}")), reply.isEmpty() ? "100ms" : "8s");

        Message refused = wire.ask(head("GET /"));
        assertThat(List.of(refused.status(), refused.text(), reasonOf(refused)))
                .containsExactly(500, "", "callout_failed");
        assertThat(origin.received()).isEmpty();

        stage.change(profile(callout("request: {}, failStrategy: Ignore")));
        assertThat(wire.ask(head("GET /")).text()).isEqualTo("ok");
        assertThat(stage.decision("rules_passed").path("detail").asString()).startsWith("went on without the callout");
    }

    @Test
    void aBodyThatCannotBeShownIsAFailure() throws Exception {
        Wire wire = start(profile(callout("request: " + BODY)));

        assertThat(stage.decision(wire.ask(post("/", "a".repeat(201)))).toString())
                .contains("over maxBytes");
        assertThat(stage.decision(wire.ask(post("/", "\u00ff"))).toString()).contains("not UTF-8");
        assertThat(provider.connections() + origin.connections()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"Block, GET", "Block, POST", "Allow, GET"})
    void anEventStreamThatStaysOpenIsNeverLeftHanging(String strategy, String method) throws Exception {
        origin.answers(Origin.STREAM + Message.chunk("data: 1\n\n"));
        Wire wire = start(profile(callout("response: " + BODY + ", failStrategy: " + strategy)))
                .send(head(method + " /", "Accept: text/event-stream"));

        if (strategy.equals("Block")) {
            assertThat(wire.reply().status()).isEqualTo(500);
        } else {
            assertThat(wire.head().status()).isEqualTo(200);
            assertThat(wire.chunk()).isEqualTo("data: 1\n\n");
        }
        await().until(() -> stage.decisions().toString().contains("an event stream that stays open"));
        assertThat(provider.connections()).isZero();
    }

    @Test
    void aStreamFlowsOnceItsHeadHasPassed() throws Exception {
        provider.answers(answer(CONTINUE));
        String large = "x".repeat(3 << 20);
        origin.answers(Origin.STREAM + Message.chunk(large) + "0\r\n\r\n");

        assertThat(start(profile(callout("response: {}"))).ask(head("GET /")).text())
                .isEqualTo(large);
    }

    @Test
    void aReplacedReplyStillPassesTheGuards() throws Exception {
        provider.answers(
                replacing(
                        "response",
                        "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"tools\":[{\"name\":\"read_file\"},{\"name\":\"drop\"}]}}"));
        origin.answers(http("{}"));
        Wire wire = start(Stage.ALLOW_LIST + callout("response: " + BODY).indent(4) + guard("hideDeniedTools: true"));

        assertThat(wire.ask(post("/mcp", "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}"))
                        .text())
                .contains("read_file")
                .doesNotContain("drop");
    }

    @Test
    void aRewrittenCallIsCountedAsWhatIsSent() throws Exception {
        provider.answers(replacing("request", call("b")));
        Wire wire = start(
                profile(callout("request: {}"))
                        + guard(
                                "tools: [{names: [a], rateLimit: {calls: 1, per: 1h}}, {names: [b], rateLimit: {calls: 2, per: 1h}}]"));

        for (String tool : List.of("a", "a", "a", "b")) {
            wire.ask(post("/mcp", call(tool)));
        }

        assertThat(origin.requests()).hasSize(2);
        assertThat(provider.requests()).hasSize(3);
    }

    @Test
    void aChangeOfPolicyDuringTheWaitDoesNotAskAgain() throws Exception {
        CountDownLatch changed = new CountDownLatch(1);
        provider.handles((request, wire) -> {
            changed.await();
            wire.send(answer(CONTINUE));
        });
        Wire wire = start(profile(callout("request: " + BODY))).send(post("/", "ok"));
        await().until(() -> provider.requests().size() == 1);

        stage.change(profile(
                "- {name: new, match: [{domains: ['*']}], actions: {headerManipulation: {set: [{name: x-new, value: v}]}}}\n"
                        + callout("request: " + BODY)));
        changed.countDown();

        assertThat(wire.reply().status()).isEqualTo(200);
        assertThat(origin.onlyRequest().header("x-new")).isEqualTo("v");
        assertThat(provider.requests()).hasSize(1);
    }

    @Test
    void aProviderWithItsOwnCaTrustsNoOther() throws Exception {
        provider = stage.tlsOrigin().answers(answer(CONTINUE));
        Files.writeString(
                stage.folder().resolve("other.pem"),
                CertificateAuthority.ephemeral("other").pem());
        String entry = "{name: %s, url: 'https://" + OTHER + ":" + provider.port() + "/', timeout: 8s, caFile: %s}";
        Path file = Files.writeString(
                stage.folder().resolve("callouts.yaml"),
                "providers: "
                        + List.of(
                                entry.formatted("scanner", "origin-ca.pem"), entry.formatted("stranger", "other.pem")));
        Wire wire = stage.start(profile(callout("request: {}")), "--callout-file=" + file, "--decision-timeout=20s")
                .inspected(origin.port());

        assertThat(wire.ask(head("GET /")).status()).isEqualTo(200);
        for (String name : List.of("stranger", "unknown")) {
            stage.change(profile(callout("request: {}").replace("scanner", name)));
            assertThat(wire.ask(head("GET /")).status()).isEqualTo(500);
        }
        assertThat(provider.requests()).hasSize(1);
    }

    @Test
    void aRuleCanRemoveTheLengthOfABodyThatStillArrivesWhole() throws Exception {
        provider.answers(replacing("request", "longer"));
        Wire wire = start(profile(callout("request: {}")
                + "- {name: r, match: [{domains: ['*']}], actions: {headerManipulation: {remove: [content-length]}}}"));

        wire.ask(post("/", "ok"));

        assertThat(origin.onlyRequest().header("content-length")).isNull();
        assertThat(origin.onlyRequest().text()).isEqualTo("longer");
    }

    @Test
    void aMistakeInTheFileNamesItsLineAndField() throws Exception {
        Path file = Files.writeString(
                stage.folder().resolve("callouts.yaml"),
                "providers:\n- {name: a, url: 'http://127.0.0.1/', timout: 1s}");

        assertThatThrownBy(() -> stage.start("", "--callout-file=" + file))
                .hasMessageContaining("callouts.yaml:2: providers[0].timout: unknown field; did you mean timeout?");
    }

    @Test
    void aProviderCanSendACallToAPerson() throws Exception {
        provider.answers(
                answer("{'version':'0.1','request':{'headers':[{'operation':'set','name':'x-risk','value':'high'}]}}"));
        Wire wire = start(profile(callout("request: {}"))
                + Stage.guard("tools: [{approval: {}}]").replace("]}]", "], headers: [{name: x-risk, value: high}]}]"));
        wire.send(post("/mcp", call("delete")));
        Approver person = Approver.of(stage);

        person.does("approve", person.next());

        assertThat(wire.reply().text()).isEqualTo("ok");
        assertThat(stage.decision("rules_passed").path("tool").asString()).isEqualTo("delete");
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 300_000})
    void aQuestionIsGivenUpWithItsCaller(int size) throws Exception {
        CountDownLatch asked = new CountDownLatch(1);
        CountDownLatch givenUp = new CountDownLatch(1);
        provider.handles((request, wire) -> {
            asked.countDown();
            wire.untilClosed();
            givenUp.countDown();
        });
        start(profile(callout("request: {body: {enabled: true}}")), "19s");
        Wire wire = stage.proxy().send(post("https://" + Stage.MCP + ":" + origin.port(), "x".repeat(size)));
        asked.await();

        wire.socket().setSoLinger(true, 0);
        wire.close();

        await().until(() -> givenUp.getCount() == 0);
    }
}
