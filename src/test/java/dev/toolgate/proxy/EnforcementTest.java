package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.PODS;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static dev.toolgate.stage.Stage.profile;
import static dev.toolgate.stage.Stage.trusting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnforcementTest {
    private static final String BLOCK_ALL = profile("- {name: all, match: [{domains: ['*']}], actions: {block: {}}}");

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;

    @BeforeEach
    void startOrigin() throws IOException {
        origin = stage.tlsOrigin();
    }

    @Test
    void aDeniedCallOpensNoConnectionAndItsAnswerPointsToItsRecord() throws Exception {
        Message answer = stage.start(ALLOW_LIST)
                .inspected(origin.port())
                .ask(post("/mcp?key=s3cret", call("delete_record", "{\"a\":\"s3cret\"}")));

        assertThat(answer.status()).isEqualTo(403);
        assertThat(answer.text()).isEqualTo("tool not allowed");
        assertThat(origin.received()).isEmpty();
        assertThat(stage.decision(answer).toString())
                .contains("\"pod\":\"research\"", "\"tool\":\"delete_record\"", "\"result\":\"blocked\"")
                .contains("\"profile\":\"agents/profile\"", "\"rule\":\"tools\"", "\"status\":403")
                .doesNotContain("s3cret");
    }

    @Test
    void allowedAndDeniedCallsShareOneConnectionOnEachSide() throws Exception {
        Wire wire = stage.start(ALLOW_LIST).inspected(origin.port());
        for (int i = 0; i < 3; i++) {
            assertThat(wire.ask(post("/mcp", call("read_file"))).text()).isEqualTo("ok");
            assertThat(wire.ask(post("/mcp", call("delete_record"))).status()).isEqualTo(403);
        }

        assertThat(origin.requests())
                .extracting(Message::text)
                .containsOnly(call("read_file"))
                .hasSize(3);
        assertThat(origin.received()).doesNotContain("delete_record");
    }

    @Test
    void aLargeCallIsJudgedWholeAndArrivesByteForByte() throws Exception {
        Wire wire = stage.start(ALLOW_LIST).inspected(origin.port());
        String nameLast = "{\"method\":\"tools/call\",\"params\":{\"arguments\":{\"a\":\"" + "x".repeat(3_000_000)
                + "\"},\"name\":\"TOOL\"}}";

        assertThat(wire.ask(post("/mcp", nameLast.replace("TOOL", "delete_record")))
                        .status())
                .isEqualTo(403);
        assertThat(origin.received()).isEmpty();
        assertThat(wire.ask(post("/mcp", nameLast.replace("TOOL", "read_file"))).status())
                .isEqualTo(200);
        assertThat(origin.onlyRequest().text()).isEqualTo(nameLast.replace("TOOL", "read_file"));
    }

    @Test
    void aPolicyChangeReachesAnOpenConnectionAndARequestBegunBeforeIt() throws Exception {
        Wire open = stage.start(ALLOW_LIST).inspected(origin.port());
        String request = post("/mcp", call("read_file", "{\"late\":true}"));
        Wire late = stage.inspected(origin.port()).send(request.substring(0, request.length() - 1));

        stage.write("policy.yaml", ALLOW_LIST.replace("read_file", "search_docs"));
        await().until(() -> open.ask(post("/mcp", call("read_file"))).status() == 403);

        assertThat(late.ask("}").status()).isEqualTo(403);
        assertThat(origin.received()).doesNotContain("late");
    }

    @Test
    void aRelayedTunnelClosesOnceThePolicyWouldInspectIt() throws Exception {
        Wire wire = stage.start("").tunnel(MCP, origin.port()).tls(trusting(stage.originCa()), MCP);
        assertThat(wire.ask(head("GET /")).text()).isEqualTo("ok");

        stage.write("policy.yaml", ALLOW_LIST);

        assertThat(wire.untilClosed()).isEmpty();
        assertThat(stage.decision("revoked").path("detail").asString()).contains("must now be inspected");
    }

    @Test
    void aStreamIsCutOnceThePolicyBlocksIt() throws Exception {
        origin.answers(Origin.STREAM);
        Wire wire = stage.start(ALLOW_LIST).inspected(origin.port()).send(head("GET /mcp"));
        assertThat(wire.head().status()).isEqualTo(200);

        stage.write("policy.yaml", BLOCK_ALL);

        assertThat(wire.untilClosed()).isEmpty();
        assertThat(stage.decision("revoked").path("rule").asString()).isEqualTo("all");
    }

    @ParameterizedTest
    @CsvSource({"true, after a policy change", "false, its body must now be judged"})
    void anUploadIsCutOnceThePolicyBlocksItOrWouldJudgeIt(boolean blocks, String why) throws Exception {
        Wire wire = stage.start("", "--inspect=all").inspected(origin.port());
        assertThat(wire.ask(head("GET /")).text()).isEqualTo("ok");
        wire.send(head("POST /mcp", "Transfer-Encoding: chunked") + Message.chunk("{\"begun\":"));
        await().until(() -> origin.received().contains("begun"));

        stage.write("policy.yaml", blocks ? BLOCK_ALL : ALLOW_LIST);

        assertThat(stage.decision("revoked").path("detail").asString()).contains(why);
        assertThat(origin.requests()).hasSize(1);
    }

    @Test
    void anUploadOutlivesAChangeThatOnlyObservesIt() throws Exception {
        Wire wire = stage.start("", "--inspect=all").inspected(origin.port());
        wire.send(head("POST /mcp", "Transfer-Encoding: chunked") + Message.chunk("begun"));
        await().until(() -> origin.received().contains("begun"));

        stage.write(
                "policy.yaml",
                ALLOW_LIST.replace("name: profile", "name: profile, annotations: {toolgate.dev/mode: observe}"));
        Wire other = stage.inspected(origin.port());
        await().until(() -> other.ask(post("/mcp", call("delete_record"))).status() == 200
                && stage.decisions().toString().contains("would deny"));

        assertThat(wire.ask(Message.chunk("")).text()).isEqualTo("ok");
    }

    @Test
    void anUnrelatedChangeLeavesTunnelsAndStreamsAlone() throws Exception {
        Wire relayed = stage.start(ALLOW_LIST)
                .tunnel(OTHER, stage.plainOrigin().echoes().port());
        assertThat(relayed.send("one").read(3)).isEqualTo("one");
        Wire inspected = stage.inspected(origin.port());

        stage.write("policy.yaml", ALLOW_LIST.replace("read_file", "search_docs"));

        await().until(() -> inspected.ask(post("/mcp", call("search_docs"))).status() == 200);
        assertThat(relayed.send("two").read(3)).isEqualTo("two");
    }

    @Test
    void aTunnelClosesWhenItsPodIsGone() throws Exception {
        Wire wire = stage.start(ALLOW_LIST).inspected(origin.port());

        stage.write("pods.yaml", PODS.replace("127.0.0.1", "127.0.0.9"));

        assertThat(wire.untilClosed()).isEmpty();
        assertThat(stage.decision(stage.proxy().ask(head("CONNECT " + MCP + ":" + origin.port())))
                        .path("reason")
                        .asString())
                .isEqualTo("unknown_caller");
    }

    @Test
    void theGatewaysOwnListenersAreOutOfReachEvenInsideAnAllowedRange() throws Exception {
        stage.start("");
        for (InetSocketAddress own :
                List.of(stage.server().adminAddress(), stage.server().proxyAddress())) {
            Message answer = stage.proxy().ask(head("GET http://" + OTHER + ":" + own.getPort() + "/metrics"));
            assertThat(stage.decision(answer).path("reason").asString()).isEqualTo("own_listener");
        }
    }

    @Test
    void anHttpsUrlIsJudgedAndSentOverVerifiedTls() throws Exception {
        Wire wire = stage.start(ALLOW_LIST).proxy();
        String url = "https://" + MCP + ":" + origin.port() + "/mcp";

        assertThat(wire.ask(post(url, call("delete_record"))).status()).isEqualTo(403);
        assertThat(wire.ask(post(url, call("read_file"))).status()).isEqualTo(200);
        assertThat(origin.onlyRequest().text()).isEqualTo(call("read_file"));
    }

    @Test
    void aRuleThatDeniesTlsHoldsForTunnelsAndUrlsAlike() throws Exception {
        stage.start(profile("- {name: no, match: [{domains: [mcp.example.com]}], actions: {tls: {action: Deny}}}"));

        assertThatThrownBy(() -> stage.inspected(origin.port())).isInstanceOf(IOException.class);
        assertThat(stage.proxy()
                        .ask(head("GET https://" + MCP + ":" + origin.port() + "/"))
                        .status())
                .isEqualTo(403);
        assertThat(stage.decision("tls_denied").path("kind").asString()).isEqualTo("tunnel");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void trailersAndConnectionCannotUndoWhatWasJudgedOrSet() throws Exception {
        stage.start(profile("""
                - name: stamp
                  match: [{domains: ['*']}]
                  actions: {headerManipulation: {set: [{name: x-owner, value: team}], remove: [cookie]}}
                """));

        stage.inspected(origin.port())
                .ask(head("POST /", "Transfer-Encoding: chunked", "Connection: x-owner, host") + Message.chunk("a")
                        + "0\r\nX-Owner: agent\r\nCookie: a\r\nMcp-Name: b\r\nX-Sum: 1\r\n\r\n");

        assertThat(origin.onlyRequest().headers().keySet())
                .contains("host", "x-sum")
                .doesNotContain("cookie", "mcp-name");
        assertThat(origin.onlyRequest().header("x-owner")).isEqualTo("team");
    }

    @Test
    void aCallerThatDoesNotTrustTheCaLeavesARecordThatSaysSo() throws Exception {
        Wire tunnel = stage.start(ALLOW_LIST).tunnel(MCP, origin.port());

        assertThatThrownBy(() -> tunnel.tls(trusting(stage.originCa()), MCP)).isInstanceOf(SSLException.class);
        assertThat(stage.decision("caller_tls_failed").path("detail").asString())
                .contains("trust the gateway's CA");
    }
}
