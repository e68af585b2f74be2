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
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.toolgate.proxy.tunnel.SniffedProtocol;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TunnelTest {
    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void otherBytesAreRelayedWithTheirHalfClose() throws Exception {
        Origin origin = stage.plainOrigin().runs(wire -> wire.send("got " + wire.untilClosed()));
        Wire wire = stage.start(ALLOW_LIST).tunnel(OTHER, origin.port()).send("ping");
        wire.socket().shutdownOutput();

        assertThat(wire.untilClosed()).isEqualTo("got ping");
        assertThat(stage.decision("no_rule_matched").path("kind").asString()).isEqualTo("tunnel");
        assertThat(origin.connections()).isOne();
    }

    @Test
    void otherBytesAreRefusedWhereAToolPolicyCouldApply() throws Exception {
        Origin origin = stage.plainOrigin().echoes();

        assertThat(stage.start(ALLOW_LIST)
                        .tunnel(MCP, origin.port())
                        .send("SSH-2.0-x\r\n")
                        .untilClosed())
                .isEmpty();
        assertThat(stage.decision("not_inspectable").path("rule").asString()).isEqualTo("tools");
        assertThat(origin.received()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[]",
                "- {name: stamp, match: [{domains: ['*']}], actions: {headerManipulation: {remove: [cookie]}}}",
                "- {name: ssh, match: [{domains: [other.test]}], actions: {tls: {action: Passthrough}}}\n"
                        + "- {name: all, match: [{domains: ['*']}], actions: {block: {}}}"
            })
    void aServerThatSpeaksFirstIsRelayed(String rules) throws Exception {
        Origin origin = stage.plainOrigin().runs(wire -> wire.send("220 hi\r\n").send(wire.read(6)));
        Wire wire = stage.start(profile(rules)).tunnel(OTHER, origin.port());

        assertThat(wire.read(8)).isEqualTo("220 hi\r\n");
        assertThat(wire.send("EHLO\r\n").untilClosed()).isEqualTo("EHLO\r\n");
    }

    @Test
    void aServerThatSpeaksFirstIsCutOffWhereAToolPolicyCouldApply() throws Exception {
        Origin origin = stage.plainOrigin().runs(wire -> wire.send("hi").untilClosed());

        assertThat(stage.start(ALLOW_LIST).tunnel(MCP, origin.port()).untilClosed())
                .isEmpty();
        assertThat(stage.decision("not_inspectable").path("result").asString()).isEqualTo("blocked");
    }

    @Test
    void aGreetingDoesNotExcuseTheRequestThatFollowsIt() throws Exception {
        Origin origin = stage.plainOrigin().runs(wire -> wire.send("hi").untilClosed());
        Wire wire = stage.start(ALLOW_LIST).tunnel(OTHER, origin.port());
        assertThat(wire.read(2)).isEqualTo("hi");

        assertThat(wire.send(post("/mcp", call("delete_record"))).untilClosed()).isEmpty();
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void firstBytesAreExaminedHoweverLateAndSlowlyTheyCome() throws Exception {
        Origin origin = stage.plainOrigin();
        Wire wire = stage.start(ALLOW_LIST).tunnel(MCP, origin.port());
        await().until(() -> origin.connections() == 1);
        String request = post("/mcp", call("delete_record"));
        for (int i = 0; i < 25; i++) {
            wire.send(request.substring(i, i + 1));
            Thread.sleep(2);
        }

        assertThat(wire.ask(request.substring(25)).status()).isEqualTo(403);
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void bytesRightBehindConnectAreJudged() throws Exception {
        Origin origin = stage.plainOrigin();
        Wire wire = stage.start(ALLOW_LIST)
                .proxy()
                .send(head("CONNECT " + MCP + ":" + origin.port())
                        + post("/mcp", call("delete_record"))
                        + post("/mcp", call("read_file")));
        wire.socket().shutdownOutput();

        assertThat(wire.head().status()).isEqualTo(200);
        assertThat(wire.reply().status()).isEqualTo(403);
        assertThat(wire.reply().text()).isEqualTo("ok");
        assertThat(origin.onlyRequest().text()).isEqualTo(call("read_file"));
    }

    @Test
    void plainHttpToAnAddressIsNamedByItsFirstHost() throws Exception {
        Origin origin = stage.plainOrigin();
        Wire wire = stage.start(ALLOW_LIST).tunnel("127.0.0.1", origin.port());

        assertThat(wire.ask(post("/mcp", call("delete_record"))).status()).isEqualTo(403);
        assertThat(wire.ask(post("/mcp", call("delete_record")).replace(MCP, OTHER))
                        .status())
                .isEqualTo(421);
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aNameInSniLeadsToThatNamesAddressNotTheTunnels() throws Exception {
        Origin named = stage.tlsOrigin();
        Wire wire = stage.start(ALLOW_LIST).tunnel("127.0.0.77", named.port()).tls(trusting(stage.gatewayCa()), MCP);

        assertThat(wire.ask(post("/mcp", call("read_file"))).text()).isEqualTo("ok");
    }

    @Test
    void sniThatContradictsTheTunnelClosesIt() throws Exception {
        Origin origin = stage.plainOrigin().runs(Wire::untilClosed);
        Wire tunnel = stage.start(ALLOW_LIST).tunnel(OTHER, origin.port());

        assertThatThrownBy(() -> tunnel.tls(trusting(stage.originCa()), MCP)).isInstanceOf(IOException.class);
        assertThat(stage.decision("sni_mismatch").path("host").asString()).isEqualTo(OTHER);
        assertThat(origin.received()).isEmpty();
    }

    static Stream<Arguments> openings() {
        return Stream.of(
                Arguments.of("\u0016", null),
                Arguments.of("\u0016\u0003", SniffedProtocol.Kind.TLS),
                Arguments.of("PO", null),
                Arguments.of("\r\n", null),
                Arguments.of("POST /mcp HT", null),
                Arguments.of("PRI * HTTP/2", null),
                Arguments.of("PRI * HTTP/2.0\r\n", SniffedProtocol.Kind.HTTP2),
                Arguments.of("\r\nPOST\t/mcp  http/1.1\n", SniffedProtocol.Kind.HTTP1),
                Arguments.of("PROPFIND / HTTP/1.1\r\n", SniffedProtocol.Kind.HTTP1),
                Arguments.of("GET /" + "a".repeat(SniffedProtocol.MAX_LOOK), SniffedProtocol.Kind.HTTP1),
                Arguments.of("GET key\r\n", SniffedProtocol.Kind.OTHER),
                Arguments.of("ping", SniffedProtocol.Kind.OTHER),
                Arguments.of("\0\0\0\b", SniffedProtocol.Kind.OTHER));
    }

    @ParameterizedTest
    @MethodSource("openings")
    void firstBytesTellTheProtocolOrAreWaitedOn(String bytes, SniffedProtocol.Kind kind) {
        assertThat(SniffedProtocol.classify(bytes)).isEqualTo(kind);
    }

    @Test
    void anHttp2ServersSettingsAreNotAServerSpeakingFirst() throws Exception {
        String settings = "\0\0\0\4\0\0\0\0\0";
        Origin origin = stage.plainOrigin().runs(wire -> wire.send(settings).untilClosed());
        Wire tunnel = stage.start("").tunnel(OTHER, origin.port());
        await().until(() -> origin.connections() > 0);
        Thread.sleep(100);

        tunnel.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings);

        // The origin's own settings are empty, so these are the gateway's.
        assertThat(tunnel.read(settings.length())).hasSize(settings.length()).isNotEqualTo(settings);
    }
}
