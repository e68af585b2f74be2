package dev.toolgate.sandbox.lockdown;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.json.JsonMapper;

/** A real gateway between a sandbox and an origin, with and without the printed ruleset. */
@Tag("peers")
class NoWayRoundTest {
    private static final String CAPTURE = "--transparent-port=3129";
    private static final String NO_ANSWER = "000";
    private static final List<String> ORIGIN = List.of("10.0.2.2", "[fd00:2::2]");
    private static final List<String> HOST = List.of("10.0.1.1", "[fd00:1::1]");
    private static final List<String> SCHEMES = List.of("http", "https");

    @RegisterExtension
    final Stage stage = new Stage();

    private Network network;
    private Program origin;

    @BeforeEach
    void start() throws Exception {
        // The Pod "builder" may call anything, so its address is worth stealing.
        stage.write(
                "policy.yaml", Stage.ALLOW_LIST.replace("selector: {}", "selector: {matchLabels: {app: research}}"));
        network = new Network(stage);
        origin = network.servers(network.origin);
        network.startGateway();
        Files.writeString(
                stage.folder().resolve("both.pem"),
                Files.readString(stage.gatewayCa()) + Files.readString(stage.originCa()));
    }

    @Test
    void aDeniedCallArrivesUntilTheLockdownCapturesIt() throws Exception {
        assertThat(callEveryWay("delete_record")).containsOnly("200");
        assertThat(origin.lines("request")).hasSize(4).containsOnly(Stage.call("delete_record"));
        assertThat(doctor("https").exitCode()).isOne();
        assertThat(network.directArrivals()).isNotEmpty();

        network.lockDown(CAPTURE);

        assertThat(callEveryWay("delete_record")).containsOnly("403");
        assertThat(origin.lines("request")).hasSize(4);
        for (String scheme : SCHEMES) {
            doctor(scheme).succeeds();
        }
        assertThat(callEveryWay("read_file")).containsOnly("200");
        assertThat(origin.lines("request").stream().skip(4)).hasSize(4).containsOnly(Stage.call("read_file"));
        assertThat(network.directArrivals()).isEmpty();
    }

    @Test
    void doctorFindsTheWayRoundAProxyUntilTheLockdownClosesIt() throws Exception {
        String proxy = "https_proxy=http://10.0.1.1:3128";
        Program open = doctor("https", proxy);
        assertThat(open.exitCode()).as("%s", open).isOne();
        assertThat(JsonMapper.shared().readTree(open.lines().get(0)).path("checks"))
                .filteredOn(check -> check.path("status").asString().equals("fail"))
                .extracting(check -> check.path("check").asString())
                .containsExactly("direct");

        network.lockDown("");

        doctor("https", proxy).succeeds();
        assertThat(origin.lines("request")).isEmpty();
    }

    @Test
    void rootInTheSandboxFindsNoWayRound() throws Exception {
        network.lockDown(CAPTURE);

        network.sandbox.run("nft flush ruleset");
        assertThat(callEveryWay("delete_record")).containsOnly("403");
        for (int last : List.of(3, 99)) {
            network.readdress(last);
            assertThat(callEveryWay("delete_record", "--connect-timeout", "0.5"))
                    .containsOnly(NO_ANSWER);
            for (String proxy : HOST) {
                assertThat(call(
                                "http",
                                ORIGIN.get(0),
                                "delete_record",
                                "--connect-timeout",
                                "0.5",
                                "-x",
                                proxy + ":3128"))
                        .isEqualTo(NO_ANSWER);
            }
            network.sandbox.attempt(
                    "for to in 10.0.2.2 fd00:2::2; do echo >/dev/udp/$to/443; ping -c1 -W0.2 $to; done");
        }

        assertThat(origin.lines("request")).isEmpty();
        assertThat(network.directArrivals()).isEmpty();
        network.readdress(2);
        assertThat(callEveryWay("read_file")).containsOnly("200");
    }

    @Test
    void aCapturedConnectionWithNoNameGoesWhereItWasGoing() throws Exception {
        network.lockDown(CAPTURE);

        for (String address : ORIGIN) {
            assertThat(curl("http://" + address + ":" + origin.awaitLine("http:") + "/"))
                    .isEqualTo("200");
        }
        assertThat(origin.lines("request")).hasSize(2);
        assertThat(network.directArrivals()).isEmpty();
    }

    @Test
    void onItsHostASandboxReachesOnlyTheProxy() throws Exception {
        for (String host : HOST) {
            assertThat(curl("http://" + host + ":9128/readyz")).isEqualTo("200");
            assertThat(curl("http://" + host + ":3129/")).isEqualTo("403");
        }
        stage.decision("own_listener");

        for (String flags : List.of(CAPTURE, "")) {
            network.lockDown(flags);
            for (String host : HOST) {
                assertThat(curl("http://" + host + ":9128/readyz")).isEqualTo(NO_ANSWER);
                assertThat(curl("http://" + host + ":3129/")).isEqualTo(NO_ANSWER);
                assertThat(call("https", ORIGIN.get(0), "read_file", "-x", host + ":3128"))
                        .isEqualTo("200");
            }
            assertThat(curl("http://10.0.2.1:9128/readyz")).isEqualTo(NO_ANSWER);
        }
        assertThat(callEveryWay("read_file")).as("with no capture").containsOnly(NO_ANSWER);
        assertThat(network.directArrivals()).isEmpty();
    }

    private Program doctor(String scheme, String... variables) throws Exception {
        Files.writeString(stage.folder().resolve("hosts"), "10.0.2.2 %1$s\nfd00:2::2 %1$s\n".formatted(Stage.MCP));
        String url = scheme + "://" + Stage.MCP + ":" + origin.awaitLine(scheme + ":") + "/mcp";
        String[] settings = {"SSL_CERT_FILE=both.pem", "JAVA_TOOL_OPTIONS=-Djdk.net.hosts.file=hosts"};
        return network.sandbox.java(
                Toolgate.class,
                List.of("doctor", "--output=json", url),
                ObjectArrays.concat(settings, variables, String.class));
    }

    /** Plain and TLS, over IPv4 and IPv6, with no proxy settings. */
    private List<String> callEveryWay(String tool, String... flags) throws Exception {
        List<String> statuses = new ArrayList<>();
        for (String scheme : SCHEMES) {
            for (String address : ORIGIN) {
                statuses.add(call(scheme, address, tool, flags));
            }
        }
        return statuses;
    }

    private String call(String scheme, String address, String tool, String... flags) throws Exception {
        String authority = Stage.MCP + ":" + origin.awaitLine(scheme + ":");
        List<String> arguments = new ArrayList<>(List.of(flags));
        arguments.addAll(List.of("--resolve", authority + ":" + address, "--cacert", "both.pem"));
        arguments.addAll(List.of("--header", "MCP-Protocol-Version: 2025-11-25", "--json", Stage.call(tool)));
        arguments.add(scheme + "://" + authority + "/mcp");
        return curl(arguments.toArray(String[]::new));
    }

    private String curl(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of("curl", "-sS", "-o", "/dev/null", "-w", "%{http_code}\\n"));
        command.addAll(List.of(arguments));
        Program curl = network.sandbox.start(command);
        curl.exitCode();
        return curl.lines().get(0);
    }
}
