package dev.toolgate.sandbox.lockdown;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Three namespaces in a row. The host routes between the other two, and translates no address.
 *
 * <pre>
 * sandbox 10.0.1.2, fd00:1::2 ── sb0 ── host, .1 and ::1 on both ── out0 ── origin 10.0.2.2, fd00:2::2
 * </pre>
 */
final class Network {
    static final String PODS = """
            apiVersion: v1
            kind: Pod
            metadata: {name: research, namespace: agents, labels: {app: research}}
            status: {podIPs: [{ip: 10.0.1.2}, {ip: "fd00:1::2"}]}
            ---
            apiVersion: v1
            kind: Pod
            metadata: {name: builder, namespace: agents, labels: {app: builder}}
            status: {podIPs: [{ip: 10.0.1.3}, {ip: "fd00:1::3"}]}
            """;
    static final String FLAGS = "--sandbox=agents/research=sb0 --gateway=10.0.1.1:3128 --gateway=[fd00:1::1]:3128";

    /** Notes the protocol and port of each packet that arrives from anyone but the gateway, ahead of any socket. */
    private static final String WITNESS = """
            table inet witness {
                set seen { type inet_proto . inet_service; flags dynamic; }
                chain arrivals {
                    type filter hook input priority filter
                    iifname lo accept
                    ip saddr 10.0.2.1 accept
                    ip6 saddr fd00:2::1 accept
                    meta l4proto ipv6-icmp icmpv6 type != echo-request accept
                    add @seen { meta l4proto . th dport }
                }
            }
            """;

    final Namespace host;
    final Namespace sandbox;
    final Namespace origin;
    private final Stage stage;

    Network(Stage stage) throws Exception {
        this.stage = stage;
        stage.write("pods.yaml", PODS);
        host = Namespace.create(stage);
        sandbox = host.neighbour("sb0");
        origin = host.neighbour("out0");
        host.run(addresses("sb0", 1, 1) + addresses("out0", 2, 1) + """
                cd /proc/sys/net
                echo 1 | tee ipv4/ip_forward ipv6/conf/all/forwarding
                echo 0 | tee ipv4/conf/*/rp_filter
                """);
        sandbox.run(addresses("eth0", 1, 2) + routes(1));
        origin.run(addresses("eth0", 2, 2) + routes(2));
        // The links carry packets a moment after they come up.
        await().atMost(Duration.ofSeconds(60))
                .until(() -> sandbox.attempt("ping -c1 -W1 10.0.2.2 && ping -c1 -W1 fd00:2::2") == 0);
        origin.load(WITNESS);
    }

    /** Gives the sandbox's interface other addresses of its network. */
    void readdress(int last) throws Exception {
        sandbox.run("ip address flush dev eth0 scope global\n" + addresses("eth0", 1, last) + routes(1));
    }

    void lockDown(String flags) throws Exception {
        host.load(Lockdown.run(stage.folder().resolve("policy"), (FLAGS + " " + flags).strip())
                .rules());
    }

    Program servers(Namespace where) throws Exception {
        Program servers = where.java(Servers.class, List.of(stage.originCa().toString()));
        servers.awaitLine("https:");
        return servers;
    }

    void startGateway() throws Exception {
        List<String> serve = new ArrayList<>(List.of("serve", "--policy=policy", "--state=state"));
        serve.addAll(List.of("--listen=[::]:3128", "--transparent-listen=[::]:3129", "--admin-listen=[::]:9128"));
        serve.addAll(List.of("--upstream-ca=" + stage.originCa(), "--resolve=" + Stage.MCP + "=10.0.2.2"));
        Program gateway = host.java(Toolgate.class, serve);
        await().atMost(Duration.ofSeconds(90))
                .untilAsserted(() -> assertThat(host.attempt("curl --silent --fail http://127.0.0.1:9128/readyz"))
                        .as("readiness of %s", gateway)
                        .isZero());
    }

    /** What has reached the origin without passing the gateway, such as {@code udp 53}, since it was last asked. */
    List<String> directArrivals() throws Exception {
        String set = String.join(
                " ", origin.run("nft --numeric-protocol list set inet witness seen; nft flush set inet witness seen"));
        return Pattern.compile("\\d+ \\. \\d+")
                .matcher(set)
                .results()
                .map(MatchResult::group)
                .map(entry -> entry.replaceFirst("^6 \\.", "tcp")
                        .replaceFirst("^17 \\.", "udp")
                        .replaceFirst("^(1|58) \\..*", "ping"))
                .toList();
    }

    private static String addresses(String device, int network, int last) {
        return """
                ip address add 10.0.%2$s.%3$s/24 dev %1$s
                ip address add fd00:%2$s::%3$s/64 dev %1$s nodad
                """.formatted(device, network, last);
    }

    private static String routes(int network) {
        return "ip route replace default via 10.0.%1$s.1; ip -6 route replace default via fd00:%1$s::1"
                .formatted(network);
    }
}
