package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static dev.toolgate.stage.Stage.profile;
import static dev.toolgate.stage.Stage.trusting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Dns;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ReachabilityTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private static String egress(String rules) {
        return "\n---\n{apiVersion: agents.kruise.io/v1alpha1, kind: TrafficPolicy, metadata: {name: t, namespace: agents},"
                + " spec: {selector: {}, egress: {rules: [" + rules + "]}}}\n";
    }

    private static final String ONLY_MCP = egress("{action: allow, to: [{fqdn: mcp.example.com}]}");

    private static String byAddress(Origin origin, String tool) {
        return post("http://127.0.0.1:" + origin.port() + "/mcp", call(tool));
    }

    @Test
    void reachingAServerAndCallingItsToolAreLoggedApart() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(ALLOW_LIST + ONLY_MCP);

        JsonNode record = stage.decision(stage.inspected(origin.port()).ask(post("/mcp", call("delete_record"))));

        assertThat(record.path("reach").asString()).isEqualTo("traffic_allowed");
        assertThat(record.path("trafficPolicy").asString()).isEqualTo("agents/t");
        assertThat(record.path("trafficRule").asString()).isEqualTo("egress.rules[0]");
        assertThat(record.path("reason").asString()).isEqualTo("tool_denied");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aNameThatNoAddressCouldAllowIsRefusedWithoutAskingDns() throws Exception {
        Dns dns = stage.keep(new Dns());
        stage.start(ONLY_MCP, dns.flag());

        Message answer = stage.proxy().ask(head("CONNECT secret.evil.test:443"));

        assertThat(answer.status()).isEqualTo(403);
        assertThat(stage.decision(answer).path("reason").asString()).isEqualTo("no_traffic_rule");
        assertThat(dns.asked()).isEmpty();
    }

    @Test
    void aTunnelToAnAddressIsJudgedByTheNameThatTlsGives() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(egress("{action: allow, to: [{fqdn: '*.example.com'}]}"));

        assertThatIOException()
                .isThrownBy(() -> stage.tunnel("127.0.0.1", origin.port()).tls(trusting(stage.originCa()), OTHER));
        assertThat(stage.decision("no_traffic_rule").path("host").asString()).isEqualTo(OTHER);
        assertThat(origin.connections()).isZero();

        Wire allowed = stage.tunnel("127.0.0.1", origin.port()).tls(trusting(stage.originCa()), MCP);
        assertThat(allowed.ask(head("GET /")).status()).isEqualTo(200);
    }

    @Test
    void aRejectedAddressIsNotDialledForACallerThatStaysSilent() throws Exception {
        Origin origin = stage.plainOrigin().runs(wire -> wire.send("220 hello\r\n"));
        stage.start(egress("{action: reject}"), "--idle-timeout=500ms");

        assertThat(stage.tunnel("127.0.0.1", origin.port()).untilClosed()).isEmpty();
        assertThat(stage.decision("traffic_rejected").path("kind").asString()).isEqualTo("tunnel");
        assertThat(origin.connections()).isZero();
    }

    @Test
    void aToolPolicyFollowsItsServerToTheBareAddress() throws Exception {
        Origin origin = stage.plainOrigin();
        stage.start(ALLOW_LIST + ONLY_MCP);

        assertThat(stage.proxy().ask(byAddress(origin, "delete_record")).text()).isEqualTo("tool not allowed");
        assertThat(stage.tunnel("127.0.0.1", origin.port()).send("\0\0\0\n").untilClosed())
                .isEmpty();
        assertThat(origin.received()).isEmpty();
        assertThat(stage.proxy().ask(byAddress(origin, "read_file")).status()).isEqualTo(200);
    }

    @Test
    void whatIsGrantedToANameIsNotGrantedToItsAddress() throws Exception {
        Origin origin = stage.plainOrigin();
        stage.start(profile("""
                - {name: open, match: [{domains: [other.test]}], actions: {bypass: true}}
                - {name: shut, match: [{domains: [other.test, mcp.example.com]}], actions: {block: {}}}
                """));

        assertThat(stage.proxy().ask(byAddress(origin, "any")).status()).isEqualTo(403);
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aNewRuleOnANameClosesATunnelToItsAddress() throws Exception {
        Origin origin = stage.plainOrigin().echoes();
        stage.start("");
        Wire tunnel = stage.tunnel("127.0.0.1", origin.port()).send("\0\n");
        assertThat(tunnel.read(2)).isEqualTo("\0\n");

        stage.write("policy.yaml", egress("{action: reject, to: [{fqdn: other.test}]}, {action: allow}"));

        assertThat(tunnel.untilClosed()).isEmpty();
        assertThat(stage.decision("revoked").path("detail").asString()).contains("a TrafficPolicy rejects");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStreamOutlivesTheLossOfAnotherAddressOfItsServerButNotOfItsOwn(boolean inspected) throws Exception {
        CompletableFuture<Wire> sender = new CompletableFuture<>();
        Origin origin = stage.tlsOrigin().handles((request, wire) -> sender.complete(wire.send(Origin.STREAM)));
        String profile = inspected ? ALLOW_LIST : "";
        stage.start(profile, "--resolve=" + MCP + "=127.0.0.9");
        Wire stream = stage.tunnel(MCP, origin.port())
                .tls(trusting(inspected ? stage.gatewayCa() : stage.originCa()), MCP)
                .send(head("GET /events"));
        assertThat(stream.head().status()).isEqualTo(200);

        stage.write("policy.yaml", profile + egress("{action: allow, to: [{cidr: 127.0.0.1}]}"));
        await().until(() ->
                stage.proxy().ask(head("GET http://127.0.0.9:" + origin.port())).status() == 403);
        await().during(Duration.ofMillis(300))
                .until(() -> !stage.decisions().toString().contains("revoked"));
        sender.join().send("2\r\nhi\r\n");
        assertThat(stream.chunk()).isEqualTo("hi");

        stage.write("policy.yaml", profile + egress("{action: allow, to: [{cidr: 127.0.0.9}]}"));
        assertThat(stream.untilClosed()).isEmpty();
    }
}
