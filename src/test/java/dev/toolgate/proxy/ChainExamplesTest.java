package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The examples of TCP rules and of a baseline for the cluster, with their addresses moved to loopback. */
class ChainExamplesTest {
    @RegisterExtension
    final Stage stage = new Stage();

    static String example(String file) throws IOException {
        return Files.readString(Path.of("examples", file))
                .replace("agent-workloads", "agents")
                .replace("research-agent", "research");
    }

    private Origin originAt(String address) throws IOException {
        return stage.keep(new Origin(Addresses.parse(address), null));
    }

    @Test
    void tcpRulesOpenTheCacheAndCloseTheRestOfThePrivateNetwork() throws Exception {
        Origin cache = originAt("127.0.9.1").echoes();
        Origin database = originAt("127.0.9.1");
        Origin server = stage.tlsOrigin();
        stage.start(
                example("tcp-rules/profile.yaml")
                        .replace("10.9.0.0/24", "127.0.9.0/24")
                        .replace("10.0.0.0/8", "127.0.8.0/21")
                        .replace("6379", String.valueOf(cache.port())),
                "--resolve=db.test=127.0.9.1");

        assertThat(stage.tunnel("127.0.9.1", cache.port())
                        .send("*1\r\n$4\r\nPING\r\n")
                        .read(4))
                .isEqualTo("*1\r\n");
        assertThat(stage.decision("tcp_allowed").path("rule").asString()).isEqualTo("cache");
        assertThat(stage.proxy()
                        .ask(head("GET http://db.test:" + database.port() + "/"))
                        .status())
                .isEqualTo(403);
        assertThat(stage.proxy().ask(head("CONNECT db.test:" + database.port())).status())
                .isEqualTo(403);
        assertThat(stage.tunnel("127.0.9.1", database.port()).send("\0\0\0\1").untilClosed())
                .isEmpty();
        assertThat(stage.decision("tcp_denied").path("rule").asString()).isEqualTo("private");
        assertThat(database.connections()).isZero();
        assertThat(stage.inspected(server.port())
                        .ask(post("/mcp", call("delete_record")))
                        .status())
                .isEqualTo(403);
        assertThat(stage.inspected(server.port())
                        .ask(post("/mcp", call("read_file")))
                        .status())
                .isEqualTo(200);
        assertThat(server.onlyRequest().text()).contains("read_file");
    }

    @Test
    void theBaselineHoldsInEveryNamespace() throws Exception {
        Origin billing = originAt("127.0.9.1");
        Origin control = originAt("127.0.9.2");
        Origin server = stage.tlsOrigin();
        stage.write(
                "service.yaml",
                "{apiVersion: v1, kind: Service, metadata: {name: control, namespace: agentio-system}, spec: {clusterIP: 127.0.9.2}}");
        stage.start(
                example("cluster-baseline/policy.yaml"),
                "--resolve=billing.example.com=127.0.9.1",
                "--resolve=alias.test=127.0.9.1");

        for (String target : List.of("alias.test:" + billing.port(), "127.0.9.2:" + control.port())) {
            Message refused = stage.proxy().ask(head("GET http://" + target + "/"));
            assertThat(stage.decision(refused).path("reason").asString()).isEqualTo("traffic_rejected");
        }
        assertThat(billing.connections() + control.connections()).isZero();
        stage.inspected(server.port()).ask(head("GET /", "X-Caller: forged"));
        assertThat(server.onlyRequest().header("x-caller")).isEqualTo("agents/research");
    }

    @Test
    void theSystemNamespaceIsTheOperatorsChoice() throws Exception {
        Origin billing = originAt("127.0.9.1");
        stage.start(
                example("cluster-baseline/policy.yaml"),
                "--resolve=billing.example.com=127.0.9.1",
                "--system-namespace=elsewhere");

        assertThat(stage.proxy()
                        .ask(head("GET http://billing.example.com:" + billing.port() + "/"))
                        .status())
                .isEqualTo(200);
    }
}
