package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.LOOPBACK;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.ORIGIN_CA;
import static dev.toolgate.stage.Stage.ORIGIN_LEAF;
import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static dev.toolgate.stage.Stage.trusting;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.stage.Dns;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import dev.toolgate.tls.CertificateAuthority;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Names, addresses and connections, and the truth about each failure. */
class ReachingOriginsTest {
    private static final InetAddress LOOPBACK_6 = Addresses.parse("::1");

    @RegisterExtension
    final Stage stage = new Stage();

    private void assertFailure(Message answer, int status, String reason, String cause) {
        assertThat(answer.status()).isEqualTo(status);
        assertThat(answer.text()).contains(cause);
        assertThat(stage.decision(answer).toString()).contains("\"result\":\"error\"", "\"reason\":\"" + reason + "\"");
    }

    /** A port that refuses connections, and is nobody else's while the test runs. */
    private int closedPort() throws IOException {
        Socket held = stage.keep(new Socket());
        held.bind(new InetSocketAddress(LOOPBACK, 0));
        return held.getLocalPort();
    }

    /** A listener whose queue is full, so that the kernel lets further attempts hang. */
    private int blackHole(InetAddress address, int port) throws IOException {
        ServerSocket listener = stage.keep(new ServerSocket(port, 1, address));
        for (int i = 0; i < 4; i++) {
            java.nio.channels.SocketChannel filler = stage.keep(java.nio.channels.SocketChannel.open());
            filler.configureBlocking(false);
            filler.connect(listener.getLocalSocketAddress());
        }
        return listener.getLocalPort();
    }

    @Test
    void aNameIsResolvedOnceAndOnlyItsPermittedAddressesAreDialled() throws Exception {
        Origin origin = stage.plainOrigin();
        Dns dns = stage.keep(new Dns())
                .knows("two.test", "127.1.0.1", "127.0.0.1")
                .knows("guarded.test", "127.1.0.1");
        Wire wire = stage.start("", dns.flag()).proxy();

        for (int i = 0; i < 3; i++) {
            assertThat(wire.ask(head("GET http://Two.test.:" + origin.port() + "/"))
                            .text())
                    .isEqualTo("ok");
        }
        assertThat(dns.asked()).containsExactly("two.test");
        assertThat(stage.decision("no_rule_matched").path("address").asString()).isEqualTo("127.0.0.1");
        assertThat(wire.ask(head("GET http://guarded.test/")).text()).contains("--allow-destination");
    }

    @Test
    void aNameThatDoesNotResolveSaysSo() throws Exception {
        stage.start("", stage.keep(new Dns()).flag());

        assertFailure(
                stage.proxy().ask(head("GET http://absent.test/")), 502, "dns_failed", "absent.test: no such host");
        assertFailure(stage.proxy().ask(head("CONNECT absent.test:443")), 502, "dns_failed", "absent.test");
    }

    @Test
    void aRefusedConnectionSaysSoHoweverItWasAskedFor() throws Exception {
        int port = closedPort();
        stage.start(ALLOW_LIST);

        assertFailure(
                stage.proxy().ask(head("GET http://" + OTHER + ":" + port + "/")), 502, "connect_failed", "refused");
        assertFailure(stage.proxy().ask(head("CONNECT " + OTHER + ":" + port)), 502, "connect_failed", "refused");
        Message inside = stage.inspected(port).ask(post("/mcp", call("read_file")));
        assertFailure(inside, 502, "connect_failed", "refused");
        assertThat(stage.decision(inside).path("tool").asString()).isEqualTo("read_file");
    }

    @Test
    void eachTimeoutNamesItsFlag() throws Exception {
        Origin mute = stage.plainOrigin().runs(Wire::untilClosed);
        stage.start(ALLOW_LIST, "--connect-timeout=500ms", "--reply-timeout=300ms");

        assertFailure(
                stage.proxy().ask(head("CONNECT " + OTHER + ":" + blackHole(LOOPBACK, 0))),
                504,
                "origin_timeout",
                "--connect-timeout");
        assertFailure(stage.inspected(mute.port()).ask(head("GET /")), 504, "origin_timeout", "TLS with");
        assertFailure(
                stage.proxy().ask(head("GET http://" + OTHER + ":" + mute.port())),
                504,
                "origin_timeout",
                "--reply-timeout");
    }

    @Test
    void anOriginThatCannotProveItsNameGetsNoRequest() throws Exception {
        Origin stranger = stage.keep(new Origin(
                LOOPBACK,
                CertificateAuthority.ephemeral("stranger")
                        .issue(Host.parse(MCP))
                        .serverContext()));
        Origin misnamed = stage.keep(
                new Origin(LOOPBACK, ORIGIN_CA.issue(Host.parse(OTHER)).serverContext()));
        stage.start(ALLOW_LIST);

        for (Origin origin : List.of(stranger, misnamed)) {
            assertFailure(
                    stage.inspected(origin.port()).ask(head("GET /")), 502, "origin_certificate", "--upstream-ca");
            assertThat(origin.received()).isEmpty();
        }
    }

    @Test
    void anOriginThatSpeaksSomethingElseIsNamedForIt() throws Exception {
        Origin ssh = stage.plainOrigin()
                .runs(wire -> wire.send("SSH-2.0-OpenSSH\r\n\r\n").untilClosed());
        stage.start(ALLOW_LIST);

        assertFailure(stage.inspected(ssh.port()).ask(head("GET /")), 502, "origin_tls_failed", "does not speak TLS");
        assertFailure(
                stage.proxy().ask(head("GET http://" + OTHER + ":" + ssh.port())), 502, "origin_failed", "malformed");
    }

    @Test
    void callersAndOriginsMayBothUseIpv6() throws Exception {
        Origin origin = stage.keep(new Origin(LOOPBACK_6, ORIGIN_LEAF.serverContext()));
        stage.start(ALLOW_LIST.replace(MCP, "'::1'"), "--listen", "[::1]:0");
        Wire wire = stage.tunnel("[::1]", origin.port()).tls(trusting(stage.gatewayCa()), "::1");

        assertThat(wire.ask(post("/mcp", call("delete_record")).replace(MCP, "[0::1]"))
                        .status())
                .isEqualTo(403);
        assertThat(wire.ask(post("/mcp", call("read_file")).replace(MCP, "[::1]"))
                        .text())
                .isEqualTo("ok");
        assertThat(origin.onlyRequest().text()).isEqualTo(call("read_file"));
    }

    @Test
    void theOtherFamilyIsTriedWhileTheFirstStillHangs() throws Exception {
        Origin six = stage.keep(new Origin(LOOPBACK_6, null));
        blackHole(Addresses.parse("127.0.0.44"), six.port());
        Dns dns = stage.keep(new Dns())
                .knows("dual.test", "127.0.0.44", "::1")
                .knows("refusing.test", "127.0.0.45", "::1");
        Wire wire = stage.start("", dns.flag(), "--connect-timeout=1h").proxy();

        assertThat(wire.ask(head("GET http://dual.test:" + six.port())).text()).isEqualTo("ok");
        assertThat(wire.ask(head("GET http://refusing.test:" + six.port())).text())
                .isEqualTo("ok");
    }
}
