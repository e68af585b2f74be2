package dev.toolgate.sandbox.lockdown;

import static dev.toolgate.sandbox.lockdown.Lockdown.trafficPolicy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the kernel does with the printed ruleset, for the traffic that no proxy sees. */
@Tag("peers")
class RulesetTest {
    private static final String V4 = "10.0.2.2";
    private static final String V6 = "fd00:2::2";

    @RegisterExtension
    final Stage stage = new Stage();

    private Network network;

    @BeforeEach
    void build() throws Exception {
        network = new Network(stage);
    }

    @Test
    void withNoTrafficPolicyOnlyTheNamedResolverIsOpen() throws Exception {
        assertThat(arrivals(V4, 53, 443)).containsOnly("udp 53", "udp 443", "ping");
        assertThat(arrivals(V6, 53, 443)).containsOnly("udp 53", "udp 443", "ping");

        network.lockDown("--dns=10.0.2.2:53 --transparent-port=3129");

        assertThat(arrivals(V4, 53, 123, 443)).containsOnly("udp 53");
        assertThat(arrivals(V6, 53, 123, 443)).isEmpty();
        network.sandbox.attempt("echo >/dev/tcp/10.0.2.2/53");
        assertThat(network.directArrivals()).containsOnly("tcp 53");
    }

    @Test
    void theFirstMatchingRuleDecidesAndQuicStaysShut() throws Exception {
        lockDown(trafficPolicy("a-late", """
                priority: 2
                egress:
                  rules:
                    - action: allow
                      to: [{cidr: 10.0.2.9/24}, {cidr: 10.0.2.2}, {cidr: "fd00::/16"}]
                      ports: [{protocol: UDP, port: 400, endPort: 500}, {protocol: UDP, port: 450, endPort: 600}]
                    - {action: allow, to: [{cidr: "fd00:2::2"}], ports: [{protocol: ICMP}, {port: 700}]}
                """) + trafficPolicy("b-early", """
                priority: 1
                egress:
                  rules:
                    - {action: reject, to: [{cidr: 10.0.2.2}], ports: [{protocol: UDP, port: 500}]}
                    - {action: reject, from: [{cidr: "fd00:1::2"}], ports: [{protocol: UDP, port: 400}]}
                    - {action: allow, from: [{workload: {namespace: agents, selector: {app: builder}}}]}
                """));

        assertThat(arrivals(V4, 399, 400, 443, 500, 600, 700)).containsOnly("udp 600");
        assertThat(arrivals(V6, 399, 400, 443, 500, 600, 700)).containsOnly("udp 500", "udp 600", "ping");
        network.sandbox.attempt("echo >/dev/tcp/fd00:2::2/700");
        assertThat(network.directArrivals()).isEmpty();
    }

    @Test
    void aPolicyOfTheSystemNamespaceOnlyTakesAway() throws Exception {
        lockDown(trafficPolicy("baseline", """
                priority: 1
                egress:
                  rules:
                    - {action: allow, ports: [{protocol: UDP, port: 5, endPort: 6}]}
                    - {action: reject, to: [{cidr: 10.0.2.2}], ports: [{port: 5, endPort: 7}]}
                """)
                        .replace("namespace: agents", "namespace: agentio-system")
                        .replaceFirst("selector: .*", "selector: {}")
                + trafficPolicy(
                        "own", "egress: {rules: [{action: allow, ports: [{protocol: UDP, port: 6, endPort: 8}]}]}"));

        assertThat(arrivals(V4, 5, 6, 7, 8, 9)).containsOnly("udp 6", "udp 8");
    }

    @Test
    void aNameAllowsNothingAndRejectsEverything() throws Exception {
        lockDown(trafficPolicy("names", """
                egress:
                  rules:
                    - {action: allow, to: [{fqdn: ntp.example.com}]}
                    - {action: reject, to: [{fqdn: bad.example.com}], ports: [{protocol: UDP, port: 5}]}
                    - {action: allow, ports: [{protocol: UDP, port: 5, endPort: 6}]}
                """));

        assertThat(arrivals(V4, 5, 6, 123)).containsOnly("udp 6");
        assertThat(arrivals(V6, 5, 6, 123)).containsOnly("udp 6");
    }

