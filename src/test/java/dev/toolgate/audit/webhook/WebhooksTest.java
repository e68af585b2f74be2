package dev.toolgate.audit.webhook;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static dev.toolgate.stage.Stage.profile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Console;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WebhooksTest {
    private static final String NO_CONTENT = "HTTP/1.1 204 No Content\r\n\r\n";

    @RegisterExtension
    final Stage stage = new Stage();

    private static String status(int code) {
        return "HTTP/1.1 " + code + " X\r\nContent-Length: 0\r\n\r\n";
    }

    private static String entry(String name, Origin receiver, String text) {
        return "{name: %s, webhook: {url: 'http://127.0.0.1:%d/secret-path', timeout: 30s, request: {body: {text: '%s'}}}}"
                .formatted(name, receiver.port(), text);
    }

    private static String auditing(String... entries) {
        return ALLOW_LIST + "  audit: " + List.of(entries);
    }

    private Message deny(Wire wire, String tool) throws IOException {
        Message answer = wire.ask(post("http://" + MCP + "/mcp", call(tool)));
        assertThat(answer.status()).isEqualTo(403);
        return answer;
    }

    private String metrics() throws IOException {
        InetSocketAddress admin = stage.server().adminAddress();
        try (Wire wire = Wire.on(new Socket(admin.getAddress(), admin.getPort()))) {
            return wire.ask(head("GET /metrics")).text();
        }
    }

    private String audit(int exit, String... arguments) {
        StringWriter out = new StringWriter();
        List<String> all = Lists.asList("audit", "--state=" + stage.folder().resolve("state"), arguments);
        assertThat(Toolgate.run(all, Map.of(), new PrintWriter(out, true), new PrintWriter(out, true)))
                .isEqualTo(exit);
        return out.toString();
    }

    @Test
    void aToolNameStaysTextInTheBodyTheHeadersAndTheUrl() throws Exception {
        Origin receiver = stage.tlsOrigin().answers(NO_CONTENT);
        stage.start(ALLOW_LIST + """
                  inputs: [{name: hook, inline: {site: "other.test:%d"}}]
                  audit:
                    - name: denials
                      when: result == "blocked" && mcp.method == "tools/call"
                      webhook:
                        url: https://{{ .Inputs.hook.site }}/events/{{ .MCP.Tool }}
                        request:
                          method: PUT
                          headers: [{name: X-Tool, value: "{{ .MCP.Tool }}"}]
                          body:
                            json: {tool: "{{ .MCP.Tool }}", id: "{{ .Decision.ID }}", n: [1.50, true, null, "1"]}
                """.formatted(receiver.port()));

        Message answer = deny(stage.proxy(), "\\\",\\\"x\\\":1\\r\\nEvil: 1?#@evil.test");

        await().until(() -> !receiver.requests().isEmpty());
        Message event = receiver.onlyRequest();
        String id = answer.header("x-toolgate-decision");
        assertThat(event.firstLine()).startsWith("PUT /events/%22").doesNotContain("?", "#");
        assertThat(event.header("evil")).isNull();
        assertThat(event.header("x-tool")).isEqualTo("\",\"x\":1%0D%0AEvil: 1?#@evil.test");
        assertThat(event.header("content-type")).isEqualTo("application/json");
        assertThat(event.header("idempotency-key")).startsWith(id);
        assertThat(event.text())
                .isEqualTo("{\"tool\":\"\\\",\\\"x\\\":1\\r\\nEvil: 1?#@evil.test\",\"id\":\"" + id
                        + "\",\"n\":[1.50,true,null,\"1\"]}");
    }

    @Test
    void eachRuleThatTheChainReachedFiresItsOwnListOrElseTheProfiles() throws Exception {
        Origin receiver = stage.plainOrigin();
        String text = "{{ .Rule.Name }} {{ .Result }} {{ .Response.Status }} {{ .Matched.Path }}";
        stage.start(profile("""
                - {name: inherits, match: [{domains: [mcp.example.com], paths: [{value: /}]}], actions: {}}
                - {name: misses, match: [{domains: [other.test]}], actions: {}}
                - {name: blocks, match: [{domains: [mcp.example.com], methods: [POST]}], actions: {block: {}, audit: [%s]}}
                - {name: last, match: [{domains: [mcp.example.com]}], actions: {}}
                """.formatted(entry("own", receiver, "own " + text))) + "  audit: ["
                + entry("all", receiver, text) + "]");

        deny(stage.proxy(), "any");
        stage.proxy()
                .ask(head("GET http://" + MCP + ":"
                        + stage.plainOrigin().answers(status(418)).port() + "/x"));

        await().untilAsserted(() -> assertThat(receiver.requests())
                .extracting(Message::text)
                .containsExactlyInAnyOrder(
                        "inherits blocked 0 /mcp",
                        "own blocks blocked 0 ",
                        "inherits passthrough 418 /x",
                        "last passthrough 418 "));
    }

    @Test
    void aRetryKeepsItsKey() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        Origin receiver = stage.plainOrigin()
                .handles((request, wire) -> wire.send(calls.incrementAndGet() < 3 ? status(503) : NO_CONTENT));
        stage.start(auditing(entry("a", receiver, "x")));

        deny(stage.proxy(), "any");

        await().until(() -> metrics().contains("toolgate_audit_delivered_total 1.0"));
        assertThat(receiver.requests())
                .hasSize(3)
                .extracting(request -> request.header("idempotency-key"))
                .containsOnly(receiver.requests().get(0).header("idempotency-key"));
    }

    @Test
    void aReceiverThatHangsHoldsUpNeitherCallersNorAnotherReceiver() throws Exception {
        Origin hanging = stage.plainOrigin().handles((request, wire) -> {});
        Origin working = stage.plainOrigin();
        Wire wire = stage.start(auditing(entry("a", hanging, "x"), entry("b", working, "x")))
                .proxy();

        for (int i = 0; i < 100; i++) {
            deny(wire, "any");
        }

        await().until(() -> working.requests().size() == 100);
        await().until(() -> metrics().contains("toolgate_audit_events{state=\"pending\"} 100.0"));
    }

    @Test
    void aRefusedEventIsParkedUntilItIsResent() throws Exception {
        AtomicReference<String> reply = new AtomicReference<>(status(401));
        Origin receiver = stage.plainOrigin().handles((request, wire) -> wire.send(reply.get()));
        stage.start(auditing(entry("a", receiver, "x")));

        String id = deny(stage.proxy(), "any").header("x-toolgate-decision");

        await().until(() -> metrics().contains("toolgate_audit_events{state=\"parked\"} 1.0"));
        assertThat(audit(1))
                .contains(id, "parked", "status 401", "agents/profile#a")
                .doesNotContain("secret-path");
        assertThat(audit(2, "resend", "no-such-key")).contains("no parked event");
        reply.set(NO_CONTENT);
        assertThat(audit(0, "resend")).isEqualToIgnoringNewLines("1 queued");
        await().until(() -> metrics().contains("toolgate_audit_delivered_total 1.0"));
        assertThat(audit(0)).isEqualToIgnoringNewLines("0 pending, 0 parked");
    }

    @Test
    void aWebhookCannotCallTheGatewayItself() throws Exception {
        stage.start(ALLOW_LIST);
        int admin = stage.server().adminAddress().getPort();
        stage.write(
                "policy.yaml", ALLOW_LIST + "  audit: [{name: a, webhook: {url: 'http://127.0.0.1:" + admin + "/'}}]");

        await().until(() -> deny(stage.proxy(), "any") != null && !metrics().contains("state=\"parked\"} 0.0"));

        assertThat(audit(1)).contains("the gateway's own listeners");
    }

    @Test
    void aFullStoreCostsOnlyTheDeadReceiversEventsAndCountsThem() throws Exception {
        Origin dead = stage.plainOrigin().answers(status(503));
        Origin working = stage.plainOrigin();
        Wire wire = stage.start(
                        auditing(entry("a", dead, "x".repeat(8000)), entry("b", working, "x")),
                        "--audit-store-size=256KiB")
                .proxy();

        for (int i = 1; i <= 40; i++) {
            deny(wire, "any");
            int sent = i;
            await().pollInterval(Duration.ofMillis(2))
                    .until(() -> working.requests().size() == sent);
        }

        assertThat(metrics()).doesNotContain("toolgate_audit_lost_total{cause=\"store_full\"} 0.0");
    }

    @Test
    void anExpressionThatFailsIsCountedAndChangesNoResult() throws Exception {
        Origin receiver = stage.plainOrigin();
        stage.start(auditing(entry("a", receiver, "{{ fail \"no\" }}")));

        deny(stage.proxy(), "any");

        await().until(() -> metrics().contains("toolgate_audit_lost_total{cause=\"expression\"} 1.0"));
        assertThat(receiver.received()).isEmpty();
    }

    @Test
    void eventsThatTheReceiverChokesOnDoNotHoldUpTheOthers() throws Exception {
        Origin receiver = stage.plainOrigin()
                .handles((request, wire) -> wire.send(request.text().equals("poison") ? status(500) : NO_CONTENT));
        Wire wire =
                stage.start(auditing(entry("a", receiver, "{{ .MCP.Tool }}"))).proxy();

        for (int i = 0; i < 60; i++) {
            deny(wire, "poison");
        }
        deny(wire, "delete_record");

        await().until(() -> metrics().contains("toolgate_audit_delivered_total 1.0"));
    }

    @Test
    void aCallThatBreaksOffBeforeItsBodyIsJudgedIsStillAudited() throws Exception {
        Origin receiver = stage.plainOrigin();
        Origin origin = stage.plainOrigin();
        stage.start(auditing(entry("a", receiver, "{{ .Rule.Name }} {{ .Decision.Reason }}")), "--body-timeout=200ms");

        stage.proxy().send(head("POST http://" + MCP + ":" + origin.port() + "/mcp", "Content-Length: 9") + "{");

        await().until(() -> !receiver.requests().isEmpty());
        assertThat(receiver.onlyRequest().text()).isEqualTo("tools caller_timeout");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aCallerThatHangsUpWhileItsCredentialIsFetchedIsStillAudited() throws Exception {
        Origin receiver = stage.plainOrigin();
        Origin provider = stage.plainOrigin().handles((request, wire) -> {});
        stage.start(
                profile("""
                        - name: key
                          match: [{domains: [mcp.example.com]}]
                          actions:
                            mcpToolPolicy: {rules: [{method: tools/call, action: allow}]}
                            tokenTransformation: {credentialRef: {credentialProvider: {name: p}}, apiKey: {valueTemplate: x}}
                        """) + "  audit: [" + entry("a", receiver, "{{ .MCP.Tool }} {{ .Decision.Reason }}") + "]",
                "--credential-provider=http://127.0.0.1:" + provider.port(),
                "--credential-provider-token-file="
                        + Files.writeString(stage.folder().resolve("token"), "t"));
        Wire wire = stage.proxy().send(post("http://" + MCP + "/mcp", call("read_file")));
        await().until(() -> !provider.requests().isEmpty());

        wire.socket().setSoLinger(true, 0);
        wire.close();

        await().until(() -> !receiver.requests().isEmpty());
        assertThat(receiver.onlyRequest().text()).isEqualTo("read_file caller_hung_up");
        assertThat(Console.complaintsDuring(stage.server()::close)).isEmpty();
    }

    @Test
    void eventsThatFailAndSucceedByTurnsDoNotFloodTheLog() throws Exception {
        Origin receiver = stage.plainOrigin()
                .handles((request, wire) -> wire.send(request.text().equals("bad") ? status(400) : NO_CONTENT));
        Wire wire =
                stage.start(auditing(entry("a", receiver, "{{ .MCP.Tool }}"))).proxy();

        List<String> complaints = Console.complaintsDuring(() -> {
            for (int i = 1; i <= 20; i++) {
                deny(wire, i % 2 == 0 ? "bad" : "good");
                int sent = i;
                await().pollInterval(Duration.ofMillis(2))
                        .until(() -> receiver.requests().size() == sent);
            }
        });

        assertThat(complaints).hasSizeBetween(1, 2);
    }

    @Test
    void aStoreThatIsDeletedInUseIsCountedAndLaterEventsArrive() throws Exception {
        AtomicReference<String> reply = new AtomicReference<>(status(401));
        Origin receiver = stage.plainOrigin().handles((request, wire) -> wire.send(reply.get()));
        stage.start(auditing(entry("a", receiver, "x")));
        deny(stage.proxy(), "any");
        await().until(() -> metrics().contains("toolgate_audit_events{state=\"parked\"} 1.0"));

        Files.delete(stage.folder().resolve("state/audit.db"));
        await().until(() -> metrics().contains("toolgate_audit_lost_total{cause=\"store_damaged\"} 1.0"));
        reply.set(NO_CONTENT);
        deny(stage.proxy(), "any");

        await().until(() -> metrics().contains("toolgate_audit_delivered_total 1.0"));
        assertThat(metrics()).contains("toolgate_store_replaced_total{store=\"audit\"} 1.0");
    }

    @Test
    void gatewaysThatShareAStoreSendEachEventOnce() throws Exception {
        CountDownLatch answer = new CountDownLatch(1);
        Origin receiver = stage.plainOrigin().handles((request, wire) -> {
            answer.await();
            wire.send(NO_CONTENT);
        });
        String policy = auditing(entry("a", receiver, "x"));
        Wire first = stage.start(policy).proxy();
        Wire second = stage.start(policy).proxy();
        for (int i = 0; i < 20; i++) {
            deny(first, "any");
            deny(second, "any");
        }
        await().until(() -> metrics().contains("toolgate_audit_events{state=\"pending\"} 40.0"));

        answer.countDown();

        await().until(() ->
                audit(0).contains("0 pending") && receiver.requests().size() >= 40);
        assertThat(receiver.requests()).hasSize(40);
    }
}
