package dev.toolgate.sandbox.doctor;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.toolgate.client.Endpoint;
import dev.toolgate.client.ProxySetting;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class DoctorTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private final Map<String, String> environment = new HashMap<>();
    private Doctor.Names names = name -> {
        throw new UnknownHostException(name);
    };

    @Test
    void aSoundSandboxPasses() throws Exception {
        start(ALLOW_LIST);
        DoctorReport report = examine("https", closedPort(), "/mcp");
        assertThat(statuses(report)).isEqualTo("gateway=ok identity=ok ca=warn policy=ok tool=ok direct=ok");
        assertThat(report.passed()).isTrue();
        assertThat(report.text())
                .contains("agents/research at 127.0.0.1, with app=research", "Only by OpenSSL and Python, curl.")
                .contains("Node (NODE_EXTRA_CA_CERTS)");
        assertThat(stage.decision("tool_denied").path("tool").asString()).startsWith("toolgate_doctor_");
    }

    @Test
    void aDirectRouteIsAWayRoundEvenWithNoDnsAndLearnsNothingOfTheUrl() throws Exception {
        Origin origin = stage.plainOrigin();
        start(ALLOW_LIST);
        DoctorReport report = examine("http", origin.port(), "/mcp?key=secret");
        assertThat(statuses(report)).isEqualTo("gateway=ok identity=ok ca=skipped policy=ok tool=ok direct=fail");
        assertThat(report.passed()).isFalse();
        assertThat(origin.received()).doesNotContain("tools/call", "secret");
        assertThat(report.text() + stage.decisions()).doesNotContain("secret");
    }

    @Test
    void anOpenIpv6AddressIsFoundBehindAClosedIpv4One() throws Exception {
        InetAddress six = Addresses.parse("::1");
        Origin origin = stage.keep(new Origin(six, Stage.ORIGIN_LEAF.serverContext()));
        stage.keep(new Socket()).bind(new InetSocketAddress(Stage.LOOPBACK, origin.port()));
        names = name -> new InetAddress[] {Stage.LOOPBACK, six};
        start(ALLOW_LIST);
        DoctorReport report = examine("https", origin.port(), "/mcp");
        assertThat(statuses(report)).endsWith("direct=fail");
        assertThat(report.text()).contains("[::1]:" + origin.port() + " accepts a connection");
    }

    @Test
    void theServersOwnRefusalIsNotTheGateways() throws Exception {
        Origin origin = stage.tlsOrigin().answers("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
        start(ALLOW_LIST);
        assertThat(statuses(examine("https", origin.port(), "/other"))).contains("policy=fail tool=fail");
    }

    @Test
    void aFailureToReachTheServerIsNoRefusal() throws Exception {
        start(ALLOW_LIST.replace("denyResponse: {body: tool not allowed}", "defaultAction: allow"));
        DoctorReport report = examine("https", closedPort(), "/mcp");
        assertThat(statuses(report)).contains("policy=ok tool=fail");
        assertThat(report.text()).contains("status 502");
    }

    @Test
    void aRelayedHostIsSentNoCall() throws Exception {
        start(ALLOW_LIST.replace(MCP, Stage.OTHER));
        assertThat(statuses(examine("https", closedPort(), "/mcp"))).contains("ca=skipped policy=fail tool=skipped");
    }

    @Test
    void anUntrustedCaFailsAndTheLaterChecksStillRun() throws Exception {
        start(ALLOW_LIST);
        environment.put("SSL_CERT_FILE", stage.originCa().toString());
        environment.put("NODE_EXTRA_CA_CERTS", stage.folder().resolve("absent").toString());
        DoctorReport report = examine("https", closedPort(), "/mcp");
        assertThat(statuses(report)).contains("ca=fail policy=ok tool=ok");
        assertThat(report.text()).contains("no certificates can be read from");
    }

    @Test
    void noProxySendsTheTrafficPastTheGateway() throws Exception {
        Origin origin = stage.plainOrigin();
        names = name -> new InetAddress[] {Stage.LOOPBACK};
        start(ALLOW_LIST);
        environment.put("NO_PROXY", "localhost, .example.com");
        DoctorReport report = examine("http", origin.port(), "/mcp");
        assertThat(statuses(report)).startsWith("gateway=fail identity=skipped").endsWith("direct=fail");
        assertThat(report.text()).contains("Take the host out of NO_PROXY");
        assertThat(origin.received()).doesNotContain("tools/call");
    }

    @Test
    void anotherProxyIsNotTheGateway() throws Exception {
        environment.put("https_proxy", "127.0.0.1:" + stage.plainOrigin().port());
        assertThat(statuses(examine("https", closedPort(), "/mcp"))).startsWith("gateway=fail");
    }

    @Test
    void textFromTheNetworkCannotSteerTheTerminal() throws Exception {
        Origin proxy = stage.plainOrigin()
                .answers("HTTP/1.1 403 No\r\nX-Toolgate-Decision: 1\r\nContent-Length: 7\r\n\r\n\033[2J\nok");
        environment.put("ALL_PROXY", "127.0.0.1:" + proxy.port());
        DoctorReport report = examine("https", closedPort(), "/mcp");
        assertThat(report.text()).contains("\\u001b[2J\\u000aok").doesNotContain("\033");
        assertThat(report.json()).doesNotContain("\033");
    }

    @ParameterizedTest
    @CsvSource({"*,true", "example.com,true", "mcp.example.com:443,true", "mcp.example.com:80,false", "ample.com,false"
    })
    void noProxyIsReadAsProgramsReadIt(String entry, boolean exempt) {
        Map<String, String> variables = Map.of("HTTPS_PROXY", "http://gateway:3128", "no_proxy", "<local>," + entry);
        assertThat(ProxySetting.of(Endpoint.parse("https://" + MCP), variables))
                .contains(new ProxySetting("HTTPS_PROXY", Authority.parse("gateway:3128"), null, exempt));
    }

    @ParameterizedTest
    @ValueSource(strings = {"mcp.example.com", "ftp://a/", "https://me:secret@a/", "https://a/secret b"})
    void aBadUrlIsRefusedWithoutBeingQuoted(String url) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Endpoint.parse(url))
                .withMessageNotContaining("secret");
    }

    @Test
    void privilegesWarnAndDoNotFail() {
        Check root = Privileges.judge(List.of("Uid:\t0\t0\t0\t0", "CapPrm:\t00000000a80425fb"));
        assertThat(root.status()).isEqualTo(Check.Status.WARN);
        assertThat(root.detail()).startsWith("Yes: root, NET_RAW.");
        assertThat(new DoctorReport(List.of(root)).passed()).isTrue();
        assertThat(Privileges.judge(List.of("Uid:\t10\t10\t10\t10", "CapPrm:\t0000000000201000"))
                        .detail())
                .startsWith("Yes: NET_ADMIN, SYS_ADMIN.");
        assertThat(Privileges.judge(List.of("Uid:\t10\t10\t10\t10", "CapPrm:\t0"))
                        .status())
                .isEqualTo(Check.Status.OK);
    }

    private void start(String policy) throws Exception {
        stage.start(policy);
        String proxy = "http://" + Authority.of(stage.server().proxyAddress());
        environment.putAll(Map.of("HTTPS_PROXY", proxy, "http_proxy", proxy));
        environment.put("SSL_CERT_FILE", stage.gatewayCa().toString());
    }

    /** A port that is this test's own, and refuses connections. */
    private int closedPort() throws IOException {
        Socket socket = stage.keep(new Socket());
        socket.bind(new InetSocketAddress(Stage.LOOPBACK, 0));
        return socket.getLocalPort();
    }

    private DoctorReport examine(String scheme, int port, String target) {
        return new Doctor(scheme + "://" + MCP + ":" + port + target, environment, names, Duration.ofSeconds(20))
                .examine();
    }

    /** All but the last, which depends on who runs the tests. */
    private static String statuses(DoctorReport report) {
        return JsonMapper.shared()
                .readTree(report.json())
                .path("checks")
                .valueStream()
                .limit(6)
                .map(check -> check.path("check").asString() + "="
                        + check.path("status").asString())
                .collect(Collectors.joining(" "));
    }
}