    @Test
    void aServiceIsItsAddressesAndAForgedSourceGetsNothingThatIsOpen() throws Exception {
        lockDown(trafficPolicy("service", "egress: {rules: [{action: allow, to: [{service: {name: time}}]}]}") + """
                ---
                apiVersion: v1
                kind: Service
                metadata: {name: time, namespace: agents}
                spec: {clusterIP: 10.0.2.2}
                """);

        assertThat(arrivals(V4, 123, 443)).containsOnly("udp 123", "ping");
        assertThat(arrivals(V6, 123, 443)).isEmpty();
        network.readdress(3);
        assertThat(arrivals(V4, 123)).isEmpty();
    }

    @Test
    void inboundConnectionsAreAnsweredUntilIngressRulesSayOtherwise() throws Exception {
        Program servers = network.servers(network.sandbox);
        String port = servers.awaitLine("http:");
        String v4 = "curl --silent --fail http://10.0.1.2:" + port;
        String v6 = "curl --silent --fail http://[fd00:1::2]:" + port;
        network.lockDown("--transparent-port=3129");
        network.origin.run(v4 + ";" + v6);
        network.host.run(v4 + ";" + v6);

        lockDown(trafficPolicy("inbound", """
                ingress:
                  rules:
                    - {action: reject, to: [{cidr: "fd00:1::2"}], from: [{cidr: "fd00:2::2"}]}
                    - {action: allow, from: [{cidr: 10.0.2.2}, {cidr: "fd00::/16"}], ports: [{port: %s}]}
                egress: {rules: [{action: allow, ports: [{protocol: ICMP}]}]}
                """.formatted(port)));

        assertThat(network.origin.attempt(v6)).isNotZero();
        assertThat(network.host.attempt(v4)).isNotZero();
        assertThat(network.origin.attempt("ping -c1 -W1 10.0.1.2")).isNotZero();
        assertThat(servers.lines("request")).hasSize(4);
        network.origin.run(v4);
        network.host.run(v6);
        network.sandbox.run("ping -c1 10.0.2.2");
    }

    @Test
    void aConnectionFromBeforeTheLockdownIsCut() throws Exception {
        Program servers = network.servers(network.origin);
        network.host.load(
                "table inet other { chain tracking { type filter hook forward priority 0; ct state new; }; }");
        Program early = network.sandbox.start(List.of("bash", "-c", """
                exec 3<>/dev/tcp/10.0.2.2/%s; echo connected
                until [ -e locked ]; do sleep 0.05; done
                printf 'GET / HTTP/1.1\\r\\n\\r\\n' >&3; read -r <&3
                """.formatted(servers.awaitLine("http:"))));
        early.awaitLine("connected");
        assertThat(network.directArrivals()).isNotEmpty();

        network.lockDown("--transparent-port=3129");
        Files.createFile(stage.folder().resolve("locked"));

        assertThat(early.exitCode()).isNotZero();
        assertThat(network.directArrivals()).isEmpty();
    }

    @Test
    void aSandboxOnABridgeIsCutOffRatherThanLetThrough() throws Exception {
        network.host.run("""
                ip link add name br0 up type bridge; ip link set sb0 master br0
                ip address flush dev sb0; ip address add 10.0.1.1/24 dev br0
                """);
        network.readdress(99);
        await().until(() -> arrivals(V4, 443).contains("udp 443"));

        network.lockDown("");

        assertThat(arrivals(V4, 443)).isEmpty();
    }

    @Test
    void loadingTwiceChangesNothingAndOddNamesStayText() throws Exception {
        String longName = "n".repeat(60) + "." + "m".repeat(60) + "." + "o".repeat(60);
        stage.write(
                "x\"\nflush ruleset\n#.yaml",
                trafficPolicy(longName, "egress: {rules: [{action: allow, to: [{cidr: 10.0.2.2}]}]}"));
        network.host.load("table inet other {}");
        String flags = "--sandbox=agents/builder=1.b-c --transparent-port=3129";

        network.lockDown(flags);
        List<String> once = network.host.run("nft --stateless list ruleset");
        network.lockDown(flags);

        assertThat(network.host.run("nft --stateless list ruleset"))
                .isEqualTo(once)
                .contains("table inet other {");
        assertThat(arrivals(V4, 7)).containsOnly("udp 7", "ping");
    }

    private void lockDown(String manifests) throws Exception {
        stage.write("traffic.yaml", manifests);
        network.lockDown("");
    }

    /** Sends a datagram to each port and then a ping, whose wait covers their short trip. */
    private List<String> arrivals(String address, int... ports) throws Exception {
        StringBuilder script = new StringBuilder();
        for (int port : ports) {
            script.append("echo >/dev/udp/%s/%s\n".formatted(address, port));
        }
        network.sandbox.attempt(script + "ping -c1 -W0.5 " + address);
        return network.directArrivals();
    }
}
